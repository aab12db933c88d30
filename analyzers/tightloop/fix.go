package tightloop

import (
	"go/ast"
	"go/token"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// yieldFix yields wherever a pass ends, so that a wait that is over at once costs nothing.
func yieldFix(r *report.Reporter, node ast.Node) *site.Fix {
	loop, ok := node.(*ast.ForStmt)
	if !ok {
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
