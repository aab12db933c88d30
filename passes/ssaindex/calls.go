package ssaindex

import (
	"cmp"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Callee returns the declared function or the interface method that a call
// names, or nil. For an instance it returns the generic origin.
func Callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method.Origin()
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		return Object(fn)
	}
	return nil
}

// Object returns the declaration that fn is, wraps or instantiates, or nil for a literal.
func Object(fn *ssa.Function) *types.Func {
	if obj, ok := fn.Object().(*types.Func); ok {
		return obj.Origin()
	}
	return nil
}

// Builtin returns the name of the builtin that is called, or "".
func Builtin(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// Operands returns the receiver, if there is one, and then the arguments.
func Operands(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return slices.Concat([]ssa.Value{call.Value}, call.Args)
	}
	return call.Args
}

// Func returns the body of a function of this package, or nil.
func (p *Program) Func(obj *types.Func) *ssa.Function {
	if obj == nil {
		return nil
	}
	return p.declared[obj.Origin()]
}

// Body returns the member of Funcs that a func value is seen to be, or nil. For a
// method value it is the method, whose receiver is the closure's one binding.
func (p *Program) Body(v ssa.Value) *ssa.Function {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	fn, ok := v.(*ssa.Function)
	if !ok {
		return nil
	}
	if fn.Parent() != nil {
		return fn
	}
	return p.Func(Object(fn))
}

// Mentions returns the members of Funcs that fn calls, starts, defers or uses as
// values, each once. These are the edges for a bottom-up order with package scc.
func (p *Program) Mentions(fn *ssa.Function) []*ssa.Function {
	if known, ok := p.mentions.Load(fn); ok {
		return known.([]*ssa.Function)
	}
	var found []*ssa.Function
	var operands []*ssa.Value
	for instr := range Instructions[ssa.Instruction](fn) {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if named, ok := (*operand).(*ssa.Function); ok {
				if body := p.Body(named); body != nil {
					found = append(found, body)
				}
			}
		}
	}
	slices.SortFunc(found, p.Compare)
	found = slices.Clip(slices.Compact(found))
	p.mentions.Store(fn, found)
	return found
}

// Compare orders functions by file name and offset. Bare positions would depend on
// the order in which files happened to be parsed.
func (p *Program) Compare(a, b *ssa.Function) int {
	fset := p.Pkg.Prog.Fset
	if x, y := fset.File(a.Pos()), fset.File(b.Pos()); x != y && x != nil && y != nil {
		return cmp.Compare(x.Name(), y.Name())
	}
	return cmp.Or(cmp.Compare(a.Pos(), b.Pos()), cmp.Compare(a.Name(), b.Name()))
}

// Instructions yields those instructions of fn that are of type T.
func Instructions[T ssa.Instruction](fn *ssa.Function) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if instr, ok := instr.(T); ok && !yield(instr) {
					return
				}
			}
		}
	}
}

// Outermost returns the declared function that fn is, or is written in.
func Outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}
