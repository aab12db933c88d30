package busywait

import (
	"go/ast"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// dropDefault removes an empty default, if the loop has nothing to come back
// to: no condition and no other statement.
func dropDefault(r *report.Reporter, node ast.Node, choice *ast.SelectStmt) *site.Fix {
	loop, ok := node.(*ast.ForStmt)
	if !ok || loop.Cond != nil || loop.Post != nil || len(loop.Body.List) != 1 || loop.Body.List[0] != choice {
		return nil
	}
	fix := r.Fix("drop the empty default")
	for _, stmt := range choice.Body.List {
		if clause := stmt.(*ast.CommClause); clause.Comm == nil {
			if len(clause.Body) > 0 {
				return nil
			}
			fix.Delete(clause)
		} else if _, ok := clause.Comm.(*ast.SendStmt); ok {
			// A blocked send would offer a value that has gone stale.
			return nil
		} else if picksAnew(clause.Comm) {
			return nil
		}
	}
	return fix.Done()
}

// picksAnew reports whether a case calls something that may give another channel each time.
func picksAnew(comm ast.Stmt) bool {
	for node := range ast.Preorder(comm) {
		if call, ok := node.(*ast.CallExpr); ok {
			if _, isMethod := call.Fun.(*ast.SelectorExpr); !isMethod || len(call.Args) > 0 {
				return true
			}
		}
	}
	return false
}
