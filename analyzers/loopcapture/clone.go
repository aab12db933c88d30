package loopcapture

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
)

// cloneOperands clones the slices or maps that the start hands over.
func (c *checker) cloneOperands(g *goroutine, s *shared) *site.Fix {
	fix := c.Fix("hand over a clone of " + s.name)
	for _, k := range s.conflicts {
		code, ok := c.clone(g, fix, k.expr, fix.Text(k.expr.Node()))
		if !ok || !k.handed || !k.isContents() || k.expr.ParentEdgeKind() == edge.SelectorExpr_X || c.isShallow(s, k.expr) {
			return nil
		}
		fix.Replace(k.expr.Node().Pos(), k.expr.Node().End(), code)
	}
	return fix.Done()
}

// clone returns code that copies the slice or map expr, which is written as text.
func (c *checker) clone(g *goroutine, fix *report.Fix, expr inspector.Cursor, text string) (string, bool) {
	modern := !c.before(g, "go1.21")
	switch typ := c.typeOf(expr); under := typ.Underlying().(type) {
	case *types.Map:
		if modern {
			return fmt.Sprintf("%s(%s)", fix.Qualified(expr.Node().Pos(), "maps", "Clone"), text), true
		}
	case *types.Slice:
		elem, basic := under.Elem().(*types.Basic)
		switch {
		case hasLock(under.Elem()), isSliceType(under.Elem()): // a clone would share the inner slices
		case modern:
			return fmt.Sprintf("%s(%s)", fix.Qualified(expr.Node().Pos(), "slices", "Clone"), text), true
		case c.isShadowed(expr, "append"):
		case basic && typ == types.Type(under):
			return fmt.Sprintf("append([]%s(nil), %s...)", elem.Name(), text), true
		case isIdent(expr.Node()):
			return fmt.Sprintf("append(%s[:0:0], %[1]s...)", text), true
		}
	}
	return "", false
}

func (c *checker) isShadowed(at inspector.Cursor, builtin string) bool {
	pos := at.Node().Pos()
	scope, _ := c.pass.Pkg.Scope().Innermost(pos).LookupParent(builtin, pos)
	return scope != types.Universe
}

// isShallow reports whether a copy of expr would still share memory with the
// original that a decoder or another callee may reuse.
func (c *checker) isShallow(s *shared, expr inspector.Cursor) bool {
	typ := c.typeOf(expr)
	if slice, ok := typ.Underlying().(*types.Slice); ok && s.contents {
		typ = slice.Elem()
	}
	for _, k := range s.conflicts {
		for _, write := range k.writes {
			if write.Is(access.Library) && !write.Is(access.Contents) && holds(typ, isReference) {
				return true
			}
		}
	}
	return false
}

// holds reports whether t, or a field or array element in it, passes test.
func holds(t types.Type, test func(types.Type) bool) bool {
	if test(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return holds(t.Elem(), test)
	case *types.Struct:
		for field := range t.Fields() {
			if holds(field.Type(), test) {
				return true
			}
		}
	}
	return false
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Basic, *types.Struct, *types.Array:
		return false
	}
	return true
}

// hasLock reports whether values of t must not be copied.
func hasLock(t types.Type) bool {
	return holds(t, func(t types.Type) bool {
		named, ok := types.Unalias(t).(*types.Named)
		if !ok || named.Obj().Pkg() == nil || types.IsInterface(t) {
			return false
		}
		path := named.Obj().Pkg().Path()
		return path == "sync" || path == "sync/atomic" || named.Obj().Name() == "noCopy"
	})
}
