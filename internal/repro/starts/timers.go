package starts

import (
	"fmt"
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
)

// watchTimers shows the probe the timers that are set under root, so that it can hold a goroutine past them.
func (e editor) watchTimers(root inspector.Cursor, mayShorten func(call inspector.Cursor) bool) {
	for cur := range root.Preorder((*ast.CallExpr)(nil)) {
		if d, ok := e.Duration(cur); ok {
			e.Surround(d, "gmplint.Timer(", fmt.Sprintf(", %t)", mayShorten(cur)))
		}
	}
}

// isPlainDelay reports whether a timer only passes time. One that may be an arm
// of a select is a grace period, whose length its author chose.
func (e editor) isPlainDelay(call inspector.Cursor) bool {
	name, body := e.CalledName(call.Node()), edit.BodyAround(call)
	if name == "time.Sleep" || body == nil {
		return body != nil
	}
	var selects, waits bool
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.SelectStmt:
			selects = true
		case *ast.UnaryExpr:
			waits = waits || node.Op == token.ARROW
		}
	}
	return waits && !selects && name != "time.AfterFunc"
}
