package preempt

import (
	"go/ast"
	"go/types"
)

// levels is a set that has, for each path through some code, the surest
// preemption point on that path. It is empty if there is no path.
type levels uint8

const (
	free     levels = 1 << iota // no point
	supplied                    // a call of something that the function's caller supplies
	presumed                    // counts as a point, for want of knowing better
	certain
)

// then returns the levels of a path from l followed by a path from next.
func (l levels) then(next levels) levels {
	if l == 0 || next == 0 {
		return 0
	}
	floor := max(l&-l, next&-next)
	return (l | next) &^ (floor - 1)
}

// replace returns l with one level exchanged for a set of others.
func (l levels) replace(old, with levels) levels {
	if l&old == 0 {
		return l
	}
	return l&^old | with
}

func (l levels) frequency() Frequency {
	switch {
	case l == free:
		return Never
	case l&(free|supplied) != 0:
		return Sometimes
	}
	return Always
}

// paths are levels together with one of the certain points behind them.
type paths struct {
	levels  levels
	witness witness
}

var start = paths{levels: free}

func (p paths) then(next paths) paths {
	if p.levels != certain && next.levels == certain || p.witness.at == nil {
		p.witness = next.witness
	}
	p.levels = p.levels.then(next.levels)
	return p
}

func (p paths) or(other paths) paths {
	if p.levels&certain == 0 {
		p.witness = other.witness
	}
	p.levels |= other.levels
	return p
}

// A witness is a hidden operation, or a call if op is nil.
type witness struct {
	at      ast.Node
	op      *operation
	checked bool // the point is the callee's own stack check
}

func (w witness) why() string {
	if w.op != nil {
		return w.op.why
	}
	name := "the iterator"
	if call, ok := w.at.(*ast.CallExpr); ok {
		name = types.ExprString(call.Fun)
	}
	if w.checked {
		return name + " is a real call with a stack check"
	}
	return name + " always reaches a preemption point"
}
