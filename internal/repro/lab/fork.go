package lab

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Fork returns a value for Result.Untaken if there is more than one way through some code and the
// functions that it calls, so that a run may have gone another way than a finding does. A branch
// that only fails the program is no other way. Nor, if the code is a loop, is one that leaves it.
func (s *Source) Fork(code ...inspector.Cursor) string {
	seen := map[ast.Node]bool{}
	for i, roots := 0, len(code); i < len(code); i++ {
		var loop inspector.Cursor
		if _, isFor := code[i].Node().(*ast.ForStmt); isFor && i < roots {
			loop = code[i]
		}
		for cur := range code[i].Preorder() {
			callee, forks := s.forksAt(cur, loop)
			if forks {
				return "there is another way at " + s.Place(cur.Node())
			}
			if callee.Valid() && !seen[callee.Node()] {
				seen[callee.Node()] = true
				code = append(code, callee)
			}
		}
	}
	return ""
}

// forksAt also returns the function of this package that a call runs.
func (s *Source) forksAt(cur, loop inspector.Cursor) (callee inspector.Cursor, forks bool) {
	info := s.Pkg.TypesInfo
	switch n := cur.Node().(type) {
	case *ast.IfStmt:
		return callee, !s.ends(cur, n.Body, loop)
	case *ast.SwitchStmt, *ast.TypeSwitchStmt:
		return callee, true
	case *ast.SelectStmt:
		staying := slices.DeleteFunc(slices.Clone(n.Body.List), func(clause ast.Stmt) bool {
			return s.ends(cur, &ast.BlockStmt{List: clause.(*ast.CommClause).Body}, loop)
		})
		return callee, len(staying) > 1
	case *ast.BinaryExpr:
		calls := false
		for range cur.Preorder((*ast.CallExpr)(nil)) {
			calls = true
		}
		return callee, calls && (n.Op == token.LAND || n.Op == token.LOR)
	case *ast.ForStmt, *ast.RangeStmt:
		// An inner loop may run no iteration, and so skip the call that yields.
		return callee, loop.Valid() && cur != loop
	case *ast.CallExpr:
		if _, isLiteral := ast.Unparen(n.Fun).(*ast.FuncLit); isLiteral || !info.Types[n.Fun].IsValue() {
			return callee, false
		}
		fn := typeutil.StaticCallee(info, n)
		if fn == nil {
			return callee, true
		}
		if callee, ok := s.Declaration(fn); ok {
			return callee, false
		}
		first, _, _ := strings.Cut(fn.Pkg().Path(), "/")
		return inspector.Cursor{}, strings.Contains(first, ".") || s.Listing.Module.Holds(fn.Pkg().Path())
	}
	return callee, false
}

// ends reports whether a block under a branch ends by failing the program or by leaving the loop, which may be invalid.
func (s *Source) ends(branch inspector.Cursor, block *ast.BlockStmt, loop inspector.Cursor) bool {
	if len(block.List) == 0 {
		return false
	}
	var inLiteral, inBreakable bool
	for outer := range branch.Enclosing() {
		if outer == loop {
			break
		}
		switch outer.Node().(type) {
		case *ast.FuncLit:
			inLiteral = true
		case *ast.SelectStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			inBreakable = true
		}
	}
	switch last := block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt:
		return loop.Valid() && !inLiteral
	case *ast.BranchStmt:
		return loop.Valid() && last.Tok == token.BREAK && last.Label == nil && !inBreakable
	case *ast.ExprStmt:
		call, _ := last.X.(*ast.CallExpr)
		if name := s.CalledName(last.X); name == "os.Exit" {
			status := s.Pkg.TypesInfo.Types[call.Args[0]].Value
			return status != nil && constant.Sign(status) != 0
		} else if strings.HasPrefix(name, "log.Fatal") {
			return true
		}
		return call != nil && typeutil.Callee(s.Pkg.TypesInfo, call) == types.Universe.Lookup("panic")
	}
	return false
}
