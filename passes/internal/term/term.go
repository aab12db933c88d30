// Package term represents the values that one pass through a loop computes, as
// expressions over what held when the pass began. Terms are interned, so equal
// expressions are equal pointers, and they hold no types or positions, so facts
// can carry them.
package term

// An Op says how a term is made from its Name, Int, X and Y.
type Op uint8

const (
	Const    Op = iota // Int for integers, booleans and zero values; Name for the rest
	Symbol             // an unknown that stays the same during a pass
	Param              // parameter number Int
	Fresh              // an unknown that may differ on each pass
	Variable           // the address of the variable Name; Int is its Scope
	Field              // the address of field Name of *X
	Element            // the address of element Y of X
	Anywhere           // the address that an opaque call touches; Int is its Reach
	Load               // what address X held when the pass began
	Offset             // X + Int
	Binary             // X op Y, where Int is a token.Token
	Convert            // integer X as another kind
	Equal
	Less
	Not
	Length    // len(X) of a slice or string
	Apply     // some function Name of X and Y
	Object    // like Apply, but never nil
	Outcome   // like Apply, for what an inner loop left behind
	Blend     // like Apply, for a load that a write may or may not have changed
	Strict    // like Apply, but zero if X is
	Failure   // an error that stays; Int is its Cause
	Wrapper   // an error around X
	Matches   // errors.Is(X, Y)
	Transient // X.Timeout()
)

// A Scope says who can reach a variable.
type Scope int64

const (
	Global  Scope = iota
	Escaped       // a local whose address is taken or captured
	Private
)

// A Reach says what an opaque call may touch.
type Reach int64

const (
	PlainMemory Reach = iota
	AllMemory         // atomic variables too
)

// A Term is an expression. Only a [Table] makes them.
type Term struct {
	shape
	id     int32
	size   int32 // as a tree, saturating
	holds  opSet
	leaves uint64 // a bit for each unknown in it; terms that share none are unrelated
	atomic bool
}

type shape struct {
	Op   Op
	Kind Kind
	Name string
	Int  int64
	X, Y *Term
}

type opSet uint32

// Holds reports whether op occurs anywhere in t.
func (t *Term) Holds(op Op) bool { return t.holds&(1<<op) != 0 }

// IsAtomic reports whether the address t was seen in an atomic operation.
func (t *Term) IsAtomic() bool { return t.atomic }

// IsZero reports whether t is the constant 0, false, nil or the like.
func (t *Term) IsZero() bool { return t.Op == Const && t.Int == 0 && t.Name == "" }

// IsTrue reports whether t is the constant true.
func (t *Term) IsTrue() bool { return t.Op == Const && t.Kind == Bool && t.Int == 1 }

// Split returns x and n such that t is x + n.
func (t *Term) Split() (x *Term, n int64) {
	if t.Op == Offset {
		return t.X, t.Int
	}
	return t, 0
}

// Root returns the variable or pointer that the address t lies within.
func (t *Term) Root() *Term {
	for t.Op == Field || t.Op == Element {
		t = t.X
	}
	return t
}

// Parts returns the distinct subterms of t made by op, outermost first.
func (t *Term) Parts(op Op) []*Term {
	if !t.Holds(op) {
		return nil
	}
	return Parts(op, t)
}

// Parts is [Term.Parts] for several terms at once.
func Parts(op Op, terms ...*Term) []*Term {
	var parts []*Term
	seen := make(map[*Term]bool)
	var visit func(*Term)
	visit = func(t *Term) {
		if t == nil || !t.Holds(op) || seen[t] {
			return
		}
		seen[t] = true
		if t.Op == op {
			parts = append(parts, t)
		}
		visit(t.X)
		visit(t.Y)
	}
	for _, t := range terms {
		visit(t)
	}
	return parts
}

// A Table interns the terms of one function.
type Table struct {
	terms   map[shape]*Term
	count   int32
	atomics bool
	scratch quantities // for [Table.Admits]
}

func NewTable() *Table { return &Table{terms: make(map[shape]*Term)} }

// Reset forgets all terms, and keeps their room.
func (tb *Table) Reset() {
	clear(tb.terms)
	tb.count, tb.atomics = 0, false
}

