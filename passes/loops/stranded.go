package loops

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// This file judges the spins that need a channel, a stream or a context to be over.
// The one question is whether that can happen before the loop has another way out.

// signalledFirst is the answer where whoever closes may well have told the loop to leave.
func signalledFirst() answer.Answer {
	return answer.Unknown("loop goes round at once after a close, unless it has been told to leave by then")
}

// stranded reports whether a loop can get into the state that a spin needs, and if so describes it.
func (f *finder) stranded(cycle *walk.Loop, spin *steady.Spin) (*Spin, answer.Answer) {
	if spin.SkipsCallee(cycle) {
		return nil, answer.Unknown("loop is idle only if a function that it calls returns early, time after time")
	}
	failing := failures(spin)
	// Each failure is judged on its own: two at once are a shutdown.
	if len(failing) > 1 && !sameFailure(failing) {
		return nil, signalledFirst()
	}
	if f.inTest(cycle) && !f.outlivesTest(cycle, failing[0]) {
		return nil, answer.Unknown("loop would spin only in a test that has failed already")
	}
	d := f.describe(cycle, spin)
	if i := slices.IndexFunc(failing, func(c walk.Condition) bool { return !is[ssa.CallInstruction](c.At) }); i >= 0 {
		return d, f.closedChannel(cycle, spin, failing[i], d)
	}
	return d, f.failingCall(cycle, spin, failing[0], failing[0].At.(ssa.CallInstruction), d)
}

// outlivesTest reports whether a loop is left to spin by the close or the cancel with which
// its test cleans up. Any other failure is one that the test does not expect.
func (f *finder) outlivesTest(cycle *walk.Loop, failure walk.Condition) bool {
	cause, _ := failure.Failure()
	return (cause == term.Closed || cause == term.Cancelled) && f.isStarted(cycle)
}

// isStarted reports whether a go statement runs the function of a loop.
func (f *finder) isStarted(cycle *walk.Loop) bool {
	calls, _ := flow.Of(f.pass, cycle.Pos()).Callers(cycle.Function().SSA)
	return slices.ContainsFunc(calls, func(call flow.Call) bool { return is[*ssa.Go](call.Instr) })
}

// failures returns the conditions by which a spin needs something to be over.
func failures(spin *steady.Spin) []walk.Condition {
	return slices.DeleteFunc(slices.Clone(spin.Witness.Conditions), func(c walk.Condition) bool {
		cause, _ := c.Failure()
		return cause == term.NoCause
	})
}

// sameFailure reports whether conditions are one, or all about the end of an input.
func sameFailure(conditions []walk.Condition) bool {
	return !slices.ContainsFunc(conditions, func(c walk.Condition) bool {
		cause, _ := c.Failure()
		return cause != term.Ended && c.Term != conditions[0].Term
	})
}

// failingCall judges a loop that goes round on a call whose error stays:
//
//	for { conn, err := l.Accept(); if err != nil { continue }; ... }
func (f *finder) failingCall(cycle *walk.Loop, spin *steady.Spin, failure walk.Condition, call ssa.CallInstruction, d *Spin) answer.Answer {
	cause, state := failure.Failure()
	exits, pauses := otherWays(cycle, spin, call)
	if pauses {
		return answer.Unknown("loop goes round at once after an error only under some settings")
	}
	closesIt, reopens := false, false
	for _, write := range spin.Witness.Memory {
		reopens = reopens || walk.IsOpened(write.Address)
		closesIt = closesIt || write.Address.Name == walk.StreamState && !walk.IsOpened(write.Address)
	}
	busy := answer.Yes
	switch d.Form = formOf(cause); {
	case cause == term.Refused:
	case walk.IsPeer(state):
		d.Form, busy = Reconnects, answer.Of(cause == term.Ended)
	case cause == term.Closed && closesIt:
	case closesIt && !reopens:
		// What it has closed may be under a wrapper, and then gives another error.
		return answer.Unknown("loop closes a stream, and may then read from it again")
	case cause == term.Closed, cause == term.Cancelled:
		if exits {
			return signalledFirst()
		}
		if operand := failingOperand(call.Common(), cause); operand != nil {
			var c closes.Close
			busy, c = closes.Of(f.pass, cycle.Pos()).Strands(closes.Waiter{At: call, On: outerContext(cycle, operand)})
			d.Closer = closerSyntax(cycle.Function(), c)
		}
	}
	if d.Form == Reconnects {
		call = firstCall(spin, func(step walk.Step) bool { return slices.ContainsFunc(step.Terms, isOpened) }, call)
	}
	return busy.And(d.nameCall(cycle.Function(), call))
}

