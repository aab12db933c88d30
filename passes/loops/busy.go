package loops

import (
	"go/ast"
	"slices"
	"time"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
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

// isBusyWait reports whether a loop that never parks is waiting, and not working.
func isBusyWait(cycle *walk.Loop, spin *steady.Spin) bool {
	switch {
	case spin.SkipsCallee(cycle):
		return false
	case outlivesClose(spin):
		return false
	case closedArm(spin) != nil:
		// A channel that is looked up under a lock is replaced when it is closed.
		return !spin.Witness.Locks
	case spin.Work == steady.Computes || spin.Work == steady.Counts && !worksInACase(cycle, spin) || spin.Ending == steady.Late || len(spin.Awaited) == 0 || exercises(spin):
		return false
	}
	return !slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		test := c.Term
		if !reads(test, walk.ClockState) { // the pass before may have read it
			test = cycle.Function().Terms.Rewriter(spin.Witness.Next, nil).Rewrite(test)
		}
		return reads(test, walk.ClockState) && isBrief(cycle.Function(), test)
	})
}

// outlivesClose reports whether the spin needs a channel to be closed while a
// flag or an error that would end it is not set. The closer sets those first.
func outlivesClose(spin *steady.Spin) bool {
	return slices.ContainsFunc(spin.Witness.Conditions, isClosed) && slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		return c.Role == walk.Exit && slices.ContainsFunc(c.Term.Parts(term.Load), func(load *term.Term) bool {
			return load.Kind == term.Interface || load.X.IsAtomic() && !walk.IsRuntimeState(load.X)
		})
	})
}

func isClosed(c walk.Condition) bool {
	t := c.Term
	return t.Op == term.Equal && t.X.Op == term.Load && t.X.X.Name == walk.ChannelState && t.Y.Int == walk.ChannelClosed
}

// closedArm returns the test by which a spin needs a channel to be closed, if it does.
func closedArm(spin *steady.Spin) *walk.Condition {
	for _, c := range spin.Witness.Conditions {
		if _, isCall := c.At.(*ssa.Call); !isCall && isClosed(c) {
			return &c
		}
	}
	return nil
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
func worksInACase(cycle *walk.Loop, spin *steady.Spin) bool {
	return slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool {
		choice, ok := step.Instr.(*ssa.Select)
		return ok && slices.ContainsFunc(cycle.Function().SelectSyntax(choice).Body.List, func(stmt ast.Stmt) bool {
			_, takes := stmt.(*ast.CommClause).Comm.(*ast.AssignStmt)
			return takes
		})
	})
}
