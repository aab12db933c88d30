package loops

import (
	"go/ast"
	"go/token"
	"slices"
)

// closesLate reports whether a loop that spins on a closed channel has
// another way out, and nothing shows that the channel is closed before that is
// taken. Owners commonly close a channel only once its reader is on its way out.
func (j *judge) closesLate(loop *Loop, spin *Spin) bool {
	if spin.Form != ClosedArm || len(spin.Polled) == 0 {
		return false
	}
	channel := spin.Polled[0]
	if spin.Select == nil {
		// All that can end a loop with a plain receive is a value, and one comes first.
		return (canEnd(loop.Node) || holds(loop.Node, isBareBreak)) && j.sources().SendsLast(channel)
	}
	if canEnd(loop.Node) && j.sources().IsOwned(channel, loop.owner.syntax) {
		return true
	}
	var exits, flagging []ast.Expr
	expected := false // the loop asks whether the channel is closed
	for _, stmt := range spin.Select.Body.List {
		clause := stmt.(*ast.CommClause)
		switch source := channelOf(clause); {
		case source == channel && holds(clause, isBareBreak):
			return false // its author meant to leave
		case source == channel:
			receive, ok := clause.Comm.(*ast.AssignStmt)
			expected = ok && len(receive.Lhs) == 2
		case source == nil:
		case holds(clause, leaves):
			exits = append(exits, source)
		case holds(clause, func(node ast.Node) bool { return j.setsExitFlag(loop, node) }):
			flagging = append(flagging, source)
		}
	}
	if !expected {
		exits = append(exits, flagging...)
	}
	return len(exits) > 0 && !j.sources().ClosedEarly(channel, loop.owner.syntax, exits)
}

func canEnd(loop ast.Node) bool {
	header, ok := loop.(*ast.ForStmt)
	return ok && header.Cond != nil || holds(loop, leaves)
}

// setsExitFlag reports whether node assigns a variable that decides whether the loop goes on.
func (j *judge) setsExitFlag(loop *Loop, node ast.Node) bool {
	assign, ok := node.(*ast.AssignStmt)
	header, isFor := loop.Node.(*ast.ForStmt)
	if !ok || !isFor || assign.Tok != token.ASSIGN {
		return false
	}
	flag := j.sources().Variable(assign.Lhs[0])
	tests := func(cond ast.Expr) bool {
		return cond != nil && holds(cond, func(node ast.Node) bool {
			operand, ok := node.(ast.Expr)
			return ok && j.sources().Variable(operand) == flag
		})
	}
	return flag != nil && (tests(header.Cond) || slices.ContainsFunc(header.Body.List, func(stmt ast.Stmt) bool {
		test, ok := stmt.(*ast.IfStmt)
		return ok && tests(test.Cond) && (holds(test, leaves) || holds(test, isBareBreak))
	}))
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
	for node := range ast.Preorder(root) {
		if match(node) {
			return true
		}
	}
	return false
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
