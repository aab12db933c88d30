package place

import (
	"fmt"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// returns is the fact that some results of a function refer to memory of its
// operands or of globals.
type returns struct{ Aliases []alias }

type alias struct {
	Result int
	Place  Portable
}

func (*returns) AFact() {}

func (f *returns) String() string {
	var parts []string
	for _, a := range f.Aliases {
		parts = append(parts, fmt.Sprintf("r%d=%s", a.Result, a.Place))
	}
	return strings.Join(parts, " ")
}

func (r *Result) exportReturns(fn *ssa.Function) {
	var fact returns
	for i := range fn.Signature.Results().Len() {
		r.lock()
		at := func() Place { defer r.unlock(); return r.aliasOf(fn, i) }()
		if portable, ok := r.Export(at, fn); ok {
			fact.Aliases = append(fact.Aliases, alias{i, portable})
		}
	}
	if len(fact.Aliases) > 0 {
		r.pass.ExportObjectFact(fn.Object(), &fact)
	}
}

// result returns the place of v, which is a result of a call.
func (r *Result) result(v ssa.Value, call *ssa.Call, index int) Place {
	if !IsReference(v.Type()) {
		return Place{Root: v}
	}
	return r.remember(question{of: v}, func() Place {
		at := r.aliased(call, index)
		if !at.IsValid() {
			return Place{Root: v}
		}
		if at.Via == nil || at.Via.Parent() != call.Parent() {
			at.Via = nil
			if !at.IsDirect() {
				at.Via = call // the callee read the reference
			}
		}
		return at
	})
}

// aliased returns the memory of the caller that a result refers to, if it does:
//
//	func (s *S) lock() *sync.Mutex { return &s.mu }
//	func next(buf []byte) []byte   { ...; return buf[:n] }
func (r *Result) aliased(call *ssa.Call, index int) Place {
	operands := ssaindex.Operands(&call.Call)
	if fn := originOf(call.Call.StaticCallee()); fn != nil && fn.Blocks != nil && fn.Synthetic == "" {
		at := r.aliasOf(fn, index)
		for i, param := range fn.Params {
			if at.Root == param {
				return r.through(operands[i], at.Path)
			}
		}
		return at
	}
	var fact returns
	if callee := ssaindex.Callee(&call.Call); callee != nil && callee.Pkg() != nil && r.pass.ImportObjectFact(callee, &fact) {
		for _, a := range fact.Aliases {
			if a.Result == index {
				return r.imported(a.Place, call, operands)
			}
		}
	}
	for i := 0; index == 0 && i < min(2, len(operands)); i++ {
		switch Treatment(&call.Call, i) {
		case knowledge.Lends, knowledge.Recycles:
			return r.of(operands[i]).Then(Step{Kind: Field, Lo: lentField})
		case knowledge.Appends:
			if IsFull(operands[i]) {
				return Place{}
			}
			fallthrough
		case knowledge.Narrows:
			return r.of(operands[i]).Then(Step{Kind: Window, Hi: Unknown})
		}
	}
	return Place{}
}

// aliasOf returns the place of a result of fn, if every call of fn shares it.
func (r *Result) aliasOf(fn *ssa.Function, index int) Place {
	// An error is mostly one of many, and no memory that anybody writes.
	if t := fn.Signature.Results().At(index).Type(); !IsReference(t) || knowledge.IsImmutable(t) {
		return Place{}
	}
	at := r.returned(fn, index)
	if param, ok := at.Root.(*ssa.Parameter); (ok && param.Parent() == fn) || at.IsGlobal() {
		return at
	}
	return Place{}
}

// Returned returns the one place that a result of fn refers to, on the paths
// where it is not nil. It is invalid if they differ.
func (r *Result) Returned(fn *ssa.Function, index int) Place {
	r.lock()
	defer r.unlock()
	return r.returned(fn, index)
}

func (r *Result) returned(fn *ssa.Function, index int) Place {
	return r.remember(question{fn, 1 + index}, func() (only Place) {
		for ret := range ssaindex.Instructions[*ssa.Return](fn) {
			at := r.of(ret.Results[index])
			array, window := at.Array()
			known, other := only.Array()
			switch {
			case !at.IsValid() || ret.Block() == fn.Recover || only.Equal(at):
			case !only.IsValid():
				only = at
			case array.Equal(known) && window.Lo == other.Lo: // buf[:0] on an error, or else buf[:n]
				only = array.Then(Step{Kind: Window, Lo: window.Lo, Hi: Unknown})
			default:
				return Place{}
			}
		}
		return only
	})
}
