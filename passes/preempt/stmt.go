package preempt

import (
	"go/ast"
	"go/token"
	"go/types"
)

func (w *walker) stmts(list []ast.Stmt) {
	lastLabel := -1
	for i, s := range list {
		if _, ok := s.(*ast.LabeledStmt); ok {
			lastLabel = i
		}
	}
	for i, s := range list {
		w.stmt(s, "")
		if i >= lastLabel && i+1 < len(list) && w.here.levels == 0 && w.terminates(s) {
			return
		}
	}
}

func (w *walker) stmt(s ast.Stmt, label string) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		w.stmts(s.List)
	case *ast.ExprStmt:
		w.expr(s.X)
	case *ast.DeclStmt:
		w.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			w.assign(s.Lhs, s.Rhs, s.Tok == token.DEFINE)
			break
		}
		w.count(1)
		w.store(s.Lhs[0], nil, false)
		w.expr(s.Rhs[0])
		w.emit(s, w.operator(s.Tok-token.ADD_ASSIGN+token.ADD, s.Lhs[0], s.Rhs[0]))
	case *ast.IncDecStmt:
		w.count(2)
		_, signKnown := w.guardedBound(s.X, false)
		w.store(s.X, nil, false)
		if signKnown && s.Tok == token.INC {
			w.addGuard(guard{value: s.X})
		}
	case *ast.SendStmt:
		w.count(1)
		w.expr(s.Chan)
		w.value(s.Value, core(w.info.TypeOf(s.Chan)).(*types.Chan).Elem())
		w.emit(s, chanSend)
	case *ast.GoStmt:
		w.postpone(s, s.Call, "it has a go statement", goStatement)
	case *ast.DeferStmt:
		w.postpone(s, s.Call, "it uses defer", deferral)
	case *ast.ReturnStmt:
		w.count(1)
		w.values(s.Results, func(i int) types.Type { return w.signature.Results().At(i).Type() })
		w.leave(token.RETURN, "")
	case *ast.BranchStmt:
		w.branchStmt(s)
	case *ast.LabeledStmt:
		w.count(1)
		w.here = w.here.or(w.land(token.GOTO, s.Label.Name))
		if w.here.levels == 0 {
			w.here.levels = free | presumed // only a later goto leads here
		}
		w.stmt(s.Stmt, s.Label.Name)
	case *ast.IfStmt:
		w.ifStmt(s)
	case *ast.ForStmt:
		w.forStmt(s, label)
	case *ast.RangeStmt:
		w.rangeStmt(s, label)
	case *ast.SwitchStmt:
		w.switchStmt(s, label)
	case *ast.TypeSwitchStmt:
		w.typeSwitch(s, label)
	case *ast.SelectStmt:
		w.selectStmt(s, label)
	}
}

func (w *walker) branchStmt(s *ast.BranchStmt) {
	if s.Tok == token.FALLTHROUGH {
		return
	}
	w.count(1)
	label := ""
	if s.Label != nil {
		label = s.Label.Name
	}
	w.leave(s.Tok, label)
}

func (w *walker) postpone(s ast.Stmt, call *ast.CallExpr, reason string, op *operation) {
	w.forbidInlining(reason)
	w.count(2)
	for _, arg := range call.Args {
		w.expr(arg)
	}
	w.emit(s, op)
	if w.postponed == nil {
		w.postponed = map[*ast.CallExpr]bool{}
	}
	w.postponed[call] = true
}

func (w *walker) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
		}
		if len(spec.Values) > 0 {
			w.assign(names, spec.Values, true)
			continue
		}
		for _, name := range names {
			w.count(1)
			w.store(name, nil, true)
		}
	}
}

func (w *walker) assign(targets, sources []ast.Expr, define bool) {
	w.count(1)
	typeOf := func(i int) types.Type {
		if isBlank(targets[i]) {
			return nil
		}
		return w.info.TypeOf(targets[i])
	}
	if len(targets) != len(sources) {
		w.spread(sources[0], typeOf)
		for _, target := range targets {
			w.store(target, nil, define)
		}
		return
	}
	for i, target := range targets {
		if w.allocates(sources[i]) && w.staysLocal(target) {
			w.confined(sources[i])
		} else {
			w.value(sources[i], typeOf(i))
		}
		w.store(target, sources[i], define)
		w.relateAssigned(target, sources[i])
	}
}

// store evaluates the target of an assignment. source may be nil.
func (w *walker) store(target, source ast.Expr, define bool) {
	target = ast.Unparen(target)
	if id, ok := target.(*ast.Ident); ok {
		if id.Name == "_" {
			w.count(1)
			return
		}
		if v := w.info.Defs[id]; define && v != nil {
			w.count(3) // a declaration with the name, and the name again
			w.reserve(v.Type())
			return
		}
	}
	w.expr(target)
	w.forget(target)
	if index, ok := target.(*ast.IndexExpr); ok && w.here.witness.at == index {
		w.here.witness.op = mapUpdate
	}
	if w.layoutOf(w.info.TypeOf(target)).pointers && w.frameVariable(target) == nil && !w.truncates(target, source) {
		w.noteCall(Yes) // the write barrier
		w.Retains = true
	}
}

// truncates reports whether source is target[:n], which changes only the length.
func (w *walker) truncates(target, source ast.Expr) bool {
	slice, ok := source.(*ast.SliceExpr)
	if !ok {
		return false
	}
	low, known := int64(0), true
	if slice.Low != nil {
		low, known = w.integer(slice.Low)
	}
	return known && low == 0 && w.same(target, slice.X)
}

// same reports whether two expressions name the same variable or field.
func (m *model) same(x, y ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		y, ok := ast.Unparen(y).(*ast.Ident)
		return ok && m.info.ObjectOf(x) == m.info.ObjectOf(y)
	case *ast.SelectorExpr:
		y, ok := ast.Unparen(y).(*ast.SelectorExpr)
		return ok && x.Sel.Name == y.Sel.Name && m.same(x.X, y.X)
	case *ast.StarExpr:
		y, ok := ast.Unparen(y).(*ast.StarExpr)
		return ok && m.same(x.X, y.X)
	}
	return false
}

// frameVariable returns the variable of this function that e is, or is part of.
func (w *walker) frameVariable(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v := w.local(e); v != nil && w.owns(v) {
			return v
		}
	case *ast.SelectorExpr:
		if selection := w.info.Selections[e]; selection != nil && !selection.Indirect() {
			return w.frameVariable(e.X)
		}
		if pointer := w.local(e.X); pointer != nil && pointer.Kind() == types.LocalVar {
			use := w.variablesAt(pointer.Pos())[pointer]
			if address, ok := w.unconverted(use.value).(*ast.UnaryExpr); ok && address.Op == token.AND && !use.changes && !use.leaks {
				return w.frameVariable(address.X)
			}
		}
	case *ast.IndexExpr:
		if is[*types.Array](w.info.TypeOf(e.X)) {
			return w.frameVariable(e.X)
		}
	}
	return nil
}

func (w *walker) owns(v *types.Var) bool { return within(v.Pos(), w.fn) }

func within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }
