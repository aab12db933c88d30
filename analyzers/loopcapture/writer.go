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
	"gmplint.example/gmplint/passes/place"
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
	if !isWriteMethod(ssaindex.Object(fn)) || place.InTest(fn) {
		return
	}
	buffer := fn.Params[1]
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
			Message: fmt.Sprintf("%s is handed %s, whose contents the caller of Write can overwrite while they are still in use", actor, buffer.Name()),
			Reasons: []site.Reason{{
				At:   c.Between(fn.Pos(), fn.Pos()+token.Pos(len(fn.Name()))),
				Text: "an io.Writer must not retain its argument: io.Copy, bufio, fmt and log use it again once Write returns",
			}},
			Remedy: "hand over a clone",
		})
	}
}
