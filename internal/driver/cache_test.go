package driver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/internal/driver"
)

const chain = `
-- go.mod --
module example.com/m
go 1.24
-- a/a.go --
package a
var n int
type T struct{}
func (T) M() { n++ }
func F() {}
-- b/b.go --
package b
import "example.com/m/a"
func New() a.T { return a.T{} }
-- c/c.go --
package c
import "example.com/m/b"
func f() { go b.New().M() }
-- d/d.go --
package d
import "example.com/m/a"
func f() { go a.F() }
`

const chainFinding = "c/c.go:3: 1"

func (tr *tree) edit(name, old, new string) {
	content, err := os.ReadFile(tr.path(name))
	tr.check(err)
	if !strings.Contains(string(content), old) {
		tr.Fatalf("no %q in %s", old, name)
	}
	tr.write(name, strings.Replace(string(content), old, new, 1))
}

func TestChangeStopsEarly(t *testing.T) {
	tr := newTree(t, chain)
	for _, step := range []struct{ old, new, want string }{
		{"", "", "a b c d"},
		{"", "", ""},
		{"var n", "// moved\nvar n", "a"},
		{"func F", "func Added() { n++ }\nfunc F", "a"},
		{"F() {}", "F() { n++ }", "a d"},
		{"M() { n++", "M() { n++; n++", "a b c"},
		{"M() { n++; n++", "M() { n++", ""},
	} {
		tr.edit("a/a.go", step.old, step.new)
		if got := strings.ReplaceAll(tr.analyzed(), "example.com/m/", ""); got != step.want {
			t.Errorf("after %q became %q, analyzed %q, want %q", step.old, step.new, got, step.want)
		}
	}
}

func TestVariantsShareTheirSummary(t *testing.T) {
	tr := newTree(t, chain+`
-- a/in_test.go --
package a
func Helper() {}
-- a/out_test.go --
package a_test
import "example.com/m/b"
func f() { go b.New().M() }
`)
	tr.setenv("GMPLINT_CACHE=off")
	if got := tr.analyzed(); strings.Count(got, "m/b") != 1 {
		t.Errorf("analyzed %s, want b once", got)
	}
	tr.expect("", "a/out_test.go:3: 1", chainFinding)
}

func TestOptionsAreInTheKey(t *testing.T) {
	tr := newTree(t, chain)
	tr.Target = "linux/amd64"
	tr.expect("", chainFinding)
	tr.AllSites = true
	tr.expect("", chainFinding, "d/d.go:3: 0")
	beVerbose(t)
	tr.expect("./c", "c/c.go:3: 1 go1.24 linux/amd64")
	tr.Target = "linux/arm64"
	tr.expect("./c", "c/c.go:3: 1 go1.24 linux/arm64")
}

func TestGoListRunsOnlyWhenImportsChange(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the spy is a shell script")
	}
	tr := newTree(t, chain)
	real, err := exec.LookPath("go")
	tr.check(err)
	spy := t.TempDir()
	tr.check(os.WriteFile(filepath.Join(spy, "go"), []byte("#!/bin/sh\necho \"$1\" >>\"$SPY_LOG\"\nexec \"$SPY_GO\" \"$@\"\n"), 0o777))
	t.Setenv("PATH", spy)
	log := filepath.Join(spy, "log")
	tr.setenv("SPY_LOG="+log, "SPY_GO="+real)
	for _, step := range []struct {
		old, new string
		listed   bool
	}{{"", "", true}, {"", "", false}, {"F() {}", "F() { n++ }", false}, {"var n", "import _ \"unsafe\"\nvar n", true}} {
		tr.edit("a/a.go", step.old, step.new)
		tr.check(os.WriteFile(log, nil, 0o666))
		tr.lint()
		if calls, _ := os.ReadFile(log); strings.Contains(string(calls), "list") != step.listed {
			t.Errorf("after %q became %q, go was called for %q", step.old, step.new, calls)
		}
	}
}

