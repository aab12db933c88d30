package loopcapture

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

func isWriteMethod(fn *types.Func) bool { return fn != nil && knowledge.ImplementsWriter(fn) }

// writer reports a Write that hands its argument to another goroutine. The loop
// is in its callers: io.Copy, bufio, log and fmt all use the buffer again.
//
//	func (w *queue) Write(p []byte) (int, error) {
//		w.lines <- p
//		return len(p), nil
//	}
func (c *checker) writer(fn *ssa.Function) {
	if isWriteMethod(ssaindex.Object(fn)) && !ssaindex.InTest(fn) {
		c.retained(fn.Params[1], site.Reason{
			At:   c.Between(fn.Pos(), fn.Pos()+token.Pos(len(fn.Name()))),
			Text: "an io.Writer must not retain its argument: io.Copy, bufio, fmt and log use it again once Write returns",
		})
	}
}

// handlers reports the declared functions that fn passes as callbacks, and that
// keep a buffer which they are only lent: eachLine(r, s.handle).
func (c *checker) handlers(fn *ssa.Function) {
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		for _, arg := range call.Call.Args {
			handler := ssaindex.Of(c.pass).Program().Body(arg)
			if handler == nil || handler.Parent() != nil || ssaindex.InTest(fn) {
				continue
			}
			for _, write := range c.storage.Refills(call, handler) {
				if at, ok := c.code.Near(call); ok {
					c.retained(write.Place.Root.(*ssa.Parameter), site.Reason{At: c.Span(at.Node()), Text: "this lends it one buffer again and again"})
				}
			}
		}
	}
}

// retained reports where a function leaves a buffer, which its caller reuses, to another goroutine.
func (c *checker) retained(buffer *ssa.Parameter, why site.Reason) {
	for _, use := range c.storage.Retained(buffer) {
		stmt, ok := c.code.Start(use.Trail.Instr)
		if sel, isSelect := use.Trail.Instr.(*ssa.Select); isSelect {
			stmt, ok = c.code.At(sel.States[use.Handed.Index].Pos)
		}
		if !ok {
			continue
		}
		var at ast.Node = stmt.Node()
		if found := c.mentions(stmt, &variable{buffer.Name(), buffer.Pos()}); len(found) > 0 {
			at = found[0].Node()
		}
		if c.reported[stmt.Node()] || c.reported[at] {
			continue
		}
		c.reported[stmt.Node()], c.reported[at] = true, true
		actor := "goroutine"
		if !use.Is(access.Async) {
			actor = "receiver"
		}
		c.Add(site.Site{
			Verdict: site.Hazard, At: c.Span(at), Stmt: c.Span(stmt.Node()), Subject: buffer.Name(),
			Message: fmt.Sprintf("%s is handed %s, whose contents the caller of %s can overwrite while they are still in use", actor, buffer.Name(), buffer.Parent().Name()),
			Reasons: []site.Reason{why},
			Remedy:  "hand over a clone",
		})
	}
}
