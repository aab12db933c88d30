package loopcapture

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// fix gives the goroutine a copy of the value that it was started with.
//
// That is safe when the goroutine only reads the value, and does so before
// anything that could wait or write. The scheduler may run it that far as soon
// as it starts, so the copy holds what the program could have seen anyway. A
// goroutine that reads later may be meant to see a later value.
func (c *checker) fix(g *goroutine, s *shared) *site.Fix {
	first := s.conflicts[0]
	f := c.fixer()
	stmt, literal := f.start(g.syntax.Node())
	v := f.Var(base(first.expr).Node())
	if stmt == nil || v == nil || v.IsField() || slices.ContainsFunc(s.conflicts, func(k conflict) bool { return !premise.Holds(stmt, k.expr.Node().Pos()) }) {
		return nil
	}
	switch loop := g.around.Node(); {
	case f.wantsLatest(loop, v) || f.completedLater(loop, stmt, v):
	case s.contents && first.handed && len(s.conflicts) == 1:
		return f.cloneOperand(f.Find(first.expr.Node()), s.name)
	case s.contents || isVariable(first.use.Place):
		return f.copyAtStart(loop, stmt, literal, v, s.contents && !premise.Is[*types.Array](v.Type()))
	}
	return nil
}

// A fixer builds fixes from syntax and types.
type fixer struct {
	*report.Reporter
	*premise.Code
	copies   map[copyName]bool
	followed map[loopVariable]bool
}

type loopVariable struct {
	loop ast.Node
	v    *types.Var
}

func (c *checker) fixer() fixer { return fixer{c.Reporter, c.Code(), c.copies, c.followed} }

// A copyName is a variable that a fix declares in a block.
type copyName struct {
	block ast.Node
	name  string
}

// start returns the statement of a go statement or a group's Go, which start a
// goroutine at once, and the literal that it runs, if any. The statement is nil
// for any other start, or if evaluating its operands runs code.
func (f fixer) start(node ast.Node) (ast.Stmt, *ast.FuncLit) {
	if stmt, ok := node.(*ast.GoStmt); ok {
		if literal, _ := stmt.Call.Fun.(*ast.FuncLit); !f.Acts(stmt.Call.Args...) && (literal != nil || !f.Acts(stmt.Call.Fun)) {
			return stmt, literal
		}
	} else if call, ok := node.(*ast.CallExpr); ok && slices.Contains([]string{"(*sync.WaitGroup).Go", "(*golang.org/x/sync/errgroup.Group).Go"}, f.Name(call)) {
		stmt, isStmt := f.Find(call).Parent().Node().(*ast.ExprStmt)
		if literal, ok := call.Args[0].(*ast.FuncLit); ok && isStmt && !f.Acts(call.Fun) {
			return stmt, literal
		}
	}
	return nil, nil
}

// wantsLatest looks for signs that goroutines are meant to follow v as it
// changes: one polls it, or can tell it from a snapshot, as a debounce does.
func (f fixer) wantsLatest(loop ast.Node, v *types.Var) bool {
	wants, known := f.followed[loopVariable{loop, v}]
	if known {
		return wants
	}
	wants = slices.ContainsFunc(f.Within(loop, v), func(m inspector.Cursor) bool {
		if fn := premise.Func(m); !premise.Holds(fn, loop.Pos()) {
			test, ok := m.Parent().Node().(*ast.BinaryExpr)
			compared := ok && test.Op.Precedence() == token.EQL.Precedence() && f.Var(test.X) != nil && f.Var(test.Y) != nil
			return compared || f.polls(fn, m.Node().Pos())
		}
		if call, ok := m.Parent().Node().(*ast.CallExpr); ok {
			_, literal := call.Fun.(*ast.FuncLit)
			return literal
		}
		return m.ParentEdgeKind() == edge.AssignStmt_Rhs || m.ParentEdgeKind() == edge.ValueSpec_Values
	})
	f.followed[loopVariable{loop, v}] = wants
	return wants
}

// polls reports whether pos lies in a loop of fn that neither counts nor walks over data.
func (f fixer) polls(fn ast.Node, pos token.Pos) bool {
	return premise.Has(fn, func(loop *ast.ForStmt) bool { return loop.Post == nil && premise.Holds(loop, pos) }) ||
		premise.Has(fn, func(loop *ast.RangeStmt) bool {
			return premise.Is[*types.Chan](f.TypeOf(loop.X)) && premise.Holds(loop.Body, pos)
		})
}

