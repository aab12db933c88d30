package access

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// These bounds keep the cost linear. What lies beyond them goes unseen.
const (
	maxTrail   = 8   // calls on the way to an access
	maxSummary = 200 // accesses of a declared function; a literal may have ten times as many
)

// summary returns the accesses of fn that its callers can observe.
func (r *Result) summary(fn *ssa.Function) []Access {
	if accesses, ok := r.summaries[fn]; ok {
		return accesses
	}
	r.summaries[fn] = nil // a recursive call adds nothing
	list := accessList{limit: maxSummary, latest: map[accessKey]int{}}
	if fn.Parent() != nil {
		list.limit *= 10
	}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if fn.Parent() == nil && !r.mayReachParameter(instr) {
				continue
			}
			for _, access := range r.Accesses(instr) {
				if r.isObservable(access, fn) {
					list.add(access, fn.Parent() != nil && access.Trail.Next == nil)
				}
			}
		}
	}
	delete(r.starts, fn) // they hold on to the function's whole trace
	r.summaries[fn] = list.accesses
	return list.accesses
}

// mayReachParameter is false for a call that is given nothing of its caller's
// caller, so that the callee need not be summarised.
func (r *Result) mayReachParameter(instr ssa.Instruction) bool {
	call, ok := instr.(ssa.CallInstruction)
	return !ok || slices.ContainsFunc(call.Operands(nil), func(operand *ssa.Value) bool {
		if *operand == nil || !place.IsShareable((*operand).Type()) {
			return false
		}
		switch r.Of(place.Unboxed(*operand)).Root.(type) {
		case *ssa.Parameter, *ssa.Alloc, *ssa.MakeClosure:
			return true
		}
		return false
	})
}

func (r *Result) isObservable(access Access, fn *ssa.Function) bool {
	depth := 0
	for t := access.Trail; t != nil; t = t.Next {
		depth++
	}
	switch root := access.Place.Root.(type) {
	case *ssa.Global:
		return depth == 1 || depth == 2 && fn.Parent() != nil
	case *ssa.Parameter:
		if fn.Parent() == nil {
			// Deeper memory is an object's own, and none of its caller's business.
			return depth <= maxTrail && root.Parent() == fn && (access.Place.IsDirect() || isOneStepAway(access.Place) && (access.Is(Contents) || depth <= maxTrail/2))
		}
		return depth <= maxTrail && (root.Parent() == fn || encloses(root.Parent(), fn))
	case *ssa.MakeClosure, *ssa.Function:
		return false
	}
	return depth <= maxTrail && encloses(access.Place.Root.Parent(), fn)
}

// encloses reports whether inner is a literal somewhere inside outer.
func encloses(outer, inner *ssa.Function) bool {
	for fn := inner.Parent(); fn != nil; fn = fn.Parent() {
		if fn == outer {
			return true
		}
	}
	return false
}

// An accessList keeps the first and the last of accesses that are alike. The
// first is the one to show, and the last the one that a signal must follow.
type accessList struct {
	accesses []Access
	latest   map[accessKey]int // -1 while there is only a first
	limit    int
}

type accessKey struct {
	place, stored Key
	mode          Mode
	locked        bool
}

func (l *accessList) add(access Access, keep bool) {
	key := accessKey{access.Place.Key(), access.Stored.Key(), access.Mode, len(access.Locks) > 0}
	i, seen := l.latest[key]
	switch {
	case seen && i >= 0 && !keep:
		if access.Trail.Instr.Pos() >= l.accesses[i].Trail.Instr.Pos() {
			l.accesses[i] = access
		}
		return
	case len(l.accesses) >= l.limit:
		return
	case seen && !keep:
		l.latest[key] = len(l.accesses)
	case !seen:
		l.latest[key] = -1
	}
	l.accesses = append(l.accesses, access)
}

// isLazy reports whether instr runs only if the place that it writes was found
// to be zero or empty.
func (r *Result) isLazy(instr ssa.Instruction, written Place) bool {
	for _, guard := range ssaindex.Guards(instr.Block()) {
		tested, other, ok := guard.Equality()
		if c, constant := other.(*ssa.Const); !ok || !constant || !isZero(c) {
			continue
		}
		if of := ssaindex.LengthOperand(tested); of != nil {
			tested = of
		}
		if load, ok := tested.(*ssa.UnOp); ok && load.Op == token.MUL && r.Of(load.X).Overlaps(written) {
			return true
		}
	}
	return false
}

func isZero(c *ssa.Const) bool {
	return c.Value == nil || c.Value.String() == "0" || c.Value.String() == `""`
}
