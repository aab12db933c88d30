package loops

import (
	"go/ast"
	"go/types"
	"sort"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/knowledge"
)

// maxAbortDepth is how many wrappers are followed to a call that never returns.
const maxAbortDepth = 3

// unreached reports whether an empty loop follows a call that never returns.
// It only tells the compiler that no return statement is missing.
func (f *finder) unreached(loop *Loop) bool {
	return f.aborts(loop.previous, maxAbortDepth) && doesNothing(loop.Node)
}

func (f *finder) aborts(stmt ast.Stmt, depth int) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := expr.X.(*ast.CallExpr)
	if !ok {
		return false
	}
	switch callee := typeutil.Callee(f.info, call).(type) {
	case *types.Builtin:
		return callee.Name() == "panic"
	case *types.Func:
		if decl := f.decls[callee.Origin()]; decl != nil {
			body := decl.Body.List
			return depth > 0 && len(body) > 0 && f.aborts(body[len(body)-1], depth-1) && !mayReturnEarly(decl.Body)
		}
		contract := knowledge.Of(callee).Contract
		return contract == knowledge.Exits || contract == knowledge.Aborts || knowledge.ContractByName(callee) == knowledge.Aborts
	}
	return false
}

// mayReturnEarly reports whether a body has a return statement, or defers a call that might recover.
func mayReturnEarly(body *ast.BlockStmt) bool {
	for node := range ast.Preorder(body) {
		switch node.(type) {
		case *ast.ReturnStmt, *ast.DeferStmt:
			return true
		}
	}
	return false
}

// statementBefore returns the statement that precedes stmt in the list that parent holds, or nil.
func statementBefore(parent ast.Node, stmt ast.Stmt) ast.Stmt {
	var list []ast.Stmt
	switch parent := parent.(type) {
	case *ast.BlockStmt:
		list = parent.List
	case *ast.CaseClause:
		list = parent.Body
	case *ast.CommClause:
		list = parent.Body
	}
	if i := sort.Search(len(list), func(i int) bool { return list[i].Pos() >= stmt.Pos() }); i > 0 {
		return list[i-1]
	}
	return nil
}
