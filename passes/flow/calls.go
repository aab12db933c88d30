package flow

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A Target is a function that a call can reach.
type Target struct {
	Func    *types.Func      // nil for a literal; of an instance, the generic origin
	Body    *ssa.Function    // nil unless it is in the package
	Closure *ssa.MakeClosure // that binds a literal's variables or a method value's receiver, if one does
	// Wrapped is set if the compiler puts a wrapper between: for a method as a
	// func value, and for a value receiver or a promoted method behind an interface.
	Wrapped bool
}

// Callees returns what a call, static or dynamic, can reach, and whether it may reach
// others too. A builtin reaches nothing.
//
// If the values of an interface that the package declares cannot all be traced, the
// package's own implementations are listed too.
func (x *Index) Callees(call *ssa.CallCommon) (targets []Target, open bool) {
	return x.callees(call, 0)
}

// Funcs is [Index.Callees] for a func value that need not be called in the package.
func (x *Index) Funcs(v ssa.Value) (targets []Target, open bool) {
	return x.callees(&ssa.CallCommon{Value: v}, 0)
}

func (x *Index) callees(call *ssa.CallCommon, nesting int) (targets []Target, open bool) {
	switch {
	case ssaindex.Builtin(call) != "":
		return nil, false
	case call.StaticCallee() != nil:
		return x.targetsOf([]ssa.Value{call.Value})
	case nesting > maxNesting:
		return nil, true
	case call.IsInvoke():
		return x.methods(call, nesting)
	}
	origins := x.trace(call.Value, nesting)
	targets, open = x.targetsOf(origins.Values)
	return targets, open || origins.Open
}

func (x *Index) targetsOf(values []ssa.Value) (targets []Target, open bool) {
	for _, v := range values {
		closure, _ := v.(*ssa.MakeClosure)
		if closure != nil {
			v = closure.Fn
		}
		switch v := v.(type) {
		case *ssa.Const: // a call of nil reaches nothing
		case *ssa.Function:
			fn := ssaindex.Object(v)
			isMethod := fn != nil && fn.Signature().Recv() != nil
			open = open || isMethod && types.IsInterface(fn.Signature().Recv().Type()) // w.Write as a value
			targets = append(targets, Target{Func: fn, Body: x.Program.Body(v), Closure: closure, Wrapped: isMethod && v.Signature.Recv() == nil})
		default:
			open = true
		}
	}
	return targets, open
}

// methods resolves a call through an interface or a type parameter.
func (x *Index) methods(call *ssa.CallCommon, nesting int) (targets []Target, open bool) {
	if isTypeParam(call.Value.Type()) {
		return x.methodsOf([]types.Type{call.Value.Type()}, call, false)
	}
	key := dispatch{anywhere, call.Value.Type(), call.Method}
	if _, boxed := call.Value.(*ssa.MakeInterface); boxed || !x.isSum(key.static) {
		key.receiver = x.trace(call.Value, nesting)
	}
	known, ok := x.dispatches.Load(key)
	if !ok {
		dynamic, open := x.dynamicTypes(key.receiver, key.static)
		targets, open := x.methodsOf(dynamic, call, open)
		known, _ = x.dispatches.LoadOrStore(key, reached{slices.Clip(targets), open})
	}
	return known.(reached).targets, known.(reached).open
}

// A dispatch is what the calls of one method on the reads of one holder share.
type dispatch struct {
	receiver *Origins
	static   types.Type
	method   *types.Func
}

type reached struct {
	targets []Target
	open    bool
}

