package loopcapture

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
)

// cloneOperand clones the slice or map that a go statement hands over.
func (f fixer) cloneOperand(operand inspector.Cursor, name string) *site.Fix {
	e, isExpr := operand.Node().(ast.Expr)
	if !isExpr || operand.ParentEdgeKind() != edge.CallExpr_Args || !f.onlyReads(operand, 0) {
		return nil
	}
	fix := f.Fix("hand over a clone of " + name)
	before, after, ok := f.clone(fix, e, f.TypeOf(e))
	if fix.Wrap(e, before, after); !ok {
		return nil
	}
	return fix.Done()
}

// clone returns the code that goes around a slice or map of type t, at a node, to copy it.
func (f fixer) clone(fix *report.Fix, at ast.Node, t types.Type) (before, after string, ok bool) {
	modern := f.AtLeast(at, "go1.21")
	switch under := t.Underlying().(type) {
	case *types.Map:
		return fix.Qualified(at.Pos(), "maps", "Clone") + "(", ")", modern && !hasLock(under.Elem())
	case *types.Slice:
		if modern { // a clone would share inner slices
			return fix.Qualified(at.Pos(), "slices", "Clone") + "(", ")", !hasLock(under.Elem()) && !holds(under.Elem(), premise.Is[*types.Slice])
		} else if elem, basic := under.Elem().(*types.Basic); basic && t == types.Type(under) {
			return "append([]" + elem.Name() + "(nil), ", "...)", f.Predeclared(at.Pos(), "append", "nil", elem.Name())
		}
	}
	return "", "", false
}

// onlyReads reports whether a use of a slice, map or pointer cannot tell it from
// a clone. It may read what is there, but not write it, keep the reference,
// compare it, or reach past its length.
func (f fixer) onlyReads(ref inspector.Cursor, depth int) bool {
	parent := ref.Parent()
	switch kind, i := ref.ParentEdge(); kind {
	case edge.RangeStmt_X:
		return true
	case edge.IndexExpr_X, edge.StarExpr_X:
		return !f.Writes(parent)
	case edge.SelectorExpr_X:
		return f.Var(parent.Node()) != nil && !f.Writes(parent)
	case edge.SliceExpr_X:
		return parent.Node().(*ast.SliceExpr).High == nil && f.onlyReads(parent, depth)
	case edge.CallExpr_Args:
		call := parent.Node().(*ast.CallExpr)
		if parent.ParentEdgeKind() == edge.DeferStmt_Call {
			return false
		} else if fun := f.Types[call.Fun]; fun.IsType() {
			return premise.Is[*types.Basic](fun.Type) && !premise.Is[*types.Pointer](f.TypeOf(call.Args[0])) // string(b)
		} else if name := f.Name(call); fun.IsBuiltin() {
			return name == "len" || i == 1 && (name == "copy" || name == "append" && call.Ellipsis != token.NoPos)
		} else if f.Prompt(call) || slices.Contains(writers, name) {
			return !premise.Is[*types.Pointer](f.TypeOf(call.Args[i]))
		}
		params, body := f.Callee(call)
		if body == nil || depth > 3 || f.TypeOf(call.Fun).Underlying().(*types.Signature).Variadic() {
			return false
		}
		return !slices.ContainsFunc(f.Mentions(params.At(i)), func(m inspector.Cursor) bool { return !f.readsFirst(body, m) || !f.onlyReads(m, depth+1) })
	}
	return false
}

// writers promise neither to modify nor to keep their argument.
var writers = []string{"(io.Writer).Write", "(net.Conn).Write", "(*os.File).Write"}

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
