package sources

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/knowledge"
)

// A closing is a call of close.
type closing struct {
	call     *ast.CallExpr
	function ast.Node   // the innermost one that holds it
	block    []ast.Stmt // the statements beside it
	deferred bool
	optional bool // a branch or a case holds it
}

func newClosing(call *ast.CallExpr, stack []ast.Node) closing {
	c := closing{call: call}
	for i, node := range stack {
		switch node := node.(type) {
		case *ast.FuncDecl:
			c.function = node
		case *ast.FuncLit:
			// A literal that is deferred, or handed to Once.Do, runs as part of its parent.
			if _, isCall := stack[i-1].(*ast.CallExpr); !isCall || c.function == nil || is[*ast.GoStmt](stack[i-2]) {
				c.function, c.deferred, c.optional = node, false, false
			}
		case *ast.DeferStmt:
			c.deferred = true
		case *ast.IfStmt, *ast.CaseClause, *ast.CommClause:
			c.optional = true
		case *ast.BlockStmt:
			c.block = node.List
		}
	}
	return c
}

func is[T ast.Node](node ast.Node) bool {
	_, ok := node.(T)
	return ok
}

func (x *Index) visitCase(clause *ast.CommClause) {
	comm, ok := clause.Comm.(*ast.ExprStmt)
	if !ok || len(clause.Body) == 0 {
		return
	}
	jump, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt)
	carries, _ := x.info.TypeOf(comm.X).Underlying().(*types.Struct)
	if ok && jump.Tok == token.BREAK && jump.Label == nil && carries != nil && carries.NumFields() == 0 {
		x.stops = append(x.stops, ast.Unparen(comm.X).(*ast.UnaryExpr).X)
	}
}

// Closed reports whether a channel is a context's, is a caller's stop signal, or is
// made in one place and closed in another. One that is replaced when it is closed is none.
func (x *Index) Closed(channel ast.Expr) bool {
	t := x.trace(channel)
	return len(t.origins) <= 1 && (x.isDone(t) || len(x.closingsOf(t)) > 0 || t.open && len(t.origins) == 0 && slices.Contains(x.stops, channel))
}

// ClosedEarly reports whether the package closes a channel while a loop in
// function may go on: elsewhere, for certain, and without signalling on one of its exits.
func (x *Index) ClosedEarly(channel ast.Expr, function ast.Node, exits []ast.Expr) bool {
	t := x.trace(channel)
	return x.isDone(t) || slices.ContainsFunc(x.closingsOf(t), func(c closing) bool {
		return (c.function != function || !c.deferred && c.call.Pos() < channel.Pos()) && !c.optional && !x.signalsToo(c, exits)
	})
}

// SendsLast reports whether each close of a channel has a send on it in the same block.
func (x *Index) SendsLast(channel ast.Expr) bool {
	closings := x.closingsOf(x.trace(channel))
	return len(closings) > 0 && !slices.ContainsFunc(closings, func(c closing) bool {
		return !slices.ContainsFunc(c.block, func(stmt ast.Stmt) bool {
			send, ok := stmt.(*ast.SendStmt)
			return ok && x.wakes(send.Chan, channel)
		})
	})
}

// IsOwned reports whether a channel belongs to an object, other than a context, that
// function got from a call. It lasts until the function is done with that object.
func (x *Index) IsOwned(channel ast.Expr, function ast.Node) bool {
	part := ast.Unparen(channel)
	if call, ok := part.(*ast.CallExpr); ok {
		part = call.Fun
	}
	selector, ok := part.(*ast.SelectorExpr)
	if !ok || x.isDone(x.trace(channel)) {
		return false
	}
	object := x.Variable(selector.X)
	for node := range ast.Preorder(function) {
		if assign, ok := node.(*ast.AssignStmt); ok && object != nil && x.Variable(assign.Lhs[0]) == object {
			return assign.Tok == token.DEFINE && is[*ast.CallExpr](assign.Rhs[0]) && !x.starts(function, object)
		}
	}
	return false
}

// starts reports whether a function hands an object to a goroutine, which may then close it.
func (x *Index) starts(function ast.Node, object *types.Var) bool {
	for node := range ast.Preorder(function) {
		if start, ok := node.(*ast.GoStmt); ok {
			for part := range ast.Preorder(start) {
				if id, ok := part.(*ast.Ident); ok && x.Variable(id) == object {
					return true
				}
			}
		}
	}
	return false
}

func (x *Index) isDone(t *trace) bool {
	return slices.ContainsFunc(t.origins, func(origin ast.Expr) bool {
		call, ok := origin.(*ast.CallExpr)
		if !ok {
			return false
		}
		fn, ok := typeutil.Callee(x.info, call).(*types.Func)
		return ok && knowledge.ConductOf(fn) == knowledge.GetsDone
	})
}

func (x *Index) closingsOf(t *trace) []closing {
	var all []closing
	for _, v := range t.through {
		all = append(all, x.closed[v]...)
	}
	return slices.DeleteFunc(all, x.endsProgram)
}

// endsProgram reports whether a channel is closed only as main returns.
func (x *Index) endsProgram(c closing) bool {
	decl, ok := c.function.(*ast.FuncDecl)
	if !ok || decl.Recv != nil || decl.Name.Name != "main" || x.info.Defs[decl.Name].Pkg().Name() != "main" {
		return false
	}
	last, _ := decl.Body.List[len(decl.Body.List)-1].(*ast.ExprStmt)
	return c.deferred || last != nil && last.X == c.call
}

// signalsToo reports whether the closer has woken one of the exits by then, or does so at once.
func (x *Index) signalsToo(c closing, exits []ast.Expr) bool {
	deadline := c.call.End()
	own := slices.IndexFunc(c.block, func(stmt ast.Stmt) bool { return stmt.End() >= deadline })
	for _, stmt := range c.block[own+1:] {
		if x.signalled(stmt) == nil {
			break
		}
		deadline = stmt.End()
	}
	for node := range ast.Preorder(c.function) {
		if node.Pos() >= deadline && !c.deferred {
			break
		}
		if signalled := x.signalled(node); signalled != nil && slices.ContainsFunc(exits, func(exit ast.Expr) bool { return x.wakes(signalled, exit) }) {
			return true
		}
	}
	return false
}

// signalled returns the channel that a statement closes or sends on, or the cancel func that it calls.
func (x *Index) signalled(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.SendStmt:
		return node.Chan
	case *ast.ExprStmt:
		call, ok := node.X.(*ast.CallExpr)
		if !ok {
			return nil
		}
		if builtin, ok := typeutil.Callee(x.info, call).(*types.Builtin); ok && builtin.Name() == "close" {
			return call.Args[0]
		}
		if v := x.Variable(call.Fun); v != nil && len(call.Args) <= 1 {
			return call.Fun
		}
	}
	return nil
}

func (x *Index) wakes(signalled, exit ast.Expr) bool {
	t := x.trace(exit)
	if _, isFunc := x.info.TypeOf(signalled).Underlying().(*types.Signature); isFunc {
		return x.isDone(t)
	}
	return slices.ContainsFunc(x.trace(signalled).through, func(v *types.Var) bool { return slices.Contains(t.through, v) })
}
