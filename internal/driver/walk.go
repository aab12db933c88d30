package driver

import "go/types"

// walkDecl is [walkType] for all that a package-level declaration spells out:
// for a type, also its definition, type parameters and methods.
func walkDecl(obj types.Object, visit func(types.Type), member func(types.Object)) {
	if _, ok := obj.(*types.TypeName); !ok {
		walkType(obj.Type(), visit, member)
		return
	}
	w := walker{visit, member}
	switch t := obj.Type().(type) {
	case *types.Alias:
		w.typeParams(t.TypeParams())
		w.walk(t.Rhs())
	case *types.Named:
		w.typeParams(t.TypeParams())
		w.walk(t.Underlying())
		for method := range t.Methods() {
			w.object(method)
			w.walk(method.Signature().Recv().Type())
		}
	default:
		w.walk(t)
	}
}

// walkType calls visit on a type and its parts, and member, if not nil, on each
// field, method and parameter. It does not look behind the name of a type.
func walkType(t types.Type, visit func(types.Type), member func(types.Object)) {
	walker{visit, member}.walk(t)
}

type walker struct {
	visit  func(types.Type)
	member func(types.Object)
}

func (w walker) walk(t types.Type) {
	w.visit(t)
	switch t := t.(type) {
	case interface{ TypeArgs() *types.TypeList }: // named or alias
		for arg := range t.TypeArgs().Types() {
			w.walk(arg)
		}
	case *types.Map:
		w.walk(t.Key())
		w.walk(t.Elem())
	case interface{ Elem() types.Type }:
		w.walk(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			w.object(field)
		}
	case *types.Signature:
		w.typeParams(t.TypeParams())
		w.walk(t.Params())
		w.walk(t.Results())
	case *types.Tuple:
		for variable := range t.Variables() {
			w.object(variable)
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			w.walk(embedded)
		}
		for method := range t.ExplicitMethods() {
			w.object(method)
		}
	case *types.Union:
		for term := range t.Terms() {
			w.walk(term.Type())
		}
	}
}

func (w walker) object(obj types.Object) {
	if w.member != nil {
		w.member(obj)
	}
	w.walk(obj.Type())
}

func (w walker) typeParams(params *types.TypeParamList) {
	for param := range params.TypeParams() {
		w.object(param.Obj())
		w.walk(param.Constraint())
	}
}