// TestNoEditGoesUnseen makes, on a warm cache, one edit of each kind that must change the outcome.
func TestNoEditGoesUnseen(t *testing.T) {
	const finding = "func f(int) { go f(1) }\n"
	const module = chain + `
-- hidden/deep/h.go --
//go:build never

package deep
` + finding + `
-- nested/go.mod --
module example.com/nested
-- nested/n.go --
package nested
` + finding + `
-- dot/dot.go --
package dot
import . "example.com/m/a"
func f() { go Dotted() }
-- a/dotted.go --
package a
func Dotted() {}
`
	for name, edit := range map[string]func(*tree){
		"a new package":             func(tr *tree) { tr.write("hidden/new/n.go", "package n\n"+finding) },
		"a new file":                func(tr *tree) { tr.write("b/new.go", "package b\n"+finding) },
		"a deleted file":            func(tr *tree) { tr.remove("c/c.go") },
		"a build constraint":        func(tr *tree) { tr.edit("hidden/deep/h.go", "never", "!neve") },
		"a new go.mod":              func(tr *tree) { tr.write("c/go.mod", "module example.com/c\n") },
		"a deleted go.mod":          func(tr *tree) { tr.remove("nested/go.mod") },
		"a package's name":          func(tr *tree) { tr.edit("b/b.go", "package b", "package x") },
		"a name from a dot import":  func(tr *tree) { tr.edit("a/dotted.go", "{}", "{ n++ }") },
		"the same size and time":    func(tr *tree) { tr.edit("a/a.go", "n++", "n=1") },
		"tags from the environment": func(tr *tree) { tr.setenv("GOFLAGS=-tags=never") },
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t, module)
			lint := func() string { return tr.lint("./...") + "\nin all modules\n" + tr.lint() }
			before := lint()
			edit(tr)
			cached := lint()
			tr.useCache("off")
			if want := lint(); cached != want || want == before {
				t.Errorf("before\n%s\nafter, from the cache\n%s\nwithout it\n%s", before, cached, want)
			}
		})
	}
}

func TestEditDuringARunIsNotStored(t *testing.T) {
	tr := newTree(t, chain)
	editing := *tr
	editing.Progress = func(done, total int) {
		if done == 1 {
			tr.edit("c/c.go", "func f", "\nfunc f")
		}
	}
	editing.lint("./c")
	tr.edit("c/c.go", "\nfunc f", "func f")
	tr.expect("./c", chainFinding)
}

func (tr *tree) useCache(dir string) string {
	tr.setenv("GMPLINT_CACHE=" + dir)
	return dir
}

