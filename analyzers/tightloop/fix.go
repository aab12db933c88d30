package tightloop

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// yieldFix yields wherever an iteration ends, so that a wait that is over at
// once costs nothing.
//
// A yield is safe because the scheduler may preempt a goroutine there in any
// case, unless the code has opted out of that. It is a cure only if the wait can
// end: otherwise it would hide the finding and leave the hang.
func yieldFix(r *report.Reporter, node ast.Node) *site.Fix {
	loop, ok := node.(*ast.ForStmt)
	if !ok || mayForbidYield(r.Code(), loop) || !canEnd(r.Code(), loop, loop, 0) {
		return nil
	}
	fix := r.Fix("yield in the loop")
	yield := func(pos token.Pos) string { return fix.Qualified(pos, "runtime", "Gosched") + "()" }
	var labelled bool
	ast.PreorderStack(loop.Body, nil, func(node ast.Node, stack []ast.Node) bool {
		if jump, ok := node.(*ast.BranchStmt); ok && jump.Tok == token.CONTINUE {
			if jump.Label != nil {
				labelled = true
			} else if !insideLoop(stack) {
				fix.InsertBefore(jump, yield(jump.Pos()))
			}
		}
		return true
	})
	if labelled {
		// The label may be this loop's, so only the top is sure to be passed.
		fix = r.Fix("yield in the loop")
		fix.Prepend(loop.Body, yield(loop.Body.Lbrace+1))
	} else if !endsInJump(loop.Body) {
		fix.Append(loop.Body, yield(loop.Body.Rbrace-1))
	}
	return fix.Done()
}

// mayForbidYield reports whether the loop's function has a directive for the
// runtime, or the package can pin a goroutine, as a caller may have done.
func mayForbidYield(code *premise.Code, loop *ast.ForStmt) bool {
	for decl := range code.Find(loop).Enclosing((*ast.FuncDecl)(nil)) {
		if doc := decl.Node().(*ast.FuncDecl).Doc; doc != nil && premise.Has(doc, func(c *ast.Comment) bool {
			return strings.HasPrefix(c.Text, "//go:") && c.Text != "//go:noinline"
		}) {
			return true
		}
	}
	return code.Linked("procPin")
}

// canEnd reports whether part, which loop runs, reads something that another
// goroutine can write.
func canEnd(code *premise.Code, loop *ast.ForStmt, part ast.Node, depth int) bool {
	return premise.Has(part, func(e ast.Expr) bool {
		if call, ok := e.(*ast.CallExpr); ok {
			_, body := code.Callee(call)
			return body != nil && depth < 3 && canEnd(code, loop, body, depth+1)
		}
		v := code.Var(e)
		return v != nil && !premise.Holds(part, v.Pos()) && isPolled(code, code.Find(e)) && isShared(code, loop, e)
	})
}

// isPolled tells what a loop looks at from the path to it, and from a lock that it holds meanwhile.
func isPolled(code *premise.Code, cur inspector.Cursor) bool {
	selector, ok := cur.Parent().Node().(*ast.SelectorExpr)
	return !ok || code.Var(selector) == nil && !slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock"}, selector.Sel.Name)
}

// isShared reports whether code outside the loop can write the variable or field e.
func isShared(code *premise.Code, loop *ast.ForStmt, e ast.Expr) bool {
	v := code.Var(e)
	switch v.Type().Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature, *types.Interface:
		return true
	}
	outside := func(m inspector.Cursor) bool { return !premise.Holds(loop, m.Node().Pos()) }
	// A local, such as a receiver that was passed by value, is the loop's own until it escapes.
	for root := e; ; {
		if local := code.Var(root); premise.IsLocal(local) {
			if !slices.ContainsFunc(code.Stores(local), func(m inspector.Cursor) bool { return outside(m) && code.Escapes(m) }) {
				return false
			}
		} else if selector, ok := root.(*ast.SelectorExpr); ok && local.IsField() && !code.Selections[selector].Indirect() && code.Var(selector.X) != nil {
			root = selector.X
			continue
		}
		return v.Exported() || slices.ContainsFunc(code.Stores(v), outside)
	}
}

func insideLoop(stack []ast.Node) bool {
	for _, node := range stack {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		}
	}
	return false
}

func endsInJump(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	switch body.List[len(body.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
