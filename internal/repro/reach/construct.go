package reach

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// maxConstructorDepth stops constructors from asking for each other's results without end.
const maxConstructorDepth = 2

var constructorName = regexp.MustCompile(`^(new|make|default|create)`)

// construct assigns to a place the result of its type's constructor, and reports whether there is one.
func (w *writer) construct(p place) bool {
	named := namedBase(p.t)
	if w.constructing+w.stubDepth > maxConstructorDepth || named == nil || named.Obj().Pkg() == nil {
		return false
	}
	fn, signature := w.constructor(named, p.t)
	if fn == nil {
		return false
	}
	if w.state.bare {
		w.vouchSkipping(fn, "not set by ")
		return false
	}
	if parameters := fn.Signature().Params(); signature.Variadic() && !w.isAPI(fn) && w.stores.of[parameters.At(parameters.Len()-1)].computed {
		w.vouchSkipping(fn, "without the options that the program gives ")
	}
	owner, required, used := w.owner, w.required, w.target.used
	defer func() { w.owner, w.required, w.target.used, w.constructing = owner, required, used, w.constructing-1 }()
	w.owner, w.required, w.constructing = fn, w.aimThrough(fn), w.constructing+1
	if body := w.bodies[fn]; body != nil && w.opts.Hold == nil {
		w.target.used = used.with(w.survey(body))
	}
	name := fn.Name()
	if pkg := fn.Pkg(); pkg != w.source.Pkg.Types {
		name = w.use(pkg.Path(), pkg.Name()) + "." + name
	}
	if fn.Signature().TypeParams().Len() > 0 {
		name += w.typeArguments(slices.Collect(named.TypeArgs().Types()))
	}
	arguments := w.arguments(signature, p.depth+1)
	if rest := strings.Repeat(", _", signature.Results().Len()-1); types.Identical(signature.Results().At(0).Type(), p.t) {
		w.line("%s%s = %s(%s)", p.expr, rest, name, arguments)
	} else {
		made := w.local("made")
		w.line("%s%s := %s(%s)\n%s, _ = %[1]s.(%[6]s)", made, rest, name, arguments, p.expr, w.typeText(p.t))
	}
	// It may need what the sandbox lacks.
	if _, isPointer := p.t.(*types.Pointer); isPointer && signature.Results().Len() > 1 && w.opts.Hold == nil {
		w.line("if %[1]s == nil {\n%[1]s = new(%[2]s)\n}", p.expr, w.typeText(deref(p.t)))
	}
	return true
}

// constructor returns the function of a type's package, with a name such as NewT,
// that makes a want from the fewest arguments.
func (w *writer) constructor(named *types.Named, want types.Type) (best *types.Func, instance *types.Signature) {
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		fn, ok := scope.Lookup(name).(*types.Func)
		if lower := strings.ToLower(name); !ok || fn == w.target.object || !w.visible(fn) || !constructorName.MatchString(lower) {
			continue
		}
		signature := fn.Signature()
		if count := signature.TypeParams().Len(); count > 0 {
			if count != named.TypeArgs().Len() {
				continue
			}
			instantiated, err := types.Instantiate(nil, signature, slices.Collect(named.TypeArgs().Types()), true)
			if err != nil {
				continue
			}
			signature = instantiated.(*types.Signature)
		}
		makes := signature.Results().Len() > 0 && (types.Identical(signature.Results().At(0).Type(), want) || w.hides(fn, want))
		if makes && w.nameable(signature) && (best == nil || signature.Params().Len() < instance.Params().Len()) {
			best, instance = fn, signature
		}
	}
	return best, instance
}

// hides matches func NewStore() Store { return &store{...} }, for *store.
func (w *writer) hides(fn *types.Func, want types.Type) bool {
	result := fn.Signature().Results().At(0).Type()
	if w.bodies[fn] == nil || deref(want) == want || !types.IsInterface(result) || !types.AssignableTo(want, result) {
		return false
	}
	for n := range ast.Preorder(w.bodies[fn]) {
		if literal, ok := n.(*ast.CompositeLit); ok && types.Identical(w.source.Pkg.TypesInfo.TypeOf(literal), deref(want)) {
			return true
		}
	}
	return false
}

// start calls the Start method of a value that has just been constructed, unless that is the call to be made.
// A Run method is left running. The race experiment does without that, since nothing would order it.
func (w *writer) start(p place) {
	if !w.state.started {
		return
	}
	constructor, _ := w.constructor(namedBase(p.t), p.t)
	for _, name := range []string{"Start", "Run"} {
		found, _, _ := types.LookupFieldOrMethod(p.t, false, nil, name)
		method, ok := found.(*types.Func)
		if !ok || method.Origin() == w.target.object || name == "Run" && w.opts.Ordered || !w.nameable(method.Signature()) {
			continue
		}
		if body := w.bodies[constructor]; body != nil && w.survey(body).methods[name] {
			return
		}
		call := fmt.Sprintf("%s.%s(%s)", p.expr, name, w.arguments(method.Signature(), p.depth+1))
		if name == "Run" {
			call = "go " + call
		}
		w.line("%s\n%[2]s.Sleep(10 * %[2]s.Millisecond)", call, w.std("time"))
		w.note(p, "started")
		return
	}
}
