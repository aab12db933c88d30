// Package bytecode lowers functions to a form that can be run abstractly, and
// that crosses packages as a fact. It answers: what does this function do, step
// by step? A function whose body it cannot give is opaque, never harmless.
package bytecode

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer's result is a *Library.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpbytecode",
	Doc:        "lower functions for abstract execution",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer},
	FactTypes:  []analysis.Fact{new(bundle)},
	ResultType: reflect.TypeFor[func() *Library](),
	Run:        run,
}

// A bundle is the code of an exported function, and then of what it calls.
type bundle struct{ Codes []*Code }

func (*bundle) AFact() {}

// The limits of a fact, in instructions. A caller takes what is left out for opaque.
const (
	maxPlain   = 40 // for a function that does not coordinate
	maxBundle  = 800
	maxMethods = 4 // of an interface all of whose methods go with a value that is put into it
)

// A Library holds the code that one package can reach. It is safe for concurrent use.
type Library struct {
	pass    *analysis.Pass
	program *ssaindex.Program

	mu      sync.Mutex
	traits  *scc.Summaries[*ssa.Function, Traits]
	sources map[string]*ssa.Function // by name, what can be compiled
	codes   map[string]*Code
	imports map[*types.Func]*Code
	callees map[*ssa.Function]Callee
}

// Of returns the library of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) *Library { return pass.ResultOf[Analyzer].(func() *Library)() }

func run(pass *analysis.Pass) (any, error) {
	index := ssaindex.Of(pass)
	whole := sync.OnceValue(func() *Library { return newLibrary(pass, index.Program()) })
	switch {
	case ssaindex.HasImporters(pass):
		whole().export()
	case knowledge.RunsGoroutines(pass.Pkg.Path()):
		newLibrary(pass, index.Excerpt(func(n ast.Node) bool {
			decl, ok := n.(*ast.FuncDecl)
			return ok && !bodies.Dropped(decl) && bodies.MayCoordinate(decl)
		})).export()
	}
	return whole, nil
}

func newLibrary(pass *analysis.Pass, program *ssaindex.Program) *Library {
	l := &Library{
		pass: pass, program: program, sources: map[string]*ssa.Function{}, codes: map[string]*Code{},
		imports: map[*types.Func]*Code{}, callees: map[*ssa.Function]Callee{},
	}
	l.traits = l.newTraits()
	return l
}

// Traits returns those of a function of the package.
func (l *Library) Traits(fn *ssa.Function) Traits {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.traits.Of(fn)
}

// Callee returns how code names a function of the package.
func (l *Library) Callee(fn *ssa.Function) Callee {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.static(fn)
}

// Body returns the code of a static callee, or nil.
func (l *Library) Body(name string) *Code {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.body(name)
}

// TraitsOf returns the traits of a static callee without compiling it.
func (l *Library) TraitsOf(name string) (Traits, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if code := l.codes[name]; code != nil {
		return code.Traits, true
	}
	if fn := l.sources[name]; fn != nil {
		return l.traits.Of(fn), true
	}
	return Traits{}, false
}

// MethodOf returns an exported method of a type.
func (l *Library) MethodOf(t types.Type, name string) (Method, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.method(t, nil, name)
}

func (l *Library) body(name string) *Code {
	if l.codes[name] == nil && l.sources[name] != nil {
		l.codes[name] = l.compile(l.sources[name])
	}
	return l.codes[name]
}

func (l *Library) static(fn *ssa.Function) Callee {
	if origin := fn.Origin(); origin != nil {
		fn = origin
	}
	callee, known := l.callees[fn]
	if known {
		return callee
	}
	// A literal, or a wrapper such as that of a method value, has a body of its own.
	if obj := ssaindex.Object(fn); obj != nil && (fn.Blocks == nil || l.program.Func(obj) == fn) {
		callee = l.declared(obj)
	} else {
		callee = Callee{Name: fn.String(), Results: int32(fn.Signature.Results().Len())}
		if fn.Blocks != nil {
			l.sources[callee.Name] = fn
		}
	}
	l.callees[fn] = callee
	return callee
}

func (l *Library) declared(obj *types.Func) Callee {
	obj = obj.Origin()
	callee := Callee{Name: obj.FullName(), Model: knowledge.ModelOf(obj, l.hasBody(obj)), Results: int32(obj.Signature().Results().Len())}
	if fn := l.program.Func(obj); fn != nil {
		callee.Name = fn.String()
		l.sources[callee.Name] = fn
	} else if code := l.imported(obj); code != nil {
		callee.Name = code.Name
	}
	return callee
}