func cacheEntries(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Dir(path) != dir {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestDamagedCache(t *testing.T) {
	tr := newTree(t, chain)
	dir := tr.useCache(t.TempDir())
	random := rand.New(rand.NewPCG(1, 1))
	for range 6 {
		tr.expect("", chainFinding)
		for _, path := range cacheEntries(dir) {
			content, err := os.ReadFile(path)
			tr.check(err)
			switch at := random.IntN(len(content) + 1); random.IntN(5) {
			case 0:
				tr.check(os.Remove(path))
			case 1:
				tr.check(os.WriteFile(path, content[:at], 0o666))
			case 2:
				tr.check(os.WriteFile(path, append(append(content[:at:at], '!'), content[min(at+1, len(content)):]...), 0o666))
			}
		}
	}
}

func TestUnwritableCache(t *testing.T) {
	tr := newTree(t, chain)
	tr.useCache(tr.path("go.mod"))
	tr.expect("", chainFinding)

	dir := tr.useCache(t.TempDir())
	tr.lint()
	// Folders in the place of the entries refuse writes, as a read-only or full disk does, even for root.
	for _, path := range cacheEntries(dir) {
		tr.check(os.Remove(path))
		tr.check(os.Mkdir(path, 0o777))
	}
	tr.expect("", chainFinding)
	if tr.analyzed() == "" {
		t.Error("the cache still worked")
	}
}

func TestCacheOff(t *testing.T) {
	tr := newTree(t, chain)
	t.Chdir(t.TempDir())
	tr.useCache("off")
	if first, second := tr.analyzed(), tr.analyzed(); first == "" || second != first {
		t.Errorf("analyzed %q, then %q", first, second)
	}
	if _, err := os.Stat("off"); err == nil {
		t.Error("off was taken for a folder")
	}
}

func TestOldEntriesAreTrimmed(t *testing.T) {
	tr := newTree(t, chain)
	dir := tr.useCache(t.TempDir())
	tr.lint()
	old, entries := time.Now().AddDate(0, 0, -30), cacheEntries(dir)
	for _, path := range entries {
		tr.check(os.Chtimes(path, old, old))
	}
	tr.check(os.Remove(filepath.Join(dir, "trim.txt"))) // the time of the last trim
	tr.expect("", chainFinding)
	if left := len(cacheEntries(dir)); left == 0 || left >= len(entries) {
		t.Errorf("%d of %d entries are left", left, len(entries))
	}
}

// TestMain lets a test lint in another process, which kills itself after as many packages as it is told.
func TestMain(m *testing.M) {
	var killAfter int
	if _, err := fmt.Sscan(os.Getenv("LINT_AND_DIE_AFTER"), &killAfter); err != nil {
		os.Exit(m.Run())
	}
	outcome, err := driver.Run(context.Background(), driver.Config{Tests: true, Analyzers: []*analysis.Analyzer{probe}, Progress: func(done, _ int) {
		if self, _ := os.FindProcess(os.Getpid()); done == killAfter {
			_ = self.Kill()
		}
	}})
	fmt.Fprint(os.Stderr, visits.paths)
	if err != nil || json.NewEncoder(os.Stdout).Encode(outcome) != nil {
		os.Exit(1)
	}
}

func (tr *tree) child(killAfter int) *exec.Cmd {
	self, err := os.Executable()
	tr.check(err)
	cmd := exec.CommandContext(tr.Context(), self)
	cmd.Dir, cmd.Env = tr.Dir, slices.Concat(tr.Env, []string{fmt.Sprint("LINT_AND_DIE_AFTER=", killAfter)})
	return cmd
}

func TestChangeStopsEarlyInANewProcess(t *testing.T) {
	tr := newTree(t, chain)
	tr.check(tr.child(0).Run())
	tr.edit("a/a.go", "var n", "\nvar n")
	var analyzed strings.Builder
	second := tr.child(0)
	second.Stderr = &analyzed
	if tr.check(second.Run()); analyzed.String() != "[example.com/m/a]" {
		t.Errorf("analyzed %s", &analyzed)
	}
}

func TestKilledRun(t *testing.T) {
	for killAfter := 1; killAfter <= 3; killAfter++ {
		tr := newTree(t, chain)
		if tr.child(killAfter).Run() == nil {
			t.Fatal("the run was not killed")
		}
		tr.expect("", chainFinding)
	}
}

func TestRunsAtOnce(t *testing.T) {
	tr := newTree(t, chain)
	var group sync.WaitGroup
	for range 4 {
		cmd := tr.child(0)
		group.Go(func() {
			var outcome driver.Outcome
			out, err := cmd.Output()
			if err != nil || json.Unmarshal(out, &outcome) != nil || len(outcome.Sites) != 1 || outcome.Sites[0].Message != "1" {
				t.Errorf("a run gave %s (%v)", out, err)
			}
		})
	}
	group.Wait()
	tr.expect("", chainFinding)
}

func TestPackageIsAnalyzedOnceWithItsTests(t *testing.T) {
	tr := newTree(t, chain+`
-- a/a_test.go --
package a
func helper() { go T{}.M() }
-- a/z_test.go --
package a_test
import "example.com/m/a"
import "example.com/m/d"
var _, _ = a.F, d.Exported
-- d/exported.go --
package d
var Exported int
`)
	if got := strings.ReplaceAll(tr.analyzed(), "example.com/m/", ""); got != "a a_test b c d" {
		t.Errorf("analyzed %s, want each once", got)
	}
	tr.expect("", "a/a_test.go:2: 1", chainFinding)
}

func TestPackagesWhoseTestsImportEachOther(t *testing.T) {
	tr := newTree(t, chain+`
-- e/e.go --
package e
var n int
func F() { n++ }
-- e/e_test.go --
package e
import "example.com/m/a"
func helper() { go a.T{}.M() }
-- a/a_test.go --
package a
import "example.com/m/e"
func helper() { go e.F() }
`)
	tr.expect("", "a/a_test.go:3: 1", chainFinding, "e/e_test.go:3: 1")
}

func TestIdleTestsAreCheckedForErrors(t *testing.T) {
	tr := newTree(t, chain+`
-- d/d_test.go --
package d
import "example.com/m/a"
import "example.com/m/b"
func TestA(int) { a.F(); b.New() }
`)
	tr.expect("./d")
	tr.edit("d/d_test.go", "a.F()", "a.G()")
	tr.expect("./d", "problem d/d_test.go:4: undefined: a.G")
	tr.edit("d/d_test.go", "a.G(); ", "")
	tr.expect("./d", `problem d/d_test.go:2: "example.com/m/a" imported and not used`)
}
