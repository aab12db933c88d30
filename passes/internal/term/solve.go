package term

import (
	"go/token"
	"math"
	"slices"
)

// Consistent reports whether the boolean terms may all be true at once.
func (tb *Table) Consistent(conditions ...*Term) bool { return tb.Admits(nil, conditions...) }

// Admits reports whether more conditions may be true along with some that are
// consistent. It reasons about each quantity alone: a term, or the difference of two.
func (tb *Table) Admits(given []*Term, more ...*Term) bool {
	var leaves uint64
	for _, c := range more {
		leaves |= c.leaves
	}
	conditions := make([]*Term, 0, 16)
	for _, c := range given {
		if c.leaves&leaves != 0 {
			conditions = append(conditions, c)
		}
	}
	conditions = append(conditions, more...)
	known := &tb.scratch
	*known = (*known)[:0]
	for _, c := range conditions {
		if !known.assume(c) {
			return false
		}
	}
	// A quantity that is down to one value settles the terms built on it.
	for i := range len(*known) {
		q := (*known)[i]
		if q.minus != nil || q.least != q.greatest || !q.of.Kind.IsInteger() {
			continue
		}
		for _, c := range conditions {
			if c.Op == Not && c.X.buildsOn(q.of) || c.Op != Not && c.buildsOn(q.of) {
				value := tb.Int(q.of.Kind, q.of.Kind.rank(q.least))
				if !known.assume(tb.Rewriter(map[*Term]*Term{q.of: value}, nil).Rewrite(c)) {
					return false
				}
			}
		}
	}
	return true
}

// buildsOn reports whether a test computes with x, beyond comparing it with a constant.
func (t *Term) buildsOn(x *Term) bool {
	if t.X == x && t.Y != nil && t.Y.Op == Const || t.Y == x && t.X.Op == Const {
		return false
	}
	return t.computesWith(x)
}

func (t *Term) computesWith(x *Term) bool {
	if t == nil || t.leaves&x.leaves == 0 {
		return false
	}
	return t == x || t.Op >= Offset && t.Op <= Length && (t.X.computesWith(x) || t.Y.computesWith(x))
}

// Implies reports whether consistent conditions make c true.
func (tb *Table) Implies(conditions []*Term, c *Term) bool {
	return c.IsTrue() || slices.Contains(conditions, c) || !tb.Admits(conditions, tb.Not(c))
}

// A quantity is the set of values still open to of - minus, or to the rank of of.
type quantity struct {
	of, minus       *Term
	least, greatest int64
	excluded        []int64
}

type quantities []quantity

func (qs *quantities) find(of, minus *Term) *quantity {
	for i := range *qs {
		if q := &(*qs)[i]; q.of == of && q.minus == minus {
			return q
		}
	}
	q := quantity{of: of, minus: minus, least: math.MinInt64, greatest: math.MaxInt64}
	if minus == nil {
		q.least, q.greatest = of.limits()
	}
	*qs = append(*qs, q)
	return &(*qs)[len(*qs)-1]
}

// limits returns the ranks between which t lies, whatever its operands.
func (t *Term) limits() (least, greatest int64) {
	rank := t.Kind.rank
	switch {
	case t.Op == Length:
		return 0, math.MaxInt64
	case t.Op == Convert && t.X.Kind.Bits() < t.Kind.Bits() && (t.X.Kind.IsUnsigned() || !t.Kind.IsUnsigned()):
		least, greatest = t.X.limits()
		return rank(least), rank(greatest)
	case t.is(token.AND) && t.Y.Op == Const && t.Y.Int >= 0:
		return rank(0), rank(t.Y.Int)
	case t.is(token.REM) && t.Y.Op == Const && t.Y.Int > 0:
		// Dividends are taken not to be negative.
		return rank(0), rank(t.Y.Int - 1)
	}
	return t.Kind.limits()
}

// assume narrows the quantities by c, and reports whether any value is left.
func (qs *quantities) assume(c *Term) bool {
	holds := c.Op != Not
	if !holds {
		c = c.X
	}
	switch c.Op {
	case Const:
		return c.IsTrue()
	case Equal, Less:
		return qs.compare(c, holds)
	}
	return qs.find(c, nil).equal(1, holds)
}

// compare restates x == y or x < y as a bound on one quantity.
func (qs *quantities) compare(c *Term, holds bool) bool {
	x, y, flipped := c.X, c.Y, false
	isNumber := func(t *Term) bool { return t.Op == Const && t.Kind.IsInteger() }
	if isNumber(x) || !isNumber(y) && x.unshifted().id > y.unshifted().id {
		x, y, flipped = y, x, true
	}
	var q *quantity
	var bound int64
	if isNumber(y) {
		q, bound = qs.find(x.unshifted(), nil), x.Kind.rank(y.Int)
	} else {
		q, bound = qs.find(x.unshifted(), y.unshifted()), y.shift()
		if q.of == q.minus {
			q.least, q.greatest = 0, 0
		}
	}
	if shifted := bound - x.shift(); (shifted < bound) == (x.shift() > 0) {
		bound = shifted
	}
	switch {
	case c.Op == Equal:
		if holds && y.Op == Const && !isNumber(y) && qs.equalsAnother(x, y) {
			return false
		}
		return q.equal(bound, holds)
	case holds && !flipped:
		return q.narrow(math.MinInt64, bound) && q.equal(bound, false)
	case holds:
		return q.narrow(bound, math.MaxInt64) && q.equal(bound, false)
	case !flipped:
		return q.narrow(bound, math.MaxInt64)
	}
	return q.narrow(math.MinInt64, bound)
}

// equalsAnother reports whether x is known to equal a constant other than y.
func (qs quantities) equalsAnother(x, y *Term) bool {
	return slices.ContainsFunc(qs, func(q quantity) bool {
		if q.minus == nil || q.least != 0 || q.greatest != 0 {
			return false
		}
		return q.of == x && q.minus.Op == Const && q.minus != y || q.minus == x && q.of.Op == Const && q.of != y
	})
}

// shift is the constant that can be moved across a comparison. Only an int64
// is taken never to wrap.
func (t *Term) shift() int64 {
	if t.Op == Offset && t.Kind == Int64 && -1<<32 < t.Int && t.Int < 1<<32 {
		return t.Int
	}
	return 0
}

func (t *Term) unshifted() *Term {
	if t.shift() != 0 {
		return t.X
	}
	return t
}

func (q *quantity) equal(value int64, holds bool) bool {
	if holds {
		return q.narrow(value, value)
	}
	q.excluded = append(q.excluded, value)
	return q.narrow(q.least, q.greatest)
}

func (q *quantity) narrow(least, greatest int64) bool {
	q.least, q.greatest = max(q.least, least), min(q.greatest, greatest)
	for q.least < q.greatest && slices.Contains(q.excluded, q.least) {
		q.least++
	}
	for q.least < q.greatest && slices.Contains(q.excluded, q.greatest) {
		q.greatest--
	}
	return q.least < q.greatest || q.least == q.greatest && !slices.Contains(q.excluded, q.least)
}
