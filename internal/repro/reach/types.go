package reach

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

func deref(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// namedBase returns T for T and *T, and otherwise nil.
func namedBase(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

func isNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path && named.Obj().Name() == name
}

// exportedMethod returns the type of a method that a struct type declares itself.
func exportedMethod(t types.Type, name string) *types.Signature {
	if _, isStruct := t.Underlying().(*types.Struct); !isStruct {
		return nil
	}
	found, path, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := found.(*types.Func); ok && len(path) == 1 {
		return method.Signature()
	}
	return nil
}

// cellContent returns what a type such as atomic.Int32 holds: any type with Load and Store will do.
func cellContent(t types.Type) (types.Type, bool) {
	store, load := exportedMethod(t, "Store"), exportedMethod(t, "Load")
	if store == nil || load == nil || store.Params().Len() != 1 || load.Params().Len() != 0 || load.Results().Len() != 1 {
		return nil, false
	}
	return store.Params().At(0).Type(), true
}

// isLock reports whether t is a mutex that can be polled.
func isLock(t types.Type) bool {
	lock := exportedMethod(t, "Lock")
	return lock != nil && lock.Params().Len() == 0 && exportedMethod(t, "TryLock") != nil
}

// nameable reports whether the harness can write a type.
func (g *generator) nameable(t types.Type) bool {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}: // named types and aliases
		for argument := range t.TypeArgs().Types() {
			if !g.nameable(argument) {
				return false
			}
		}
		object := t.Obj()
		return object.Pkg() == nil || object.Pkg().Scope().Lookup(object.Name()) == object && g.visible(object) && g.importable(object.Pkg()) && !strings.HasPrefix(object.Name(), "_Ctype_")
	case *types.Map:
		return g.nameable(t.Key()) && g.nameable(t.Elem())
	case interface{ Elem() types.Type }:
		return g.nameable(t.Elem())
	case *types.Signature:
		return !slices.ContainsFunc(slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()),
			func(v *types.Var) bool { return !g.nameable(v.Type()) })
	case *types.TypeParam:
		return false
	}
	return true
}

// importable applies the go command's rule on internal packages.
func (g *generator) importable(pkg *types.Package) bool {
	path := "/" + pkg.Path() + "/"
	i := strings.LastIndex(path, "/internal/")
	return i < 0 || pkg == g.source.Pkg.Types || i > 0 && strings.HasPrefix("/"+g.source.Listing.ImportPath+"/", path[:i+1])
}

func (g *generator) visible(object types.Object) bool {
	return object.Name() != "_" && (object.Exported() || object.Pkg() == g.source.Pkg.Types)
}

// declaredTypes returns the package's concrete, non-generic types, each as T and *T.
func (g *generator) declaredTypes() []types.Type {
	if g.concrete != nil {
		return g.concrete
	}
	scope := g.source.Pkg.Types.Scope()
	for _, name := range scope.Names() {
		if object, ok := scope.Lookup(name).(*types.TypeName); ok && !types.IsInterface(object.Type()) {
			if named, ok := object.Type().(*types.Named); ok && named.TypeParams().Len() == 0 {
				g.concrete = append(g.concrete, named, types.NewPointer(named))
			}
		}
	}
	return g.concrete
}

// instantiate returns a generic type or signature with type arguments that satisfy it, or nil.
func (g *generator) instantiate(generic types.Type, parameters *types.TypeParamList) (types.Type, []types.Type) {
	integer := types.Typ[types.Int]
	common := append([]types.Type{
		integer, types.Typ[types.String], types.Typ[types.Float64], types.Typ[types.Uint64], types.Typ[types.Uint32],
		types.Typ[types.Int64], types.Typ[types.Int32], types.NewSlice(integer), types.NewSlice(types.Typ[types.Byte]),
		types.NewPointer(integer), types.NewMap(integer, integer), types.NewChan(types.SendRecv, integer),
	}, g.declaredTypes()...)

	// Each parameter keeps the candidates that it accepts, or all of them if its constraint mentions another parameter.
	choices := make([][]types.Type, parameters.Len())
	for i := range choices {
		constraint := parameters.At(i).Constraint()
		choices[i] = slices.DeleteFunc(append(slices.Clone(common), constraint), func(t types.Type) bool {
			return !types.Satisfies(t, constraint.Underlying().(*types.Interface))
		})
		if bound := constraint.Underlying().(*types.Interface); !bound.IsMethodSet() {
			choices[i] = slices.DeleteFunc(choices[i], types.IsInterface)
		}
		if len(choices[i]) == 0 {
			choices[i] = common
		}
	}
	const maxTries = 4096
	arguments := make([]types.Type, len(choices))
	for try := range maxTries {
		for i, rest := len(choices)-1, try; i >= 0; i-- {
			arguments[i], rest = choices[i][rest%len(choices[i])], rest/len(choices[i])
		}
		if instance, err := types.Instantiate(nil, generic, arguments, true); err == nil {
			return instance, arguments
		}
	}
	return nil, nil
}

func (w *writer) typeArguments(arguments []types.Type) string {
	var texts []string
	for _, argument := range arguments {
		texts = append(texts, w.typeText(argument))
	}
	return fmt.Sprintf("[%s]", strings.Join(texts, ", "))
}
