package loops

import (
	"go/ast"

	"golang.org/x/tools/go/cfg"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/flow"
)

// pins maps the loops, calls and functions that run pinned to the call that pins them.
type pins map[ast.Node]*ast.CallExpr

func (p pins) of(loop *Loop) ast.Node {
	if call := p[loop.Node]; call != nil {
		return call
	}
	return nil
}

func (f *finder) pinOf(call *ast.CallExpr) int {
	if fn := typeutil.StaticCallee(f.info, call); fn != nil {
		return f.Pin(fn)
	}
	return 0
}

// findPinned follows the pin from the functions that take it into their callees.
func (f *finder) findPinned(pinners []*function) pins {
	found := make(pins)
	for _, fn := range pinners {
		f.spreadPin(fn.syntax, nil, found)
	}
	return found
}

// spreadPin marks what runs pinned in a function that is entered under pin, which may be nil.
func (f *finder) spreadPin(syntax ast.Node, pin *ast.CallExpr, found pins) {
	graph := cfg.New(bodyOf(syntax), func(*ast.CallExpr) bool { return true })
	type state struct {
		block  *cfg.Block
		pinned bool
	}
	seen := make(map[state]bool)
	var visit func(*cfg.Block, *ast.CallExpr)
	visit = func(block *cfg.Block, pin *ast.CallExpr) {
		if seen[state{block, pin != nil}] {
			return
		}
		seen[state{block, pin != nil}] = true
		switch block.Kind {
		case cfg.KindForLoop, cfg.KindForBody, cfg.KindRangeLoop, cfg.KindLabel:
			if pin != nil {
				found[block.Stmt] = pin
			}
		}
		for _, node := range block.Nodes {
			pin = f.pinAfter(node, pin, found)
		}
		for _, next := range block.Succs {
			visit(next, pin)
		}
	}
	visit(graph.Blocks[0], pin)
}

func (f *finder) pinAfter(root ast.Node, pin *ast.CallExpr, found pins) *ast.CallExpr {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit, *ast.DeferStmt, *ast.GoStmt:
			return false
		case *ast.CallExpr:
			if change := f.pinOf(node); change > 0 {
				pin = node
			} else if change < 0 {
				pin = nil
			} else if pin != nil {
				found[node] = pin
				for _, t := range f.reached(node) {
					if callee := f.syntaxOfTarget(t); callee != nil && found[callee] == nil {
						found[callee] = pin
						f.spreadPin(callee, pin, found)
					}
				}
			}
		}
		return true
	})
	return pin
}

// syntaxOfTarget returns the declaration or literal of t, or nil for another package's function.
func (f *finder) syntaxOfTarget(t flow.Target) ast.Node {
	if t.Func == nil {
		literal, ok := t.Body.Syntax().(*ast.FuncLit)
		if !ok {
			return nil
		}
		return literal
	}
	if decl := f.decls[t.Func.Origin()]; decl != nil {
		return decl
	}
	return nil
}

func bodyOf(syntax ast.Node) *ast.BlockStmt {
	if decl, ok := syntax.(*ast.FuncDecl); ok {
		return decl.Body
	}
	return syntax.(*ast.FuncLit).Body
}
