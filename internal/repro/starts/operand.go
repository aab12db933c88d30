package starts

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// An operand is what a probe is given to stand for storage: the address of an
// expression, or its value if that is a pointer, a slice or a map.
type operand struct {
	expr    ast.Expr
	address bool
}

func (o operand) String() string {
	if o.address {
		return "&" + types.ExprString(o.expr)
	}
	return types.ExprString(o.expr)
}

// through returns what replaces the expression once variable holds the operand.
func (o operand) through(variable string) string {
	if o.address {
		return "(*" + variable + ")"
	}
	return variable
}

// A path is a variable and the fields selected from it, each step with all before it.
// Evaluating one again has no effect, and cannot be out of range.
type path struct {
	info  *types.Info
	root  *types.Var
	steps []ast.Expr
}

// pathOf returns the longest path that expr starts with.
func pathOf(source *lab.Source, expr ast.Node) (p path, ok bool) {
	p.info = source.Pkg.TypesInfo
	for {
		switch node := expr.(type) {
		case *ast.Ident:
			p.root, ok = p.info.ObjectOf(node).(*types.Var)
			p.steps = slices.Insert(p.steps, 0, ast.Expr(node))
			return p, ok && !p.root.IsField() && node.Name != "_"
		case *ast.SelectorExpr:
			selection := p.info.Selections[node]
			if selection == nil { // a variable of another package
				p.root, ok = p.info.Uses[node.Sel].(*types.Var)
				p.steps = slices.Insert(p.steps, 0, ast.Expr(node))
				return p, ok
			}
			if selection.Kind() == types.FieldVal {
				p.steps = slices.Insert(p.steps, 0, ast.Expr(node))
			}
			expr = node.X
		case *ast.StarExpr:
			p.steps, expr = slices.Insert(p.steps, 0, ast.Expr(node)), node.X
		case *ast.ParenExpr:
			expr = node.X
		case *ast.UnaryExpr:
			p.steps, expr = nil, node.X
		case *ast.IndexExpr:
			p.steps, expr = nil, node.X
		case *ast.SliceExpr:
			p.steps, expr = nil, node.X
		default:
			return p, false
		}
	}
}

// widened returns cur with the fields that are selected from it.
func widened(source *lab.Source, cur inspector.Cursor) inspector.Cursor {
	for {
		selector, _ := cur.Parent().Node().(*ast.SelectorExpr)
		selection := source.Pkg.TypesInfo.Selections[selector]
		if (selection == nil || selection.Kind() != types.FieldVal) && cur.ParentEdgeKind() != edge.StarExpr_X {
			return cur
		}
		cur = cur.Parent()
	}
}

func (p path) last() ast.Expr { return p.steps[len(p.steps)-1] }

// direct returns the part of the path that stays in the variable's own storage.
func (p path) direct() path {
	for i := 1; i < len(p.steps); i++ {
		selector, _ := p.steps[i].(*ast.SelectorExpr)
		if selection := p.info.Selections[selector]; selection == nil || selection.Indirect() {
			p.steps = p.steps[:i]
		}
	}
	return p
}

// referent returns the storage that the path ends in, or refers to.
func (p path) referent() operand {
	return operand{p.last(), !isReference(p.info.TypeOf(p.last()))}
}

func isReference(typ types.Type) bool { return is[*types.Pointer](typ) || isBuffer(typ) }

func isBuffer(typ types.Type) bool { return is[*types.Slice](typ) || is[*types.Map](typ) }

// visibleBefore reports whether the path means the same ahead of the statement that holds cur.
func (p path) visibleBefore(source *lab.Source, cur inspector.Cursor) bool {
	stmt, ok := edit.StatementOf(cur)
	if !ok || p.root.Pkg() != source.Pkg.Types {
		return ok
	}
	// One position earlier, since a statement with a scope of its own starts inside it.
	pos := stmt.Node().Pos() - 1
	_, found := source.Pkg.Types.Scope().Innermost(pos).LookupParent(p.root.Name(), pos+1)
	return found == p.root
}

// mentions returns the paths from a variable under root.
func mentions(source *lab.Source, root inspector.Cursor, variable types.Object) []inspector.Cursor {
	var found []inspector.Cursor
	for cur := range root.Preorder((*ast.Ident)(nil)) {
		if source.Pkg.TypesInfo.Uses[cur.Node().(*ast.Ident)] == variable {
			found = append(found, widened(source, cur))
		}
	}
	return found
}
