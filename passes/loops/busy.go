package loops

import (
	"go/ast"
	"maps"
	"slices"
	"time"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/ssaindex"
)

// longestSpin is how long a loop may watch the clock and still be a deliberate
// spin: a sleep would be too coarse for it.
const longestSpin = time.Millisecond

// idleSelect returns the select that is all of an endless loop, if its default is
// empty. Such a loop spins whatever its operands are, and need not be followed.
func idleSelect(node ast.Node) *ast.SelectStmt {
	loop, ok := node.(*ast.ForStmt)
	if !ok || loop.Cond != nil || loop.Post != nil || len(loop.Body.List) != 1 {
		return nil
	}
	choice, ok := loop.Body.List[0].(*ast.SelectStmt)
	if ok && slices.ContainsFunc(choice.Body.List, func(stmt ast.Stmt) bool {
		clause := stmt.(*ast.CommClause)
		return clause.Comm == nil && len(clause.Body) == 0
	}) {
		return choice
	}
	return nil
}

// busy judges whether a loop waits without parking.
func (f *finder) busy(loop *Loop, cycle *walk.Loop) {
	var found *Spin
	spin, busy := f.find(cycle, func(spin *steady.Spin) (busy answer.Answer) {
		if !spin.Witness.Fails() {
			return f.isIdleWait(cycle, spin)
		}
		found, busy = f.stranded(cycle, spin)
		return busy
	})
	switch {
	case spin == nil:
		loop.BusyDoubt = busy.Or(mayNotGiveWay(cycle, "loop goes through %s, of which it is not known whether it blocks")).Reason
	case spin.Witness.Fails():
		holderOf(loop, spin).Busy = found
	default:
		holderOf(loop, spin).Busy = f.describe(cycle, spin)
	}
}

// isIdleWait reports whether a loop that never parks is waiting, and not working.
func (f *finder) isIdleWait(cycle *walk.Loop, spin *steady.Spin) answer.Answer {
	switch {
	case spin.Work == steady.Computes, spin.Ending == steady.Late, len(spin.Awaited) == 0:
		return answer.No
	case slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool { return endsSoon(cycle, spin, c) }):
		return answer.No
	case spin.SkipsCallee(cycle):
		return answer.Unknown("loop is idle only if a function that it calls returns early, time after time")
	case spin.Work == steady.Counts && !worksInACase(spin) && !countsOnlyMetrics(spin), exercises(spin, f.inTest(cycle)):
		return answer.Unknown("loop never blocks, but what it counts or calls may be its purpose")
	case f.inTest(cycle) && awaitsTime(spin):
		return answer.Unknown("loop never blocks, but a test may mean to watch for a set time")
	}
	return answer.Yes
}

func (f *finder) inTest(cycle *walk.Loop) bool {
	return ssaindex.InTestFile(f.pass.Fset, cycle.Function().SSA.Pos())
}

// endsSoon reports whether a condition is a test of the clock that soon fails.
func endsSoon(cycle *walk.Loop, spin *steady.Spin, c walk.Condition) bool {
	test := c.Term
	if !reads(test, walk.ClockState) { // the pass before may have read it
		test = cycle.Function().Terms.Rewriter(maps.Clone(spin.Witness.Next), nil).Rewrite(test)
	}
	return reads(test, walk.ClockState) && isBrief(cycle.Function(), test)
}

// countsOnlyMetrics reports whether a spin counts its passes for others to see, and not for itself.
func countsOnlyMetrics(spin *steady.Spin) bool {
	for symbol, next := range spin.Witness.Next {
		if base, step := next.Split(); base == symbol && step != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(spin.Witness.Memory, func(write term.Write) bool {
		_, step := write.Value.Split()
		return step != 0 && !write.Address.IsAtomic()
	})
}

// awaitsTime reports whether the passing of time ends the spin, with no other goroutine's help.
func awaitsTime(spin *steady.Spin) bool {
	return slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		return reads(c.Term, walk.ClockState) || reads(c.Term, walk.TimerState)
	})
}

func reads(t *term.Term, state string) bool {
	return slices.ContainsFunc(t.Parts(term.Load), func(load *term.Term) bool { return load.X.Name == state })
}

// isBrief reports whether a test of the clock waits for its next tick, or for a
// short constant time.
func isBrief(f *walk.Function, test *term.Term) bool {
	short := func(t *term.Term) bool {
		return t.Op == term.Const && t.Kind == term.Int64 && 0 < t.Int && t.Int <= int64(longestSpin)
	}
	if test.Op == term.Not {
		test = test.X
	}
	if test.Op == term.Equal || test.Op == term.Less && (short(test.X) || short(test.Y)) {
		return true
	}
	for _, symbol := range test.Parts(term.Symbol) {
		if deadline, ok := f.Origin(symbol).(*ssa.Call); ok {
			for _, arg := range deadline.Call.Args {
				if constant, ok := arg.(*ssa.Const); ok && short(f.Constant(constant)) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(test.Parts(term.Apply), func(call *term.Term) bool {
		switch call.Name {
		case "(time.Time).Equal", "(time.Time).UnixNano", "(time.Time).UnixMicro", "(time.Time).UnixMilli":
			return true
		}
		return false
	})
}

// worksInACase reports whether a select that the spin falls through has a case
// that takes a value. A count is then of idle passes, and not the loop's purpose.
func worksInACase(spin *steady.Spin) bool {
	return slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool {
		choice, ok := step.Instr.(*ssa.Select)
		return ok && slices.ContainsFunc(*choice.Referrers(), func(user ssa.Instruction) bool {
			received, ok := user.(*ssa.Extract)
			return ok && received.Index > 0
		})
	})
}
