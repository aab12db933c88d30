package simulate

import (
	"go/token"
	"math"
	"slices"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/internal/term"
)

// A symbol is a value that is not known. It remembers what the run has assumed
// of it, so that the same test has the same outcome each time.
type symbol struct {
	derivation // zero unless it was computed from other values

	settled bool
	is      value // if settled

	bounded   bool
	low, high int64
	not       []value // what it differs from; nil among them for zero
	match     *symbol // another that it was taken to equal
	optional  bool    // it is a stored pointer that was compared with nil
	compared  bool    // for equality
	made      bool    // it is an object that a function of the package has returned to the root
	stored    bool    // it was in memory before the run, or is of a global

	members, sibling *symbol  // its fields and elements, as a list
	owner            *symbol  // the operand of the root from which it was read, at any remove
	target           *cell    // if it is used as a pointer, map or slice
	channel          *channel // if it is used as a channel
	context          *context
}

// A derivation is an operation on values of which one is a symbol.
type derivation struct {
	op   token.Token
	x, y value
}

// Operations that Go has no token for.
const (
	selects  = token.PERIOD // the member y of x
	measures = token.RANGE  // len(x)
	asserts  = token.TYPE   // x has the type y
	contains = token.MAP    // x has the key y
	keys     = token.FOR    // the yth key of x
	calls    = token.FUNC   // the result of x for y
	least    = token.LBRACK
	greatest = token.RBRACK
)

func (s *symbol) parts(func(value)) {} // all that it leads to is exposed

func resolved(v value) value {
	for {
		s, ok := v.(*symbol)
		if !ok || !s.settled {
			return v
		}
		v = s.is
	}
}

func (m *machine) memberOfSymbol(s *symbol, key value) value {
	for known := s.members; known != nil; known = known.sibling {
		if resolved(known.y) == key {
			return resolved(known)
		}
	}
	made := m.unknown()
	made.derivation, made.stored, made.sibling = derivation{selects, s, key}, s.stored, s.members
	made.owner = s.owner
	s.members = made
	return made
}

func (m *machine) derive(d derivation) *symbol {
	s := m.derived[d]
	if s == nil {
		s = m.unknown()
		if s.derivation = d; d.op == measures {
			s.narrow(0, math.MaxInt64)
		}
		m.derived[d] = s
	}
	return s
}

func (s *symbol) bounds() (low, high int64) {
	if !s.bounded {
		return math.MinInt64, math.MaxInt64
	}
	return s.low, s.high
}

func (s *symbol) narrow(low, high int64) {
	oldLow, oldHigh := s.bounds()
	s.bounded, s.low, s.high = true, max(low, oldLow), min(high, oldHigh)
	if s.low == 0 && slices.Contains(s.not, nil) {
		s.low = 1
	}
	if s.low == s.high {
		s.settled, s.is = true, number(s.low)
	}
}

// count gives an unknown length or number a value. All lengths of a run get the
// same one, and so do all numbers, since two counts may be equal for a reason that
// cannot be seen. A run in which two differ is uneven, and shows no leak.
func (m *machine) count(v value) int64 {
	s, ok := resolved(v).(*symbol)
	if !ok {
		n, _ := asInteger(v)
		return n
	}
	var n int64
	switch s.op {
	case token.ADD, token.SUB, token.MUL, token.QUO, token.REM, token.SHL, token.SHR, least, greatest:
		n, _ = arithmetic(s.op, m.count(s.x), m.count(s.y))
		if low, high := s.bounds(); n < low || n > high {
			m.uneven = true
		}
	default:
		if n = m.plan.numbers; s.op == measures {
			n = m.plan.lengths
		}
		planned := n
		low, high := s.bounds()
		for n = max(low, min(n, high)); slices.Contains(s.not, number(n)); {
			n++
		}
		m.uneven = m.uneven || n != m.plan.lengths
		m.clamped = m.clamped || n < min(planned, 1)
		m.counted++
	}
	s.settled, s.is = true, number(n)
	return n
}

func arithmetic(op token.Token, x, y int64) (int64, bool) {
	switch op {
	case least:
		return min(x, y), true
	case greatest:
		return max(x, y), true
	}
	return term.Compute(op, term.Int64, x, y)
}

func isComparison(op token.Token) bool {
	switch op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return true
	}
	return false
}

func (m *machine) binary(op token.Token, x, y value, flags bytecode.Flags) value {
	x, y = resolved(x), resolved(y)
	if isComparison(op) {
		// A pointer that the program keeps in a field is nil only in states that cannot be shown to arise.
		if s, ok := x.(*symbol); ok && y == nil && s.stored && flags&(bytecode.OnReference|bytecode.OnError) == bytecode.OnReference {
			s.optional = true
		}
		for _, operand := range [...]value{x, y} {
			if s, ok := operand.(*symbol); ok && (op == token.EQL || op == token.NEQ) {
				s.compared = true
			}
		}
		if holds, known := m.compare(op, x, y); known {
			return truth(holds)
		}
		return resolved(m.derive(derivation{op, x, y}))
	}
	a, isA := asInteger(x)
	b, isB := asInteger(y)
	if n, ok := arithmetic(op, a, b); ok && isA && isB {
		return number(n)
	}
	if op == token.ADD && x == nil {
		return y
	}
	// A successor is taken to be positive, as that of an index is.
	if op == token.ADD && isB && b > 0 && m.probe != nil {
		m.derive(derivation{op, x, y}).narrow(1, math.MaxInt64)
	}
	return resolved(m.derive(derivation{op, x, y}))
}

