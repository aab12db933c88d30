package starts

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
)

// An editor places probes in one package. No edit changes a line's number.
type editor struct {
	harness *lab.Harness
	*lab.Source
}

func (e editor) in(source *lab.Source) editor { return editor{e.harness, source} }

func (e editor) prefix(node ast.Node, text string) {
	e.harness.ReplaceIn(e.Source, node.Pos(), node.Pos(), text)
}

func (e editor) suffix(node ast.Node, text string) {
	e.harness.ReplaceIn(e.Source, node.End(), node.End(), text)
}

func (e editor) surround(node ast.Node, prefix, suffix string) {
	e.prefix(node, prefix)
	e.suffix(node, suffix)
}

func (e editor) replace(node ast.Node, text string) {
	e.harness.ReplaceIn(e.Source, node.Pos(), node.End(), text)
}

// before adds a statement ahead of the one that holds cur, if there is one.
func (e editor) before(cur inspector.Cursor, format string, args ...any) {
	if stmt, ok := statementOf(cur); ok {
		e.prefix(stmt.Node(), fmt.Sprintf(format, args...)+"; ")
	}
}

// atTop adds a statement at the start of a block or a select case.
func (e editor) atTop(node ast.Node, format string, args ...any) {
	at := node.Pos()
	if clause, ok := node.(*ast.CommClause); ok {
		at = clause.Colon
	}
	e.harness.ReplaceIn(e.Source, at+1, at+1, " "+fmt.Sprintf(format, args...)+";")
}

// after adds a statement that runs as soon as a simple statement, or a range clause, has.
// It reports false for a declaration in the header of an if, for or switch.
func (e editor) after(stmt inspector.Cursor, text string) bool {
	assignment, assigns := stmt.Node().(*ast.AssignStmt)
	loop, ranges := stmt.Node().(*ast.RangeStmt)
	switch kind := stmt.ParentEdgeKind(); {
	case ranges:
		e.atTop(loop.Body, "%s", text)
	case kind == edge.CommClause_Comm:
		e.atTop(stmt.Parent().Node(), "%s", text)
	case isListed(stmt) || kind == edge.LabeledStmt_Stmt:
		e.suffix(stmt.Node(), "; "+text)
	case assigns && assignment.Tok == token.DEFINE:
		return false
	default:
		e.surround(stmt.Node(), "func() { ", "; "+text+" }()")
	}
	return true
}

// isListed reports whether cur is a statement that others can be put beside.
func isListed(cur inspector.Cursor) bool {
	switch cur.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	kind := cur.ParentEdgeKind()
	return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
}

// statementOf returns the innermost listed statement that holds cur.
func statementOf(cur inspector.Cursor) (inspector.Cursor, bool) {
	for outer := range cur.Enclosing() {
		if isListed(outer) {
			return outer, true
		}
	}
	return cur, false
}

// bodyAround returns the body of the innermost function that holds cur, or nil.
func bodyAround(cur inspector.Cursor) *ast.BlockStmt {
	for outer := range cur.Enclosing((*ast.BlockStmt)(nil)) {
		if kind := outer.ParentEdgeKind(); kind == edge.FuncLit_Body || kind == edge.FuncDecl_Body {
			return outer.Node().(*ast.BlockStmt)
		}
	}
	return nil
}

// startOf returns the go statement, the call or the send of a site.
func startOf(s *lab.Subject) (inspector.Cursor, error) {
	cur, ok := s.Node(s.Site.Stmt)
	if _, listed := statementOf(cur); !ok || !listed {
		return cur, errors.New("the start is not a statement of a function")
	}
	switch cur.Node().(type) {
	case *ast.ExprStmt, *ast.DeferStmt:
		cur, _ = cur.FirstChild()
	}
	if cur.ParentEdgeKind() == edge.GoStmt_Call {
		cur = cur.Parent()
	}
	return cur, nil
}

// nodes returns the syntax of those spans that lie in the package.
func nodes(source *lab.Source, spans []site.Span) []inspector.Cursor {
	var found []inspector.Cursor
	for _, span := range spans {
		if cur, ok := source.Node(span); ok {
			found = append(found, cur)
		}
	}
	return found
}

// place returns "file:line: syntax", for a report.
func place(source *lab.Source, node ast.Node) string {
	const limit = 60
	text, _, cut := strings.Cut(source.Text(node), "\n")
	if runes := []rune(text); cut || len(runes) > limit {
		text = string(runes[:min(len(runes), limit)]) + " ..."
	}
	at := source.Fset.Position(node.Pos())
	return fmt.Sprintf("%s:%d: %s", at.Filename, at.Line, text)
}

// typeText writes a type as the file that holds cur must.
func (e editor) typeText(cur inspector.Cursor, typ types.Type) string {
	return types.TypeString(typ, func(pkg *types.Package) string {
		for file := range cur.Enclosing((*ast.File)(nil)) {
			for _, spec := range file.Node().(*ast.File).Imports {
				if name := e.Pkg.TypesInfo.PkgNameOf(spec); name != nil && name.Imported() == pkg && name.Name() != "." && name.Name() != "_" {
					return name.Name()
				}
			}
		}
		return ""
	})
}

// declaration returns a function of this package, or the literal that a variable is first set to.
func declaration(source *lab.Source, obj types.Object) (inspector.Cursor, bool) {
	if obj == nil || obj.Pkg() != source.Pkg.Types {
		return inspector.Cursor{}, false
	}
	name, ok := source.Root.FindByPos(obj.Pos(), obj.Pos()+1)
	if !ok {
		return name, false
	}
	function := name.Parent()
	if function.Node() == nil {
		return name, false
	}
	switch kind, i := name.ParentEdge(); parent := function.Node().(type) {
	case *ast.FuncDecl:
		return function, kind == edge.FuncDecl_Name && parent.Body != nil
	case *ast.AssignStmt:
		if len(parent.Lhs) == len(parent.Rhs) {
			function = function.ChildAt(edge.AssignStmt_Rhs, i)
		}
	case *ast.ValueSpec:
		if len(parent.Names) == len(parent.Values) {
			function = function.ChildAt(edge.ValueSpec_Values, i)
		}
	}
	_, ok = function.Node().(*ast.FuncLit)
	return function, ok
}

// calleeOf returns the declaration or the literal, in this package, that a call runs.
func calleeOf(source *lab.Source, call inspector.Cursor) (inspector.Cursor, bool) {
	node := call.Node().(*ast.CallExpr)
	if literal, ok := ast.Unparen(node.Fun).(*ast.FuncLit); ok {
		return call.FindNode(literal)
	}
	return declaration(source, typeutil.Callee(source.Pkg.TypesInfo, node))
}

// calledName returns the full name of a call's function, such as "(*net/http.Server).Shutdown".
func calledName(source *lab.Source, node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := typeutil.Callee(source.Pkg.TypesInfo, call).(*types.Func); ok {
			return function.FullName()
		}
	}
	return ""
}
