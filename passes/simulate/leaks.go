package simulate

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// An Operation is a way to block.
type Operation string

const (
	Sends         Operation = "send"
	Receives      Operation = "receive"
	Selects       Operation = "select"
	WaitsForGroup Operation = "WaitGroup.Wait"
	WaitsOnCond   Operation = "Cond.Wait"
	WritesPipe    Operation = "pipe write"
	ReadsPipe     Operation = "pipe read"

	// locks is any wait that is no leak by itself: for a mutex, a Once, a subtest or a timer's func.
	locks Operation = "lock"
)

// stuck returns the goroutines that nothing can wake, by the runtime's own rule:
// no goroutine that can still run, and nothing outside, reaches what they wait on.
func (m *machine) stuck(kept []value) []*goroutine {
	reached := map[holder]bool{}
	visit := m.reach(func(h holder) bool {
		reached[h] = true
		return !h.base().exposed
	})
	each(kept, visit)
	parked := slices.Clone(m.goroutines)
	for changed := true; changed; {
		changed = false
		parked = slices.DeleteFunc(parked, func(g *goroutine) bool {
			if g.state == blocked && !m.mayWake(g, reached) {
				return false
			}
			if g.state != finished {
				changed = true
				g.holds(visit)
			}
			return true
		})
	}
	return parked
}

func (g *goroutine) holds(visit func(value)) {
	each(g.entry.args, visit)
	if g.group != nil {
		visit(g.group)
	}
	for _, f := range g.stack {
		each(f.registers, visit)
		for _, c := range f.defers {
			each(c.args, visit)
		}
	}
}

func (m *machine) mayWake(g *goroutine, reached map[holder]bool) bool {
	return g.wait.operation == locks || slices.ContainsFunc(g.wait.objects, func(h holder) bool {
		ch, isChannel := h.(*channel)
		switch {
		case isChannel && ch.context != nil:
			return mayEnd(ch.context, reached)
		case g.wait.operation == WritesPipe && h != g.wait.objects[0]:
			return false // a library that wraps the writer does not close it
		case isChannel && ch.hope == onTime && m.onlyTicks(g):
			return false
		case isChannel && ch.hope != none:
			return true
		case isChannel && ch.stopped && m.closed:
			return false // nobody resets the ticker of an object that was closed
		}
		return reached[h] || h.base().exposed
	})
}

// onlyTicks matches a goroutine that was meant to be stopped, once its owner has failed or been closed:
//
//	for {
//		select {
//		case <-ticker.C: flush()
//		case <-stop: return
//		}
//	}
func (m *machine) onlyTicks(g *goroutine) bool {
	exit, _ := m.goroutines[0].exit.source().(*ssa.Return)
	if g.id == 0 || len(g.stack) == 0 || !m.closed && (exit == nil || !ssaindex.Fails(exit) || !returnsError(exit)) {
		return false
	}
	choice, ok := g.here().source().(*ssa.Select)
	if !ok {
		return false
	}
	stoppable := false
	for i, o := range g.wait.offers {
		body := ssaindex.CaseBody(choice, i)
		if o.channel == nil || body == nil {
			continue
		}
		if o.channel.hope == onTime && endsBefore(body, choice) {
			return false
		}
		stoppable = stoppable || o.channel.hope != onTime && endsBefore(body, choice)
	}
	return stoppable
}

func returnsError(exit *ssa.Return) bool { return knowledge.ReturnsError(exit.Parent().Signature) }

// endsBefore reports whether a function can return from a block on without coming to an instruction.
func endsBefore(from *ssa.BasicBlock, again ssa.Instruction) (ends bool) {
	visit := func(instr ssa.Instruction) bool {
		_, returns := instr.(*ssa.Return)
		ends = ends || returns
		return !ends && instr != again
	}
	if first := from.Instrs[0]; visit(first) {
		ssaindex.Walk(first, visit)
	}
	return ends
}

// mayEnd does not count on the caller's context to end one whose own cancel func is lost.
func mayEnd(c *context, reached map[holder]bool) bool {
	lost := false
	for ; c != nil; c = c.parent {
		switch {
		case c.hope == onTime, c.hope == onCancel && !lost:
			return true
		case c.canceler != nil && (reached[c.canceler] || c.canceler.exposed):
			return true
		}
		lost = lost || c.canceler != nil
	}
	return false
}

