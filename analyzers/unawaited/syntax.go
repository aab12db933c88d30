package unawaited

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
)

// declAt returns the function declaration around a position, or nil.
func (c *checker) declAt(pos token.Pos) *ast.FuncDecl {
	decl, _ := c.topLevel(pos).(*ast.FuncDecl)
	return decl
}

func (c *checker) topLevel(pos token.Pos) ast.Decl {
	if file := c.File(pos); file != nil {
		if i := sort.Search(len(file.Decls), func(i int) bool { return pos < file.Decls[i].End() }); i < len(file.Decls) {
			return file.Decls[i]
		}
	}
	return nil
}

// syntax returns the statement or expression that an instruction comes from, or nil.
func (c *checker) syntax(instr ssa.Instruction) ast.Node {
	if instr == nil {
		return nil
	}
	// An index, because a search for each of a function's starts would be quadratic.
	if decl := c.topLevel(instr.Pos()); decl != nil && c.nodes[decl.Pos()] == nil {
		c.nodes[decl.Pos()] = decl
		for n := range ast.Preorder(decl) {
			switch n := n.(type) {
			case *ast.CallExpr:
				c.nodes[n.Lparen] = n
			case *ast.SendStmt:
				c.nodes[n.Arrow] = n
			case *ast.BinaryExpr:
				c.nodes[n.OpPos] = n
			case *ast.UnaryExpr, *ast.GoStmt, *ast.DeferStmt, *ast.ReturnStmt, *ast.RangeStmt, *ast.SelectStmt:
				c.nodes[n.Pos()] = n
			}
		}
	}
	return c.nodes[instr.Pos()]
}

// headline is the span of a node without the bodies in it.
func (c *checker) headline(n ast.Node) site.Span {
	end := n.End()
	ast.Inspect(n, func(n ast.Node) bool {
		if body, ok := n.(*ast.BlockStmt); ok {
			end = min(end, body.Lbrace)
		}
		return n != nil && n.Pos() < end
	})
	return c.Between(n.Pos(), end)
}

func (c *checker) spanOf(instr ssa.Instruction) site.Span {
	if branch, ok := instr.(*ssa.If); ok { // a poll
		instr, _ = branch.Cond.(ssa.Instruction)
	}
	switch n := c.syntax(instr).(type) {
	case nil:
		return site.Span{}
	case *ast.RangeStmt, *ast.SelectStmt:
		return c.headline(n)
	default:
		return c.Span(n)
	}
}

// spans returns the distinct places of some instructions, in source order.
func (c *checker) spans(instrs []ssa.Instruction) []site.Span {
	var spans []site.Span
	for _, instr := range instrs {
		if span := c.spanOf(instr); span.IsValid() {
			spans = append(spans, span)
		}
	}
	slices.SortFunc(spans, func(a, b site.Span) int { return int(a.Pos() - b.Pos()) })
	return slices.Compact(spans)
}

func (c *checker) exitSpan(j judgement) site.Span {
	if j.Exit == nil {
		return site.Span{}
	}
	if body := bodyOf(j.in.Syntax()); !j.Exit.Pos().IsValid() && body != nil {
		return c.Between(body.Rbrace, body.End())
	}
	return c.spanOf(j.Exit)
}

func bodyOf(fn ast.Node) *ast.BlockStmt {
	switch fn := fn.(type) {
	case *ast.FuncDecl:
		return fn.Body
	case *ast.FuncLit:
		return fn.Body
	}
	return nil
}

// callOf returns the call that a start's statement makes, or nil.
func callOf(stmt ast.Node) *ast.CallExpr {
	switch stmt := stmt.(type) {
	case *ast.GoStmt:
		return stmt.Call
	case *ast.DeferStmt:
		return stmt.Call
	case *ast.ExprStmt:
		return callOf(stmt.X)
	case *ast.CallExpr:
		return stmt
	}
	return nil
}

// subject names a goroutine in the user's terms.
func (c *checker) subject(stmt ast.Node) string {
	call := callOf(stmt)
	if call == nil {
		return "goroutine"
	}
	name := calleeName(call.Fun)
	switch _, direct := stmt.(*ast.GoStmt); {
	case name == "":
		return "goroutine"
	case direct:
		return "goroutine running " + name
	}
	return "goroutine started by " + name
}

// calleeName returns a name such as "f", "pool.Go" or, after a longer expression, "Go".
func calleeName(fun ast.Expr) string {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.IndexExpr:
		return calleeName(fun.X)
	case *ast.SelectorExpr:
		if _, ok := fun.X.(*ast.Ident); ok {
			return types.ExprString(fun)
		}
		return fun.Sel.Name
	}
	return ""
}
