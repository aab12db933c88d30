// Package bodies decides, from syntax alone, which function bodies can matter
// to importers. A driver may drop the others from a foreign package that it
// does not report on. Passes apply the same test when they derive facts, so
// the facts are the same whether or not a driver did.
//
// A driver may also drop the elements of tables in package-level variables, and
// the declarations that no exported one leads to. So the fact of a foreign
// function may depend only on what its body leads to, name by name.
package bodies

import (
	"go/ast"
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
