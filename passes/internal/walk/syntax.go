package walk

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// CallSyntax returns the call expression of an instruction, if it has one.
func (f *Function) CallSyntax(call *ssa.CallCommon) *ast.CallExpr {
	expr, _ := f.syntaxAt(call.Pos()).(*ast.CallExpr)
	return expr
}

// ChannelSyntax returns the operand of the receive whose arrow is at pos, or nil.
func (f *Function) ChannelSyntax(pos token.Pos) ast.Expr {
	if receive, ok := f.syntaxAt(pos).(*ast.UnaryExpr); ok {
		return receive.X
	}
	return nil
}

// SelectSyntax returns the statement of a select instruction.
func (f *Function) SelectSyntax(instr *ssa.Select) *ast.SelectStmt {
	stmt, _ := f.syntaxAt(instr.Pos()).(*ast.SelectStmt)
	return stmt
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
	if last := pass.Blocks[len(pass.Blocks)-1]; last != branch.Block() && last.Comment != "if.then" {
		return false
	}
	f.indexSyntax()
	return slices.ContainsFunc(f.skips, func(test ast.Expr) bool { return test.Pos() <= branch.Cond.Pos() && branch.Cond.Pos() < test.End() })
}

// syntaxAt finds a call by its left parenthesis, a receive by its arrow, or a select by its keyword.
func (f *Function) syntaxAt(pos token.Pos) ast.Node {
	f.indexSyntax()
	return f.syntax[pos]
}

func (f *Function) indexSyntax() {
	if f.syntax == nil && f.SSA.Syntax() != nil {
		f.syntax = make(map[token.Pos]ast.Node)
		ast.Inspect(f.SSA.Syntax(), func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CallExpr:
				f.syntax[node.Lparen] = node
			case *ast.UnaryExpr:
				f.syntax[node.OpPos] = node
			case *ast.SelectStmt:
				f.syntax[node.Select] = node
			case *ast.IfStmt:
				if endsInContinue(node.Body) {
					f.skips = append(f.skips, node.Cond)
				}
			case *ast.FuncLit:
				return node == f.SSA.Syntax()
			}
			return true
		})
	}
}

func endsInContinue(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	jump, ok := body.List[len(body.List)-1].(*ast.BranchStmt)
	return ok && jump.Tok == token.CONTINUE
}

// Owner returns the declaration or literal whose text holds fn's code. The
// body of a range-over-func loop is a function only in SSA.
func Owner(fn *ssa.Function) ast.Node {
	for ; fn.Parent() != nil; fn = fn.Parent() {
		if _, ok := fn.Syntax().(*ast.RangeStmt); !ok {
			break
		}
	}
	return fn.Syntax()
}
