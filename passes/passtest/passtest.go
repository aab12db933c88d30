// Package passtest runs an analyzer on source text, for tests. The standard
// library comes from export data and so has no facts, which makes a run quick.
package passtest

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/passes/contain"
)

// Module is the module of the sources: package lib is imported as "example.com/lib".
const Module = "example.com"

// Run analyzes one package for each source, imports first, and returns the pass and
// the result of the last. A package whose name starts with "dep" is a versioned dependency.
// The pass can still import facts, so results that work on demand can be asked.
func Run[R any](t testing.TB, a *analysis.Analyzer, sources ...string) (*analysis.Pass, R) {
	t.Helper()
	l := loader{fset: token.NewFileSet(), packages: map[string]*packages.Package{}}
	var last *packages.Package
	for _, source := range sources {
		last = l.load(t, source)
	}
	var pass *analysis.Pass
	root := &analysis.Analyzer{
		Name: "passtest", Doc: "keep the pass", Requires: append([]*analysis.Analyzer{a, contain.Analyzer}, a.Requires...),
		Run: func(p *analysis.Pass) (any, error) { pass = p; return nil, nil },
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{root}, []*packages.Package{last}, &checker.Options{SanityCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	for action := range graph.All() {
		if action.Err != nil {
			t.Fatalf("%v: %v", action, action.Err)
		}
		if log, ok := action.Result.(*contain.Log); ok {
			t.Cleanup(func() {
				for _, failure := range log.Drain() {
					t.Errorf("%v: %s", l.fset.Position(failure.Pos), failure.Reason)
				}
			})
		}
	}
	return pass, pass.ResultOf[a].(R)
}

type loader struct {
	fset     *token.FileSet
	packages map[string]*packages.Package
}

func (l loader) load(t testing.TB, source string) *packages.Package {
	t.Helper()
	clause, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
	if err != nil {
		t.Fatal(err)
	}
	name := clause.Name.Name
	file, err := parser.ParseFile(l.fset, name+".go", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	pkg := &packages.Package{
		ID: Module + "/" + name, PkgPath: Module + "/" + name, Name: name, Fset: l.fset, Syntax: []*ast.File{file},
		Module: &packages.Module{Path: Module, Main: true}, Imports: map[string]*packages.Package{}, TypesSizes: types.SizesFor("gc", "amd64"),
		TypesInfo: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
			Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
		},
	}
	if strings.HasPrefix(name, "dep") {
		pkg.Module = &packages.Module{Path: pkg.PkgPath, Version: "v1.0.0"}
	}
	config := types.Config{Importer: l, Sizes: pkg.TypesSizes}
	if pkg.Types, err = config.Check(pkg.PkgPath, l.fset, pkg.Syntax, pkg.TypesInfo); err != nil {
		t.Fatal(err)
	}
	for _, imported := range pkg.Types.Imports() {
		if own := l.packages[imported.Path()]; own != nil {
			pkg.Imports[own.PkgPath] = own
		}
	}
	l.packages[pkg.PkgPath] = pkg
	return pkg
}

// standard is shared by all runs, since each import asks the go command.
var standard = struct {
	sync.Mutex
	types.Importer
}{Importer: importer.ForCompiler(token.NewFileSet(), "gc", exportData)}

// exportData asks the go command, since a test built with -trimpath does not know its GOROOT.
func exportData(path string) (io.ReadCloser, error) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedExportFile}, path)
	if err != nil {
		return nil, err
	}
	return os.Open(pkgs[0].ExportFile)
}

func (l loader) Import(path string) (*types.Package, error) {
	if pkg := l.packages[path]; pkg != nil {
		return pkg.Types, nil
	}
	standard.Lock()
	defer standard.Unlock()
	return standard.Import(path)
}
