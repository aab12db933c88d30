package starts

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
)

// timerCalls gives the position of the duration among each function's arguments.
var timerCalls = map[string]int{
	"time.Sleep": 0, "time.After": 0, "time.NewTimer": 0, "time.AfterFunc": 0, "time.Tick": 0, "time.NewTicker": 0,
	"context.WithTimeout": 1, "context.WithTimeoutCause": 1,
}

// watchTimers shows the probe the timers that are set under root, so that it can hold a goroutine past them.
func (e editor) watchTimers(root inspector.Cursor, mayShorten func(call inspector.Cursor) bool) {
	for cur := range root.Preorder((*ast.CallExpr)(nil)) {
		call := cur.Node().(*ast.CallExpr)
		if i, ok := timerCalls[e.CalledName(call)]; ok && i < len(call.Args) && !is[*types.Tuple](e.Pkg.TypesInfo.TypeOf(call.Args[i])) {
			e.Surround(call.Args[i], "gmplint.Timer(", fmt.Sprintf(", %t)", mayShorten(cur)))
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
