package loopcapture

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/rounds"
	"gmplint.example/gmplint/passes/spawn"
	"gmplint.example/gmplint/passes/storage"
)

// An outcome says how a goroutine's use and the loop's writes are related. The
// lower it is, the more it matters.
type outcome int

const (
	overwritten  outcome = iota // the hazard
	joined                      // the loop waits before it writes
	left                        // the loop ends first
	renewed                     // what the loop writes next is another instance
	synchronised                // both sides are atomic or hold a lock
	untouched                   // the loop does not write what is used
)

// A shared is a variable or a buffer that a goroutine reaches, with the uses
// that have the worst outcome.
type shared struct {
	name      string
	outcome   outcome
	conflicts []conflict // in source order
	uses      []storage.Access
	contents  bool // one of the conflicts is over the contents of a slice or map
}

// A conflict is a use by the goroutine, and the loop's writes to its place.
type conflict struct {
	use    storage.Access
	expr   inspector.Cursor
	handed bool // expr hands over a reference, and the use is behind that
	writes []storage.Access
	joins  []ssa.Instruction
}

// isContents tells a reused buffer from a reassigned variable.
func (k conflict) isContents() bool {
	return k.use.Is(storage.Contents) && len(k.writes) > 0 &&
		(!isVariable(k.use.Place) || k.writes[0].Is(storage.Contents))
}

// findShared judges each of uses, and groups them by what the user calls them.
func (c *checker) findShared(g *goroutine, start *spawn.Start, uses []storage.Access) {
	type likeUse struct {
		place  storage.Key
		mode   storage.Mode
		locked bool
	}
	unhindered := map[likeUse]verdict{} // as if nothing were joined
	for _, use := range uses {
		if !g.loop.mayChange(use) || isRemoteGlobal(start, use) {
			continue
		}
		key := likeUse{use.Place.Key(), use.Mode, len(use.Locks) > 0}
		v, ok := unhindered[key]
		if !ok {
			v = c.judge(g, use)
			unhindered[key] = v
		}
		if v.outcome == overwritten {
			v = c.judgeJoins(g, start, use, v)
		}
		if v.outcome != untouched {
			c.record(g, start, use, v)
		}
	}
	for _, s := range g.shared {
		slices.SortStableFunc(s.conflicts, func(a, b conflict) int { return cmp.Compare(a.expr.Node().Pos(), b.expr.Node().Pos()) })
		root := s.conflicts[0].use.Place.Root
		for _, use := range uses {
			if use.Place.Root == root {
				s.uses = append(s.uses, use)
			}
		}
	}
}

func (c *checker) record(g *goroutine, start *spawn.Start, use storage.Access, v verdict) {
	k := conflict{use: use, writes: v.writes, joins: v.joins}
	var ok bool
	if k.expr, k.handed, ok = c.useSyntax(g, start, use); !ok {
		return
	}
	name := c.nameOf(k)
	i := slices.IndexFunc(g.shared, func(s *shared) bool { return s.name == name })
	if i < 0 {
		i, g.shared = len(g.shared), append(g.shared, &shared{name: name, outcome: untouched})
	}
	s := g.shared[i]
	if v.outcome < s.outcome {
		*s = shared{name: name, outcome: v.outcome}
	}
	if v.outcome == s.outcome {
		s.conflicts = append(s.conflicts, k)
		s.contents = s.contents || k.isContents()
	}
}

// isRemoteGlobal recognises a setting that the loop changes between calls of
// something that has goroutines of its own. That is not a capture, and such
// goroutines are usually ended by means that cannot be followed.
func isRemoteGlobal(start *spawn.Start, use storage.Access) bool {
	if _, global := use.Place.Root.(*ssa.Global); !global || start == nil {
		return false
	}
	decl := outermost(start.Instr.Parent())
	_, direct := start.Instr.(*ssa.Go)
	return !direct && !slices.ContainsFunc(use.Trail.Instrs(), func(instr ssa.Instruction) bool { return outermost(instr.Parent()) == decl })
}

func (l *loop) mayChange(use storage.Access) bool {
	return l.refills && use.Is(storage.Contents) || len(l.writesTo(use.Place.Root)) > 0
}

// writesTo returns the changes to what root refers to. From Go 1.22 the variable
// of a three-clause loop is a φ-node over one instance for each iteration.
func (l *loop) writesTo(root ssa.Value) []storage.Access {
	changes := l.byRoot[root]
	if phi, ok := root.(*ssa.Phi); ok && variableOf(root) != nil {
		changes = slices.Clone(changes)
		for _, instance := range phi.Edges {
			for _, change := range l.byRoot[instance] {
				change.Place.Root = root
				changes = append(changes, change)
			}
		}
	}
	return changes
}

type verdict struct {
	outcome outcome
	writes  []storage.Access
	joins   []ssa.Instruction
}

