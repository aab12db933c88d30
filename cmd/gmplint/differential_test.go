package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	fixSeed = flag.Uint64("fixseed", 1, "the seed of TestFixesChangeOnlyTheHazard")
	fixTool = flag.String("fixtool", "gmplint", "the binary whose fixes TestFixesChangeOnlyTheHazard applies")
)

// TestFixesChangeOnlyTheHazard generates programs around each fix, fixes them
// all in one run, and runs those that were edited before and after.
func TestFixesChangeOnlyTheHazard(t *testing.T) {
	tool, err := exec.LookPath(*fixTool)
	if err != nil {
		t.Fatal(err)
	}
	hosts, each := map[string][]string{"gmplint": {tool, "-fix", "./..."}}, 4
	if !testing.Short() {
		hosts["go fix"], each = []string{"go", "fix", "-fixtool=" + tool, "./..."}, 40
	}
	samples := map[string]sample{}
	for i, name := range slices.Sorted(maps.Keys(families)) {
		random := rand.New(rand.NewPCG(*fixSeed, uint64(i)))
		for n := range each {
			// The first of a family makes every choice the plain way, and must be fixed.
			samples[fmt.Sprint(name, n)] = families[name](dice{random, n == 0})
		}
	}
	for host, command := range hosts {
		t.Run(host, func(t *testing.T) { compareFixed(t, samples, command) })
	}
}

func compareFixed(t *testing.T, samples map[string]sample, command []string) {
	dir := t.TempDir()
	files := map[string]string{"go.mod": "module m\n\ngo 1.26\n"}
	for name, s := range samples {
		files[name+"/main.go"] = s.source()
		files[name+"/tagged.go"] = "//go:build tagged\n\npackage main\n\n" + s.tagged
	}
	writeTree(t, dir, files)
	log, _ := execute(t.Context(), dir, []string{"GMPLINT_CACHE=" + t.TempDir()}, command...) // findings may be left

	before, after := map[string]string{}, map[string]string{}
	for name := range samples {
		fixed, err := os.ReadFile(filepath.Join(dir, name, "main.go"))
		if err != nil {
			t.Fatal(err)
		}
		if old := files[name+"/main.go"]; string(fixed) != old {
			before[name], after[name] = old, string(fixed)
		}
	}
	for family := range families {
		if after[family+"0"] == "" {
			t.Errorf("the plain %s is not fixed:\n%s\n%s", family, files[family+"0/main.go"], log)
		}
	}
	t.Logf("%d of %d programs were edited", len(after), len(samples))
	runBefore, runAfter := buildBatch(t, before, files), buildBatch(t, after, files)
	for name := range after {
		want := slices.Sorted(strings.SplitSeq(samples[name].prints, "|"))
		if got := runAfter(name); !slices.Equal(got, want) || strings.Count(after[name], "why") != strings.Count(before[name], "why") {
			t.Errorf("%s prints %q, want %q and every comment, after its fix:\n%s", name, got, want, after[name])
		}
		atRisk := func(line string) bool { return strings.HasPrefix(line, "!") }
		if got, want := slices.DeleteFunc(runBefore(name), atRisk), slices.DeleteFunc(want, atRisk); !slices.Equal(got, want) {
			t.Errorf("%s prints %q, want %q, before its fix:\n%s", name, got, want, before[name])
		}
	}
}

// buildBatch links programs into one binary, and returns a function that runs
// one of them and gives its sorted lines, with any failure among them.
func buildBatch(t *testing.T, programs, files map[string]string) func(name string) []string {
	dir, batch := t.TempDir(), map[string]string{"go.mod": files["go.mod"]}
	asLibrary := strings.NewReplacer("package main", "package p", "func main()", "func Main()")
	for name, text := range programs {
		batch[name+"/main.go"], batch[name+"/tagged.go"] = asLibrary.Replace(text), asLibrary.Replace(files[name+"/tagged.go"])
		batch[name+".go"] = fmt.Sprintf("package main\nimport p %q\nfunc init() { programs[%q] = p.Main }\n", "m/"+name, name)
	}
	batch["main.go"] = "package main\nimport \"os\"\nvar programs = map[string]func(){}\nfunc main() { programs[os.Args[1]]() }\n"
	writeTree(t, dir, batch)
	if out, err := execute(t.Context(), dir, nil, "go", "build", "-tags=tagged", "-o", "batch.exe", "."); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(name string) []string {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		out, err := execute(ctx, dir, []string{"GOMAXPROCS=1"}, filepath.Join(dir, "batch.exe"), name)
		if err != nil {
			out += err.Error()
		}
		return slices.Sorted(strings.SplitSeq(strings.TrimSpace(out), "\n"))
	}
}

func execute(ctx context.Context, dir string, env []string, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"GOWORK=off", "GOFLAGS=-buildvcs=false"}, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func writeTree(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// A sample is a generated program.
type sample struct {
	version     string // of the language, if not the module's
	decls, main string
	tagged      string // the declarations of a file that the linted build leaves out
	prints      string // what it is meant to print, with | between lines; the hazard puts those with ! at risk
}

func (s sample) source() string {
	code, head := s.decls+"\n\nfunc main() {\n"+s.main+"\n}\n", ""
	if s.version != "" {
		head = "//go:build " + s.version + "\n\n"
	}
	head += "package main\n\n"
	for _, pkg := range []string{"context", "fmt", "os", "sync", "sync/atomic", "time"} {
		if regexp.MustCompile(`\b` + filepath.Base(pkg) + `\.[A-Z]`).MatchString(code) {
			head += fmt.Sprintf("import %q\n", pkg)
		}
	}
	return head + code
}
