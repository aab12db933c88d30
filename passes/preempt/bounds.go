package preempt

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// inBounds reports whether the compiler can drop the bounds check of x[index],
// or of a slice limit if inclusive is set.
func (w *walker) inBounds(x, index ast.Expr, inclusive bool) bool {
	if inclusive && w.isLenOf(index, x) {
		return true
	}
	highest, bounded := w.upperBound(index)
	if inclusive {
		highest--
	}
	return bounded && highest < w.knownLength(x)
}

// knownLength returns a length that x certainly has.
func (w *walker) knownLength(x ast.Expr) int64 {
	if array, ok := core(pointee(w.info.TypeOf(x))).(*types.Array); ok {
		return array.Len()
	}
	if value := w.constant(x); value != nil {
		return int64(len(constant.StringVal(value)))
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
		if w.info.Types[e.Fun].IsType() {
			if highest, ok := w.upperBound(e.Args[0]); ok && highest < 1<<8 {
				return highest, true
			}
		}
	case *ast.BinaryExpr:
		operand, known := w.integer(e.Y)
		switch {
		case !known || operand < 0:
		case e.Op == token.AND:
			return operand, true
		case e.Op == token.REM && hasInfo(t, types.IsUnsigned):
			return operand - 1, true
		case e.Op == token.SHR:
			if highest, ok := w.upperBound(e.X); ok {
				return highest >> operand, true
			}
		}
	}
	if size := w.layoutOf(t).size; hasInfo(t, types.IsUnsigned) && size < 8 {
		return 1<<(8*size) - 1, true
	}
	return 0, false
}

func (m *model) isLenOf(e, x ast.Expr) bool {
	return m.builtin(e) == "len" && m.same(ast.Unparen(e).(*ast.CallExpr).Args[0], x)
}
