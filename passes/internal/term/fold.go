package term

import (
	"cmp"
	"go/token"
	"slices"
)

// Add returns x + n.
func (tb *Table) Add(x *Term, n int64) *Term {
	x, m := x.Split()
	if x.Op == Const {
		return tb.Int(x.Kind, x.Int+n)
	}
	if n = x.Kind.Wrap(n + m); n == 0 {
		return x
	}
	return tb.intern(shape{Op: Offset, Kind: x.Kind, X: x, Int: n})
}

// Binary returns x op y for any of Go's binary operators but && and ||.
func (tb *Table) Binary(op token.Token, x, y *Term) *Term {
	switch op {
	case token.EQL:
		return tb.Equal(x, y)
	case token.NEQ:
		return tb.Not(tb.Equal(x, y))
	case token.LSS:
		return tb.Less(x, y)
	case token.GTR:
		return tb.Less(y, x)
	case token.LEQ:
		return tb.Not(tb.Less(y, x))
	case token.GEQ:
		return tb.Not(tb.Less(x, y))
	}
	if x.Kind.IsInteger() && y.Kind.IsInteger() {
		if x.Op == Const && y.Op != Const && commutes(op) {
			x, y = y, x
		}
		if t := tb.simplify(op, x, y); t != nil {
			return t
		}
	}
	return tb.intern(shape{Op: Binary, Kind: x.Kind, Int: int64(op), X: x, Y: y})
}

func commutes(op token.Token) bool {
	return op == token.ADD || op == token.MUL || op == token.AND || op == token.OR || op == token.XOR
}

func (t *Term) is(op token.Token) bool { return t.Op == Binary && token.Token(t.Int) == op }

// simplify knows the identities by which a pass undoes or repeats its own
// change, such as taking a share and giving it back, or setting a set bit.
func (tb *Table) simplify(op token.Token, x, y *Term) *Term {
	switch {
	case x.Op == Const && y.Op == Const:
		if n, ok := Compute(op, x.Kind, x.Int, y.Int); ok {
			return tb.Int(x.Kind, n)
		}
	case op == token.ADD && y.Op == Const:
		return tb.Add(x, y.Int)
	case op == token.SUB && y.Op == Const:
		return tb.Add(x, -y.Int)
	case op == token.ADD && y.is(token.SUB) && y.X.IsZero():
		return tb.Binary(token.SUB, x, y.Y)
	case op == token.ADD && x.is(token.SUB) && x.Y == y, op == token.SUB && x.is(token.ADD) && x.Y == y:
		return x.X
	case (op == token.SUB || op == token.XOR) && x == y:
		return tb.Zero(x.Kind)
	case (op == token.OR || op == token.AND || op == token.AND_NOT) && x.is(op) && x.Y == y:
		return x
	case op == token.AND && y.Op == Const && x.is(token.OR) && x.Y.Op == Const && y.Int&^x.Y.Int == 0:
		return y
	case op == token.AND && y.Op == Const && x.is(token.AND_NOT) && x.Y.Op == Const && y.Int&^x.Y.Int == 0:
		return tb.Zero(x.Kind)
	}
	return nil
}

// Compute folds an operation on two integers, before they are cut to their kind. It declines a division of or by a negative number.
func Compute(op token.Token, kind Kind, x, y int64) (int64, bool) {
	switch op {
	case token.ADD:
		return x + y, true
	case token.SUB:
		return x - y, true
	case token.MUL:
		return x * y, true
	case token.AND:
		return x & y, true
	case token.OR:
		return x | y, true
	case token.XOR:
		return x ^ y, true
	case token.AND_NOT:
		return x &^ y, true
	case token.SHL:
		return x << uint64(y), true
	case token.SHR:
		if kind == Uint64 {
			return int64(uint64(x) >> uint64(y)), true
		}
		return x >> uint64(y), true
	}
	if x < 0 || y <= 0 {
		return 0, false
	}
	if op == token.QUO {
		return x / y, true
	}
	return x % y, op == token.REM
}

// Convert returns x as another kind.
func (tb *Table) Convert(kind Kind, x *Term) *Term {
	switch {
	case kind == x.Kind:
		return x
	case x.IsZero() && (kind == String || kind == Slice) && !x.Kind.IsInteger():
		return tb.Zero(kind)
	case kind == String && x.Kind == Slice, kind == Slice && x.Kind == String:
		return tb.Strict(kind, "convert", x)
	case !kind.IsInteger() || !x.Kind.IsInteger():
		return tb.Apply(kind, "convert", x)
	case x.Op == Const:
		return tb.Int(kind, x.Int)
	case x.Op == Convert && x.X.Kind == kind && x.Kind.Bits() >= kind.Bits():
		return x.X
	}
	return tb.intern(shape{Op: Convert, Kind: kind, X: x})
}

// Length returns len(x) for a slice or a string.
func (tb *Table) Length(kind Kind, x *Term) *Term {
	if x.IsZero() {
		return tb.Zero(kind)
	}
	return tb.intern(shape{Op: Length, Kind: kind, X: x})
}

