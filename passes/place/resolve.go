package place

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

func (r *Result) of(v ssa.Value) Place {
	switch v := v.(type) {
	case *ssa.Const:
		return Place{}
	case *ssa.FreeVar:
		if binding := Binding(v); binding != nil {
			return r.of(binding)
		}
	case *ssa.FieldAddr:
		return r.of(v.X).Then(Step{Kind: Field, Lo: int64(v.Field)})
	case *ssa.IndexAddr:
		return r.of(v.X).Then(r.indexStep(v))
	case *ssa.Slice:
		if bound(v.Max, End) != 0 { // s[:0:0] keeps nothing of s
			return r.of(v.X).Then(windowStep(v))
		}
	case *ssa.MakeSlice:
		if length, ok := ssaindex.Integer(v.Len); ok && !IsFull(v) {
			return Place{Root: v}.Then(Step{Kind: Window, Hi: length})
		}
	case *ssa.SliceToArrayPointer:
		return r.of(v.X)
	case *ssa.Field:
		return r.load(v, r.of(v.X).Then(Step{Kind: Field, Lo: int64(v.Field)}))
	case *ssa.UnOp:
		if v.Op == token.MUL {
			place := r.load(v, r.of(v.X))
			place.Via = v
			return place
		}
	case *ssa.ChangeType:
		return r.of(v.X)
	case *ssa.ChangeInterface:
		return r.of(v.X)
	case *ssa.MakeInterface:
		if IsReference(v.X.Type()) {
			return r.of(v.X)
		}
	case *ssa.TypeAssert:
		if !v.CommaOk && IsReference(v.Type()) {
			return r.of(v.X)
		}
	case *ssa.Phi:
		if IsSlice(v.Type()) {
			return r.remember(question{of: v}, func() Place { return r.merge(v) })
		}
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			return r.result(v, call, v.Index)
		}
	case *ssa.Call:
		return r.result(v, v, 0)
	}
	return Place{Root: v}
}

// load returns the place that v refers to, given the place it was read from.
func (r *Result) load(v ssa.Value, from Place) Place {
	anyElement := func(s Step) bool { return s.Kind == Index && s.Hi != s.Lo+1 }
	switch {
	case !from.IsValid() || from.Depth() >= maxDepth || slices.ContainsFunc(from.Path, anyElement):
		return Place{Root: v}
	case IsAggregate(v.Type()):
		return from
	case IsReference(v.Type()):
		return r.settle(from.Then(Step{Kind: Follow}), false)
	}
	return Place{Root: v}
}

// merge sees through a choice between windows of one array. It keeps a choice
// that is made anew in each iteration of a loop, or that may empty the slice: those
// tell about the order of events.
func (r *Result) merge(phi *ssa.Phi) Place {
	itself := Place{Root: phi}
	if slices.ContainsFunc(phi.Block().Preds, phi.Block().Dominates) {
		return itself
	}
	array, window := r.of(phi.Edges[0]).Array()
	for _, edge := range phi.Edges {
		other, part := r.of(edge).Array()
		if !other.Equal(array) || part.Hi == 0 || part.Lo == Unknown {
			return itself
		}
		window.Lo = max(window.Lo, part.Lo)
		if part.Hi != window.Hi {
			window.Hi = Unknown
		}
	}
	return array.Then(window)
}

// IsFull reports whether a slice is known to have no spare capacity, so that
// appending to it makes a copy.
func IsFull(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.MakeSlice:
		return v.Len == v.Cap
	case *ssa.Slice:
		if v.Max != nil {
			return true
		}
		length, ok := arrayLength(v.X)
		return ok && (v.High == nil || bound(v.High, End) == length)
	}
	return false
}

func windowStep(slice *ssa.Slice) Step {
	step := Step{Kind: Window, Lo: bound(slice.Low, 0), Hi: bound(slice.High, End)}
	if length, ok := arrayLength(slice.X); ok && length > 0 && step.Hi == length {
		step.Hi = End
	}
	return step
}

func arrayLength(pointer ssa.Value) (int64, bool) {
	if typ, ok := pointer.Type().Underlying().(*types.Pointer); ok {
		if array, ok := typ.Elem().Underlying().(*types.Array); ok {
			return array.Len(), true
		}
	}
	return 0, false
}

func bound(v ssa.Value, absent int64) int64 {
	if v == nil {
		return absent
	}
	if n, ok := ssaindex.Integer(v); ok {
		return n
	}
	return Unknown
}

func (r *Result) indexStep(addr *ssa.IndexAddr) Step {
	if n, ok := ssaindex.Integer(addr.Index); ok {
		return Step{Kind: Index, Lo: n, Hi: n + 1}
	}
	counter, ok := ssaindex.CounterOf(addr.Index)
	if !ok && ssaindex.StartsOver(addr.Index) {
		return Step{Kind: Index, Hi: Unknown}
	}
	if !ok || counter.First < 0 {
		return Step{Kind: Index, Lo: Unknown, Hi: Unknown}
	}
	step := Step{Kind: Index, Lo: counter.First, Hi: Unknown, Counter: counter.Phi}
	if n, ok := ssaindex.Integer(counter.Limit); ok {
		step.Hi = n
	} else if of := ssaindex.LengthOperand(counter.Limit); of != nil && r.of(of).Equal(r.of(addr.X)) {
		step.Hi = End
	}
	return step
}

// Binding returns the value that the enclosing function binds v to, or nil.
func Binding(v *ssa.FreeVar) ssa.Value {
	literal := v.Parent()
	if literal.Parent() == nil {
		return nil
	}
	for _, user := range *literal.Referrers() {
		if closure, ok := user.(*ssa.MakeClosure); ok {
			return closure.Bindings[slices.Index(literal.FreeVars, v)]
		}
	}
	return nil
}

// IsReference reports whether a value of type t refers to memory.
func IsReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature, *types.Interface:
		return true
	}
	return false
}

// IsShareable reports whether a value of type t is or can hold a reference.
func IsShareable(t types.Type) bool { return IsReference(t) || IsAggregate(t) }

// IsAggregate reports whether t is a struct or an array.
func IsAggregate(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

func isMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// IsSlice reports whether t is a slice.
func IsSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}
