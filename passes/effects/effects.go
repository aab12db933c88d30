// Package effects tells importers what a function does on the paths that have
// no preemption point, and on those that never block, so that a loop can be followed through its calls.
package effects

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer computes a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpeffects",
	Doc:        "summarise the functions that can run without a preemption point",
	Requires:   []*analysis.Analyzer{contain.Analyzer, preempt.Analyzer, ssaindex.Analyzer, closes.Analyzer},
	FactTypes:  []analysis.Fact{new(fact)},
	ResultType: reflect.TypeFor[*Result](),
	Run:        run,
}

type fact struct {
	Effect walk.Effect
	Spins  steady.Ending // of a loop that is inlined with the function
}

func (*fact) AFact() {}

func (f *fact) String() string {
	e := f.Effect
	return fmt.Sprintf("touch %d, pin %d, spins %d, summary %t, polling %t, waits %t, endless %t", e.Touch, e.Pin, f.Spins, e.Summary != nil, e.Polling != nil, e.Waits, e.Endless)
}

// A Result answers questions about one package. It is safe for concurrent use.
type Result struct {
	pass        *analysis.Pass
	compiler    *preempt.Result
	decls       map[*types.Func]*ast.FuncDecl // those whose bodies facts may rest on
	pins        map[*types.Func]int
	initialised func() map[types.Object]bool
	exporters   map[walk.Regime]*walk.Engine // with the summaries that the facts took

	mu      sync.Mutex
	touches map[*types.Func]walk.Touch
}

// Effect describes a function of any package. Only an imported one has a summary.
func (r *Result) Effect(fn *types.Func) walk.Effect {
	if fn = fn.Origin(); fn.Pkg() == nil {
		return walk.Effect{}
	} else if fn.Pkg() != r.pass.Pkg {
		effect := r.imported(fn).Effect
		if r.compiler.Func(fn).Assembly {
			effect.Touch = walk.Synchronises
		}
		return effect
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return walk.Effect{Touch: r.touch(fn), Pin: r.pins[fn]}
}

// Spins says what ends the tight loop that an imported function brings along
// when it is inlined. It is [steady.Itself] if there is none.
func (r *Result) Spins(fn *types.Func) steady.Ending { return r.imported(fn.Origin()).Spins }

// Pin returns +1 if a call of fn leaves the goroutine pinned, -1 if it unpins it, and else 0.
func (r *Result) Pin(fn *types.Func) int {
	if fn = fn.Origin(); fn.Pkg() == r.pass.Pkg {
		return r.pins[fn]
	}
	return r.imported(fn).Effect.Pin
}

func (r *Result) imported(fn *types.Func) fact {
	var f fact
	if fn.Pkg() != nil && fn.Pkg() != r.pass.Pkg {
		r.pass.ImportObjectFact(fn, &f)
	}
	return f
}

// IsSentinel reports whether a package-level variable has an initial value, as
// another package's is taken to have.
func (r *Result) IsSentinel(variable types.Object) bool {
	return variable != nil && (variable.Pkg() != r.pass.Pkg || r.initialised()[variable])
}

// MayRunUnchecked reports whether some call of fn can return without a preemption point.
func (r *Result) MayRunUnchecked(fn *types.Func) bool {
	compiled := r.compiler.Func(fn)
	return compiled.Points != preempt.Always && (compiled.Inlinable == preempt.Yes || compiled.StackCheck == preempt.No)
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{
		pass: pass, compiler: pass.ResultOf[preempt.Analyzer].(*preempt.Result),
		decls: make(map[*types.Func]*ast.FuncDecl), pins: make(map[*types.Func]int), touches: make(map[*types.Func]walk.Touch),
	}
	r.initialised = sync.OnceValue(func() map[types.Object]bool {
		variables := make(map[types.Object]bool)
		for _, initializer := range pass.TypesInfo.InitOrder {
			variables[initializer.Lhs[0]] = true
		}
		return variables
	})
	foreign := bodies.Foreign(pass)
	var exported []*types.Func
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || foreign && !bodies.Matters(decl) || ssaindex.Of(pass).IsIdle(decl.Pos()) {
				continue
			}
			if fn, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok && decl.Body != nil {
				r.decls[fn] = decl
				if fn.Exported() && !ssaindex.InTestFile(pass.Fset, decl.Pos()) {
					exported = append(exported, fn)
				}
			}
		}
	}
	if knowledge.IsScheduler(pass.Pkg.Path()) {
		return r, nil
	}
	r.findPins()
	if pass.Pkg.Name() != "main" {
		r.export(exported, foreign)
	}
	return r, nil
}

func (r *Result) export(exported []*types.Func, foreign bool) {
	facts := make(map[*types.Func]*fact)
	var detailed, getters []*types.Func
	for _, fn := range exported {
		f := fact{Effect: walk.Effect{Pin: r.pins[fn]}}
		if knowledge.AtomicOpOf(fn) == "" && r.MayRunUnchecked(fn) {
			f.Effect.Touch = r.touch(fn)
			// Of other people's code, only what synchronises is worth its SSA.
			if !foreign || f.Effect.Touch == walk.Synchronises {
				detailed = append(detailed, fn)
			}
		}
		if r.isPolled(fn, foreign) {
			getters = append(getters, fn)
		}
		facts[fn] = &f
	}
	r.summarise(detailed, getters, facts, foreign)
	for _, fn := range exported {
		if f := facts[fn]; *f != (fact{}) {
			r.pass.ExportObjectFact(fn, f)
		}
	}
}
