package analyzers_test

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/objectpath"
	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers"
)

const unitVariable = "GMPLINT_TEST_UNIT"

// A unit is one package, as nogo is given it.
type unit struct {
	Path    string
	Files   []string
	Exports map[string]string // by import path
	Facts   string            // a file that gathers those of all packages so far
}

type factKey struct {
	Package, Kind string
	Object        objectpath.Path
}

// TestUnit is the process that analyzes one package for TestNogoContract.
func TestUnit(t *testing.T) {
	var u unit
	if json.Unmarshal([]byte(os.Getenv(unitVariable)), &u) != nil {
		t.Skip("only TestNogoContract runs it")
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	base := analysis.Pass{Fset: token.NewFileSet(), TypesSizes: types.SizesFor("gc", runtime.GOARCH), TypesInfo: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}}
	for _, name := range u.Files {
		file, err := parser.ParseFile(base.Fset, name, nil, parser.ParseComments)
		must(err)
		base.Files = append(base.Files, file)
	}
	config := types.Config{Importer: importer.ForCompiler(base.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(u.Exports[path]) })}
	var err error
	base.Pkg, err = config.Check(u.Path, base.Fset, base.Files, base.TypesInfo)
	must(err)

	facts := map[factKey][]byte{}
	if stored, err := os.ReadFile(u.Facts); err == nil {
		must(gob.NewDecoder(bytes.NewReader(stored)).Decode(&facts))
	}
	keyOf := func(obj types.Object, fact analysis.Fact) factKey {
		path, _ := objectpath.For(obj)
		return factKey{obj.Pkg().Path(), fmt.Sprintf("%T", fact), cmp.Or(path, objectpath.Path(fmt.Sprintf("%p", obj)))}
	}
	base.ExportObjectFact = func(obj types.Object, fact analysis.Fact) {
		var encoded bytes.Buffer
		must(gob.NewEncoder(&encoded).Encode(fact))
		facts[keyOf(obj, fact)] = encoded.Bytes()
	}
	base.ImportObjectFact = func(obj types.Object, fact analysis.Fact) bool {
		return obj.Pkg() != nil && gob.NewDecoder(bytes.NewReader(facts[keyOf(obj, fact)])).Decode(fact) == nil
	}
	base.Report = func(d analysis.Diagnostic) { fmt.Println(d.Message) }
	results := map[*analysis.Analyzer]any{}
	var run func([]*analysis.Analyzer)
	run = func(list []*analysis.Analyzer) {
		for _, a := range list {
			if _, done := results[a]; !done {
				run(a.Requires)
				pass := base
				pass.Analyzer, pass.ResultOf = a, results
				results[a], err = a.Run(&pass)
				must(err)
			}
		}
	}
	run(analyzers.Every())
	var stored bytes.Buffer
	must(gob.NewEncoder(&stored).Encode(facts))
	must(os.WriteFile(u.Facts, stored.Bytes(), 0o666))
}

// Under Bazel's nogo each package has a process of its own, with no go command,
// no module, and no facts of the standard library.
func TestNogoContract(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/nogo.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	dir := t.TempDir()
	if err != nil || os.CopyFS(dir, files) != nil {
		t.Fatal("cannot unpack the fixture:", err)
	}
	mode := packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile
	roots, err := packages.Load(&packages.Config{Mode: mode, Dir: dir}, ".")
	if err != nil {
		t.Fatal(err)
	}
	u := unit{Exports: map[string]string{}, Facts: filepath.Join(dir, "facts")}
	var output []byte
	for pkg := range packages.Postorder(roots) {
		if u.Exports[pkg.PkgPath] = pkg.ExportFile; !strings.HasPrefix(pkg.PkgPath, "example.com/") {
			continue
		}
		u.Path, u.Files = pkg.PkgPath, pkg.GoFiles
		text, _ := json.Marshal(u)
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestUnit$")
		cmd.Env = []string{unitVariable + "=" + string(text)}
		said, err := cmd.CombinedOutput()
		if output = append(output, said...); err != nil {
			t.Fatalf("%s: %v\n%s", pkg.PkgPath, err, said)
		}
	}
	for _, check := range strings.Fields(string(archive.Comment)) {
		if strings.Count(string(output), "("+check+")") != 1 {
			t.Errorf("want one finding of %s, got\n%s", check, output)
		}
	}
}
