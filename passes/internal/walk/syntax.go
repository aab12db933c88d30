package walk

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// Syntax returns the node that has a token at pos: a call for its left parenthesis, a
// receive for its arrow, a select for its keyword. It is nil if there is none.
func (f *Function) Syntax(pos token.Pos) ast.Node {
	if cur, ok := f.engine.Syntax.At(pos); ok {
		return cur.Node()
	}
	return nil
}

// CallSyntax returns the call expression of an instruction, if it has one.
func (f *Function) CallSyntax(call *ssa.CallCommon) *ast.CallExpr {
	expr, _ := f.Syntax(call.Pos()).(*ast.CallExpr)
	return expr
}

// Clause returns the case of one arm of a select, or nil.
func (f *Function) Clause(choice *ssa.Select, arm int) *ast.CommClause {
	if cur, ok := f.engine.Syntax.At(choice.States[arm].Pos); ok {
		for clause := range cur.Enclosing((*ast.CommClause)(nil)) {
			return clause.Node().(*ast.CommClause)
		}
	}
	return nil
}

// IsBareBreak reports whether node is a break with no label.
func IsBareBreak(node ast.Node) bool {
	jump, ok := node.(*ast.BranchStmt)
	return ok && jump.Tok == token.BREAK && jump.Label == nil
}

// EndsInContinue reports whether the last test of a pass leads into an if
// statement's body that ends in a continue.
func (f *Function) EndsInContinue(pass *Path) bool {
	if len(pass.Conditions) == 0 {
		return false
	}
	branch, ok := pass.Conditions[len(pass.Conditions)-1].At.(*ssa.If)
	if !ok {
		return false
	}
	// The builder leaves no block for a body that only jumps.
	if last := pass.Blocks[len(pass.Blocks)-1]; last != branch.Block() && ssaindex.RoleOf(last) != ssaindex.IfThen {
		return false
	}
	cur, ok := f.engine.Syntax.At(branch.Cond.Pos())
	if !ok {
		return false
	}
	for outer := range cur.Enclosing((*ast.IfStmt)(nil)) {
		stmt := outer.Node().(*ast.IfStmt)
		if branch.Cond.Pos() < stmt.Cond.Pos() || branch.Cond.Pos() >= stmt.Cond.End() || len(stmt.Body.List) == 0 {
			break
		}
		jump, ok := stmt.Body.List[len(stmt.Body.List)-1].(*ast.BranchStmt)
		return ok && jump.Tok == token.CONTINUE
	}
	return false
}

// Owner returns the declaration or literal whose text holds fn's code. The
// body of a range-over-func loop is a function only in SSA.
func Owner(fn *ssa.Function) ast.Node {
	for ssaindex.IsLoopBody(fn) {
		fn = fn.Parent()
	}
	return fn.Syntax()
}

// variadic returns the operands that v lists, if it is the last argument of a variadic call.
func variadic(v ssa.Value) (operands []ssa.Value) {
	slice, ok := v.(*ssa.Slice)
	if !ok || !ssaindex.IsVarargs(slice.X) {
		return nil
	}
	for _, user := range *slice.X.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			for _, user := range *element.Referrers() {
				if store, ok := user.(*ssa.Store); ok {
					operands = append(operands, store.Val)
				}
			}
		}
	}
	return operands
}