// imported returns the code of another package's function, or nil.
func (l *Library) imported(obj *types.Func) *Code {
	if obj == nil || obj.Pkg() == nil || obj.Pkg() == l.pass.Pkg {
		return nil
	}
	code, known := l.imports[obj]
	if fact := new(bundle); !known && l.pass.ImportObjectFact(obj, fact) {
		code = fact.Codes[0]
		for _, part := range fact.Codes {
			l.codes[part.Name] = part
		}
	}
	l.imports[obj] = code
	return code
}

// method finds a method, and the embedded fields that lead to its receiver.
func (l *Library) method(t types.Type, pkg *types.Package, name string) (Method, bool) {
	obj, index, _ := types.LookupFieldOrMethod(t, false, pkg, name)
	fn, ok := obj.(*types.Func)
	if !ok || types.IsInterface(t) {
		return Method{}, false
	}
	method := Method{Name: name, Callee: l.declared(fn)}
	// While addressed is set, the value at hand is the address of a t.
	t, addressed := dereference(t)
	for _, field := range index[:len(index)-1] {
		fields, ok := t.Underlying().(*types.Struct)
		if !ok || !addressed {
			return Method{}, false
		}
		method.Path = append(method.Path, int32(field))
		embedded, isPointer := dereference(fields.Field(field).Type())
		if t = embedded; isPointer {
			method.Path = append(method.Path, Indirect)
		}
	}
	if _, byPointer := dereference(fn.Signature().Recv().Type()); addressed && !byPointer {
		method.Path = append(method.Path, Indirect)
	}
	if types.IsInterface(t) {
		method.Callee.Kind, method.Callee.Name = Interface, name
	}
	return method, true
}

func dereference(t types.Type) (types.Type, bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem(), true
	}
	return t, false
}

func (l *Library) export() {
	for _, fn := range l.program.NonTest {
		obj := ssaindex.Object(fn)
		if obj == nil || !obj.Exported() {
			continue
		}
		contain.Of(l.pass).Run(fn.Pos(), func() {
			if t := l.traits.Of(fn); t.Weight <= maxPlain || t.Halts || t.Weight <= maxBundle && (t.Synchronises || t.Coordinates && passesFuncs(fn.Signature)) {
				l.pass.ExportObjectFact(obj, l.bundle(l.body(l.static(fn).Name)))
			}
		})
	}
}

// passesFuncs reports whether a function may call its caller's code, itself or as an iterator.
func passesFuncs(signature *types.Signature) bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(signature.Params().Variables()), signature.Results().Variables()), func(v *types.Var) bool {
		t := v.Type().Underlying()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem().Underlying()
		}
		_, isFunc := t.(*types.Signature)
		return isFunc
	})
}

// bundle gathers callees breadth first, so that what is left out is the deepest.
func (l *Library) bundle(first *Code) *bundle {
	codes, size := []*Code{first}, len(first.Instrs)
	// The methods of a large interface matter to a caller that gets the value, or the goroutines which use it.
	handsOut := first.Traits.Launch > 0 || slices.ContainsFunc(slices.Collect(first.fn.Signature.Results().Variables()), func(result *types.Var) bool {
		return types.IsInterface(result.Type()) && !isError(result.Type())
	})
	add := func(callee Callee) {
		if callee.Kind != Static || size >= maxBundle || first.Traits.Halts {
			return
		}
		if code := l.body(callee.Name); code != nil && !slices.Contains(codes, code) {
			codes, size = append(codes, code), size+len(code.Instrs)
		}
	}
	for i := 0; i < len(codes); i++ {
		for _, callee := range codes[i].Callees {
			add(callee)
		}
		for _, t := range codes[i].Types {
			for _, method := range t.Methods {
				if len(t.Methods) <= maxMethods || handsOut && l.synchronises(method.Callee) {
					add(method.Callee)
				}
			}
		}
	}
	// A driver may hand the fact on as it is, and importers must not see this package's SSA.
	for i, code := range codes {
		portable := *code
		portable.fn, portable.source, portable.Types = nil, nil, slices.Clone(code.Types)
		for j, t := range portable.Types {
			if len(t.Methods) > maxMethods && !handsOut {
				portable.Types[j].Methods = nil
			}
		}
		codes[i] = &portable
	}
	return &bundle{codes}
}

func (l *Library) synchronises(callee Callee) bool {
	fn := l.sources[callee.Name]
	return fn == nil || l.traits.Of(fn).Synchronises
}