func formOf(cause term.Cause) Form {
	return [...]Form{term.Ended: AtEnd, term.Closed: AfterClose, term.Broken: AfterError, term.Refused: Redials, term.Cancelled: AfterCancel}[cause]
}

func isOpened(t *term.Term) bool {
	return slices.ContainsFunc(t.Parts(term.Object), func(object *term.Term) bool { return object.Name == walk.Opened })
}

func firstCall(spin *steady.Spin, match func(walk.Step) bool, otherwise ssa.CallInstruction) ssa.CallInstruction {
	for _, step := range spin.Witness.Steps {
		if call, ok := step.Instr.(ssa.CallInstruction); ok && match(step) {
			return call
		}
	}
	return otherwise
}

// nameCall makes a call what the spin polls.
func (d *Spin) nameCall(fn *walk.Function, call ssa.CallInstruction) answer.Answer {
	syntax := fn.CallSyntax(call.Common())
	if syntax == nil {
		return answer.Unknown("")
	}
	d.Polled, d.Names, d.Select = []ast.Expr{syntax}, []string{types.ExprString(syntax.Fun)}, nil
	if is[*ast.FuncLit](syntax.Fun) {
		d.Names[0] = "a func literal"
	}
	// The other calls of the pass are no part of the argument.
	d.Notes = nil
	return answer.Yes
}

// failingOperand returns the context or the stream that a call fails for, or nil if a callee keeps that.
func failingOperand(call *ssa.CallCommon, cause term.Cause) ssa.Value {
	operands, fn := ssaindex.Operands(call), ssaindex.Callee(call)
	if cause == term.Cancelled {
		if i := slices.IndexFunc(operands, func(v ssa.Value) bool { return knowledge.TypeName(v.Type()) == "context.Context" }); i >= 0 {
			return operands[i]
		}
	} else if fn != nil && len(operands) > 0 && (knowledge.ConductOf(fn) >= knowledge.ReadsStream || call.IsInvoke() && knowledge.ConductOfMethod(fn) != knowledge.MayPark) {
		return operands[0]
	}
	return nil
}

// outerContext returns the context from which each iteration derives v, or else v.
// A new one is done at once only if that one is.
func outerContext(cycle *walk.Loop, v ssa.Value) ssa.Value {
	made := v
	if result, ok := v.(*ssa.Extract); ok {
		made = result.Tuple
	}
	if call, ok := made.(*ssa.Call); ok && cycle.Contains(call.Block()) && knowledge.ConductOf(ssaindex.Callee(&call.Call)) == knowledge.DerivesContext {
		return outerContext(cycle, call.Call.Args[0])
	}
	return v
}

func closerSyntax(fn *walk.Function, c closes.Close) ast.Node {
	if c.At == nil {
		return nil
	}
	return fn.Syntax(c.At.Common().Pos())
}

// otherWays reports whether the spin needs more than its failure: that no other goroutine
// has told it to leave, or that its settings ask for no pause.
func otherWays(cycle *walk.Loop, spin *steady.Spin, failing ssa.Instruction) (exits, pauses bool) {
	for _, c := range spin.Deciding {
		if cause, _ := c.Failure(); cause != term.NoCause || reads(c.Term, walk.StreamState) {
			continue
		}
		if needsEmpty(c.Term) {
			return false, true
		}
		leaves := leadsOut(cycle, spin, c)
		if reads(c.Term, walk.ChannelState) || reads(c.Term, walk.TimerState) {
			// The other channels of the failing call are those that bring its results.
			exits = exits || leaves || c.At != failing
			continue
		}
		exits = exits || leaves || readsAtomic(c.Term)
		pauses = pauses || !leaves && !readsAtomic(c.Term) || c.Term.Holds(term.Apply) && !reads(c.Term, walk.ClockState)
	}
	return exits, pauses
}

// leadsOut reports whether the loop could end if a condition of the spin did not hold.
func leadsOut(cycle *walk.Loop, spin *steady.Spin, c walk.Condition) bool {
	return c.Role == walk.Exit || slices.ContainsFunc(spin.Alternatives(cycle, c), func(path *walk.Path) bool { return path.End == walk.Leaves })
}

// needsEmpty matches a test that holds only if a size is zero, as n >= len(buf) does once n is.
func needsEmpty(t *term.Term) bool {
	if slices.ContainsFunc(t.Parts(term.Load), func(load *term.Term) bool { return load.X.IsAtomic() }) {
		return false
	}
	return t.Op == term.Not && t.X.Op == term.Less && t.X.X.IsZero() || t.Op == term.Equal && t.Y.IsZero() && t.X.Kind.IsInteger()
}

func readsAtomic(t *term.Term) bool {
	return slices.ContainsFunc(t.Parts(term.Load), func(load *term.Term) bool { return load.X.IsAtomic() && !walk.IsRuntimeState(load.X) })
}

