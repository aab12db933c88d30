package place

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Closure returns the function literal or method value that v must be, or nil.
func (r *Result) Closure(v ssa.Value) *ssa.MakeClosure {
	if _, ok := v.Type().Underlying().(*types.Signature); !ok {
		return nil
	}
	closure, _ := r.Of(v).Root.(*ssa.MakeClosure)
	return closure
}

// Body returns the function of this package that a call must run, or nil, and
// the values of its parameters. It sees through variables that are assigned
// once, and through method values:
//
//	unlock := s.unlock
//	unlock() // (*S).unlock, [s]
func (r *Result) Body(call *ssa.CallCommon) (*ssa.Function, []ssa.Value) {
	if call.IsInvoke() {
		return nil, ssaindex.Operands(call)
	}
	operands := call.Args
	root := r.Of(call.Value).Root
	fn, _ := root.(*ssa.Function)
	if closure, ok := root.(*ssa.MakeClosure); ok {
		fn = closure.Fn.(*ssa.Function)
		if method, ok := fn.Object().(*types.Func); ok {
			fn, operands = fn.Prog.FuncValue(method.Origin()), slices.Concat(closure.Bindings, operands)
		}
	}
	if fn = originOf(fn); fn == nil || fn.Blocks == nil {
		return nil, operands
	}
	return fn, operands
}

// Restate puts a place of fn in terms of the operands of a call of fn. A place
// that is not rooted at a parameter of fn stays as it is: a literal's free
// variables are already named as its parent names them.
func (r *Result) Restate(p Place, fn *ssa.Function, operands []ssa.Value) Place {
	param, ok := p.Root.(*ssa.Parameter)
	if !ok || param.Parent() != fn {
		return p
	}
	if i := slices.Index(fn.Params, param); i < len(operands) {
		return r.Through(operands[i], p.Path)
	}
	return Place{}
}

// Through returns the place that a path leads to from a parameter which is
// given operand. It is invalid if operand is nil, or the path stays in the callee's own copy.
func (r *Result) Through(operand ssa.Value, path []Step) Place {
	r.lock()
	defer r.unlock()
	return r.through(operand, path)
}

func (r *Result) through(operand ssa.Value, path []Step) Place {
	if operand == nil || (IsAggregate(operand.Type()) && !follows(path)) {
		return Place{}
	}
	return r.then(r.of(operand), path)
}

// Extend is [Place.Then] for a path that may follow references.
func (r *Result) Extend(p Place, path []Step) Place {
	if _, variable := p.Root.(*ssa.Alloc); !variable && len(p.Path) == 0 {
		return p.Then(path...)
	}
	r.lock()
	defer r.unlock()
	return r.then(p, path)
}

func (r *Result) then(p Place, path []Step) Place {
	if p = r.settle(p.Then(path...), false); p.Depth() > maxDepth {
		return Place{}
	}
	return p
}

func originOf(fn *ssa.Function) *ssa.Function {
	if fn != nil && fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

// Treatment returns what a builtin, or a function whose body is elsewhere, is
// known to do with an operand.
func Treatment(call *ssa.CallCommon, operand int) knowledge.Treatment {
	switch name := ssaindex.Builtin(call); {
	case name == "append" && operand == 0:
		return knowledge.Appends
	case (name == "copy" || name == "clear" || name == "delete") && operand == 0:
		return knowledge.Overwrites
	case name == "append" || name == "copy":
		return knowledge.Reads
	case name == "len" && isMap(call.Args[0].Type()): // a slice has its length in the header
		return knowledge.Reads
	case name != "":
		return knowledge.Ignores
	}
	callee := ssaindex.Callee(call)
	if callee == nil {
		return knowledge.Unstated
	}
	if option := knowledge.LendsIf(callee); option != "" && setsField(call.Args[0], option) {
		return knowledge.Recycles
	}
	return knowledge.OperandTreatment(callee, operand)
}

// setsField reports whether a boolean field of the struct at pointer is set to true.
func setsField(pointer ssa.Value, name string) bool {
	if pointer.Referrers() == nil {
		return false
	}
	fields := pointee(pointer.Type()).Underlying().(*types.Struct)
	for _, user := range *pointer.Referrers() {
		if addr, ok := user.(*ssa.FieldAddr); ok && fields.Field(addr.Field).Name() == name {
			for _, user := range *addr.Referrers() {
				if store, ok := user.(*ssa.Store); ok {
					set, _ := ssaindex.Bool(store.Val)
					return set
				}
			}
		}
	}
	return false
}
