package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Engine returns a walker of the whole package. It is not for the facts of a foreign one.
func (r *Result) Engine(regime walk.Regime) *walk.Engine {
	if used := r.exporters[regime]; used != nil {
		return used.Resume()
	}
	engine := r.engine(regime, ssaindex.Of(r.pass).Program())
	engine.Closes = func(pos token.Pos) *closes.Index { return closes.Of(r.pass, pos) }
	return engine
}

func (r *Result) engine(regime walk.Regime, program *ssaindex.Program) *walk.Engine {
	return &walk.Engine{Regime: regime, Program: program, Syntax: ssaindex.SyntaxOf(r.pass), Preempt: r.compiler, Package: r, Sizes: r.pass.TypesSizes}
}

func (r *Result) summarise(unchecked, polled []*types.Func, facts map[*types.Func]*fact, foreign bool) {
	if len(unchecked)+len(polled) == 0 {
		return
	}
	var cooperative, parking *walk.Engine
	if foreign {
		// No dynamic call is resolved, so that a fact rests on its function's callees alone.
		wanted := make(map[ast.Node]bool)
		for _, fn := range slices.Concat(unchecked, polled) {
			r.include(fn, wanted)
		}
		program := ssaindex.Of(r.pass).Excerpt(func(node ast.Node) bool { return wanted[node] })
		cooperative, parking = r.engine(walk.Cooperative, program), r.engine(walk.Parking, program)
	} else {
		cooperative, parking = r.Engine(walk.Cooperative), r.Engine(walk.Parking)
		defer func() {
			r.exporters = map[walk.Regime]*walk.Engine{walk.Cooperative: cooperative.Resume(), walk.Parking: parking.Resume()}
		}()
	}
	each := func(funcs []*types.Func, describe func(*ssa.Function, *fact)) {
		for _, fn := range funcs {
			if body := parking.Program.Func(fn); body != nil {
				contain.Of(r.pass).Run(fn.Pos(), func() { describe(body, facts[fn]) })
			}
		}
	}
	spins := make(map[*ssa.Function]steady.Ending)
	each(unchecked, func(body *ssa.Function, f *fact) {
		f.Effect.Summary = cooperative.Summary(body)
		if r.compiler.Func(ssaindex.Object(body)).Inlinable == preempt.Yes {
			f.Spins = r.spinOf(cooperative, body, spins)
		}
	})
	each(polled, func(body *ssa.Function, f *fact) {
		if summary := parking.Summary(body); summary != nil && summary.Returns() {
			f.Effect.Polling = summary
		} else if !foreign {
			// Importers would otherwise go by what its signature promises.
			f.Effect.Waits = knowledge.HonoursContext(body.Signature)
		}
		f.Effect.Endless = Endless(parking, body)
	})
}

// Endless reports whether fn is or returns an iterator that calls yield again at once, until that says stop:
//
//	for yield() {}
func Endless(engine *walk.Engine, fn *ssa.Function) bool {
	if !isIterator(fn.Signature) {
		if results := fn.Signature.Results(); results.Len() != 1 || !isIterator(results.At(0).Type()) {
			return false
		}
		returns := slices.Collect(ssaindex.Instructions[*ssa.Return](fn))
		if len(returns) != 1 {
			return false
		}
		made := returns[0].Results[0]
		if named, ok := made.(*ssa.ChangeType); ok {
			made = named.X
		}
		if fn = engine.Program.Body(made); fn == nil {
			return false
		}
	}
	engine = engine.Fork()
	engine.Yield = fn.Params[len(fn.Params)-1]
	judge := steady.Judge{Accept: func(spin *steady.Spin) answer.Answer {
		return answer.Of(spin.Work != steady.Computes && spin.Ending != steady.Late && !spin.Witness.Fails() &&
			slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool {
				call, ok := step.Instr.(*ssa.Call)
				return ok && call.Call.Value == engine.Yield
			}))
	}}
	return slices.ContainsFunc(engine.Function(fn).Loops, func(loop *walk.Loop) bool {
		spin, _ := judge.Find(loop)
		return spin != nil
	})
}

func isIterator(t types.Type) bool {
	signature, ok := t.Underlying().(*types.Signature)
	if !ok || signature.Params().Len() != 1 || signature.Results().Len() != 0 {
		return false
	}
	yield, ok := signature.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Results().Len() == 1
}

// maxGetterBytes is the length of a function that takes a lock to read a field or two.
const maxGetterBytes = 1000

// isPolled reports whether importers get the paths through fn that never block. Of a dependency
// that is only for a getter: it is small, has a result, and looks at a lock, a context, a channel or the clock.
func (r *Result) isPolled(fn *types.Func, foreign bool) bool {
	body := r.decls[fn].Body
	if !foreign {
		return true
	}
	if bodies.ForeignPackage(r.pass.Pkg.Path(), nil) || fn.Signature().Results().Len() == 0 || body.End()-body.Pos() > maxGetterBytes {
		return false // the standard library has rows instead
	}
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.SelectStmt:
			return slices.ContainsFunc(node.Body.List, func(clause ast.Stmt) bool { return clause.(*ast.CommClause).Comm == nil })
		case *ast.CallExpr:
			callee, _ := typeutil.Callee(r.pass.TypesInfo, node).(*types.Func)
			if row := knowledge.Of(callee); row.Lock&knowledge.Acquire != 0 || row.Conduct == knowledge.ReadsContext || row.Conduct == knowledge.ReadsClock {
				return true
			}
		}
	}
	return false
}

// include adds a function to wanted, with the callees that a path can pass through.
func (r *Result) include(fn *types.Func, wanted map[ast.Node]bool) {
	decl := r.decls[fn]
	if decl == nil || wanted[decl] {
		return
	}
	wanted[decl] = true
	for _, callee := range staticCallees(r.pass.TypesInfo, decl.Body) {
		if callee.Pkg() == r.pass.Pkg && r.MayRunUnchecked(callee) {
			r.include(callee, wanted)
		}
	}
}

// spinOf finds a tight loop in an inlinable function, or in what it inlines.
func (r *Result) spinOf(engine *walk.Engine, fn *ssa.Function, known map[*ssa.Function]steady.Ending) steady.Ending {
	if ending, ok := known[fn]; ok || fn == nil {
		return ending
	}
	known[fn] = steady.Itself
	for _, loop := range engine.Function(fn).Loops {
		if spin, _ := (steady.Judge{}).Find(loop); spin != nil {
			known[fn] = spin.Ending
		}
	}
	for _, callee := range staticCallees(r.pass.TypesInfo, fn.Syntax()) {
		if known[fn] == steady.Itself && r.compiler.Func(callee).Inlinable == preempt.Yes {
			if known[fn] = r.Spins(callee); callee.Pkg() == r.pass.Pkg {
				known[fn] = r.spinOf(engine, engine.Program.Func(callee), known)
			}
		}
	}
	return known[fn]
}

// staticCallees returns the functions, as declared, that the code under root calls directly.
func staticCallees(info *types.Info, root ast.Node) []*types.Func {
	var callees []*types.Func
	ast.Inspect(root, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if fn := typeutil.StaticCallee(info, call); fn != nil {
				callees = append(callees, fn.Origin())
			}
		}
		return true
	})
	return callees
}
