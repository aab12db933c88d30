package races

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// order makes the goroutines take turns at two statements, which may be the same.
func order(e edit.Editor, statements [2]inspector.Cursor, accesses []inspector.Cursor) {
	for _, stmt := range statements {
		e.AtTop(edit.BodyAround(stmt), "defer gmplint.End()")
		endTurn(e, lastOnLine(e, stmt))
	}
	for number, stmt := range statements {
		begin := fmt.Sprintf("gmplint.Begin(%d)", number)
		if statements[0] == statements[1] {
			begin = "gmplint.Begin(0); gmplint.Begin(1)"
		} else if returnsNamed(stmt) {
			begin = fmt.Sprintf("gmplint.BeginLast(%d)", number)
		}
		assigns := accesses != nil && accesses[number].Parent() == stmt && accesses[number].ParentEdgeKind() == edge.AssignStmt_Lhs
		if number > 0 && stmt == statements[0] || assigns && beginAfterCall(e, stmt, begin) {
			continue
		}
		e.Before(stmt, "%s", begin)
		// A loop's header runs again after each round.
		if loop, ok := stmt.Node().(*ast.ForStmt); ok {
			e.AtEnd(loop.Body, begin)
		}
	}
}

func returnsNamed(stmt inspector.Cursor) bool {
	if _, ok := stmt.Node().(*ast.ReturnStmt); ok {
		for cur := range lab.FunctionAround(stmt).Preorder((*ast.FuncType)(nil)) {
			results := cur.Node().(*ast.FuncType).Results
			return results != nil && len(results.List[0].Names) > 0
		}
	}
	return false
}

// beginAfterCall leaves the call in "n, err = f()" out of the turn, since it may wait for the other goroutine.
// It reports false for any other statement, and where the call names what is assigned.
func beginAfterCall(e edit.Editor, stmt inspector.Cursor, begin string) bool {
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || assign.Tok != token.ASSIGN || len(assign.Rhs) != 1 {
		return false
	}
	call, ok := assign.Rhs[0].(*ast.CallExpr)
	if !ok || !e.Pkg.TypesInfo.Types[call.Fun].IsValue() || e.Fset.Position(assign.Pos()).Line != e.Fset.Position(call.Pos()).Line {
		return false
	}
	var targets, results []string
	for i, target := range assign.Lhs {
		name, ok := target.(*ast.Ident)
		if !ok || name.Name != "_" && slices.ContainsFunc(slices.Collect(ast.Preorder(call)), func(n ast.Node) bool {
			other, ok := n.(*ast.Ident)
			return ok && other.Name == name.Name
		}) {
			return false
		}
		targets, results = append(targets, name.Name), append(results, fmt.Sprint("gmplint", i))
	}
	e.Harness.ReplaceIn(e.Source, assign.Pos(), call.Pos(), "{ "+strings.Join(results, ", ")+" := ")
	e.Harness.InsertFirst(e.Source, call.End(), fmt.Sprintf("; %s; %s = %s }", begin, strings.Join(targets, ", "), strings.Join(results, ", ")))
	return true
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
	endTurnAfter(e, access)
}

// endTurnAfter ends a turn once an operand has been evaluated, if its type can be written there.
func endTurnAfter(e edit.Editor, operand inspector.Cursor) {
	typ := e.Pkg.TypesInfo.TypeOf(operand.Node().(ast.Expr))
	text := e.TypeText(operand, typ)
	if named, err := types.Eval(e.Fset, e.Pkg.Types, operand.Node().Pos(), text); err == nil && types.Identical(named.Type, typ) {
		e.Surround(operand.Node(), "func() "+text+" { defer gmplint.End(); return ", " }()")
	}
}

// endTurn ends a turn as soon as the statement's own operands are done with, since a branch may wait for the other goroutine.
// A range statement reads until it is over.
func endTurn(e edit.Editor, stmt inspector.Cursor) {
	const end = "gmplint.End()"
	switch node := stmt.Node().(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return
	case *ast.SendStmt:
		endTurnAfter(e, stmt.ChildAt(edge.SendStmt_Value, -1))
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
