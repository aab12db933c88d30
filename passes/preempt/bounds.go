package preempt

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strings"

	"gmplint.example/gmplint/passes/knowledge"
)

// inBounds reports whether the compiler can drop the bounds check of x[index],
// or of a slice limit if inclusive is set.
func (w *walker) inBounds(x, index ast.Expr, inclusive bool) bool {
	if highest, bounded := w.upperBound(index); bounded && (highest < w.knownLength(x) || inclusive && highest == w.knownLength(x)) {
		return true
	}
	value, isLen := w.measured(index)
	if isLen && w.same(value, x) {
		return inclusive && w.isLenOf(index, x) || w.knownLength(x) > 0
	}
	_, signKnown := w.guardedBound(value, isLen)
	return w.guardedBy(value, isLen, x) && (signKnown || isLen || hasInfo(w.info.TypeOf(value), types.IsUnsigned))
}

// checkIndex emits the bounds check for an index or a slice limit, if it stays.
func (w *walker) checkIndex(x, index ast.Expr, inclusive bool) {
	if w.guarding() && !w.inBounds(x, index, inclusive) {
		w.emit(index, w.runtimeCheck())
	}
}

// knownLength returns a length that x is taken to have at least.
func (w *walker) knownLength(x ast.Expr) int64 {
	if array, ok := core(pointee(w.info.TypeOf(x))).(*types.Array); ok {
		return array.Len()
	}
	if value := w.constant(x); value != nil {
		return int64(len(constant.StringVal(value)))
	}
	if slice, ok := ast.Unparen(x).(*ast.SliceExpr); ok {
		low, known := w.integer(slice.Low)
		high, limited := w.integer(slice.High)
		if slice.High == nil {
			high, limited = w.knownLength(slice.X), true
		}
		if limited && (known || slice.Low == nil) {
			return high - low
		}
	}
	if bound, found := w.guardedBound(x, true); found {
		return bound + 1
	}
	return 0
}

// upperBound returns the highest value of an integer that is plainly not negative.
func (w *walker) upperBound(e ast.Expr) (int64, bool) {
	if value, ok := w.integer(e); ok {
		return value, value >= 0
	}
	t := w.info.TypeOf(e)
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		if fn, ok := w.object(e.Fun).(*types.Func); ok && fn.Pkg() != nil && fn.Pkg().Path() == "math/bits" && !hasInfo(t, types.IsUnsigned) {
			return 64, true // a count of bits
		}
		if w.info.Types[e.Fun].IsType() {
			if highest, ok := w.upperBound(e.Args[0]); ok && highest < 1<<min(8*w.layoutOf(t).size, 62) {
				return highest, true
			}
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD || e.Op == token.MUL {
			x, xBounded := w.upperBound(e.X)
			y, yBounded := w.upperBound(e.Y)
			if bounded := xBounded && yBounded && max(x, y) < 1<<31; bounded && e.Op == token.ADD {
				return x + y, true
			} else if bounded {
				return x * y, true
			}
		}
		operand, known := w.integer(e.Y)
		switch {
		case !known || operand < 0:
		case e.Op == token.AND:
			return operand, true
		case e.Op == token.REM && hasInfo(t, types.IsUnsigned):
			return operand - 1, true
		case e.Op == token.QUO && operand > 0:
			if highest, ok := w.upperBound(e.X); ok {
				return highest / operand, true
			}
		case e.Op == token.SHR:
			if highest, ok := w.upperBound(e.X); ok {
				return highest >> operand, true
			}
			if hasInfo(t, types.IsUnsigned) && operand > 0 {
				return math.MaxInt64 >> (operand - 1), true
			}
		}
	}
	if bound, found := w.guardedBound(e, false); found && bound > 0 {
		return bound - 1, true
	}
	if size := w.layoutOf(t).size; hasInfo(t, types.IsUnsigned) && size < 8 {
		return 1<<(8*size) - 1, true
	}
	return 0, false
}

func (m *model) isLenOf(e, x ast.Expr) bool {
	return m.builtin(e) == "len" && m.same(ast.Unparen(e).(*ast.CallExpr).Args[0], x)
}

// isShortSlice reports whether e has a constant length, short enough to be cleared without a call.
func (w *walker) isShortSlice(e ast.Expr) bool {
	const maxInlineClear = 4096
	slice, ok := ast.Unparen(e).(*ast.SliceExpr)
	if !ok || slice.Low != nil {
		return false
	}
	length := w.knownLength(slice)
	elem := w.layoutOf(core(w.info.TypeOf(e)).(*types.Slice).Elem())
	return length > 0 && !elem.pointers && length*elem.size <= maxInlineClear
}

// fitsWord reports whether a call reads or writes an integer in a slice that is known to be long enough.
func (w *walker) fitsWord(e *ast.CallExpr, c callee) bool {
	if c.fn == nil || !w.guarding() {
		return false
	}
	size := knowledge.WordAccess(c.fn.Pkg().Path(), c.fn.Name())
	return size > 0 && !strings.Contains(c.fn.Name(), "Append") && w.knownLength(e.Args[0]) >= size
}
