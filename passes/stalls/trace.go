package stalls

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

const (
	maxCallDepth = 3    // to which the results of calls are followed
	maxSteps     = 2000 // for one piece of work, so that the cost of a package stays linear
)

var exhausted = unknown(token.NoPos, "its size has too many sources and tests to follow")

// A tracer follows the operands of one piece of work back to where their sizes are decided.
type tracer struct {
	*search
	known   map[ssa.Value]Size
	limits  map[guard]Size
	entered []*ssa.Function // the calls whose results are being followed
}

// A search is what a tracer shares with those that it starts for the results of calls.
type search struct {
	*index
	outermost   *tracer
	places      map[place]Size
	inputs      []ast.Expr
	otherInputs bool
	steps       int
}

func (x *index) newTracer() *tracer {
	s := &search{index: x, places: map[place]Size{}}
	s.outermost = s.tracer(nil)
	return s.outermost
}

func (s *search) tracer(entered []*ssa.Function) *tracer {
	return &tracer{search: s, known: map[ssa.Value]Size{}, limits: map[guard]Size{}, entered: entered}
}

// size returns what is known of an integer, or of a length, where it is used.
func (t *tracer) size(v ssa.Value, use spot) Size {
	if c, ok := v.(*ssa.Const); ok {
		return constantSize(c)
	}
	if t.steps++; t.steps > maxSteps {
		return exhausted
	}
	if operand := ssaindex.LengthOperand(v); operand != nil {
		return t.guarded(v, t.size(operand, use), use)
	}
	s, ok := t.known[v]
	if !ok {
		t.known[v] = Size{}
		s = t.fitted(v, t.origin(v, use))
		s.length = s.length || !isInteger(v.Type())
		t.known[v] = s
	}
	return t.guarded(v, s, use)
}

// fitted holds a size to what the type of an integer allows.
func (t *tracer) fitted(v ssa.Value, s Size) Size {
	if isInteger(v.Type()) && s.Kind > Bounded && t.sizes.Sizeof(v.Type().Underlying()) <= 2 {
		return atMost(math.MaxUint16)
	}
	return s
}

func (t *tracer) origin(v ssa.Value, use spot) Size {
	if p, ok := t.loadedFrom(v); ok {
		return t.outermost.stored(p)
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		return t.parameter(v)
	case *ssa.Phi:
		var s Size
		for i, edge := range v.Edges {
			if from := (spot{v.Block().Preds[i], v.Block()}); t.live[from] {
				s = s.or(t.size(edge, from))
			}
		}
		return s
	case *ssa.BinOp:
		return t.arithmetic(v, use)
	case *ssa.Slice:
		return t.slice(v)
	case *ssa.MakeSlice:
		return t.holding(v, t.size(v.Len, in(v)))
	case *ssa.Convert:
		return t.size(v.X, use)
	case *ssa.ChangeType:
		return t.size(v.X, use)
	case *ssa.UnOp:
		if v.Op == token.MUL && isInteger(v.Type()) {
			return t.size(v.X, in(v)) // what a flag points to
		}
	case *ssa.Call:
		return t.result(v, 0)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return t.result(call, v.Index)
		}
	}
	if length, ok := arrayLength(v.Type()); ok {
		return exactly(length)
	}
	return unknown(v.Pos(), "its size comes from here, and cannot be followed")
}

func constantSize(c *ssa.Const) Size {
	switch {
	case c.Value == nil:
		return exactly(0)
	case c.Value.Kind() == constant.String:
		return exactly(int64(len(constant.StringVal(c.Value))))
	}
	n, exact := constant.Int64Val(constant.ToInt(c.Value))
	if !exact {
		n = math.MaxInt64
	}
	return exactly(n)
}

