package place

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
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
		return nil, Operands(call)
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
// given operand. It is invalid if the path stays in the callee's own copy.
func (r *Result) Through(operand ssa.Value, path []Step) Place {
	if IsAggregate(operand.Type()) && !follows(path) {
		return Place{}
	}
	defer r.enter()()
	place := r.settle(r.of(operand).Then(path...), false)
	if len(place.Path) > maxPath {
		return Place{}
	}
	return place
}

func hasBody(call *ssa.CallCommon) bool {
	fn := originOf(call.StaticCallee())
	return fn != nil && fn.Blocks != nil
}

func originOf(fn *ssa.Function) *ssa.Function {
	if fn != nil && fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

// Callee returns the declared function or the interface method that is called.
func Callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		callee, _ := originOf(fn).Object().(*types.Func)
		return callee
	}
	return nil
}

func builtinName(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// Operands returns the receiver, if there is one, and the arguments of a call.
func Operands(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// Treatment returns what a builtin or a function whose body is elsewhere is
// known to do with an operand.
func Treatment(call *ssa.CallCommon, operand int) knowledge.Treatment {
	switch name := builtinName(call); {
	case name == "append" && operand == 0:
		return knowledge.Appends
	case (name == "copy" || name == "clear" || name == "delete") && operand == 0:
		return knowledge.Overwrites
	case name == "append" || name == "copy":
		return knowledge.Unstated
	case name != "":
		return knowledge.Ignores
	}
	if callee := Callee(call); callee != nil && !hasBody(call) {
		if option := knowledge.LendsIf(callee); option != "" && setsField(call.Args[0], option) {
			return knowledge.Lends
		}
		return knowledge.OperandTreatment(callee, operand)
	}
	return knowledge.Unstated
}

// setsField reports whether a boolean field of the struct at pointer is set to true.
func setsField(pointer ssa.Value, name string) bool {
	if pointer.Referrers() == nil {
		return false
	}
	fields := pointer.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct)
	for _, user := range *pointer.Referrers() {
		if addr, ok := user.(*ssa.FieldAddr); ok && fields.Field(addr.Field).Name() == name {
			for _, user := range *addr.Referrers() {
				if store, ok := user.(*ssa.Store); ok && store.Val.Name() == "true:bool" {
					return true
				}
			}
		}
	}
	return false
}
