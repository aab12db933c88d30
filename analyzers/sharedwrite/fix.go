package sharedwrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/ssaindex"
)

// declare matches, in a func literal,
//
//	if _, err = f(); err != nil { ... }
//
// and turns = into :=. That is safe if the value which the statement stores is
// read nowhere but in the statement itself, and the new variable has the old one's type.
func (c checker) declare(target *ast.Ident) *site.Fix {
	code := c.Code()
	variable := code.Var(target)
	if !premise.IsLocal(variable) || variable.Kind() == types.ResultVar {
		return nil
	}
	literal, _ := premise.Func(code.Find(target)).(*ast.FuncLit)
	if literal == nil || premise.Holds(literal, variable.Pos()) {
		return nil
	}
	var assignments []*ast.AssignStmt
	stillRead := false
	for _, mention := range code.Mentions(variable) {
		if assignment := c.assigningIf(mention, variable); assignment != nil {
			if !slices.Contains(assignments, assignment) {
				assignments = append(assignments, assignment)
			}
			continue
		}
		// Any other use must be over before the first goroutine can run.
		_, repeats := ssaindex.EnclosingLoop(mention)
		if mention.Node().Pos() > literal.Pos() || repeats || code.Escapes(mention) {
			return nil
		}
		stillRead = stillRead || code.UseOf(mention) == premise.Read && mention.Node().Pos() != variable.Pos()
	}
	if !stillRead || !slices.ContainsFunc(assignments, func(a *ast.AssignStmt) bool { return premise.Holds(a, target.Pos()) }) {
		return nil
	}
	fix := c.Fix("declare a variable of the goroutine's own")
	for _, assignment := range assignments {
		fix.Replace(assignment.TokPos, assignment.TokPos, ":")
	}
	return fix.Done()
}

// assigningIf returns the assignment that heads an if statement around the mention,
// if that lies in a literal and gives the variable, and nothing else, a new value.
func (c checker) assigningIf(mention inspector.Cursor, variable *types.Var) *ast.AssignStmt {
	code := c.Code()
	for outer := range mention.Enclosing((*ast.IfStmt)(nil), (*ast.FuncLit)(nil)) {
		stmt, ok := outer.Node().(*ast.IfStmt)
		if !ok {
			return nil
		}
		assignment, _ := stmt.Init.(*ast.AssignStmt)
		if assignment == nil || assignment.Tok != token.ASSIGN || len(assignment.Rhs) != 1 {
			continue
		}
		literal, _ := premise.Func(outer).(*ast.FuncLit)
		i := slices.IndexFunc(assignment.Lhs, func(e ast.Expr) bool { return code.Var(e) == variable })
		if literal == nil || premise.Holds(literal, variable.Pos()) || i < 0 || len(code.Within(assignment.Rhs[0], variable)) > 0 {
			return nil
		}
		for j, other := range assignment.Lhs {
			if name, _ := other.(*ast.Ident); j != i && (name == nil || name.Name != "_") {
				return nil
			}
		}
		stored := c.info.TypeOf(assignment.Rhs[0])
		if results, ok := stored.(*types.Tuple); ok {
			stored = results.At(i).Type()
		}
		_, isCall := assignment.Rhs[0].(*ast.CallExpr)
		isAddress := mention.ParentEdgeKind() == edge.UnaryExpr_X
		if !isCall || isAddress || !types.Identical(stored, variable.Type()) || len(code.Within(stmt.Cond, variable)) == 0 {
			return nil
		}
		return assignment
	}
	return nil
}
