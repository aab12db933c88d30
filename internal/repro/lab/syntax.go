package lab

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/analyzers/site"
)

// Nodes returns the syntax of those spans that lie in the package.
func (s *Source) Nodes(spans []site.Span) []inspector.Cursor {
	var found []inspector.Cursor
	for _, span := range spans {
		if cur, ok := s.Node(span); ok {
			found = append(found, cur)
		}
	}
	return found
}

// Declaration returns a function of this package, or the literal that a variable is first set to.
func (s *Source) Declaration(obj types.Object) (inspector.Cursor, bool) {
	if obj == nil || obj.Pkg() != s.Pkg.Types {
		return inspector.Cursor{}, false
	}
	name, ok := s.Root.FindByPos(obj.Pos(), obj.Pos()+1)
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

// CalleeOf returns the declaration or the literal, in this package, that a call runs.
func (s *Source) CalleeOf(call inspector.Cursor) (inspector.Cursor, bool) {
	node := call.Node().(*ast.CallExpr)
	if literal, ok := ast.Unparen(node.Fun).(*ast.FuncLit); ok {
		return call.FindNode(literal)
	}
	return s.Declaration(typeutil.Callee(s.Pkg.TypesInfo, node))
}

// CalledName returns the full name of a call's function, such as "(*net/http.Server).Shutdown".
func (s *Source) CalledName(node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := typeutil.Callee(s.Pkg.TypesInfo, call).(*types.Func); ok {
			return function.FullName()
		}
	}
	return ""
}

// FramePattern returns a regular expression for the line by which a stack trace
// names the function around the site, or a literal in it.
func (s *Subject) FramePattern() string {
	name := regexp.QuoteMeta(s.Site.Func)
	if receiver, method, ok := strings.Cut(s.Site.Func, "."); ok {
		name = `(\(\*)?` + receiver + `(\[\.\.\.\])?\)?\.` + method
	}
	return `\S*\.` + name + `[.(\[-]`
}

// Place returns "file:line: syntax", for a report.
func (s *Source) Place(node ast.Node) string {
	const limit = 60
	text, _, cut := strings.Cut(s.Text(node), "\n")
	if runes := []rune(text); cut || len(runes) > limit {
		text = string(runes[:min(len(runes), limit)]) + " ..."
	}
	at := s.Fset.Position(node.Pos())
	return fmt.Sprintf("%s:%d: %s", at.Filename, at.Line, text)
}

// FunctionAround returns the declaration that holds cur.
func FunctionAround(cur inspector.Cursor) inspector.Cursor {
	for outer := range cur.Enclosing((*ast.FuncDecl)(nil), (*ast.GenDecl)(nil)) {
		cur = outer
	}
	return cur
}
