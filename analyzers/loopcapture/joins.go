package loopcapture

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// judgeJoins revises a verdict by what the loop waits for.
func (c *checker) judgeJoins(g *goroutine, start *conc.Start, use access.Access, v verdict) verdict {
	var joins []ssa.Instruction
	certain := true
	open := func(instr ssa.Instruction) bool { return !c.mayWait(instr, g.loop) }
	if start != nil {
		reached := map[ssa.Instruction]bool{}
		handedLock, hears := c.handedLock(start, use), g.hearsFrom(use)
		var others []ssa.Instruction
		for _, join := range start.Unjoined(use.Trail.Instrs(), g.loop.caller != nil || ssaindex.IsLoopBody(g.instr.Parent()), func(instr ssa.Instruction) bool {
			sure := handedLock(instr) || c.meets(instr, start, use) || c.stopsTimer(instr, start)
			if sure || hears(instr) || c.asksObject(instr, g, use) {
				others, certain = append(others, instr), certain && sure
				return false
			}
			reached[instr] = true
			return g.loop.blocks[instr.Block()]
		}) {
			joins, certain = append(joins, join.Instr), certain && join.Certain
		}
		joins = append(joins, others...)
		open = func(instr ssa.Instruction) bool {
			_, phi := instr.(*ssa.Phi)
			return reached[instr] || phi
		}
	}
	// A helper that both waits and writes is taken to wait first.
	writes := slices.DeleteFunc(c.laterWrites(g, use, open).writes, func(write access.Access) bool { return slices.Contains(joins, write.Trail.Instr) })
	if len(writes) > 0 {
		return verdict{overwritten, writes, joins}
	}
	if !certain {
		g.doubt = "the loop may wait for it, but that cannot be shown"
	}
	return verdict{joined, v.writes, joins}
}

// handedLock returns a test for the loop taking a lock that it holds at the
// start and leaves for the goroutine to release after use.
func (c *checker) handedLock(start *conc.Start, use access.Access) func(ssa.Instruction) bool {
	var released []access.Place
	for _, run := range start.Runs {
		released = append(released, c.storage.ReleasedAfter(run.Func, use.Trail)...)
	}
	return func(instr ssa.Instruction) bool {
		if len(released) == 0 {
			return false
		}
		op, ok := c.storage.LockOp(instr)
		return ok && !op.Release && ssaindex.Precedes(instr, start.Instr) &&
			slices.ContainsFunc(released, func(lock access.Place) bool { return lock.MayAlias(op.Lock) })
	}
}

// meets reports whether instr is a send that cannot complete before the
// goroutine, past use, receives it.
func (c *checker) meets(instr ssa.Instruction, start *conc.Start, use access.Access) bool {
	send, ok := instr.(*ssa.Send)
	if !ok || use.Trail == nil {
		return false
	}
	made, ok := c.storage.Of(send.Chan).Root.(*ssa.MakeChan)
	if !ok || !ssaindex.Precedes(made, start.Instr) {
		return false
	} else if size, ok := ssaindex.Integer(made.Size); !ok || size > 0 {
		return false
	}
	receives := func(instr ssa.Instruction) bool {
		receive, ok := instr.(*ssa.UnOp)
		return ok && receive.Op == token.ARROW && c.storage.Of(receive.X).Root == made
	}
	found := false
	for _, block := range use.Trail.Instr.Parent().Blocks {
		for _, other := range block.Instrs {
			if receives(other) && (!ssaindex.Precedes(use.Trail.Instr, other) || ssaindex.Of(c.pass).Program().Innermost(block) != nil) {
				return false
			}
			found = found || receives(other)
		}
	}
	return found
}

// stopsTimer reports whether instr calls off the AfterFunc that start is. A
// callback that has already begun is a race of another kind.
func (c *checker) stopsTimer(instr ssa.Instruction, start *conc.Start) bool {
	call, ok := instr.(*ssa.Call)
	timer, _ := start.Instr.(ssa.Value)
	if !ok || start.Kind != conc.Timer || timer == nil {
		return false
	}
	if callee := call.Call.StaticCallee(); callee != nil {
		return callee.Name() == "Stop" && len(call.Call.Args) == 1 && c.storage.Of(call.Call.Args[0]).Root == timer
	}
	return c.storage.Of(call.Call.Value).Root == timer
}

// mayWait reports whether the receiver of a value could make an instruction
// wait until it is done with that value.
func (c *checker) mayWait(instr ssa.Instruction, l *loop) bool {
	switch instr.(type) {
	case *ssa.Select, *ssa.Defer:
		return false // see [search.takes]
	case *ssa.Call:
		// The Read that refills the buffer is no reply from its receiver.
		if slices.ContainsFunc(l.changes[instr], func(change access.Access) bool {
			return change.Is(access.Library) && !c.waitsOnTheWay(change.Trail.Next)
		}) {
			return false
		}
	}
	return c.storage.MayWait(instr)
}

// waitsOnTheWay reports whether one of the helpers on a trail may wait before it goes on.
func (c *checker) waitsOnTheWay(trail *access.Trail) bool {
	for ; trail != nil; trail = trail.Next {
		for instr := range ssaindex.Instructions[ssa.Instruction](trail.Instr.Parent()) {
			if instr != trail.Instr && !ssaindex.Precedes(trail.Instr, instr) && c.storage.MayWait(instr) {
				return true
			}
		}
	}
	return false
}