// judge records the leaks of a run that has come to rest. kept is what the root's caller still has.
func (m *machine) judge(kept []value) {
	if m.halted || m.failed || m.uneven {
		return
	}
	parked := m.stuck(kept)
	rootIsStuck := len(parked) > 0 && parked[0].id == 0
	for _, g := range parked {
		switch {
		case !m.isCredible(g, rootIsStuck):
			return // the others may be stuck because of it
		case m.closed && slices.ContainsFunc(g.wait.offers, func(o offer) bool { return o.sends }):
			return // users may be expected to drain it
		}
	}
	for _, g := range parked {
		if g.optional || slices.ContainsFunc(g.wait.offers, func(o offer) bool { return o.channel != nil && o.channel.sealed }) {
			continue // that is a finding of the other package
		}
		if m.endsProgram && awaitsNoEnd(g) {
			continue // it is meant to last as long as the program
		}
		if g.id > 0 {
			m.leaked(g, g)
		} else if len(parked) == 1 {
			m.blame(g)
		}
	}
}

// leavePackage seals the channels that a call of another package has made and kept to itself.
func (m *machine) leavePackage(f *frame, results []value) {
	made := m.channels[f.madeBefore:]
	for _, ch := range made {
		ch.sealed = len(ch.made) > 0 && ch.made[len(ch.made)-1].source() == nil
	}
	if len(made) > 0 {
		each(slices.Concat(results, f.registers[:f.code.Params]), m.reach(func(h holder) bool {
			if ch, ok := h.(*channel); ok {
				ch.sealed = false
			}
			return true
		}))
	}
}

// awaitsNoEnd reports whether g waits on a context that nothing was ever able to end.
func awaitsNoEnd(g *goroutine) bool {
	return slices.ContainsFunc(g.wait.offers, func(o offer) bool {
		if o.channel == nil || o.channel.context == nil {
			return false
		}
		for c := o.channel.context; c != nil; c = c.parent {
			if c.canceler != nil {
				return false
			}
		}
		return true
	})
}

// isCredible rules out a wait that may only be due to counts which the run made up.
func (m *machine) isCredible(g *goroutine, rootIsStuck bool) bool {
	if g.doubtful && g.id == 0 {
		return false
	}
	for _, o := range g.wait.offers {
		if o.channel != nil && o.channel.guessed {
			return false
		}
	}
	return !rootIsStuck || m.counted <= 1 && !m.flooded && !slices.ContainsFunc(m.goroutines, func(g *goroutine) bool { return g.guessed })
}

// isClosedElsewhere reports whether a channel is kept in a field that some function
// closes. The type may then want that function called, and not only its Close.
func (m *machine) isClosedElsewhere(g *goroutine) bool {
	for _, o := range g.wait.offers {
		if o.channel == nil {
			continue
		}
		made, ok := stackOf(o.channel.made).Last().(*ssa.MakeChan)
		if !ok {
			continue
		}
		for _, user := range *made.Referrers() {
			if store, ok := user.(*ssa.Store); ok {
				if _, field := ssaindex.FieldOf(store.Addr); field != nil && m.closedFields()[field] {
					return true
				}
			}
		}
	}
	return false
}

func closedFields(program *ssaindex.Program) map[*types.Var]bool {
	closed := map[*types.Var]bool{}
	for _, fn := range program.NonTest {
		for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
			var channel ssa.Value
			switch instr := instr.(type) {
			case ssa.CallInstruction:
				if ssaindex.Builtin(instr.Common()) == "close" {
					channel = instr.Common().Args[0]
				}
			case *ssa.Send: // s.done <- true
				if _, isSignal := instr.X.(*ssa.Const); isSignal {
					channel = instr.Chan
				}
			}
			if load, ok := channel.(*ssa.UnOp); ok {
				_, field := ssaindex.FieldOf(load.X)
				closed[field] = true
			}
		}
	}
	return closed
}

// blame finds the goroutine that has ended without waking the root, as by a skipped Done.
func (m *machine) blame(root *goroutine) {
	for _, g := range slices.Backward(m.goroutines[1:]) {
		has := false
		each(g.entry.args, m.reach(func(h holder) bool {
			has = has || slices.Contains(root.wait.objects, h)
			return !h.base().exposed
		}))
		if has && g.state == finished && !slices.ContainsFunc(root.wait.objects, func(h holder) bool { return h.base().past.has(g) }) {
			m.leaked(g, root)
			return
		}
	}
}

// has reports whether anything that g did happens before c.
func (c clock) has(g *goroutine) bool { return g.id < len(c) && c[g.id].maybe > 0 }
