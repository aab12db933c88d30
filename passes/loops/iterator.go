package loops

import (
	"go/ast"
	"go/types"
	"slices"

	"gmplint.example/gmplint/passes/internal/sources"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/preempt"
)

// inlinedIterator returns the function that a range statement names or calls
// for its iterator, if the compiler inlines it, and with it the loop's body.
func (f *finder) inlinedIterator(iterator ast.Expr) *types.Func {
	if call, ok := ast.Unparen(iterator).(*ast.CallExpr); ok {
		iterator = call.Fun
	}
	if fn, ok := f.info.Uses[sources.Name(iterator)].(*types.Func); ok && f.compiler.Func(fn).Inlinable == preempt.Yes {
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

// A yielding package knows which body an iterator's yield parameter stands for.
type yielding struct {
	*finder
	yield types.Object
	body  *ast.RangeStmt
}

func (y yielding) Targets(call *ast.CallExpr) []walk.Target {
	if id, ok := call.Fun.(*ast.Ident); ok && y.info.Uses[id] == y.yield {
		return []walk.Target{{Literal: y.body}}
	}
	return y.finder.Targets(call)
}

// iteration judges the loops of an iterator with the body of one range statement in them.
func (j *judge) iteration(loop *Loop) {
	engine := j.engines[loop.regime(j.compiler.Target)]
	fn := engine.Built(loop.iterator.syntax)
	if fn == nil || slices.ContainsFunc(loop.iterator.loops, func(l *Loop) bool { return l.Tight != nil }) {
		return
	}
	engine = engine.Asking(yielding{j.finder, fn.Params[len(fn.Params)-1].Object(), loop.Node.(*ast.RangeStmt)})
	for _, cycle := range engine.Function(fn).Loops {
		if spin := j.find(cycle, nil); spin != nil && !awaitsTime(spin) {
			iterator := loop.Node.(*ast.RangeStmt).X
			loop.Unchecked = true
			loop.Tight = &Spin{Ending: spin.Ending, Works: true, Count: spin.Count, Wraps: spin.Wraps, Notes: []Note{
				{iterator, types.ExprString(iterator) + " is inlined together with the loop's body, so a pass makes no call"},
			}}
			return
		}
	}
}
