// Package bodies decides, from syntax alone, which function bodies can matter
// to importers. A driver may drop the others from a foreign package that it
// does not report on. Passes apply the same test when they derive facts, so
// the facts are the same whether or not a driver did.
package bodies

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Foreign reports whether the package belongs to the standard library or to a
// versioned dependency, and so is not code that the user is working on.
func Foreign(pass *analysis.Pass) bool { return ForeignPackage(pass.Pkg.Path(), pass.Module) }

// ForeignPackage is [Foreign] for a driver, which has no pass yet. The module may be nil.
func ForeignPackage(path string, module *analysis.Module) bool {
	if module != nil && module.Path != "" && module.Path != "std" && module.Path != "cmd" {
		return module.Version != ""
	}
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") && strings.TrimSuffix(first, "_test") != "command-line-arguments"
}

// Matters reports whether a fact may depend on the body of a foreign function.
func Matters(decl *ast.FuncDecl) bool {
	return decl.Body != nil && !Dropped(decl) && (MayLackStackCheck(decl) || MayCoordinate(decl))
}

// Drop replaces a body by a mark that tells it from an assembly function's.
func Drop(decl *ast.FuncDecl) {
	mark := &ast.BadStmt{From: decl.Body.Lbrace, To: decl.Body.Rbrace}
	decl.Body = &ast.BlockStmt{Lbrace: mark.From, List: []ast.Stmt{mark}, Rbrace: mark.To}
}

// Dropped reports whether [Drop] was applied to decl.
func Dropped(decl *ast.FuncDecl) bool {
	if decl.Body == nil || len(decl.Body.List) != 1 {
		return false
	}
	_, ok := decl.Body.List[0].(*ast.BadStmt)
	return ok
}

// Trim removes from a foreign file what no fact may depend on: the bodies that
// do not matter, and the elements of the tables in package-level variables.
// The type checker may then find imports unused.
func Trim(file *ast.File) {
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body != nil && !Matters(decl) {
				Drop(decl)
			}
		case *ast.GenDecl:
			if decl.Tok == token.VAR {
				ast.Inspect(decl, emptyTable)
			}
		}
	}
}

// emptyTable empties an array, slice or map literal that holds no code. It reports whether to look inside node.
func emptyTable(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncLit:
		return false
	case *ast.CompositeLit:
		array, isArray := node.Type.(*ast.ArrayType)
		if _, isMap := node.Type.(*ast.MapType); !isArray && !isMap || holdsFuncLit(node) {
			return true
		}
		if isArray {
			if dots, counted := array.Len.(*ast.Ellipsis); counted {
				if slices.ContainsFunc(node.Elts, isKeyed) {
					return true // the keys decide the length
				}
				array.Len = &ast.BasicLit{ValuePos: dots.Pos(), Kind: token.INT, Value: strconv.Itoa(len(node.Elts))}
			}
		}
		node.Elts = nil
	}
	return true
}

func isKeyed(expr ast.Expr) bool {
	_, ok := expr.(*ast.KeyValueExpr)
	return ok
}

func holdsFuncLit(root ast.Node) bool {
	for node := range ast.Preorder(root) {
		if _, ok := node.(*ast.FuncLit); ok {
			return true
		}
	}
	return false
}
