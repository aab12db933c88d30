package preempt

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// declAt returns the file around pos, and the index of the declaration around it.
func (m *model) declAt(pos token.Pos) (*ast.File, int) {
	for _, file := range m.pass.Files {
		if file.FileStart <= pos && pos < file.FileEnd {
			i, _ := slices.BinarySearchFunc(file.Decls, pos+1, func(d ast.Decl, pos token.Pos) int { return cmp.Compare(d.Pos(), pos) })
			return file, i - 1
		}
	}
	panic("position outside the package")
}

// commentsBefore returns the comments between decl and the declaration before it.
func (m *model) commentsBefore(decl *ast.FuncDecl) []*ast.CommentGroup {
	if m.foreign {
		// A driver may have dropped the declaration before it, so only the doc comment is sure.
		if decl.Doc == nil {
			return nil
		}
		return []*ast.CommentGroup{decl.Doc}
	}
	file, i := m.declAt(decl.Pos())
	from := file.Package
	if i > 0 {
		from = file.Decls[i-1].End()
	}
	byPos := func(g *ast.CommentGroup, pos token.Pos) int { return cmp.Compare(g.Pos(), pos) }
	first, _ := slices.BinarySearchFunc(file.Comments, from, byPos)
	end, _ := slices.BinarySearchFunc(file.Comments, decl.Pos(), byPos)
	return file.Comments[first:end]
}

func (m *model) constant(e ast.Expr) constant.Value { return m.info.Types[e].Value }

// integer returns the value of an integer constant.
func (m *model) integer(e ast.Expr) (int64, bool) {
	if value := m.constant(e); value != nil {
		if value = constant.ToInt(value); value.Kind() == constant.Int {
			return constant.Int64Val(value)
		}
	}
	return 0, false
}

// builtin returns the name of the built-in function that e calls, or "".
func (m *model) builtin(e ast.Expr) string {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return ""
	}
	if b, ok := m.object(call.Fun).(*types.Builtin); ok {
		return b.Name()
	}
	return ""
}

// object returns what a name or the last part of a selector refers to.
func (m *model) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return m.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return m.info.Uses[e.Sel]
	}
	return nil
}

// local returns the variable of a function that e names, or nil.
func (m *model) local(e ast.Expr) *types.Var {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		if v, ok := m.info.ObjectOf(id).(*types.Var); ok && v.Kind() != types.PackageVar {
			return v
		}
	}
	return nil
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == "_"
}

// fold simplifies a condition as the compiler does before it counts the cost
// (staticBool in cmd/compile/internal/noder/writer.go). It returns what is left
// to evaluate, and the outcome if that is known.
func (m *model) fold(e ast.Expr) (rest ast.Expr, outcome, known bool) {
	if value := m.constant(e); value != nil {
		return e, constant.BoolVal(value), true
	}
	logical, ok := e.(*ast.BinaryExpr)
	if !ok || logical.Op != token.LAND && logical.Op != token.LOR {
		return e, false, false
	}
	decisive := logical.Op == token.LOR
	x, left, leftKnown := m.fold(logical.X)
	if leftKnown && left == decisive {
		return x, left, true
	}
	y, right, rightKnown := m.fold(logical.Y)
	if leftKnown && m.constant(x) != nil {
		return y, right, rightKnown
	}
	if x != logical.X || y != logical.Y {
		e = &ast.BinaryExpr{X: x, OpPos: logical.OpPos, Op: logical.Op, Y: y}
	}
	return e, right, rightKnown && (leftKnown || right == decisive)
}

// terminates reports whether the compiler drops the statements after s.
func (m *model) terminates(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.BranchStmt:
		return s.Tok == token.GOTO
	case *ast.ReturnStmt:
		return true
	case *ast.ExprStmt:
		return m.builtin(s.X) == "panic"
	case *ast.IfStmt:
		_, outcome, known := m.fold(s.Cond)
		return (known && outcome || m.terminates(s.Else)) && (known && !outcome || m.terminates(s.Body))
	case *ast.BlockStmt:
		return len(s.List) > 0 && m.terminates(s.List[len(s.List)-1])
	}
	return false
}

// chosenClause reports whether constants decide a switch, and for which clause, if any.
func (m *model) chosenClause(s *ast.SwitchStmt) (chosen *ast.CaseClause, decided bool) {
	tag := constant.MakeBool(true)
	if s.Tag != nil {
		tag = m.constant(s.Tag)
	}
	if tag == nil {
		return nil, false
	}
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			chosen = clause
		}
		for _, e := range clause.List {
			value := m.constant(e)
			if value == nil {
				return nil, false
			}
			if constant.Compare(tag, token.EQL, value) {
				return clause, !fallsThrough(clause)
			}
		}
	}
	return chosen, chosen == nil || !fallsThrough(chosen)
}

func fallsThrough(clause *ast.CaseClause) bool {
	if len(clause.Body) == 0 {
		return false
	}
	branch, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt)
	return ok && branch.Tok == token.FALLTHROUGH
}

// entered reports whether constants show that a loop's body runs at least once.
func (m *model) entered(loop *ast.ForStmt) bool {
	init, ok := loop.Init.(*ast.AssignStmt)
	test, isBinary := loop.Cond.(*ast.BinaryExpr)
	if !ok || !isBinary || len(init.Lhs) != 1 || init.Tok != token.DEFINE || m.local(test.X) != m.local(init.Lhs[0]) {
		return false
	}
	first, firstKnown := m.integer(init.Rhs[0])
	limit, limitKnown := m.integer(test.Y)
	return firstKnown && limitKnown && constant.Compare(constant.MakeInt64(first), test.Op, constant.MakeInt64(limit))
}

// lastName returns the f of f, x.f or f[T].
func lastName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.IndexListExpr:
		return lastName(e.X)
	}
	return nil
}

// hasCall reports whether evaluating e makes a call or receives from a channel.
func (m *model) hasCall(e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			found = found || !m.info.Types[n.Fun].IsType() && m.constant(n) == nil && m.builtin(n) != "new"
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		}
		return !found
	})
	return found
}

// isStatic reports whether e is a constant or a struct of constants, which an
// interface can point to without allocating.
func (m *model) isStatic(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.KeyValueExpr:
		return m.isStatic(e.Value)
	case *ast.CompositeLit:
		return is[*types.Struct](m.info.TypeOf(e)) && !slices.ContainsFunc(e.Elts, func(e ast.Expr) bool { return !m.isStatic(e) })
	}
	return m.constant(e) != nil
}