// holding returns the size of new data, of which the bytes count and not only the elements.
func (t *tracer) holding(data ssa.Value, elements Size) Size {
	if !elements.reached {
		return elements
	}
	bytes := elements.Max
	if slice, ok := data.Type().Underlying().(*types.Slice); ok && elements.Kind == Bounded {
		if basic, ok := slice.Elem().Underlying().(*types.Basic); ok {
			bytes *= t.sizes.Sizeof(basic)
		}
	}
	if bytes > MaxChunk {
		elements.Kind = Unbounded
	}
	return elements.after(data.Pos(), fmt.Sprintf("this has %d elements", elements.Max))
}

func (t *tracer) arithmetic(v *ssa.BinOp, use spot) Size {
	x, y := t.size(v.X, use), t.size(v.Y, use)
	operand, isConstant := ssaindex.Integer(v.Y)
	switch v.Op {
	case token.ADD, token.MUL:
		return x.combine(y, v.Op)
	case token.SHL:
		if isConstant {
			return x.shifted(operand)
		}
	case token.SUB:
		if y.Kind == Bounded || x.Kind <= Bounded {
			return x
		}
	case token.QUO, token.SHR, token.AND_NOT:
		if isConstant || x.Kind == Bounded {
			return x
		}
	case token.AND, token.REM:
		if v.Op == token.AND && isConstant && operand < 0 {
			return x
		}
		return y.asLimit()
	}
	return unknown(v.Pos(), "its size is computed here, and cannot be followed")
}

func (t *tracer) slice(v *ssa.Slice) Size {
	whole := t.size(v.X, in(v))
	if _, isArray := arrayLength(v.X.Type()); isArray && (whole.Kind == Bounded || v.High == nil) {
		if high, ok := ssaindex.Integer(v.High); ok {
			whole = exactly(high)
		}
		return t.holding(v, whole)
	}
	if v.High == nil {
		return t.rest(whole, v.Low, in(v))
	}
	s := t.span(v.Low, v.High, in(v))
	switch {
	case s.reached:
		return t.holding(v, s)
	case s.Kind == Bounded:
		return s.after(v.Pos(), fmt.Sprintf("this cuts it to at most %d elements", s.Max))
	case whole.Kind == Bounded && whole.Max > 0:
		return whole
	case s.Kind == Unbounded && whole.Kind != Unbounded && !s.length:
		return whole.asLimit() // a count cannot make the data longer than it is
	}
	return s
}

// span returns the size of high - low. low may be nil.
func (t *tracer) span(low, high ssa.Value, use spot) Size {
	if low != nil {
		if width := t.width(low, high, true); width != nil {
			s := t.size(width, use)
			if _, direct := high.(*ssa.BinOp); !direct {
				return s.asLimit()
			}
			return s
		}
	}
	return t.rest(t.size(high, use), low, use)
}

// width returns the n for which high is low+n, or the lesser of that and something else.
func (t *tracer) width(low, high ssa.Value, orLess bool) ssa.Value {
	var choices []ssa.Value
	switch high := high.(type) {
	case *ssa.BinOp:
		if high.Op == token.ADD && t.same(high.X, low) {
			return high.Y
		}
		if high.Op == token.ADD && t.same(high.Y, low) {
			return high.X
		}
	case *ssa.Phi:
		choices = high.Edges
	case *ssa.Call:
		if builtin(high) == "min" {
			choices = high.Call.Args
		}
	}
	for _, choice := range choices {
		if !orLess {
			break
		}
		if width := t.width(low, choice, false); width != nil {
			return width
		}
	}
	return nil
}

// rest returns the size of what is left of whole after an offset, which may be nil.
func (t *tracer) rest(whole Size, offset ssa.Value, use spot) Size {
	if offset == nil || whole.Kind != Unbounded || t.size(offset, use).Kind == Bounded {
		return whole
	}
	return unknown(offset.Pos(), "it is what is left after an offset, which may be little")
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

func arrayLength(t types.Type) (int64, bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return array.Len(), true
	}
	return 0, false
}
