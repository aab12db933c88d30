package accuracy_test

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gmplint.example/gmplint/internal/driver"
)

var sweepGoroot = flag.Bool("goroot", false, "lint the compiler's test programs in GOROOT/test")

// The first line of a compiler test says what to do with it; these recipes are for valid one-file programs.
var validRecipe = regexp.MustCompile(`(?m)\A(?://go:build .*\n+)?// (?:run|compile|build|buildrun|runoutput|asmcheck|errorcheck -0)(?: .*)?$`)

// TestGorootPrograms checks that the oddest valid Go there is makes no analyzer panic.
func TestGorootPrograms(t *testing.T) {
	if !*sweepGoroot {
		t.Skip("slow; run with -goroot")
	}
	root := tempDir(t)
	writeFile(t, filepath.Join(root, "go.mod"), "module corners\n\ngo 1.26\n")
	copyValidPrograms(t, root)

	out := lint(t, "off", driver.Config{Dir: root, AllSites: true})
	// Some programs need flags or a compiler more lenient than go/types, and are named as broken.
	others := 0
	for _, problem := range out.Problems {
		if strings.Contains(problem.Message, "internal error") {
			t.Errorf("%s:%d: %s", problem.At.File, problem.At.Line, problem.Message)
		} else {
			others++
			t.Logf("%s: %s", problem.At.File, problem.Message)
		}
	}
	if len(out.Sites) < 1000 {
		t.Errorf("only %d sites were judged", len(out.Sites))
	}
	t.Logf("%d sites, %d other problems", len(out.Sites), others)
}

// copyValidPrograms makes a package below root of each valid program in GOROOT/test.
func copyValidPrograms(t *testing.T, root string) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	tests := os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "test"))
	copied := 0
	err = fs.WalkDir(tests, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.Contains(name, ".dir/") {
			return err
		}
		data, err := fs.ReadFile(tests, name)
		if validRecipe.Match(data) {
			copied++
			writeFile(t, filepath.Join(root, strings.TrimSuffix(name, ".go")+"-p", "p.go"), string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d programs", copied)
}
