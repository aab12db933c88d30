package loops

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/effects"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// inlinedIterator returns the function that a range statement names or calls
// for its iterator, if the compiler inlines it, and with it the loop's body.
func (f *finder) inlinedIterator(iterator ast.Expr) *types.Func {
	if call, ok := ast.Unparen(iterator).(*ast.CallExpr); ok {
		iterator = call.Fun
	}
	if fn, ok := f.info.Uses[funcName(iterator)].(*types.Func); ok && f.compiler.Func(fn).Inlinable == preempt.Yes {
		return fn.Origin()
	}
	return nil
}

// iteratorOf returns the function of this package that has the real loop of a
// range over a function, unless that loop plainly ends.
func (f *finder) iteratorOf(loop *Loop) *function {
	stmt, ok := loop.Node.(*ast.RangeStmt)
	if !ok {
		return nil
	}
	if _, ok := f.info.TypeOf(stmt.X).Underlying().(*types.Signature); !ok {
		return nil
	}
	decl := f.decls[f.inlinedIterator(stmt.X)]
	if decl == nil {
		return nil
	}
	iterator := f.functions[decl]
	if _, isMade := ast.Unparen(stmt.X).(*ast.CallExpr); isMade {
		last, ok := decl.Body.List[len(decl.Body.List)-1].(*ast.ReturnStmt)
		if !ok || len(last.Results) != 1 {
			return nil
		}
		iterator = f.functions[last.Results[0]]
	}
	if iterator == nil || !slices.ContainsFunc(iterator.loops, func(l *Loop) bool { return !l.plain }) {
		return nil
	}
	return iterator
}

// iteration judges a range over a function, given the function that its body became.
func (f *finder) iteration(loop *Loop, body *ssa.Function) {
	if loop.Tight = f.tightIteration(loop, body); loop.Tight != nil {
		loop.Unchecked = true
		return
	}
	if cycle := f.engine(walk.Parking).Function(body).Body; cycle != nil && f.isEndless(body) {
		f.busy(loop, cycle)
	}
	// Whether another package's iterator has a point between two calls of the body is not known.
	if fn := f.inlinedIterator(loop.Node.(*ast.RangeStmt).X); fn != nil && fn.Pkg() != f.pass.Pkg && f.Effect(fn).Endless {
		if cycle := f.engine(walk.Cooperative).Function(body).Body; cycle != nil {
			if spin, _ := f.find(cycle, nil); spin != nil {
				loop.TightDoubt = "loop has no preemption point of its own, and its endless iterator may have none"
			}
		}
	}
}

// tightIteration follows the loops of an inlined iterator with the body in them.
func (f *finder) tightIteration(loop *Loop, body *ssa.Function) *Spin {
	iterator := f.iteratorOf(loop)
	if iterator == nil || slices.ContainsFunc(iterator.loops, func(l *Loop) bool { return l.Tight != nil }) {
		return nil
	}
	engine := f.engine(loop.regime(f.compiler.Target)).Fork()
	fn := engine.Program.Funcs[slices.IndexFunc(engine.Program.Funcs, func(fn *ssa.Function) bool { return fn.Syntax() == iterator.syntax })]
	engine.Yield, engine.Body = fn.Params[len(fn.Params)-1], body
	for _, cycle := range engine.Function(fn).Loops {
		if spin, _ := f.find(cycle, nil); spin != nil && !awaitsTime(spin) && !spin.Witness.Fails() {
			x := loop.Node.(*ast.RangeStmt).X
			return &Spin{Ending: spin.Ending, Works: true, Count: spin.Count, Wraps: spin.Wraps, Notes: []Note{
				{x, types.ExprString(x) + " is inlined together with the loop's body, so a pass makes no call"},
			}}
		}
	}
	return nil
}

// isEndless reports whether the iterator that is handed a loop's body never runs out, and never waits.
func (f *finder) isEndless(body *ssa.Function) bool {
	index := flow.Of(f.pass, body.Pos())
	for call := range ssaindex.Instructions[*ssa.Call](body.Parent()) {
		if len(call.Call.Args) != 1 || index.Program.Body(call.Call.Args[0]) != body {
			continue
		}
		maker := &call.Call
		if made, ok := maker.Value.(*ssa.Call); ok {
			maker = &made.Call
		}
		targets, open := index.Callees(maker)
		return !open && len(targets) > 0 && !slices.ContainsFunc(targets, func(t flow.Target) bool {
			if t.Body == nil {
				return !f.Effect(t.Func).Endless
			}
			return !effects.Endless(f.engine(walk.Parking), t.Body)
		})
	}
	return false
}

// funcName returns the last identifier of a function's name, without type arguments.
func funcName(fun ast.Expr) *ast.Ident {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return fun
	case *ast.SelectorExpr:
		return fun.Sel
	case *ast.IndexExpr:
		return funcName(fun.X)
	case *ast.IndexListExpr:
		return funcName(fun.X)
	}
	return nil
}
