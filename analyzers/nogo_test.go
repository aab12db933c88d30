package analyzers_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers"
)

const unitVariable = "GMPLINT_TEST_UNIT"

// TestUnit is the process that analyzes one package for TestNogoContract.
func TestUnit(t *testing.T) {
	unit := os.Getenv(unitVariable)
	if unit == "" {
		t.Skip("only TestNogoContract runs it")
	}
	seen := map[*analysis.Analyzer]bool{}
	var deprive func([]*analysis.Analyzer)
	deprive = func(list []*analysis.Analyzer) {
		for _, a := range list {
			if run := a.Run; !seen[a] {
				seen[a] = true
				a.Run = func(pass *analysis.Pass) (any, error) {
					pass.Module, pass.ReadFile = nil, nil
					return run(pass)
				}
				deprive(a.Requires)
			}
		}
	}
	deprive(analyzers.Every())
	unitchecker.Run(unit, analyzers.Every())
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
	unit := unitchecker.Config{Compiler: "gc", GoVersion: "go1.25", ImportMap: map[string]string{}, PackageFile: map[string]string{}, PackageVetx: map[string]string{}}
	var output []byte
	for pkg := range packages.Postorder(roots) {
		unit.ImportMap[pkg.PkgPath], unit.PackageFile[pkg.PkgPath] = pkg.PkgPath, pkg.ExportFile
		if !strings.HasPrefix(pkg.PkgPath, "example.com/") {
			continue
		}
		unit.ID, unit.ImportPath, unit.GoFiles, unit.VetxOutput = pkg.ID, pkg.PkgPath, pkg.GoFiles, filepath.Join(dir, pkg.Name+".facts")
		text, _ := json.Marshal(unit)
		if err := os.WriteFile(filepath.Join(dir, "unit.cfg"), text, 0o666); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestUnit$")
		cmd.Env = []string{unitVariable + "=" + filepath.Join(dir, "unit.cfg")}
		said, _ := cmd.CombinedOutput() // findings make it fail
		output = append(output, said...)
		unit.PackageVetx[pkg.PkgPath] = unit.VetxOutput
	}
	for _, check := range strings.Fields(string(archive.Comment)) {
		if strings.Count(string(output), "("+check+")") != 1 {
			t.Errorf("want one finding of %s, got\n%s", check, output)
		}
	}
}
