package threads

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Waits reports whether instr can make a goroutine wait for its turn: a channel
// operation, a semaphore, a join, or a call that leads to one. It errs towards
// yes, since a wait can only excuse a loop.
func (r *Result) Waits(instr ssa.Instruction) bool { return r.waitDepth(instr) > 0 }

func (r *Result) waitDepth(instr ssa.Instruction) int {
	switch instr := instr.(type) {
	case *ssa.Send:
		return 1
	case *ssa.UnOp:
		if instr.Op == token.ARROW && !IsClock(instr.X) {
			return 1
		}
	case *ssa.Select:
		if slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool {
			return state.Send != nil || !IsClock(state.Chan) && !IsCancellation(state.Chan)
		}) {
			return 1
		}
	case *ssa.Call:
		b := r.calleeBehaviour(instr)
		if b.Waits > 0 {
			return b.Waits + 1
		}
		if callee := Callee(instr); callee != nil && b.Blocker.Name == "" && knowledge.GuessLimiter(callee) && knowledge.Of(callee).Contract != knowledge.GroupAdd {
			return 1
		}
	}
	return 0
}

// IsClock reports whether ch is a timer's or a ticker's channel.
func IsClock(ch ssa.Value) bool {
	typ, ok := ch.Type().Underlying().(*types.Chan)
	return ok && typ.Elem().String() == "time.Time"
}

// IsCancellation reports whether ch is the Done channel of a context.
func IsCancellation(ch ssa.Value) bool {
	call, ok := ch.(*ssa.Call)
	return ok && call.Call.IsInvoke() && call.Call.Method.Name() == "Done"
}

// IsSleep reports whether instr calls time.Sleep.
func IsSleep(instr ssa.Instruction) bool { return isFunc(instr, "time", "Sleep") }

func isFunc(instr ssa.Instruction, path, name string) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	callee := Callee(call)
	return callee != nil && callee.Name() == name && callee.Pkg() != nil && callee.Pkg().Path() == path
}

func isMethod(call ssa.CallInstruction, name string) bool {
	callee := Callee(call)
	return callee != nil && callee.Name() == name && callee.Signature().Recv() != nil
}

// isLock recognises an exclusive lock. A read lock lets everyone through.
func isLock(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && (isMethod(call, "Lock") || isMethod(call, "TryLock"))
}

// keepsLock reports whether fn takes a lock for its caller.
func keepsLock(fn *ssa.Function, gates []ssa.Instruction) bool {
	if !slices.ContainsFunc(gates, isLock) {
		return false
	}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if call, ok := instr.(ssa.CallInstruction); ok && isMethod(call, "Unlock") {
				return false
			}
		}
	}
	return true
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
		return ok && instr.Op == token.ARROW && (isSameRead(instr.X, send.Chan) || r.spawn.Same(instr.Parent(), instr.X, send.Chan))
	case *ssa.Call:
		return isLock(gate) && isMethod(instr, "Unlock")
	}
	return false
}

// GateOfCallback returns a gate that fn passes before it calls a func value, or nil.
func (r *Result) GateOfCallback(fn *ssa.Function) ssa.Instruction {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			call, ok := instr.(*ssa.Call)
			if !ok || Callee(call) != nil && !slices.ContainsFunc(call.Call.Args, isFuncValue) {
				continue
			}
			if _, builtin := call.Call.Value.(*ssa.Builtin); builtin {
				continue
			}
			if gate := r.gateBefore(call, r.function(fn).gates); gate != nil {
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
		body := instr.Call.StaticCallee()
		return (body == nil || r.GateOfCallback(body) == nil) && isUsual(instr.Block())
	case *ssa.Call:
		return slices.ContainsFunc(instr.Call.Args, isFuncValue) && r.StartsPlainly(instr) && !slices.ContainsFunc(instr.Call.Args, r.isGatedWrapper) && isUsual(instr.Block())
	}
	return false
}

// isGatedWrapper reports whether v is a closure that waits before it calls a func value.
func (r *Result) isGatedWrapper(v ssa.Value) bool {
	closure, ok := v.(*ssa.MakeClosure)
	return ok && r.GateOfCallback(closure.Fn.(*ssa.Function)) != nil
}

// StartsPlainly reports whether a call runs the function that it is given on a
// new goroutine at once. Whether it waits first is for [Result.Waits] to say.
func (r *Result) StartsPlainly(call *ssa.Call) bool {
	return isFunc(call, "sync", "Go") || r.calleeBehaviour(call).Starts
}

// isSameRead reports whether a and b read one captured variable.
func isSameRead(a, b ssa.Value) bool {
	x, ok := a.(*ssa.UnOp)
	y, also := b.(*ssa.UnOp)
	return ok && also && x.X == y.X
}
