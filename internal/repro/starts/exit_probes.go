package starts

import (
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// A work is a call or a statement by which a goroutine has an outward effect.
type work struct {
	source *lab.Source
	at     inspector.Cursor
}

// workOf returns the work of a site. The site places it only in its own package, and names what is done in others.
func workOf(ctx context.Context, s *lab.Subject, launches []launch) []work {
	var all []work
	d := newDescent(ctx, s)
	addNamed := func(source *lab.Source, root inspector.Cursor) {
		for _, function := range reachable(source, root) {
			for call := range function.Preorder((*ast.CallExpr)(nil)) {
				if w := (work{source, call}); w.isOneOf(s.Site.Start.Effects) && !slices.Contains(all, w) {
					all = append(all, w)
				}
			}
		}
	}
	for _, cur := range s.Nodes(s.Site.Start.Work) {
		switch cur.Node().(type) {
		case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
			cur, _ = cur.FirstChild()
		}
		if w := (work{s.Source, cur}); !slices.Contains(all, w) {
			all = append(all, w)
		}
		if source, callee, ok := d.resolve(s.Source, cur); ok && source != s.Source {
			addNamed(source, callee)
		}
	}
	for _, l := range launches {
		if l.source != s.Source {
			addNamed(l.source, l.at)
		}
	}
	return all
}

// isOneOf reports whether the call is to a function of another package that one of the effects names.
func (w work) isOneOf(effects []string) bool {
	callee := typeutil.Callee(w.source.Pkg.TypesInfo, w.at.Node().(*ast.CallExpr))
	return callee != nil && callee.Pkg() != w.source.Pkg.Types && slices.ContainsFunc(effects, func(effect string) bool {
		return callee.Name() == effect[strings.LastIndexAny(effect, ". ")+1:]
	})
}

// drains reports whether the work is another module's graceful stop, which makes
// Serve return at once and goes on until the requests in flight are done.
func (w work) drains() bool {
	call, ok := w.at.Node().(*ast.CallExpr)
	if !ok {
		return false
	}
	method, ok := typeutil.Callee(w.source.Pkg.TypesInfo, call).(*types.Func)
	return ok && method.Signature().Recv() != nil && method.Pkg() != nil && method.Pkg() != w.source.Pkg.Types &&
		!w.source.Listing.Module.Holds(method.Pkg().Path()) &&
		(strings.HasPrefix(method.Name(), "Shutdown") || method.Name() == "GracefulStop")
}

// gate holds the goroutine before the work, and also within work that takes as long as others make it.
func (w work) gate(e editor, index int) {
	e = e.in(w.source)
	probe := fmt.Sprintf("gmplint.Work(%d)", index)
	call, _ := w.at.Node().(*ast.CallExpr)
	if w.at.ParentEdgeKind() == edge.DeferStmt_Call {
		if w.drains() {
			e.Before(w.at, "defer %s", probe)
		}
		e.After(w.at.Parent(), "defer "+probe)
		return
	}
	e.Before(w.at, "%s", probe)
	switch {
	case w.at.ParentEdgeKind() == edge.GoStmt_Call:
	case w.drains() && w.at.ParentEdgeKind() == edge.ExprStmt_X:
		e.After(w.at.Parent(), probe)
	case w.drains() && types.Identical(e.Pkg.TypesInfo.TypeOf(call), types.Universe.Lookup("error").Type()):
		e.Surround(call, fmt.Sprintf("gmplint.Drained(%d, ", index), ")")
	}
	if strings.HasPrefix(w.source.CalledName(w.at.Node()), "io.Copy") && len(call.Args) > 1 {
		e.Surround(call.Args[0], fmt.Sprintf("gmplint.Gated(%d, ", index), ")")
	}
}

// watchReturn lets the return of a function stand for the exit, and lets the probe cancel its context.
func (e editor) watchReturn(start inspector.Cursor) {
	for function := range start.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		body := edit.BodyAround(start)
		e.AtTop(body, "defer gmplint.Return()")
		for child := range function.Children() {
			typ, ok := child.Node().(*ast.FuncType)
			if !ok {
				continue
			}
			for _, name := range e.ContextParameters(typ) {
				e.AtTop(body, "%[1]s = gmplint.Cancellable(%[1]s)", name)
			}
		}
		return
	}
}

// afterReceive returns the first statement of the loop or case that holds a store, so that a collector is held before it locks.
func afterReceive(store inspector.Cursor) inspector.Cursor {
	for outer := range store.Enclosing((*ast.RangeStmt)(nil), (*ast.CommClause)(nil), (*ast.FuncLit)(nil)) {
		switch outer.Node().(type) {
		case *ast.RangeStmt:
			return outer.ChildAt(edge.RangeStmt_Body, -1).ChildAt(edge.BlockStmt_List, 0)
		case *ast.CommClause:
			return outer.ChildAt(edge.CommClause_Body, 0)
		}
		break
	}
	return store
}

// beforeLocking returns the Lock that directly precedes a read, or else the read, so that a control can wait there for the collector.
func beforeLocking(source *lab.Source, read inspector.Cursor) inspector.Cursor {
	stmt, _ := edit.StatementOf(read)
	for earlier, ok := stmt.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
		if call, isCall := earlier.Node().(*ast.ExprStmt); isCall && strings.HasSuffix(source.CalledName(call.X), "Lock") {
			return earlier
		} else if _, isDeferred := earlier.Node().(*ast.DeferStmt); !isDeferred {
			break
		}
	}
	return read
}
