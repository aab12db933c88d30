package races

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
)

// order makes the goroutines take turns at two statements, which may be the same.
func order(e edit.Editor, statements [2]inspector.Cursor) {
	for _, stmt := range statements {
		e.AtTop(edit.BodyAround(stmt), "defer gmplint.End()")
		endTurn(e, lastOnLine(e, stmt))
	}
	for number, stmt := range statements {
		e.Before(stmt, "gmplint.Begin(%d)", number)
		// A loop's header runs again after each round.
		if loop, ok := stmt.Node().(*ast.ForStmt); ok {
			e.AtEnd(loop.Body, fmt.Sprintf("gmplint.Begin(%d)", number))
		}
	}
}

// endTurnAt ends a turn once an argument has been read, since the call may last.
func endTurnAt(e edit.Editor, access inspector.Cursor) {
	if access.ParentEdgeKind() != edge.CallExpr_Args {
		return
	}
	call := access.Parent().Node().(*ast.CallExpr)
	if !e.Pkg.TypesInfo.Types[call.Fun].IsValue() { // append and delete make the access themselves
		return
	}
	typ := e.Pkg.TypesInfo.TypeOf(access.Node().(ast.Expr))
	text := e.TypeText(access, typ)
	if named, err := types.Eval(e.Fset, e.Pkg.Types, access.Node().Pos(), text); err == nil && types.Identical(named.Type, typ) {
		e.Surround(access.Node(), "func() "+text+" { defer gmplint.End(); return ", " }()")
	}
}

// endTurn ends a turn as soon as the statement's own operands are done with, since a branch may wait for the other goroutine.
// A range statement reads until it is over.
func endTurn(e edit.Editor, stmt inspector.Cursor) {
	const end = "gmplint.End()"
	switch node := stmt.Node().(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return
	case *ast.IfStmt:
		e.AtTop(node.Body, end)
		if block, ok := node.Else.(*ast.BlockStmt); ok {
			e.AtTop(block, end)
		}
	case *ast.ForStmt:
		e.AtTop(node.Body, end)
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		body, _ := stmt.LastChild()
		for clause := range body.Children() {
			e.AtTop(clause.Node(), end)
		}
	}
	if !edit.MayTerminate(stmt) {
		e.Suffix(stmt.Node(), "; "+end)
	}
}

// lastOnLine returns the last statement of "x = f(); done <- x", all of which a report would blame on one line.
func lastOnLine(e edit.Editor, stmt inspector.Cursor) inspector.Cursor {
	line := e.Fset.Position(stmt.Node().End()).Line
	for next, ok := stmt.NextSibling(); ok && edit.IsSimple(stmt.Node()) && e.Fset.Position(next.Node().Pos()).Line == line; next, ok = next.NextSibling() {
		stmt = next
	}
	return stmt
}
