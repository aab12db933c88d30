package integration

import (
	"bytes"
	"go/constant"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/tools/go/packages"
)

// oasisSchema compiles the SARIF 2.1.0 schema, of which go-sarif holds a copy.
// Its own Validate sees only what survives decoding into its structs.
func oasisSchema(t *testing.T) *jsonschema.Schema {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif")
	check(t, err)
	text := constant.StringVal(pkgs[0].Types.Scope().Lookup("schema").(*types.Const).Val())
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	check(t, compiler.AddResource("sarif.json", decode(t, []byte(text))))
	return compiler.MustCompile("sarif.json")
}

func decode(t *testing.T, text []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

func TestSARIFIsValid(t *testing.T) {
	schema, gmplint := oasisSchema(t), filepath.Join(t.TempDir(), "gmplint")
	run(t, "..", "go", "build", "-o", gmplint, "./cmd/gmplint")
	if schema.Validate(decode(t, []byte(`{"version": "2.1.0", "runs": [{}]}`))) == nil {
		t.Fatal("the schema accepts a run with no tool")
	}
	for name, test := range map[string]struct {
		dir             string
		status, results int
	}{
		"findings": {"../testdata/example", 1, 4},
		"none":     {module(t, "package p\n"), 0, 0},
		"broken":   {module(t, "package p\n\nvar x int = \"\"\n"), 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(gmplint, "-format=sarif", ".")
			cmd.Dir, cmd.Env = test.dir, append(os.Environ(), "GMPLINT_CACHE=off")
			out, err := cmd.Output()
			if cmd.ProcessState.ExitCode() != test.status {
				t.Fatalf("got %v, want status %d", err, test.status)
			}
			check(t, schema.Validate(decode(t, out)))
			log, err := sarif.FromBytes(out)
			check(t, err)
			if got := log.Runs[0]; len(got.Results) != test.results || *got.Invocations[0].ExecutionSuccessful != (test.status < 2) {
				t.Errorf("want %d results, and success unless the status is 2, in\n%s", test.results, out)
			}
		})
	}
}

func module(t *testing.T, source string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module p\n\ngo 1.26\n", "p.go": source} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}
