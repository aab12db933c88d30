package ssaindex

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Fails reports whether a return gives an error that is not nil, or else false or nil.
func Fails(exit *ssa.Return) bool {
	if len(exit.Results) == 0 {
		return false
	}
	last := lastResult(exit)
	value, isConstant := last.(*ssa.Const)
	if last.Type() == types.Universe.Lookup("error").Type() {
		_, isVariable := last.(*ssa.Phi)
		return !isConstant && !isVariable && !isSpilled(last)
	}
	holds, isBool := Bool(last)
	return isConstant && (value.IsNil() || isBool && !holds)
}

// lastResult sees through the variable in which a function with a defer keeps its result.
func lastResult(exit *ssa.Return) ssa.Value {
	last := exit.Results[len(exit.Results)-1]
	for _, instr := range slices.Backward(exit.Block().Instrs) {
		if store, ok := instr.(*ssa.Store); ok && isSpilled(last) && store.Addr == last.(*ssa.UnOp).X {
			return store.Val
		}
	}
	return last
}

// isSpilled reports whether a result is read from a named variable, and so can be either.
func isSpilled(result ssa.Value) bool {
	load, ok := result.(*ssa.UnOp)
	if !ok {
		return false
	}
	_, local := load.X.(*ssa.Alloc)
	return local
}

// Succeeds reports whether a return that has results is seen not to fail.
func Succeeds(exit *ssa.Return) bool { return !Fails(exit) && !isSpilled(lastResult(exit)) }

// SurelyFails is like [Fails], but does not count an error that may be nil, as in return c.flush().
func SurelyFails(exit *ssa.Return) bool {
	if !Fails(exit) {
		return false
	}
	last := lastResult(exit)
	switch v := last.(type) {
	case *ssa.Const, *ssa.MakeInterface:
		return true
	case *ssa.UnOp:
		if _, isSentinel := v.X.(*ssa.Global); isSentinel {
			return true
		}
	case *ssa.Call:
		if callee := Callee(&v.Call); callee != nil && callee.Signature().Recv() == nil && len(v.Call.Args) > 0 {
			return true // it makes or wraps an error
		}
	}
	for guard := range Guards(exit.Block()) {
		if tested, _, differs := (Guard{guard.Cond, !guard.Holds}).Equality(); differs && tested == last {
			return true
		}
	}
	return false
}