func (tb *Table) Not(x *Term) *Term {
	switch x.Op {
	case Const:
		return tb.Bool(x.IsZero())
	case Not:
		return x.X
	}
	return tb.intern(shape{Op: Not, Kind: Bool, X: x})
}

// Equal returns x == y, with any constant on the right. NaN is left out of
// account: a loop that spins only on one is not reported.
func (tb *Table) Equal(x, y *Term) *Term {
	if x.Op == Const || y.Op != Const && x.id > y.id {
		x, y = y, x
	}
	if same := cmp.Or(tb.sameError(x, y), tb.sameError(y, x)); same != nil {
		return same
	}
	base, offset := x.Split()
	other, _ := y.Split()
	switch {
	case base == other:
		return tb.Bool(x == y)
	case x.Op == Const:
		return tb.Bool(x.Int == y.Int && x.Name == y.Name)
	case y.IsZero() && x.neverNil(), x.Op == Variable && y.Op == Variable:
		return tb.Bool(false)
	case y.Op == Const && x.Kind == Bool:
		if y.IsZero() {
			return tb.Not(x)
		}
		return x
	case y.Op == Const && offset != 0:
		return tb.Equal(base, tb.Add(y, -offset))
	}
	return tb.intern(shape{Op: Equal, Kind: Bool, X: x, Y: y})
}

// expectation marks the equality that a compare-and-swap tests.
const expectation = "expected"

// Expected returns the test that a compare-and-swap finds the value it expects.
// That is taken to hold if the value comes from a search, from another shared
// read, or from this one by a function such as a float's bits, there and back:
// lock-free code expects what it has just seen, by invariants that one pass
// does not show.
func (tb *Table) Expected(current, expected *Term) *Term {
	seen := expected.Holds(Outcome) || expected.Holds(Blend) || expected.Holds(Fresh) || slices.ContainsFunc(expected.Parts(Load), func(load *Term) bool {
		if load == current {
			return expected.Holds(Apply) || expected.Op == Convert
		}
		return load.X.atomic && !slices.Contains(current.Parts(Load), load)
	})
	if seen {
		return tb.Bool(true)
	}
	if test := tb.Equal(current, expected); test.Op != Equal || !expected.Holds(Param) && !(expected.Holds(Symbol) && expected.Holds(Apply)) {
		return test
	}
	// A caller's argument, or what the last pass left, may yet be such a value.
	return tb.intern(shape{Op: Equal, Kind: Bool, Name: expectation, X: current, Y: expected})
}

func (t *Term) neverNil() bool {
	switch t.Op {
	case Variable, Field, Element, Object, Failure, Wrapper:
		return true
	}
	return false
}

func (tb *Table) Less(x, y *Term) *Term {
	if x == y {
		return tb.Bool(false)
	}
	if x.Op == Const && y.Op == Const && x.Kind.IsInteger() {
		return tb.Bool(x.Kind.rank(x.Int) < x.Kind.rank(y.Int))
	}
	return tb.intern(shape{Op: Less, Kind: Bool, X: x, Y: y})
}

// rebuild makes the term of a shape whose operands may have changed.
func (tb *Table) rebuild(s shape, memory Memory) *Term {
	switch s.Op {
	case Load:
		return tb.Read(memory, s.X, s.Kind)
	case Offset:
		return tb.Add(s.X, s.Int)
	case Binary:
		return tb.Binary(token.Token(s.Int), s.X, s.Y)
	case Convert:
		return tb.Convert(s.Kind, s.X)
	case Length:
		return tb.Length(s.Kind, s.X)
	case Equal:
		if s.Name == expectation {
			return tb.Expected(s.X, s.Y)
		}
		return tb.Equal(s.X, s.Y)
	case Less:
		return tb.Less(s.X, s.Y)
	case Not:
		return tb.Not(s.X)
	case Matches:
		return tb.Matches(s.X, s.Y)
	case Transient:
		return tb.Transient(s.X)
	case Strict:
		if s.X.IsZero() {
			return tb.Zero(s.Kind)
		}
	}
	return tb.intern(s)
}

// A Rewriter restates terms in a later state: Values replaces subterms, and
// loads see the writes in Memory.
type Rewriter struct {
	table  *Table
	memory Memory
	values map[*Term]*Term
}

// Rewriter takes ownership of values.
func (tb *Table) Rewriter(values map[*Term]*Term, memory Memory) *Rewriter {
	return &Rewriter{tb, memory, values}
}

func (r *Rewriter) Rewrite(t *Term) *Term {
	if t == nil {
		return nil
	}
	if value, ok := r.values[t]; ok {
		return value
	}
	if t.Op == Fresh {
		r.values[t] = r.table.Fresh(t.Kind)
		return r.values[t]
	}
	if t.X == nil {
		return t
	}
	s := t.shape
	s.X, s.Y = r.Rewrite(t.X), r.Rewrite(t.Y)
	if t.Op == Load && t.X.atomic {
		s.X.atomic = true
	}
	value := r.table.rebuild(s, r.memory)
	r.values[t] = value
	return value
}
