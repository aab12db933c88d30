package loops

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// exercises reports whether a pass does something for its own sake, although
// that leaves things as they were. Stress tests do, and in a test even a log
// call or a count is taken to be the point of the loop.
func exercises(spin *steady.Spin, inTest bool) bool {
	pass, inner := spin.Witness, innerSteps(spin.Witness)
	if inTest && slices.ContainsFunc(pass.Steps, records) || writesShared(spin) || slices.ContainsFunc(pass.Conditions, func(c walk.Condition) bool { return asserts(pass, c) }) {
		return true
	}
	// A select that only asks whether to stop stands beside the real work.
	if inTest && slices.ContainsFunc(pass.Steps, isSelect) && slices.ContainsFunc(pass.Steps, func(step walk.Step) bool { return isUnheededCall(spin, step) }) {
		return true
	}
	if len(pass.Inner) > 0 && slices.ContainsFunc(pass.Steps, isSelect) && !slices.ContainsFunc(inner, isSelect) {
		return true
	}
	if !testsGuardedData(spin) && slices.ContainsFunc(slices.Concat(pass.Steps, inner), takesLock) {
		return true
	}
	return slices.ContainsFunc(pass.Steps, func(step walk.Step) bool { return isIdleCall(spin, step) })
}

// provokes matches a loop that runs beside the code under test until it is told to stop:
//
//	for !stop.Load() { mu.RLock(); _ = s.field; mu.RUnlock() }
func (f *finder) provokes(cycle *walk.Loop, spin *steady.Spin) bool {
	if spin.Ending != steady.ByOther {
		return false
	}
	// One that a test starts to take something the moment it is free races for it on purpose.
	if f.isStarted(cycle) && slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool {
		return knowledge.AtomicOpOf(step.Callee) == knowledge.AtomicCompareAndSwap
	}) {
		return true
	}
	// Its real work may be in the passes that the spin does not take.
	for _, block := range cycle.Blocks() {
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || ssaindex.Builtin(&call.Call) != "" || slices.Contains(spin.Polled, instr) {
				continue
			}
			if knowledge.Of(ssaindex.Callee(&call.Call)).Lock == 0 || !testsGuardedData(spin) {
				return true
			}
		}
	}
	return spin.Work != steady.Idle
}

func writesShared(spin *steady.Spin) bool {
	return slices.ContainsFunc(spin.Witness.Memory, func(write term.Write) bool {
		root := write.Address.Root()
		isLocal := root.Op == term.Variable && term.Scope(root.Int) != term.Global
		counted, step := write.Value.Split()
		isMetric := step == 1 && counted.Op == term.Load && counted.X == write.Address && write.Address.IsAtomic()
		return !isLocal && !isMetric && !slices.Contains(spin.Awaited, write.Address)
	})
}

// asserts reports whether the branch that a pass avoids fails a test. A time-out does not count.
func asserts(pass *walk.Path, c walk.Condition) bool {
	branch, ok := c.At.(*ssa.If)
	if !ok || reads(c.Term, walk.ClockState) || !c.Term.Holds(term.Load) {
		return false
	}
	return slices.ContainsFunc(branch.Block().Succs, func(next *ssa.BasicBlock) bool {
		return ssaindex.RoleOf(next) == ssaindex.IfThen && !slices.Contains(pass.Blocks, next) && slices.ContainsFunc(next.Instrs, failsTest)
	})
}

func failsTest(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	method := ssaindex.Callee(&call.Call)
	return method != nil && knowledge.FailsTest(method)
}

// testsGuardedData reports whether a pass branches on plain data, which a lock may be there to guard.
func testsGuardedData(spin *steady.Spin) bool {
	isData := func(load *term.Term) bool { return !load.X.IsAtomic() && load.Kind != term.Pointer }
	return slices.ContainsFunc(spin.Awaited, func(address *term.Term) bool { return !address.IsAtomic() }) ||
		slices.ContainsFunc(spin.Witness.Conditions, func(c walk.Condition) bool {
			_, isOwn := c.At.(*ssa.If)
			return (isOwn || slices.Contains(spin.Deciding, c)) && !reads(c.Term, walk.ClockState) && slices.ContainsFunc(c.Term.Parts(term.Load), isData)
		})
}

// isIdleCall reports whether a step is a call on which the wait does not depend.
func isIdleCall(spin *steady.Spin, step walk.Step) bool {
	switch {
	case step.Manner == walk.NotACall, step.Records:
		return false
	case dropsResult(step.Instr):
		return true
	case slices.Contains(spin.Polled, step.Instr) || step.Callee != nil && knowledge.ConductOf(step.Callee) != knowledge.MayPark:
		return false
	}
	isAccessor := len(step.Terms) == 1 && step.Terms[0].Kind == term.Pointer
	return !isAccessor && !slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool { return c.At == step.Instr })
}

// isUnheededCall reports whether a step calls code of the user's whose result cannot end the loop.
func isUnheededCall(spin *steady.Spin, step walk.Step) bool {
	call, ok := step.Instr.(*ssa.Call)
	if !ok || step.Manner == walk.NotACall || knowledge.ConductOf(step.Callee) != knowledge.MayPark || knowledge.AtomicOpOf(step.Callee) != "" {
		return false
	}
	return !is[*types.Chan](call.Type().Underlying()) && !slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		return c.Role == walk.Exit && slices.ContainsFunc(step.Terms, func(t *term.Term) bool { return c.Term == t || c.Term.X == t })
	})
}

func dropsResult(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && call.Call.Signature().Results().Len() > 0 && !walk.IsUsed(call)
}

// innerSteps returns the steps in the rounds of a pass's inner loops.
func innerSteps(pass *walk.Path) []walk.Step {
	var steps []walk.Step
	for _, inner := range pass.Inner {
		for _, round := range inner.Passes().Paths {
			if round.End == walk.Repeats {
				steps = append(steps, round.Steps...)
			}
		}
	}
	return steps
}

func isSelect(step walk.Step) bool {
	_, ok := step.Instr.(*ssa.Select)
	return ok
}

func records(step walk.Step) bool { return step.Records }

func takesLock(step walk.Step) bool {
	return step.Callee != nil && knowledge.ConductOf(step.Callee) == knowledge.Locks
}
