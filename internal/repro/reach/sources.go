package reach

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/repro/lab"
)

// This file leads an aim from what a branch tests to the state that decides it.

var errorType = types.Universe.Lookup("error").Type()

func (a aim) deeper() aim {
	a.depth++
	return a
}

// sourceOf returns the expression that a local variable was last set to, or that a getter returns.
// A variable may be its second result, as in "v, ok := m[k]".
func (a aim) sourceOf(x ast.Expr) (source inspector.Cursor, second bool) {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok {
		return a.definition(x)
	}
	// func (s *T) Ready() bool { s.mu.Lock(); defer s.mu.Unlock(); return s.ready }
	if body, ok := a.enter(call); ok && len(body.Node().(*ast.BlockStmt).List) > 0 {
		last, _ := body.LastChild()
		if exit, ok := last.Node().(*ast.ReturnStmt); ok && len(exit.Results) == 1 {
			a.deeper().reach(last)
			return last.ChildAt(edge.ReturnStmt_Results, 0), false
		}
	}
	return inspector.Cursor{}, false
}

func (a aim) definition(x ast.Expr) (source inspector.Cursor, second bool) {
	name, ok := ast.Unparen(x).(*ast.Ident)
	v := a.slot(x)
	if !ok || v == nil || v.Kind() != types.LocalVar && v.Kind() != types.ResultVar || a.depth >= maxAimDepth {
		return source, false
	}
	use, _ := a.source.Root.FindNode(name)
	for cur := range lab.FunctionAround(use).Preorder((*ast.AssignStmt)(nil)) {
		n := cur.Node().(*ast.AssignStmt)
		i := slices.IndexFunc(n.Lhs, func(target ast.Expr) bool { _, whole := target.(*ast.Ident); return whole && a.slot(target) == v })
		if i >= 0 && n.End() < name.Pos() {
			source, second = cur.ChildAt(edge.AssignStmt_Rhs, min(i, len(n.Rhs)-1)), i >= len(n.Rhs)
		}
	}
	return source, second
}

// enter returns the body that a call runs, and ties its parameters to the arguments.
func (a aim) enter(call *ast.CallExpr) (inspector.Cursor, bool) {
	fn := typeutil.StaticCallee(a.info, call)
	if fn == nil || a.depth >= maxAimDepth {
		return inspector.Cursor{}, false
	}
	declaration, ok := a.source.Declaration(fn)
	if !ok {
		return declaration, false
	}
	if parameters := fn.Signature().Params(); parameters.Len() == len(call.Args) && !fn.Signature().Variadic() {
		for i, argument := range call.Args {
			a.arguments[parameters.At(i)] = argument
		}
	}
	return declaration.ChildAt(edge.FuncDecl_Body, -1), true
}

// succeed makes a type assertion hold, a lookup hit, or a call get past its checks to its last return.
func (a aim) succeed(value ast.Node) {
	switch value := value.(type) {
	case *ast.TypeAssertExpr:
		a.set(value.X, setting{kind: concrete, typ: a.info.TypeOf(value.Type)})
	case *ast.IndexExpr:
		a.set(value.X, setting{kind: nonzero})
	case *ast.CallExpr:
		if body, ok := a.enter(value); ok {
			for stmt := range body.Children() {
				if branch, ok := stmt.Node().(*ast.IfStmt); !ok || !a.endsWell(branch.Body) {
					a.deeper().pass(stmt)
				}
			}
		}
	}
}

// endsWell matches { ...; return x, nil } and { ...; return x, true }.
func (a aim) endsWell(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	exit, ok := block.List[len(block.List)-1].(*ast.ReturnStmt)
	if !ok || len(exit.Results) == 0 {
		return false
	}
	last := a.info.Types[exit.Results[len(exit.Results)-1]]
	return last.IsNil() || last.Value != nil && last.Value.ExactString() == "true"
}

func isMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}