// judge finds the writes that can follow the start, whether or not it is joined.
func (c *checker) judge(g *goroutine, use storage.Access) verdict {
	if writes := c.laterWrites(g, use, func(ssa.Instruction) bool { return true }); len(writes) > 0 {
		return verdict{outcome: overwritten, writes: writes}
	}
	v := verdict{outcome: untouched}
	for _, write := range g.loop.writesTo(use.Place.Root) {
		switch {
		case !isLoopWrite(write) || write.Is(storage.Append) || !g.collides(write, use, use.Place):
		case isSynchronised(write, use):
			return verdict{outcome: synchronised, writes: []storage.Access{write}}
		case !g.loop.blocks[g.instr.Block()]:
			v = verdict{outcome: left, writes: append(v.writes, write)}
		case isDeclaredIn(g.loop, use.Place):
			v = verdict{outcome: renewed, writes: append(v.writes, write)}
		}
	}
	return v
}

func isDeclaredIn(l *loop, place storage.Place) bool {
	decl, ok := place.Root.(ssa.Instruction)
	return ok && l.blocks[decl.Block()] && place.IsDirect()
}

// judgeJoins revises a verdict by what the loop waits for.
func (c *checker) judgeJoins(g *goroutine, start *spawn.Start, use storage.Access, v verdict) verdict {
	var joins []ssa.Instruction
	open := func(instr ssa.Instruction) bool { return !mayWait(instr, g.loop) }
	if start != nil {
		reached := map[ssa.Instruction]bool{}
		handedLock := c.handedLock(start, use)
		var locks []ssa.Instruction
		joins = start.Unjoined(use.Trail.Instrs(), func(instr ssa.Instruction) bool {
			if handedLock(instr) {
				locks = append(locks, instr)
				return false
			}
			reached[instr] = true
			return g.loop.blocks[instr.Block()]
		})
		joins = append(joins, locks...)
		open = func(instr ssa.Instruction) bool {
			_, phi := instr.(*ssa.Phi)
			return reached[instr] || phi
		}
	}
	// A helper that both waits and writes is taken to wait first.
	writes := slices.DeleteFunc(c.laterWrites(g, use, open), func(write storage.Access) bool { return slices.Contains(joins, write.Trail.Instr) })
	if len(writes) > 0 {
		return verdict{overwritten, writes, joins}
	}
	return verdict{joined, v.writes, joins}
}

// handedLock returns a test for the loop taking a lock that it holds at the
// start and leaves for the goroutine to release after use.
func (c *checker) handedLock(start *spawn.Start, use storage.Access) func(ssa.Instruction) bool {
	var released []storage.Place
	for _, run := range start.Runs {
		released = append(released, c.storage.ReleasedAfter(run.Func, use.Trail)...)
	}
	return func(instr ssa.Instruction) bool {
		if len(released) == 0 {
			return false
		}
		op, ok := c.storage.LockOp(instr)
		return ok && !op.Release && rounds.Precedes(instr, start.Instr) &&
			slices.ContainsFunc(released, func(lock storage.Place) bool { return storage.MayBeSameLock(lock, op.Lock) })
	}
}

// collides reports whether write is known to change what use needs, which is
// now at place.
func (g *goroutine) collides(write, use storage.Access, place storage.Place) bool {
	written := g.withoutOwnCounter(write.Place)
	if !written.Overlaps(g.withoutOwnCounter(place)) {
		return false
	}
	// Of an object that lives elsewhere, only what the loop itself prepares for
	// this goroutine is the loop's business.
	prepares := write.Trail.Next == nil && rounds.Precedes(write.Trail.Instr, g.instr)
	if _, local := place.Root.(*ssa.Alloc); !(local && place.IsDirect()) && !isVariable(place) &&
		!write.Is(storage.Contents|storage.Library) && !prepares {
		return false
	}
	// Unseen code may well ignore a part of what it gets.
	array, _ := place.Array()
	if !use.Is(storage.Opaque) || len(written.Path) <= len(array.Path) || write.Is(storage.Library|storage.Append) {
		return true
	}
	part := written.Path[len(array.Path)]
	if part.Kind == storage.Field {
		return prepares && !write.Is(storage.Atomic) && !isIncrement(write.Trail.Instr)
	}
	_, keyed := write.Trail.Instr.(*ssa.MapUpdate)
	return part.Lo != storage.Unknown && (!keyed || prepares)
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
func (g *goroutine) withoutOwnCounter(place storage.Place) storage.Place {
	for i, step := range place.Path {
		if step.Counter != nil && rounds.Within(g.instr.Block(), step.Counter.Block()) {
			place.Path = slices.Clone(place.Path)
			place.Path[i] = storage.Step{Kind: storage.Index, Lo: storage.Unknown, Hi: storage.Unknown}
		}
	}
	return place
}

// isSynchronised reports whether a write and a use may exclude each other.
func isSynchronised(write, use storage.Access) bool {
	if write.Is(storage.Atomic) && use.Is(storage.Atomic|storage.Opaque) {
		return true
	}
	// Unseen code may take the lock, and so may the callers of both sides if
	// the memory is not this function's own.
	_, local := use.Place.Root.(*ssa.Alloc)
	if len(write.Locks) > 0 && use.Is(storage.Opaque|storage.Callback) && !use.Is(storage.Contents) ||
		!local && !isVariable(use.Place) && !use.Is(storage.Contents) && len(write.Locks)+len(use.Locks) > 0 {
		return true
	}
	return slices.ContainsFunc(write.Locks, func(a storage.Place) bool {
		return slices.ContainsFunc(use.Locks, func(b storage.Place) bool { return storage.MayBeSameLock(a, b) })
	})
}
