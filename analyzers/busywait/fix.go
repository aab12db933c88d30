package busywait

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// dropDefault removes the empty default of for { select { ... default: } }.
//
// Such a loop does nothing between two tries but evaluate the operands of its
// cases. If these are the same channels each time, blocking on them takes the
// same case as polling would. A send is left alone, as its value may go stale.
func dropDefault(r *report.Reporter, node ast.Node, choice *ast.SelectStmt) *site.Fix {
	loop, ok := node.(*ast.ForStmt)
	if !ok || loop.Cond != nil || loop.Post != nil || len(loop.Body.List) != 1 || loop.Body.List[0] != choice || len(choice.Body.List) < 2 {
		return nil
	}
	fix := r.Fix("drop the empty default")
	for _, stmt := range choice.Body.List {
		var receive ast.Expr
		clause := stmt.(*ast.CommClause)
		switch comm := clause.Comm.(type) {
		case *ast.ExprStmt:
			receive = comm.X
		case *ast.AssignStmt:
			receive = comm.Rhs[0]
		}
		if clause.Comm == nil && len(clause.Body) == 0 {
			fix.Delete(clause)
		} else if receive, ok := receive.(*ast.UnaryExpr); !ok || !staysPut(r.Code(), receive.X) {
			return nil
		}
	}
	return fix.Done()
}

// staysPut reports whether e keeps its value while the goroutine is parked.
func staysPut(code *premise.Code, e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok { // Done promises the same channel on each call
		method, ok := call.Fun.(*ast.SelectorExpr)
		return ok && code.Name(call) == "(context.Context).Done" && staysPut(code, method.X)
	}
	v := code.Var(e)
	if v == nil {
		return false
	} else if premise.IsLocal(v) {
		return !slices.ContainsFunc(code.Mentions(v), func(m inspector.Cursor) bool { return code.Writes(m) && code.Escapes(m) })
	}
	if field, ok := e.(*ast.SelectorExpr); ok && v.IsField() && (len(code.Selections[field].Index()) > 1 || !staysPut(code, field.X)) {
		return false
	}
	inSight := !v.Exported() && !code.NamedElsewhere(v.Name()) || v.Pkg().Path() == "time"
	return inSight && !slices.ContainsFunc(code.Mentions(v), code.Writes)
}
