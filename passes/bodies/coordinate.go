package bodies

import (
	"go/ast"
	"go/token"
)

// Limits on the body of a function that helps to run other people's funcs, in
// syntax nodes. The largest in errgroup, conc and the common worker pools has under 300.
const (
	maxForwarder   = 60
	maxCoordinator = 400
)

// MayCoordinate reports whether a dependency's function could be part of an API
// that runs a func on another goroutine, or waits for it: a short function that
// may forward to another or build the object, or a modest one that has a func
// parameter, starts a goroutine, uses a channel or calls Wait or Done.
// Any other is treated as code that is out of sight, which is never a finding's cause.
func MayCoordinate(decl *ast.FuncDecl) bool {
	if decl.Body == nil {
		return false
	}
	limit, size := maxForwarder, 0
	for _, param := range decl.Type.Params.List {
		if isFuncType(param.Type) {
			limit = maxCoordinator
		}
	}
	for n := range ast.Preorder(decl.Body) {
		if size++; size > maxCoordinator {
			return false
		}
		if coordinates(n) {
			limit = maxCoordinator
		}
	}
	return size <= limit
}

func isFuncType(t ast.Expr) bool {
	if variadic, ok := t.(*ast.Ellipsis); ok {
		t = variadic.Elt
	}
	_, ok := t.(*ast.FuncType)
	return ok
}

func coordinates(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GoStmt, *ast.SendStmt, *ast.ChanType:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.SelectorExpr:
		name := n.Sel.Name
		return name == "Wait" || name == "Done" || name == "Go" || name == "AfterFunc"
	}
	return false
}