// A receive is an operation of a loop that finds its channel closed.
type receive struct {
	closes.Waiter
	channel  ast.Expr
	expected bool // the code shows that its author expects the close
	meant    bool // and meant to leave, by a break that leaves only the select
}

// closedChannel judges a loop that goes round on a receive from a closed channel.
func (f *finder) closedChannel(cycle *walk.Loop, spin *steady.Spin, closed walk.Condition, d *Spin) answer.Answer {
	r, possible := f.receiveOf(cycle, spin, closed)
	if possible != answer.Yes {
		return possible
	}
	d.Form, d.Polled, d.Names = ClosedArm, nil, nil
	if r.channel != nil {
		d.Polled, d.Names = []ast.Expr{r.channel}, []string{types.ExprString(r.channel)}
	}
	index := closes.Of(f.pass, cycle.Pos())
	// On a channel of data, a break may be meant to skip the rest of the case.
	if r.meant && !index.IsOwned(r.Waiter) && (closes.IsSignal(r.On.Type()) || len(index.Of(r.On)) == 0) {
		return answer.Yes
	}
	busy, c := index.Strands(r.Waiter)
	d.Closer = closerSyntax(cycle.Function(), c)
	if r.expected && len(index.Of(r.On)) == 0 && !index.IsOwned(r.Waiter) {
		if r.Ends {
			return signalledFirst()
		}
		return answer.Yes // an importer closes it
	}
	return busy
}

// receiveOf describes the receive behind a condition. The answer is yes unless a flag may end the loop first.
func (f *finder) receiveOf(cycle *walk.Loop, spin *steady.Spin, closed walk.Condition) (receive, answer.Answer) {
	fn := cycle.Function()
	r, arrow := receive{Waiter: closes.Waiter{At: closed.At}}, closed.At.Pos()
	at := slices.IndexFunc(spin.Witness.Steps, func(step walk.Step) bool { return step.Instr == closed.At })
	switch instr := closed.At.(type) {
	case *ssa.UnOp:
		r.On, r.expected, r.Counts = instr.X, instr.CommaOk, len(cycle.Exits) > 0
	case *ssa.Select:
		arm := slices.Index(spin.Witness.Steps[at].Terms, closed.Term)
		r.On, r.expected, arrow = instr.States[arm].Chan, fn.ExpectsClose(instr, arm), instr.States[arm].Pos
		r.meant = holds(fn.Clause(instr, arm), walk.IsBareBreak)
		r.Exits = f.exitsOf(cycle, instr, arm, !r.expected)
		if r.expected {
			r.Partners = f.exitsOf(cycle, instr, arm, true)
		}
		_, state := closed.Failure()
		r.Ends, r.Drains = len(r.Exits) > 0, !instr.Blocking && !r.expected && !walk.IsDone(state)
		r.meant = r.meant && !r.Drains
	}
	if done, ok := r.On.(*ssa.Call); ok && knowledge.ConductOf(ssaindex.Callee(&done.Call)) == knowledge.GetsDone {
		if outer := outerContext(cycle, done.Call.Value); outer != done.Call.Value {
			r.On = outer
		}
	}
	if operation, ok := fn.Syntax(arrow).(*ast.UnaryExpr); ok {
		r.channel = operation.X
	}
	// A channel that is looked up under a lock is replaced when it is closed.
	if slices.ContainsFunc(spin.Witness.Steps[:at], func(step walk.Step) bool { return step.Locks }) {
		return r, signalledFirst()
	}
	for _, c := range spin.Deciding {
		if c.At == closed.At {
			continue
		}
		leaves := leadsOut(cycle, spin, c)
		if choice, ok := c.At.(*ssa.Select); ok {
			r.Exits = append(r.Exits, f.exitsOf(cycle, choice, -1, true)...)
			r.Ends = r.Ends || len(r.Exits) > 0
		} else if call, ok := c.At.(*ssa.Call); ok && knowledge.ConductOf(ssaindex.Callee(&call.Call)) == knowledge.ReadsContext {
			r.Exits, r.Ends = append(r.Exits, ssaindex.Operands(&call.Call)[0]), true
		} else if readsAtomic(c.Term) || leaves && readsFlag(c.Term, !r.meant) {
			return r, signalledFirst() // the closer sets a flag or an error first
		}
	}
	return r, answer.Yes
}

// readsFlag reports whether a test reads a shared boolean, the state of another channel or, if asked, an error.
func readsFlag(t *term.Term, orError bool) bool {
	return slices.ContainsFunc(t.Parts(term.Load), func(load *term.Term) bool {
		return load.Kind == term.Bool && load.X.Root().Op != term.Variable || load.X.Name == walk.ChannelState || orError && load.Kind == term.Interface
	})
}
