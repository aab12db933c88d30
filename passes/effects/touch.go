package effects

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
)

// touch works out from syntax what a function of this package may do to memory
// on a path with no preemption point.
func (r *Result) touch(fn *types.Func) walk.Touch {
	if touch, ok := r.touches[fn]; ok {
		return touch
	}
	decl := r.decls[fn]
	if decl == nil {
		return walk.Synchronises
	}
	r.touches[fn] = walk.WritesPlain // for a call back into fn
	writes, synchronises := false, false
	ast.Inspect(decl.Body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, lhs := range node.Lhs {
				writes = writes || !r.isLocal(lhs)
			}
		case *ast.IncDecStmt:
			writes = writes || !r.isLocal(node.X)
		case *ast.RangeStmt:
			writes = writes || node.Tok == token.ASSIGN
		case *ast.CallExpr:
			touch := r.touchOfCall(node)
			writes, synchronises = writes || touch == walk.WritesPlain, synchronises || touch == walk.Synchronises
		}
		return !synchronises
	})
	if synchronises {
		r.touches[fn] = walk.Synchronises
	} else if !writes {
		r.touches[fn] = walk.Reads
	}
	return r.touches[fn]
}

func (r *Result) touchOfCall(call *ast.CallExpr) walk.Touch {
	switch callee := typeutil.Callee(r.pass.TypesInfo, call).(type) {
	case *types.Builtin:
		switch callee.Name() {
		case "append", "clear", "copy", "delete":
			return walk.WritesPlain
		}
	case *types.Func:
		callee = callee.Origin()
		switch {
		case knowledge.AtomicOpOf(callee) != "":
			return walk.Synchronises
		case !r.MayRunUnchecked(callee):
			// No path that matters gets past this call.
		case knowledge.ConductOf(callee).OnlyLooks():
		case callee.Pkg() == r.pass.Pkg:
			return r.touch(callee)
		default:
			return r.Effect(callee).Touch
		}
	}
	return walk.Reads
}

// isLocal reports whether assigning to expr changes only a variable of the function.
func (r *Result) isLocal(expr ast.Expr) bool {
	info := r.pass.TypesInfo
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		v, ok := info.ObjectOf(expr).(*types.Var)
		return !ok || v.Parent() != v.Pkg().Scope()
	case *ast.SelectorExpr:
		selection := info.Selections[expr]
		return selection != nil && !selection.Indirect() && r.isLocal(expr.X)
	case *ast.IndexExpr:
		_, isArray := info.TypeOf(expr.X).Underlying().(*types.Array)
		return isArray && r.isLocal(expr.X)
	}
	return false
}