func (x *Index) methodsOf(dynamic []types.Type, call *ssa.CallCommon, open bool) (targets []Target, _ bool) {
	for i := 0; i < len(dynamic); i++ {
		if param, ok := types.Unalias(dynamic[i]).(*types.TypeParam); ok {
			args, unseen := x.typeArgs(param)
			open = open || unseen
			for _, arg := range args {
				if !slices.Contains(dynamic, arg) {
					dynamic = append(dynamic, arg)
				}
			}
			continue
		}
		fn, promoted := x.method(dynamic[i], call.Method)
		if fn == nil || !sameArity(fn.Signature(), call.Method.Signature()) {
			continue // an assertion on the way has turned this type down
		} else if types.IsInterface(fn.Signature().Recv().Type()) {
			open = true // it is promoted from an embedded interface
			continue
		}
		_, byPointer := types.Unalias(fn.Signature().Recv().Type()).(*types.Pointer)
		target := Target{Func: fn.Origin(), Body: x.Program.Func(fn), Wrapped: !byPointer || promoted}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets, open
}

// method returns what a type has for the method of an interface, or nil.
func (x *Index) method(t types.Type, abstract *types.Func) (fn *types.Func, promoted bool) {
	if selection := x.methodSets.MethodSet(t).Lookup(abstract.Pkg(), abstract.Name()); selection != nil {
		return selection.Obj().(*types.Func), len(selection.Index()) > 1
	}
	return nil, false
}

// sameArity does not compare the types, which may be type parameters.
func sameArity(a, b *types.Signature) bool {
	return a.Params().Len() == b.Params().Len() && a.Results().Len() == b.Results().Len()
}

// dynamicTypes returns the types that an interface value can hold.
func (x *Index) dynamicTypes(origins *Origins, static types.Type) (dynamic []types.Type, open bool) {
	var seen typeutil.Map
	open = origins.Open
	add := func(t types.Type) {
		if seen.Set(t, true) == nil {
			dynamic = append(dynamic, t)
		}
	}
	for _, origin := range origins.Values {
		switch origin := origin.(type) {
		case *ssa.Const:
		case *ssa.MakeInterface:
			add(origin.X.Type())
		case *ssa.ChangeType:
			add(origin.X.Type())
		default:
			open = true
		}
	}
	if named, ok := types.Unalias(static).(*types.Named); ok && open && named.Obj().Pkg() == x.pkg {
		dynamic = append(dynamic, x.implementations(named)...)
	}
	return dynamic, open
}

// implementations returns the pointers to the package's types that implement an interface.
func (x *Index) implementations(abstract *types.Named) (found []types.Type) {
	if known, ok := x.implementers.Load(abstract); ok {
		return known.([]types.Type)
	}
	x.indexing.Do(x.indexMethods)
	// Only the types that have the rarest of its methods are tried, or generated code would take quadratic time.
	var candidates []types.Type
	for i, method := range slices.Collect(abstract.Underlying().(*types.Interface).Methods()) {
		if holders := x.byMethod[keyOf(method)]; i == 0 || len(holders) < len(candidates) {
			candidates = holders
		}
	}
	for _, pointer := range candidates {
		if types.Implements(pointer, abstract.Underlying().(*types.Interface)) {
			found = append(found, pointer)
		}
	}
	x.implementers.Store(abstract, found)
	return found
}

// maxVariants is how many of the package's types can implement an interface whose values are still traced.
const maxVariants = 16

// anywhere stands for the origins of a value that is not traced.
var anywhere = &Origins{Open: true}

// isSum matches an interface such as an interpreter's Value, which flows everywhere, so that a trace costs much and rules out little.
func (x *Index) isSum(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() == x.pkg && len(x.implementations(named)) > maxVariants
}

// A methodKey is the same for methods that can stand for each other.
type methodKey struct {
	name      string
	signature uint32
}

func keyOf(method *types.Func) methodKey {
	return methodKey{method.Name(), typeutil.MakeHasher().Hash(method.Type())}
}

func (x *Index) indexMethods() {
	x.byMethod = map[methodKey][]types.Type{}
	for _, name := range x.pkg.Scope().Names() {
		obj, ok := x.pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !x.sees(obj.Pos()) || obj.IsAlias() || types.IsInterface(obj.Type()) || obj.Type().(*types.Named).TypeParams() != nil {
			continue
		}
		pointer := types.NewPointer(obj.Type())
		for selection := range types.NewMethodSet(pointer).Methods() {
			key := keyOf(selection.Obj().(*types.Func))
			x.byMethod[key] = append(x.byMethod[key], pointer)
		}
	}
}

// typeArgs returns the types that a type parameter is instantiated with.
func (x *Index) typeArgs(param *types.TypeParam) (args []types.Type, open bool) {
	for generic, instances := range x.instances() {
		if declares(generic, param) {
			for _, instance := range instances {
				args = append(args, instance.At(param.Index()))
			}
			return args, x.Importable(generic)
		}
	}
	return nil, true
}

// declares reports whether param belongs to a generic function or type, or to a method of that type.
func declares(generic types.Object, param *types.TypeParam) bool {
	has := func(params *types.TypeParamList) bool {
		return param.Index() < params.Len() && params.At(param.Index()) == param
	}
	switch t := generic.Type().(type) {
	case *types.Signature:
		return has(t.TypeParams())
	case *types.Named:
		return has(t.TypeParams()) || slices.ContainsFunc(slices.Collect(t.Methods()), func(method *types.Func) bool {
			return has(method.Signature().RecvTypeParams())
		})
	}
	return false
}

func (x *Index) findInstances() map[types.Object][]*types.TypeList {
	instances := map[types.Object][]*types.TypeList{}
	for _, id := range slices.SortedFunc(x.instantiations, func(a, b *ast.Ident) int {
		return cmp.Or(cmp.Compare(x.fset.File(a.Pos()).Name(), x.fset.File(b.Pos()).Name()), cmp.Compare(a.Pos(), b.Pos()))
	}) {
		instances[x.info.Uses[id]] = append(instances[x.info.Uses[id]], x.info.Instances[id].TypeArgs)
	}
	return instances
}

// instantiations yields the names of generics that the code in the index instantiates.
func (x *Index) instantiations(yield func(*ast.Ident) bool) {
	for id := range x.info.Instances {
		if x.sees(id.Pos()) && !x.isIdle(id.Pos()) && !yield(id) {
			return
		}
	}
}

// A Call is a call, go or defer statement that can reach a certain function.
type Call struct{ Instr ssa.CallInstruction }

// Arg returns what the call passes for a parameter of that function. It is nil for a
// receiver that comes out of an interface or a method value.
func (c Call) Arg(param *ssa.Parameter) ssa.Value {
	params, args := param.Parent().Params, c.Instr.Common().Args
	if i := slices.Index(params, param) - (len(params) - len(args)); i >= 0 {
		return args[i]
	}
	return nil
}

type callers struct {
	calls []Call
	open  bool
}

// Callers returns the calls that can reach fn, and whether there may be others. Of the
// calls through interfaces it lists all that name a method of the same name and type.
func (x *Index) Callers(fn *ssa.Function) (calls []Call, open bool) {
	if known, ok := x.callers.Load(fn); ok {
		return known.(callers).calls, known.(callers).open
	}
	open = x.calledUnseen(fn)
	for _, form := range x.forms[fn] {
		uses, escapes := x.Uses(form)
		open = open || escapes
		for _, use := range uses {
			if call, ok := use.Instr.(ssa.CallInstruction); ok && call.Common().Value == use.Value && !call.Common().IsInvoke() {
				calls = append(calls, Call{call})
			}
		}
	}
	if obj := ssaindex.Object(fn); fn.Signature.Recv() != nil && x.invokes[fn.Name()] != nil && (open || x.exposed()[obj]) {
		generic := fn.Signature.RecvTypeParams() != nil
		for _, call := range x.invokes[fn.Name()] {
			if types.Identical(call.Common().Signature(), fn.Signature) || generic && len(call.Common().Args) == len(fn.Params)-1 {
				calls = append(calls, Call{call})
			}
		}
	}
	x.callers.Store(fn, callers{calls, open})
	return calls, open
}

// calledUnseen reports whether another package can call fn by its name, or through an interface.
func (x *Index) calledUnseen(fn *ssa.Function) bool {
	obj := ssaindex.Object(fn)
	return obj != nil && (x.Importable(obj) || obj.Exported() && fn.Signature.Recv() != nil && x.exposed()[obj])
}

// findExposed finds the methods that can be called through an interface or a type parameter.
func (x *Index) findExposed() map[*types.Func]bool {
	exposed, all := map[*types.Func]bool{}, slices.Clone(x.boxed)
	for id := range x.instantiations {
		all = slices.AppendSeq(all, x.info.Instances[id].TypeArgs.Types())
	}
	var seen typeutil.Map
	for _, t := range all {
		if seen.Set(t, true) == nil {
			for method := range x.methodSets.MethodSet(t).Methods() {
				exposed[method.Obj().(*types.Func).Origin()] = true
			}
		}
	}
	return exposed
}
