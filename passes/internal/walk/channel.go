package walk

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"honnef.co/go/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/term"
)

// The fields that stand for what the runtime knows of a channel, a stream or the time.
const (
	ChannelState = "(channel)"
	TimerState   = "(timer)"
	ClockState   = "(clock)"
	StreamState  = term.StreamState
)

// IsRuntimeState reports whether an address is one of those fields.
func IsRuntimeState(address *term.Term) bool {
	return address.Name == ChannelState || address.Name == TimerState || address.Name == ClockState || address.Name == StreamState
}

// The values of a channel's state.
const (
	channelEmpty = iota // a receive would block
	channelFull         // a send would block
	channelReady
	ChannelClosed
)

func (w *walker) channelState(channel ssa.Value) *term.Term {
	field := ChannelState
	if t, ok := typeutil.CoreType(channel.Type()).(*types.Chan); ok && typeutil.IsTypeWithName(t.Elem(), "time.Time") {
		field = TimerState
	}
	return w.state(w.value(channel), field)
}

func (w *walker) state(of *term.Term, field string) *term.Term {
	address := w.Terms.Field(of, field)
	w.Terms.MarkAtomic(address)
	return address
}

// inState returns the test that a channel is in the given state.
func (w *walker) inState(channel ssa.Value, state int64, p Path) *term.Term {
	if w.value(channel).IsZero() {
		return w.Terms.Bool(state == channelEmpty || state == channelFull)
	}
	return w.stateIs(w.channelState(channel), state, p)
}

func (w *walker) stateIs(address *term.Term, state int64, p Path) *term.Term {
	return w.Terms.Equal(w.Terms.Read(p.Memory, address, term.Int8), w.Terms.Int(term.Int8, state))
}

const doneName = "done"

// doneOf returns the channel of a context.
func (w *walker) doneOf(context *term.Term) *term.Term {
	return w.Terms.Apply(term.Pointer, doneName, context)
}

// contextErr follows Err, which is nil until the context's channel is closed.
func (w *walker) contextErr(context *term.Term, step Step, p Path, then next) {
	state := w.state(w.doneOf(context), ChannelState)
	for _, outcome := range [...][2]*term.Term{
		{w.stateIs(state, channelEmpty, p), w.Terms.Zero(term.Interface)},
		{w.stateIs(state, ChannelClosed, p), w.Terms.Failure(term.Cancelled)},
	} {
		if p, ok := p.assuming(w.Terms, Gate, step.Instr, outcome[0]); ok {
			step.Terms = outcome[:1]
			then(p.after(step), outcome[1])
		}
	}
}

// IsDone reports whether the state at an address is that of a context.
func IsDone(address *term.Term) bool { return address.X != nil && address.X.Name == doneName }

// closable reports whether something is seen to close a channel, a stream or a context.
func (w *walker) closable(v ssa.Value) bool {
	if w.engine.Closes == nil {
		return w.value(v).Name == doneName
	}
	return v == w.engine.Suppose || len(w.closes().Of(v)) > 0
}

// testsOK reports whether the second result of a receive or a select is used.
func testsOK(tuple ssa.Value) bool {
	return slices.ContainsFunc(*tuple.Referrers(), func(use ssa.Instruction) bool {
		extract, ok := use.(*ssa.Extract)
		return ok && extract.Index == 1 && IsUsed(extract)
	})
}

// ExpectsClose reports whether a case shows that its author expects the channel to get closed:
//
//	case v, ok := <-c:
//	case <-stop: // which the caller makes
//		break
func (f *Function) ExpectsClose(choice *ssa.Select, arm int) bool {
	// Package time closes none of its channels.
	clause := f.Clause(choice, arm)
	if element := choice.States[arm].Chan.Type().Underlying(); clause == nil || element.String() == "<-chan time.Time" {
		return false
	}
	if assign, ok := clause.Comm.(*ast.AssignStmt); ok {
		return len(assign.Lhs) == 2 && testsOK(choice)
	}
	return len(clause.Body) > 0 && IsBareBreak(clause.Body[len(clause.Body)-1]) &&
		f.engine.Closes != nil && f.closes().IsCallersSignal(choice.States[arm].Chan)
}

func (w *walker) receive(instr *ssa.UnOp, p Path, then next) {
	closed := w.Terms.Bool(false)
	if instr.CommaOk && testsOK(instr) || w.closable(instr.X) {
		closed = w.inState(instr.X, ChannelClosed, p)
	}
	if p, ok := p.assuming(w.Terms, Gate, instr, closed); ok {
		then(p.after(Step{Instr: instr, Terms: []*term.Term{closed}}), w.zeros(instr.Type())...)
	}
	if p, ok := p.assuming(w.Terms, Gate, instr, w.Terms.Not(closed)); ok {
		w.yield(p, instr, "a receive may block")
	}
}

// choose follows the two ways in which a select can go on returning at once
// while no other goroutine runs: by its default, or from a closed channel.
func (w *walker) choose(instr *ssa.Select, p Path, then next) {
	idle := make([]*term.Term, len(instr.States))
	for i, arm := range instr.States {
		if idle[i] = w.inState(arm.Chan, channelEmpty, p); arm.Dir == types.SendOnly {
			idle[i] = w.inState(arm.Chan, channelFull, p)
		}
	}
	take := func(arm int, tests []*term.Term) {
		if p, ok := p.assuming(w.Terms, Gate, instr, tests...); ok {
			results := w.zeros(instr.Type())
			results[0] = w.Terms.Int(results[0].Kind, int64(arm))
			then(p.after(Step{Instr: instr, Terms: tests}), results...)
		}
	}
	if !instr.Blocking {
		take(-1, idle)
	} else if p, ok := p.assuming(w.Terms, Gate, instr, idle...); ok {
		w.yield(p, instr, "the select blocks until a channel is ready")
	}
	for i, arm := range instr.States {
		if arm.Dir == types.RecvOnly && (w.ExpectsClose(instr, i) || w.closable(arm.Chan)) {
			tests := slices.Clone(idle)
			tests[i] = w.inState(arm.Chan, ChannelClosed, p)
			take(i, append(tests, w.Terms.Not(w.Terms.Equal(w.value(arm.Chan), w.Terms.Zero(term.Pointer)))))
		}
		if p, ok := p.assuming(w.Terms, Gate, instr, w.inState(arm.Chan, channelReady, p)); ok {
			w.yield(p, instr, "the select passes a value")
		}
	}
}

func (w *walker) zeros(t types.Type) []*term.Term {
	results := w.unknowns(t)
	for i, result := range results {
		results[i] = w.Terms.Zero(result.Kind)
	}
	return results
}
