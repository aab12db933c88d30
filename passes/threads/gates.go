package threads

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Waits reports whether instr can make a goroutine wait for its turn: a channel
// operation, a semaphore, a join, or a call that leads to one. It errs towards
// yes, since a wait can only excuse a loop.
func (r *Result) Waits(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Send:
		return true
	case *ssa.UnOp:
		return instr.Op == token.ARROW && !IsClock(instr.X)
	case *ssa.Select:
		return slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool {
			return state.Send != nil || !IsClock(state.Chan) && !IsCancellation(state.Chan)
		})
	case *ssa.Call:
		// Whether a locked thread waits is worked out by asking this.
		return RowOf(instr).Block != knowledge.LockedThread && r.calleeBehaviour(instr).Waits
	}
	return false
}

// IsClock reports whether ch is a timer's or a ticker's channel.
func IsClock(ch ssa.Value) bool {
	typ, ok := ch.Type().Underlying().(*types.Chan)
	return ok && knowledge.TypeName(typ.Elem()) == "time.Time"
}

// IsCancellation reports whether ch is the Done channel of a context.
func IsCancellation(ch ssa.Value) bool {
	call, ok := ch.(*ssa.Call)
	return ok && RowOf(call).Conduct == knowledge.GetsDone
}

// RowOf returns what is known of the function that an instruction calls, if it is a call.
func RowOf(instr ssa.Instruction) knowledge.Row {
	if call, ok := instr.(*ssa.Call); ok {
		return knowledge.Of(ssaindex.Callee(&call.Call))
	}
	return knowledge.Row{}
}

// lockOp returns Acquire or Release for a call on an exclusive lock. A read lock lets everyone through.
func (r *Result) lockOp(instr ssa.Instruction) knowledge.LockOp {
	call, ok := instr.(ssa.CallInstruction)
	if !ok || ssaindex.Callee(call.Common()) == nil {
		return 0
	}
	callee := ssaindex.Callee(call.Common())
	op := knowledge.Of(callee).Lock
	if guess := knowledge.GuessLock(callee); op == 0 && guess != 0 && callee.Pkg() != r.pass.Pkg && r.Opaque(call) {
		op = guess
	}
	return op &^ knowledge.IfAvailable
}

// keepsLock reports whether fn takes a lock for its caller.
func (r *Result) keepsLock(fn *ssa.Function, gates []ssa.Instruction) bool {
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		if r.lockOp(call) == knowledge.Release {
			return false
		}
	}
	return slices.ContainsFunc(gates, func(gate ssa.Instruction) bool { return r.lockOp(gate) == knowledge.Acquire })
}

// gateBefore returns one of gates that may still be closed behind a goroutine
// when it reaches call.
func (r *Result) gateBefore(call ssa.Instruction, gates []ssa.Instruction) ssa.Instruction {
	for _, gate := range gates {
		// A receive at the end of a round feeds the next one, as in a worker.
		reached := false
		ssaindex.Walk(gate, func(instr ssa.Instruction) bool {
			reached = reached || instr == call && gate != call
			return !reached && !r.opens(instr, gate)
		})
		if reached {
			return gate
		}
	}
	return nil
}

// givesBack reports whether instr returns the slot that one of gates took.
func (r *Result) givesBack(instr ssa.Instruction, gates []ssa.Instruction) bool {
	_, receives := instr.(*ssa.UnOp)
	recent := gates[max(0, len(gates)-maxGates):]
	return receives && slices.ContainsFunc(recent, func(gate ssa.Instruction) bool { return r.opens(instr, gate) && ssaindex.Precedes(gate, instr) })
}

// maxGates bounds the search in a function with very many channel operations.
const maxGates = 16

// opens reports whether instr gives back what gate took.
func (r *Result) opens(instr, gate ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		send, ok := gate.(*ssa.Send)
		return ok && instr.Op == token.ARROW && r.isSame(instr.X, send.Chan)
	case *ssa.Call:
		return r.lockOp(gate) == knowledge.Acquire && r.lockOp(instr) == knowledge.Release
	}
	return false
}

// GateOfCallback returns a gate that fn passes before it calls a func value, or nil.
func (r *Result) GateOfCallback(fn *ssa.Function) ssa.Instruction {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || ssaindex.Callee(&call.Call) != nil && !slices.ContainsFunc(call.Call.Args, isFuncValue) {
				continue
			}
			if _, builtin := call.Call.Value.(*ssa.Builtin); builtin {
				continue
			}
			if gate := r.gateBefore(call, r.functions.Of(fn).gates); gate != nil {
				return gate
			} else if r.Waits(call) {
				return call
			}
		}
	}
	return nil
}

func isFuncValue(v ssa.Value) bool {
	_, ok := v.Type().Underlying().(*types.Signature)
	return ok
}

// startsPlainly reports whether instr always starts a goroutine, which does not
// wait for its turn.
func (r *Result) startsPlainly(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Go:
		body := r.program().Body(instr.Call.Value)
		return (body == nil || r.GateOfCallback(body) == nil) && r.isUsual(instr.Block())
	case *ssa.Call:
		return slices.ContainsFunc(instr.Call.Args, isFuncValue) && r.StartsPlainly(instr) && !slices.ContainsFunc(instr.Call.Args, r.isGatedWrapper) && r.isUsual(instr.Block())
	}
	return false
}

// isGatedWrapper reports whether v is a closure that waits before it calls a func value.
func (r *Result) isGatedWrapper(v ssa.Value) bool {
	body := r.program().Body(v)
	return body != nil && r.GateOfCallback(body) != nil
}

// StartsPlainly reports whether a call runs the function that it is given on a
// new goroutine at once. Whether it waits first is for [Result.Waits] to say.
func (r *Result) StartsPlainly(call *ssa.Call) bool {
	return RowOf(call).Contract == knowledge.GroupGo || r.calleeBehaviour(call).Starts
}

// isSame reports whether a and b are one value, or are read from one variable or field.
func (r *Result) isSame(a, b ssa.Value) bool {
	x, ok := flow.Of(r.pass, a.Pos()).HolderOf(a)
	y, _ := flow.Of(r.pass, b.Pos()).HolderOf(b)
	return a == b || ok && x == y
}
