package loops

import (
	"go/ast"
	"go/token"
	"slices"
)

// closesLate reports whether a select that spins on a closed channel has
// another way out, and nothing shows that the channel is closed before that is
// taken. Owners commonly close a channel only once its reader is on its way out.
func (j *judge) closesLate(loop *Loop, spin *Spin) bool {
	if spin.Form != ClosedArm || spin.Select == nil || len(spin.Polled) == 0 {
		return false
	}
	channel := spin.Polled[0]
	var exits []ast.Expr
	for _, stmt := range spin.Select.Body.List {
		clause := stmt.(*ast.CommClause)
		switch source := channelOf(clause); {
		case source == channel && holds(clause, isBareBreak):
			return false // its author meant to leave
		case source != nil && source != channel && holds(clause, leaves):
			exits = append(exits, source)
		}
	}
	return len(exits) > 0 && !j.sources().ClosedEarly(channel, loop.owner.syntax, exits)
}

// channelOf returns the channel of a case, or nil for the default.
func channelOf(clause *ast.CommClause) ast.Expr {
	var operation ast.Expr
	switch comm := clause.Comm.(type) {
	case *ast.SendStmt:
		return comm.Chan
	case *ast.ExprStmt:
		operation = comm.X
	case *ast.AssignStmt:
		operation = comm.Rhs[0]
	}
	if receive, ok := ast.Unparen(operation).(*ast.UnaryExpr); ok {
		return receive.X
	}
	return nil
}

func holds(root ast.Node, match func(ast.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(root)), match)
}

func isBareBreak(node ast.Node) bool {
	jump, ok := node.(*ast.BranchStmt)
	return ok && jump.Tok == token.BREAK && jump.Label == nil
}

func leaves(node ast.Node) bool {
	jump, ok := node.(*ast.BranchStmt)
	_, returns := node.(*ast.ReturnStmt)
	return returns || ok && jump.Tok != token.CONTINUE && jump.Label != nil
}