// completedLater reports whether the iteration may go on filling v after the
// start. Only v++ and v = v[:0] plainly prepare the next one.
func (f fixer) completedLater(loop ast.Node, stmt ast.Stmt, v *types.Var) bool {
	return slices.ContainsFunc(f.Within(loop, v), func(m inspector.Cursor) bool {
		if m.Node().Pos() < stmt.End() || m.ParentEdgeKind() == edge.IncDecStmt_X {
			return false
		}
		for outer := range m.Enclosing((*ast.AssignStmt)(nil)) {
			if types.ExprString(outer.Node().(*ast.AssignStmt).Rhs[0]) == v.Name()+"[:0]" {
				return false
			}
		}
		return f.Writes(m) || !f.Escapes(m) && isReference(v.Type()) && !f.onlyReads(m, 0)
	})
}

// readsFirst reports whether body evaluates a mention once, and before anything
// that can wait, run other code, or write to more than a variable.
func (f fixer) readsFirst(body *ast.BlockStmt, mention inspector.Cursor) bool {
	// The calls and receives of a statement may come ahead of its other operands, as in f(v, <-ch).
	pos, end := mention.Node().Pos(), token.NoPos
	for outer := range mention.Enclosing() {
		if end = outer.Node().End(); outer.ParentEdgeKind() == edge.RangeStmt_X || outer.ParentEdgeKind() == edge.IfStmt_Cond || outer.ParentEdgeKind() == edge.BlockStmt_List {
			break
		}
	}
	ahead := func(n ast.Node) bool { return n.Pos() < end && !premise.Holds(n, pos) }
	return !premise.Has(body, func(n ast.Node) bool {
		indirect := func(e ast.Expr) bool { return !isIdent(e) }
		switch n := n.(type) {
		case *ast.FuncLit, *ast.ForStmt, *ast.SelectStmt, *ast.LabeledStmt:
			return n.Pos() < pos
		case *ast.RangeStmt:
			return n.Body.Pos() < pos || premise.Holds(n.X, pos) && premise.Has(n.Body, premise.Waits)
		case *ast.CallExpr:
			return ahead(n) && !f.Prompt(n) && f.Find(n).ParentEdgeKind() != edge.DeferStmt_Call
		case *ast.AssignStmt:
			return n.End() <= pos && slices.ContainsFunc(n.Lhs, indirect)
		case *ast.IncDecStmt:
			return n.End() <= pos && indirect(n.X)
		}
		return ahead(n) && premise.Waits(n)
	})
}

// copyAtStart declares a copy of v, or a clone of its contents, ahead of the start.
func (f fixer) copyAtStart(loop ast.Node, stmt ast.Stmt, literal *ast.FuncLit, v *types.Var, contents bool) *site.Fix {
	mentions := f.Within(stmt, v)
	// A decoder that is given &v may reuse the memory that a copy would share.
	shallow := holds(v.Type(), isReference) && slices.ContainsFunc(f.Within(loop, v), func(m inspector.Cursor) bool { return f.UseOf(m) == premise.Address })
	if hasLock(v.Type()) || shallow || premise.Holds(stmt, v.Pos()) || len(mentions) == 0 {
		return nil
	}
	for _, m := range mentions {
		captured := literal != nil && premise.Holds(literal, m.Node().Pos())
		if !isIdent(m.Node()) || captured && !f.readsFirst(literal.Body, m) || contents && !f.onlyReads(m, 0) ||
			f.Writes(m) && (f.UseOf(m) != premise.Address || !f.onlyReads(m.Parent(), 0)) {
			return nil
		}
	}
	cur, name := f.Find(stmt), v.Name()
	block := cur.Parent().Node()
	// A goto may not jump over a declaration.
	if premise.Has(block, func(n *ast.LabeledStmt) bool { return n.Pos() > stmt.Pos() }) {
		return nil
	}
	fix := f.Fix("copy " + name + " for the goroutine")
	if f.declares(block, name) || hasBareReturn(block) || slices.ContainsFunc(f.Within(block, v), func(m inspector.Cursor) bool { return m.Node().Pos() >= stmt.End() }) {
		name = f.FreshName(stmt.Pos(), v.Name()+"Copy")
		for n := 2; f.copies[copyName{block, name}] || premise.Has(block, func(id *ast.Ident) bool { return id.Name == name }); n++ {
			name = f.FreshName(stmt.Pos(), fmt.Sprint(v.Name(), "Copy", n))
		}
		f.copies[copyName{block, name}] = true
		for _, m := range mentions {
			fix.Replace(m.Node().Pos(), m.Node().End(), name)
		}
	}
	before, after, ok := "", "", true
	if contents {
		before, after, ok = f.clone(fix, stmt, v.Type())
	}
	if fix.InsertBefore(stmt, name+" := "+before+v.Name()+after); !ok {
		return nil
	}
	return fix.Done()
}

// declares reports whether the scope of a block or clause has a name.
func (f fixer) declares(block ast.Node, name string) bool {
	scope := f.Scopes[block]
	return scope == nil || scope.Lookup(name) != nil // a function's body has its parameters' scope
}

func hasBareReturn(block ast.Node) bool {
	return premise.Has(block, func(ret *ast.ReturnStmt) bool { return len(ret.Results) == 0 })
}
