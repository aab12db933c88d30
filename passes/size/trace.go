package size

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/ssaindex"
)

// maxSteps bounds the work of one Tracer, so that the cost of a package stays linear.
const maxSteps = 4000

var exhausted = Because(Unknown, token.NoPos, "its size has too many sources and tests to follow")

// A Tracer answers the questions about one site. Each site needs its own, so that no
// answer depends on those before it.
type Tracer struct {
	*search
	known   map[ssa.Value]Size
	limits  map[guard]Size
	entered []*ssa.Function // the calls whose results are being followed
}

// A search is what a tracer shares with those that it starts for the results of calls.
type search struct {
	// Inputs are the positions of the parameters that importers choose, and of the
	// calls that read whole files, from which a size derives, limited on the way or not.
	Inputs []token.Pos
	// OtherInputs is set if one derives from a parsed number, the size of a file or a copied stream.
	OtherInputs bool

	pass  *analysis.Pass
	flow  *flow.Index
	small int64

	outermost *Tracer
	holders   map[flow.Holder]Size
	counting  map[*ssaindex.Natural]bool
	steps     int
}

// New returns a tracer for the site at pos, to which sizes up to small are [Small].
// The pass must require [flow.Analyzer].
func New(pass *analysis.Pass, pos token.Pos, small int64) *Tracer {
	s := &search{
		pass: pass, flow: flow.Of(pass, pos), small: small,
		holders: map[flow.Holder]Size{}, counting: map[*ssaindex.Natural]bool{},
	}
	s.outermost = s.tracer(nil)
	return s.outermost
}

func (s *search) tracer(entered []*ssa.Function) *Tracer {
	return &Tracer{search: s, known: map[ssa.Value]Size{}, limits: map[guard]Size{}, entered: entered}
}

// Of returns the size of an integer, or the length of other data, where user gets it.
func (t *Tracer) Of(v ssa.Value, user ssa.Instruction) Size { return settled(t.size(v, in(user))) }

// settled gives a kind to a value that has no source but itself.
func settled(s Size) Size {
	if s.Kind == cyclic {
		s.Kind = Unknown
	}
	return s
}

func (t *Tracer) size(v ssa.Value, use spot) Size {
	if length, ok := ArrayLength(v.Type()); ok {
		return t.exactly(length)
	} else if c, ok := v.(*ssa.Const); ok {
		return t.exactly(constantSize(c))
	} else if t.steps++; t.steps > maxSteps {
		return exhausted
	}
	if operand := ssaindex.LengthOperand(v); operand != nil {
		return t.guarded(v, t.size(operand, use), use)
	}
	s, ok := t.known[v]
	if !ok {
		t.known[v] = Size{}
		s = t.origin(v, use)
		if !IsInteger(v.Type()) {
			s.Length = true
		} else if s.Kind > Small && t.pass.TypesSizes.Sizeof(v.Type().Underlying()) <= 2 {
			s = t.atMost(math.MaxUint16)
		}
		t.known[v] = s
	}
	return t.guarded(v, s, use)
}

func (t *Tracer) origin(v ssa.Value, use spot) Size {
	if h, ok := t.flow.HolderOf(v); ok && !isElement(v) {
		return t.outermost.stored(h)
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		return t.parameter(v)
	case *ssa.Phi:
		var s Size
		for i, edge := range v.Edges {
			if from := v.Block().Preds[i]; t.flow.Taken(from, v.Block()) {
				s = s.or(t.size(edge, spot{from, v.Block()}))
			}
		}
		return s
	case *ssa.BinOp:
		return t.arithmetic(v, use)
	case *ssa.Slice:
		return t.slice(v)
	case *ssa.MakeSlice:
		return t.holding(v, t.size(v.Len, in(v)))
	case *ssa.MakeMap:
		return t.entries(v)
	case *ssa.Convert:
		return t.size(v.X, use)
	case *ssa.ChangeType:
		return t.size(v.X, use)
	case *ssa.UnOp:
		if v.Op == token.MUL && IsInteger(v.Type()) {
			return t.size(v.X, in(v)) // *n, where n = flag.Int(...)
		}
	case *ssa.Call:
		return t.result(v, 0)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return t.result(call, v.Index)
		}
	}
	return Because(Unknown, v.Pos(), "its size comes from here, and cannot be followed")
}

func isElement(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if ok {
		_, ok = load.X.(*ssa.IndexAddr)
	}
	return ok
}

func constantSize(c *ssa.Const) int64 {
	if c.Value == nil {
		return 0
	} else if c.Value.Kind() == constant.String {
		return int64(len(constant.StringVal(c.Value)))
	} else if n, exact := constant.Int64Val(constant.ToInt(c.Value)); exact {
		return n
	}
	return math.MaxInt64
}

// holding notes where data gets a constant length.
func (t *Tracer) holding(data ssa.Value, elements Size) Size {
	if !elements.Exact {
		return elements
	}
	return elements.after(data.Pos(), fmt.Sprintf("this has %d elements", elements.Max))
}

// entries returns the size of a map, which is known for a literal that gets no other entries.
func (t *Tracer) entries(made *ssa.MakeMap) Size {
	uses, grows := t.flow.Uses(made)
	var n int64
	for _, use := range uses {
		if update, ok := use.Instr.(*ssa.MapUpdate); ok {
			n, grows = n+1, grows || update.Block() != made.Block()
		}
	}
	if grows {
		return Because(Open, made.Pos(), "this map gets any number of entries")
	}
	return t.atMost(n)
}

func (t *Tracer) arithmetic(v *ssa.BinOp, use spot) Size {
	x, y := t.size(v.X, use), t.size(v.Y, use)
	operand, isConstant := ssaindex.Integer(v.Y)
	switch v.Op {
	case token.ADD:
		return t.plus(x, y)
	case token.MUL:
		return t.Times(x, y)
	case token.SHL:
		if isConstant {
			return t.Times(x, t.exactly(1<<min(operand, 31)))
		}
	case token.SUB:
		if x.Exact && isConstant {
			return t.exactly(x.Max - operand)
		} else if y.Kind == Small || x.Kind <= PerProcessor {
			return x
		}
	case token.QUO, token.SHR, token.AND_NOT:
		// A constant part of a long input is long too, unless the constant itself is not small.
		if x.Exact && v.Op == token.QUO && operand > 0 {
			return t.exactly(x.Max / operand)
		} else if isConstant && y.Kind == Small || x.Kind <= PerProcessor {
			return x
		}
	case token.AND, token.REM:
		if v.Op == token.AND && operand < 0 {
			return x // n & -64 rounds down
		}
		return y.asLimit()
	}
	return Because(Unknown, v.Pos(), "its size is computed here, and cannot be followed")
}

func (t *Tracer) slice(v *ssa.Slice) Size {
	whole := t.size(v.X, in(v))
	if _, isArray := ArrayLength(v.X.Type()); isArray && (whole.Kind == Small || v.High == nil) {
		if high, ok := ssaindex.Integer(v.High); ok {
			whole = t.exactly(high)
		}
		return t.holding(v, whole)
	}
	if v.High == nil {
		return t.rest(whole, v.Low, in(v))
	}
	s := t.span(v.Low, v.High, in(v))
	switch {
	case s.Exact:
		return t.holding(v, s)
	case s.Kind == Small:
		return s.after(v.Pos(), fmt.Sprintf("this cuts it to at most %d elements", s.Max))
	case whole.Kind == Small && whole.Max > 0:
		return whole
	case s.Kind >= Open && !s.Length && (s.Kind == Open || whole.Kind != Large):
		return whole.asLimit() // a count cannot make the data longer than it is
	}
	return s
}

// span returns the size of high - low. low may be nil.
func (t *Tracer) span(low, high ssa.Value, use spot) Size {
	if low == nil {
		return t.size(high, use)
	}
	// p[i : i+n]
	if width := t.width(low, high); width != nil {
		return t.size(width, use)
	}
	// p[i : min(i+n, len(p))], or the same with an if statement
	var choices []ssa.Value
	if phi, ok := high.(*ssa.Phi); ok {
		choices = phi.Edges
	} else if call, ok := high.(*ssa.Call); ok && ssaindex.Builtin(&call.Call) == "min" {
		choices = call.Call.Args
	}
	for _, choice := range choices {
		if width := t.width(low, choice); width != nil {
			return t.size(width, use).asLimit()
		}
	}
	return t.rest(t.size(high, use), low, use)
}

// width returns the n for which high is low+n, or nil.
func (t *Tracer) width(low, high ssa.Value) ssa.Value {
	if sum, ok := high.(*ssa.BinOp); ok && sum.Op == token.ADD {
		if t.same(sum.X, low) {
			return sum.Y
		} else if t.same(sum.Y, low) {
			return sum.X
		}
	}
	return nil
}

// same reports whether two values are computed alike, since go/ssa shares no subexpressions.
func (t *Tracer) same(a, b ssa.Value) bool {
	switch a := a.(type) {
	case *ssa.Const:
		b, ok := b.(*ssa.Const)
		return ok && a.Value == b.Value
	case *ssa.BinOp:
		b, ok := b.(*ssa.BinOp)
		return ok && a.Op == b.Op && t.same(a.X, b.X) && t.same(a.Y, b.Y)
	case *ssa.Convert:
		b, ok := b.(*ssa.Convert)
		return ok && t.same(a.X, b.X)
	}
	if x, y := ssaindex.LengthOperand(a), ssaindex.LengthOperand(b); x != nil && y != nil {
		return t.same(x, y)
	}
	return slices.Contains(t.aliases(a), b)
}

// rest returns the size of what is left of whole after an offset, which may be nil.
func (t *Tracer) rest(whole Size, offset ssa.Value, use spot) Size {
	if n, ok := ssaindex.Integer(offset); ok && whole.Exact && n > 0 {
		return t.exactly(whole.Max - n)
	} else if offset == nil || whole.Kind < Open || t.size(offset, use).Kind == Small {
		return whole
	}
	return Because(Unknown, offset.Pos(), "it is what is left after an offset, which may be little")
}

// IsInteger reports whether t is an integer type.
func IsInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

// ArrayLength returns the length of an array, or of one that t points to.
func ArrayLength(t types.Type) (int64, bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return array.Len(), true
	}
	return 0, false
}
