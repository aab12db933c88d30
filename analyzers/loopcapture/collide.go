package loopcapture

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/ssaindex"
)

// collides reports whether write is known to change what use needs, which is
// now at place.
func (g *goroutine) collides(write, use access.Access, place access.Place) bool {
	written := g.withoutOwnCounter(write.Place)
	if !written.Overlaps(g.withoutOwnCounter(place)) {
		return false
	}
	// Of an object that lives elsewhere, only what the loop itself prepares for
	// this goroutine is the loop's business.
	prepares := write.Trail.Next == nil && ssaindex.Precedes(write.Trail.Instr, g.instr)
	_, allocated := place.Root.(*ssa.Alloc)
	own := allocated && place.IsDirect() || isVariable(place)
	if !own && !write.Is(access.Contents|access.Library) && !prepares && !(write.Trail.Next == nil && g.endsEachRound(write.Trail.Instr)) {
		return false
	}
	// Unseen code may well ignore a part of what it gets.
	array, _ := place.Array()
	if !use.Is(access.Opaque) || len(written.Path) <= len(array.Path) || write.Is(access.Library|access.Append) {
		return true
	}
	part := written.Path[len(array.Path)]
	if part.Kind == access.Field {
		return prepares && !write.Is(access.Atomic) && !isIncrement(write.Trail.Instr)
	}
	_, keyed := write.Trail.Instr.(*ssa.MapUpdate)
	return part.Lo != access.Unknown && (!keyed || prepares)
}

// endsEachRound reports whether instr is in the block that leads back to the top
// of its loop, as a post statement is.
func (g *goroutine) endsEachRound(instr ssa.Instruction) bool {
	loop := g.loop.program.Innermost(instr.Block())
	return loop != nil && !slices.ContainsFunc(loop.Header.Preds, func(latch *ssa.BasicBlock) bool {
		return loop.Contains(latch) && latch != instr.Block()
	})
}

// isIncrement recognises x.n += d, which keeps a count rather than a round's value.
func isIncrement(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	if !ok {
		return false
	}
	sum, ok := store.Val.(*ssa.BinOp)
	if !ok {
		return false
	}
	load, ok := sum.X.(*ssa.UnOp)
	return ok && load.Pos() == store.Pos()
}

// withoutOwnCounter forgets that an index visits every element if it counts the
// rounds of the goroutine's own loop: each round then has an element to itself.
func (g *goroutine) withoutOwnCounter(place access.Place) access.Place {
	for i, step := range place.Path {
		if step.Counter == nil {
			continue
		}
		if loop := g.loop.program.Innermost(step.Counter.Block()); loop != nil && loop.Contains(g.instr.Block()) {
			place.Path = slices.Clone(place.Path)
			place.Path[i] = access.Step{Kind: access.Index, Lo: access.Unknown, Hi: access.Unknown}
		}
	}
	return place
}

// excludes reports whether a write and a use are known to exclude each other.
func excludes(write, use access.Access) bool {
	return write.Is(access.Atomic) && use.Is(access.Atomic) ||
		slices.ContainsFunc(write.Locks, func(lock access.Place) bool { return slices.ContainsFunc(use.Locks, lock.Overlaps) })
}

// isSynchronised reports whether a write and a use may exclude each other.
func isSynchronised(write, use access.Access) bool {
	if write.Is(access.Atomic) && use.Is(access.Atomic|access.Opaque) {
		return true
	}
	// Unseen code may take the lock, and so may the callers of both sides if
	// the memory is not this function's own, or is an object with a lock of its own.
	_, local := use.Place.Root.(*ssa.Alloc)
	local = local && !write.HoldsOwnLock()
	if len(write.Locks) > 0 && use.Is(access.Opaque|access.Callback) && !use.Is(access.Contents) ||
		!local && !isVariable(use.Place) && (!use.Is(access.Contents) || use.HoldsOwnLock()) && len(write.Locks)+len(use.Locks) > 0 {
		return true
	}
	return slices.ContainsFunc(write.Locks, func(a access.Place) bool {
		return slices.ContainsFunc(use.Locks, func(b access.Place) bool { return a.MayAlias(b) })
	})
}
