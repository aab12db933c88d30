package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"testing"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

// stubs imports any path as a package with the one function F.
type stubs struct{}

func (stubs) Import(importPath string) (*types.Package, error) {
	pkg := types.NewPackage(importPath, path.Base(importPath))
	pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, "F", types.NewSignatureType(nil, nil, nil, nil, nil, false)))
	pkg.MarkComplete()
	return pkg, nil
}

// load returns the pass of a check named "spin" on a one-file package.
func load(t *testing.T, text string) *analysis.Pass {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", text, parser.ParseComments)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	info := &types.Info{
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Scopes: map[ast.Node]*types.Scope{},
	}
	pkg, err := (&types.Config{Importer: stubs{}}).Check("user.example/p", fset, []*ast.File{file}, info)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	pass := &analysis.Pass{
		Analyzer: &analysis.Analyzer{Name: "spin"}, Fset: fset, Files: []*ast.File{file}, Pkg: pkg, TypesInfo: info,
		ResultOf: map[*analysis.Analyzer]any{contain.Analyzer: new(contain.Log)},
		ReadFile: func(string) ([]byte, error) { return []byte(text), nil },
		Report:   func(analysis.Diagnostic) {},
	}
	if pass.ResultOf[ssaindex.Analyzer], err = ssaindex.Analyzer.Run(pass); err != nil {
		t.Fatal(err)
	}
	return pass
}

func nodes[N ast.Node](pass *analysis.Pass) (found []N) {
	for node := range ast.Preorder(pass.Files[0]) {
		if node, ok := node.(N); ok {
			found = append(found, node)
		}
	}
	return found
}
