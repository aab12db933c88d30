package locks

import (
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

// hasHiddenFlag reports whether the way to a second acquisition depends on a context's value, which a run can only choose.
func hasHiddenFlag(jam *simulate.Jam) bool {
	for _, instr := range jam.Second.Instrs[jam.Common+1:] {
		for guard := range ssaindex.Guards(instr.Block()) {
			if jam.Again && asksContext(guard.Cond) {
				return true
			}
		}
	}
	return false
}

// asksContext matches ctx.Value(key) == nil and _, ok := ctx.Value(key).(T), by which a caller passes a flag down.
func asksContext(cond ssa.Value) bool {
	switch cond := cond.(type) {
	case *ssa.BinOp:
		return asksContext(cond.X)
	case *ssa.Extract:
		return asksContext(cond.Tuple)
	case *ssa.TypeAssert:
		return asksContext(cond.X)
	case *ssa.Call:
		return cond.Call.IsInvoke() && cond.Call.Method.FullName() == "(context.Context).Value"
	}
	return false
}
