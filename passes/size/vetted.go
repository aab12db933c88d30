package size

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// vetter returns a call that may test the size of v, and whose answer decides whether the use is reached:
//
//	if err := check(p); err != nil { return err }
//	use(p)
func (t *Tracer) vetter(v ssa.Value, use spot) *ssa.Call {
	for guard := range ssaindex.Guards(use.block) {
		if call := callBehind(guard.Cond); call != nil && t.mayTest(call, v) {
			return call
		}
	}
	return nil
}

// callBehind returns the call whose result a condition is, or compares with a constant.
func callBehind(cond ssa.Value) *ssa.Call {
	switch cond := cond.(type) {
	case *ssa.Call:
		return cond
	case *ssa.Extract:
		return callBehind(cond.Tuple)
	case *ssa.BinOp:
		if _, ok := cond.Y.(*ssa.Const); ok {
			return callBehind(cond.X)
		}
	}
	return nil
}

// mayTest reports whether a call gets v or its length, and compares that with a limit or is out of sight.
func (t *Tracer) mayTest(call *ssa.Call, v ssa.Value) bool {
	aliases := t.aliases(v)
	i := slices.IndexFunc(call.Call.Args, func(arg ssa.Value) bool {
		return slices.Contains(aliases, arg) || slices.Contains(aliases, ssaindex.LengthOperand(arg))
	})
	if i < 0 || ssaindex.Builtin(&call.Call) != "" {
		return false
	} else if t.steps++; t.steps > maxSteps {
		return true
	}
	callee := call.Call.StaticCallee()
	if callee == nil || callee.Blocks == nil {
		fn := ssaindex.Callee(&call.Call)
		return fn == nil || fn.Pkg() == nil || !knowledge.IsStandard(fn.Pkg().Path())
	}
	param := callee.Params[i]
	// A test for emptiness sets no limit.
	if slices.ContainsFunc(t.guards(param), func(g guard) bool { limit := t.limit(g); return limit.limits() && (!limit.Exact || limit.Max > 1) }) {
		return true
	}
	for inner := range ssaindex.Instructions[*ssa.Call](callee) {
		if t.mayTest(inner, param) {
			return true
		}
	}
	return false
}