func (m *machine) compare(op token.Token, x, y value) (holds, known bool) {
	x, y = resolved(x), resolved(y)
	switch op {
	case token.EQL:
		return m.equal(x, y)
	case token.NEQ:
		holds, known = m.equal(x, y)
		return !holds, known
	case token.GTR:
		return m.compare(token.LSS, y, x)
	case token.GEQ:
		holds, known = m.compare(token.LSS, x, y)
		return !holds, known
	case token.LEQ:
		holds, known = m.compare(token.LSS, y, x)
		return !holds, known
	}
	xLow, xHigh := rangeOf(x)
	yLow, yHigh := rangeOf(y)
	return xHigh < yLow, xHigh < yLow || xLow >= yHigh || x == y
}

func rangeOf(v value) (low, high int64) {
	if n, ok := asInteger(v); ok {
		return n, n
	}
	if s, ok := v.(*symbol); ok {
		return s.bounds()
	}
	return math.MinInt64, math.MaxInt64
}

func (m *machine) equal(x, y value) (holds, known bool) {
	x, y = resolved(x), resolved(y)
	if x == y {
		return true, true
	}
	if _, ok := x.(*symbol); !ok {
		x, y = y, x
	}
	switch x := x.(type) {
	case *symbol:
		if holds, known := m.test(x); known && isComparison(x.op) {
			return truth(holds) == y, true
		}
		if n, ok := asInteger(y); ok {
			low, high := x.bounds()
			return false, n < low || n > high || slices.Contains(x.not, y)
		}
		if other, ok := y.(*symbol); ok {
			// Of several elements, at most one is the one that is looked for.
			return x.match == other || other.match == x, x.match != nil || other.match != nil || slices.Contains(x.not, y) || slices.Contains(other.not, value(x))
		}
		made, isMade := y.(holder)
		return false, slices.Contains(x.not, y) || isMade && !made.base().exposed
	case boxed:
		if other, ok := y.(boxed); ok && x.typ.Name == other.typ.Name {
			return m.equal(x.value, other.value)
		}
	case record:
		return false, false
	}
	_, isRecord := y.(record)
	return false, !isRecord
}

// test evaluates a condition by what has been assumed so far.
func (m *machine) test(cond value) (holds, known bool) {
	s, ok := resolved(cond).(*symbol)
	switch {
	case !ok:
		return resolved(cond) != nil, true
	case isComparison(s.op):
		return m.compare(s.op, s.x, s.y)
	}
	return true, slices.Contains(s.not, nil)
}

// assume records the outcome that was chosen for a condition.
func (m *machine) assume(g *goroutine, cond value, holds bool) {
	s, ok := resolved(cond).(*symbol)
	if !ok {
		return
	}
	s.settled, s.is = true, truth(holds)
	x, y := resolved(s.x), resolved(s.y)
	switch s.op {
	case token.EQL, token.NEQ:
		m.assumeEqual(g, x, y, holds == (s.op == token.EQL))
	case token.LSS, token.GEQ:
		assumeLess(x, y, holds == (s.op == token.LSS))
	case token.GTR, token.LEQ:
		assumeLess(y, x, holds == (s.op == token.GTR))
	}
}

func (m *machine) assumeEqual(g *goroutine, x, y value, holds bool) {
	if _, ok := x.(*symbol); !ok {
		x, y = y, x
	}
	s, ok := x.(*symbol)
	other, bothUnknown := y.(*symbol)
	switch {
	case !ok:
	case isComparison(s.op) && !bothUnknown:
		m.assume(g, s, holds == (y != nil)) // !(a < b)
	case !holds:
		if s.not = append(s.not, y); s.bounded {
			s.narrow(s.low, s.high)
		}
	case bothUnknown:
		s.match, other.match = other, s
		if slices.Contains(other.not, nil) {
			s.not = append(s.not, nil) // err == io.EOF
		}
	default:
		s.settled, s.is = true, y
		g.doubtful = g.doubtful || y == nil && s.optional
	}
}

func assumeLess(x, y value, holds bool) {
	if s, ok := x.(*symbol); ok {
		if n, ok := asInteger(y); ok && holds {
			s.narrow(math.MinInt64, n-1)
		} else if ok {
			s.narrow(n, math.MaxInt64)
		}
	} else if s, ok := y.(*symbol); ok {
		if n, ok := asInteger(x); ok && holds {
			s.narrow(n+1, math.MaxInt64)
		} else if ok {
			s.narrow(math.MinInt64, n)
		}
	}
}

// isOfStored reports whether a condition tests what was in memory before the run.
func isOfStored(cond value) bool {
	s, ok := cond.(*symbol)
	if ok && isComparison(s.op) {
		s, ok = s.x.(*symbol)
	}
	return ok && s.stored
}

// leavesPlan reports whether a test has made a length differ from the one that the run's counts have:
//
//	if next := counter.Add(1); next >= len(parts) { return }
func (m *machine) leavesPlan(cond value) bool {
	test, ok := cond.(*symbol)
	return ok && slices.ContainsFunc([]value{test.x, test.y}, func(operand value) bool {
		length, ok := operand.(*symbol)
		return ok && length.op == measures && (length.low > m.plan.lengths || length.high < m.plan.lengths)
	})
}