// MarkAtomic records that an address is used to synchronise.
func (tb *Table) MarkAtomic(address *Term) { address.atomic, tb.atomics = true, true }

// HasAtomics reports whether any address was marked.
func (tb *Table) HasAtomics() bool { return tb.atomics }

// maxSize bounds the work on any term. Larger ones, such as the rounds of a
// hash, become unknowns.
const maxSize = 400

func (tb *Table) intern(s shape) *Term {
	t, ok := tb.terms[s]
	if !ok {
		if t = tb.make(s); t.size > maxSize {
			tb.count--
			return tb.Fresh(s.Kind)
		}
		tb.terms[s] = t
	}
	return t
}

// make returns a term that differs from all others.
func (tb *Table) make(s shape) *Term {
	t := &Term{shape: s, id: tb.count, size: 1, holds: 1 << s.Op}
	tb.count++
	for _, operand := range [...]*Term{s.X, s.Y} {
		if operand != nil {
			t.size += operand.size
			t.holds |= operand.holds
			t.leaves |= operand.leaves
		}
	}
	switch s.Op {
	case Load, Apply, Outcome, Blend, Strict, Matches, Transient:
		t.leaves = 1 << (t.id % 61)
	case Symbol, Param, Fresh, Variable, Object:
		t.leaves |= 1 << (t.id % 61)
	}
	return t
}

func (tb *Table) Int(kind Kind, n int64) *Term {
	return tb.intern(shape{Op: Const, Kind: kind, Int: kind.Wrap(n)})
}

func (tb *Table) Zero(kind Kind) *Term { return tb.Int(kind, 0) }

func (tb *Table) Bool(b bool) *Term {
	if b {
		return tb.Int(Bool, 1)
	}
	return tb.Zero(Bool)
}

// Literal returns a non-zero constant that is known only by its text.
func (tb *Table) Literal(kind Kind, text string) *Term {
	return tb.intern(shape{Op: Const, Kind: kind, Name: text})
}

// Symbol returns a new unknown that is the same on every pass.
func (tb *Table) Symbol(kind Kind) *Term {
	return tb.make(shape{Op: Symbol, Kind: kind})
}

// Fresh returns a new unknown that may differ on each pass.
func (tb *Table) Fresh(kind Kind) *Term {
	return tb.make(shape{Op: Fresh, Kind: kind})
}

func (tb *Table) Param(kind Kind, index int) *Term {
	return tb.intern(shape{Op: Param, Kind: kind, Int: int64(index)})
}

func (tb *Table) Variable(name string, scope Scope) *Term {
	return tb.intern(shape{Op: Variable, Kind: Pointer, Name: name, Int: int64(scope)})
}

func (tb *Table) Field(base *Term, name string) *Term {
	return tb.intern(shape{Op: Field, Kind: Pointer, Name: name, X: base})
}

func (tb *Table) Element(base, index *Term) *Term {
	return tb.intern(shape{Op: Element, Kind: Pointer, X: base, Y: index})
}

func (tb *Table) Anywhere(reach Reach) *Term {
	return tb.intern(shape{Op: Anywhere, Kind: Pointer, Int: int64(reach)})
}

// Apply returns the result of a function of which nothing is known but that
// equal operands give equal results.
func (tb *Table) Apply(kind Kind, name string, operands ...*Term) *Term {
	return tb.chain(Apply, kind, name, operands)
}

// Object is like Apply for a result that is never nil.
func (tb *Table) Object(kind Kind, name string, operands ...*Term) *Term {
	return tb.chain(Object, kind, name, operands)
}

// Outcome is like Apply for a value that an inner loop computed.
func (tb *Table) Outcome(kind Kind, name string, operands ...*Term) *Term {
	return tb.chain(Outcome, kind, name, operands)
}

func (tb *Table) chain(op Op, kind Kind, name string, operands []*Term) *Term {
	s := shape{Op: op, Kind: kind, Name: name}
	for i, operand := range operands {
		switch i {
		case 0:
			s.X = operand
		case 1:
			s.Y = operand
		default:
			s.Y = tb.intern(shape{Op: Apply, X: s.Y, Y: operand})
		}
	}
	return tb.intern(s)
}
