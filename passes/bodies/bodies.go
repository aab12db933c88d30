// Package bodies decides, from syntax alone, which function bodies can matter
// to importers. A driver may drop the others from a foreign package that it
// does not report on. Passes apply the same test when they derive facts, so
// the facts are the same whether or not a driver did.
package bodies

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Foreign reports whether the package belongs to the standard library or to a
// versioned dependency, and so is not code that the user is working on.
func Foreign(pass *analysis.Pass) bool {
	if pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std" && pass.Module.Path != "cmd" {
		return pass.Module.Version != ""
	}
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return !strings.Contains(first, ".") && first != "command-line-arguments"
}

// Matters reports whether a fact may depend on the body of a foreign function.
func Matters(decl *ast.FuncDecl) bool {
	return decl.Body != nil && !Dropped(decl) && (MayLackStackCheck(decl) || MayCoordinate(decl))
}

// Drop replaces a body by a mark that tells it from an assembly function's.
// The type checker then reports missing returns and unused imports.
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
