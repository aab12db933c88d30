package repro_test

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

func TestLoops(t *testing.T) {
	files, err := filepath.Glob("testdata/loops/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			checkWants(t, readFile(t, file), lab.Config{})
		})
	}
}

const spinLock = `package lock

import (
	"runtime"
	"sync/atomic"
)

type Lock struct{ held atomic.Bool }

func (l *Lock) Acquire() {
	for !l.held.CompareAndSwap(false, true) {
		runtime.KeepAlive(l)
	}
}
`

const lockModule = "-- go.mod --\nmodule example.com/lock\n\ngo 1.22\n-- lock.go --\n" + spinLock

func fixed(code string) string { return strings.Replace(code, "KeepAlive(l)", "Gosched()", 1) }

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// The saved harness and the regression test follow the user's code too.
func TestFixedProgramStopsBeingConfirmed(t *testing.T) {
	t.Parallel()
	cfg := repro.Config{Config: lab.Config{Dir: unpack(t, lockModule)}, Keep: t.TempDir()}
	proof := prove(t, cfg, siteOf(t, cfg.Config, "tightloop"))[0]
	if expect(t, proof, lab.Confirmed, "Lock.Acquire"); t.Failed() {
		return
	}
	if files, _ := os.ReadDir(cfg.Dir); len(files) != 2 || readFile(t, filepath.Join(cfg.Dir, "lock.go")) != spinLock {
		t.Errorf("the user's tree was changed: %v", files)
	}
	saved := proof.Saved
	runSaved(t, saved.Dir, saved.Experiment, 1)
	runSaved(t, saved.Dir, saved.Control, 0)
	writeFile(t, filepath.Join(cfg.Dir, filepath.Base(saved.Regression)), readFile(t, saved.Regression))
	runSaved(t, cfg.Dir, []string{"go", "test", "."}, 1)

	writeFile(t, filepath.Join(cfg.Dir, "lock.go"), fixed(spinLock))
	runSaved(t, cfg.Dir, []string{"go", "test", "."}, 0)
	if err := os.Remove(filepath.Join(cfg.Dir, filepath.Base(saved.Regression))); err != nil {
		t.Fatal(err)
	}
	runSaved(t, saved.Dir, saved.Experiment, 0)
	expect(t, prove(t, cfg, siteOf(t, cfg.Config, "tightloop"))[0], lab.Refuted, "other goroutines kept running")
}

// Main hangs in its own loop, which therefore gets a yield, and still does not hold the lock.
func TestUnusedDetourCostsNoRegressionTest(t *testing.T) {
	t.Parallel()
	program := strings.Replace(lockModule, "package lock", "package main", 1) + `
func main() {
	var ready atomic.Bool
	go ready.Store(true)
	for !ready.Load() {
	}
	new(Lock).Acquire()
}
`
	cfg := lab.Config{Dir: unpack(t, program)}
	sites := slices.DeleteFunc(sitesOf(t, cfg), func(s site.Site) bool { return !s.IsFinding() || s.Func != "Lock.Acquire" })
	proof := prove(t, repro.Config{Config: cfg}, sites...)[0]
	if expect(t, proof, lab.Confirmed, "again and again"); proof.Regression == nil {
		t.Errorf("no regression test: %v", proof.Sections)
	}
}

func TestVerdictIgnoresTheFlag(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, module, check string
		forced              site.Verdict
		want                lab.Verdict
	}{
		{"finding forced on a safe twin", fixed(lockModule), "tightloop", site.Hazard, lab.Refuted},
		{"nosplit finding forced on a plain loop", lockModule, "nosplitloop", site.Hazard, lab.Refuted},
		{"hazard called safe", lockModule, "tightloop", site.Safe, lab.Confirmed},
	} {
		t.Run(test.name, func(t *testing.T) {
			cfg := lab.Config{Dir: unpack(t, test.module)}
			s := siteOf(t, cfg, "tightloop")
			s.Check, s.Verdict = test.check, test.forced
			expect(t, prove(t, repro.Config{Config: cfg}, s)[0], test.want, "")
		})
	}
}

// -race would hide the spin, and -trimpath would hide the file from the stack.
func TestFlagsInEnvironmentAreUndone(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, lockModule)}
	s := siteOf(t, cfg, "tightloop")
	cfg.Env = append(os.Environ(), "GOFLAGS=-race -trimpath -gcflags=-l -cover")
	expect(t, prove(t, repro.Config{Config: cfg}, s)[0], lab.Confirmed, "")
}

func TestBrokenHarnessIsInconclusive(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, lockModule+"-- clash/clash.go --\n"+spinLock+"\nvar gmplint int\n")}
	sites := slices.DeleteFunc(sitesOf(t, cfg), func(s site.Site) bool { return !s.IsFinding() })
	proofs := prove(t, repro.Config{Config: cfg}, sites...)
	expect(t, proofs[0], lab.Inconclusive, "gmplint already declared")
	expect(t, proofs[1], lab.Confirmed, "")
}

func TestFileOutsideAnyModule(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, "-- lock.go --\n"+spinLock)}
	expect(t, prove(t, repro.Config{Config: cfg}, siteOf(t, cfg, "tightloop", "lock.go"))[0], lab.Confirmed, "")
}

func TestCgo(t *testing.T) {
	t.Parallel()
	if enabled, err := exec.Command("go", "env", "CGO_ENABLED").Output(); err != nil || string(enabled) != "1\n" {
		t.Skip("cgo is off")
	}
	code := strings.Replace(lockModule, "import (", "// static int one(void) { return 1; }\nimport \"C\"\n\nimport (", 1)
	code = strings.Replace(code, "\tfor !", "\tC.one()\n\tfor /* moved */ !", 1)
	cfg := lab.Config{Dir: unpack(t, code)}
	expect(t, prove(t, repro.Config{Config: cfg}, siteOf(t, cfg, "tightloop"))[0], lab.Confirmed, "")
}

func TestDependencyInModuleCache(t *testing.T) {
	t.Parallel()
	dir := unpack(t, `
-- proxy/example.com/lock/@v/v1.0.0.mod --
module example.com/lock

go 1.22
-- user/go.mod --
module example.com/user

go 1.22

require example.com/lock v1.0.0
`)
	writeZip(t, filepath.Join(dir, "proxy/example.com/lock/@v/v1.0.0.zip"), "example.com/lock@v1.0.0/", lockModule)
	cfg := lab.Config{Dir: filepath.Join(dir, "user"), Env: append(os.Environ(),
		"GOPROXY=file://"+filepath.ToSlash(filepath.Join(dir, "proxy")), "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOMODCACHE="+filepath.Join(dir, "cache"))}
	writeFile(t, filepath.Join(dir, "proxy/example.com/lock/@v/v1.0.0.info"), `{"Version": "v1.0.0"}`)
	download := exec.Command("go", "mod", "download", "example.com/lock")
	download.Dir, download.Env = cfg.Dir, cfg.Env
	if output, err := download.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	proof := prove(t, repro.Config{Config: cfg}, siteOf(t, cfg, "tightloop", "example.com/lock"))[0]
	expect(t, proof, lab.Confirmed, "")
	if line := fmt.Sprintf("%s:%d", proof.Site.At.File, proof.Site.At.Line); !strings.Contains(fmt.Sprint(proof.Sections), filepath.Dir(line)) {
		t.Errorf("the stack does not name %s: %v", line, proof.Sections)
	}
}

func writeZip(t *testing.T, name, prefix, archive string) {
	t.Helper()
	var packed strings.Builder
	writer := zip.NewWriter(&packed)
	for _, file := range txtar.Parse([]byte(archive)).Files {
		member, err := writer.Create(prefix + file.Name)
		if err != nil {
			t.Fatal(err)
		}
		member.Write(file.Data)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	writeFile(t, name, packed.String())
}

func TestOtherTargetIsInconclusive(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, lockModule)}
	s := siteOf(t, cfg, "tightloop")
	cfg.Target = "plan9/386"
	expect(t, prove(t, repro.Config{Config: cfg}, s)[0], lab.Inconclusive, "cannot run on")
}

// The first run compiles the standard library for both targets, so it is opt-in.
func TestWasm(t *testing.T) {
	if os.Getenv("GMPLINT_TEST_WASM") == "" {
		t.Skip("set GMPLINT_TEST_WASM=1 to run harnesses under Node.js")
	}
	const module = `
-- go.mod --
module example.com/lib

go 1.22
-- lib.go --
package lib

import "runtime"

func Polls(jobs chan int) {
	for len(jobs) == 0 { // want tightloop confirmed wasm never preempts
	}
}

func Yields(jobs chan int) {
	for len(jobs) == 0 { // want tightloop refuted other goroutines kept running
		runtime.Gosched()
	}
}
`
	for _, target := range []string{"js/wasm", "wasip1/wasm"} {
		t.Run(target, func(t *testing.T) { checkWants(t, module, lab.Config{Target: target}) })
	}
}

// The line always ends in a comma. Whatever the check makes of the loop, a line without one proves nothing.
func TestBrokenInvariantIsNoProof(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, `
-- go.mod --
module example.com/csv

go 1.22
-- csv.go --
package csv

type row struct {
	line []byte
	at   int
}

func newRow(text string) *row { return &row{line: []byte(text + ",")} }

func (r *row) skip() {
	for i := r.at; ; {
		if i < len(r.line) && r.line[i] == ',' {
			r.at = i + 1
			return
		}
		i = min(i+1, len(r.line))
	}
}
`)}
	s := siteOf(t, cfg, "tightloop")
	s.Loop.Ending, s.Loop.Polled = site.EndsByOther, []site.Span{s.Stmt}
	expect(t, prove(t, repro.Config{Config: cfg}, s)[0], lab.Inconclusive, "gmplint made up")
}

// Building with a profile compiles the standard library anew, so this looks at the build and does not run it.
func TestBuildsWithTheProgramsProfile(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, lockModule+`
-- app/main.go --
package main

import "example.com/lock"

func main() { new(lock.Lock).Acquire() }
`)}
	s := siteOf(t, cfg, "tightloop")
	profile := filepath.Join(cfg.Dir, "app", "default.pgo")
	writeFile(t, profile, "")
	bench, err := lab.New(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer bench.Close()
	subject, err := bench.Subject(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	defer subject.Close()
	harness := subject.NewHarness(lab.Host{Package: subject.Listing})
	harness.Profiled = true
	harness.AddProbe(os.DirFS("spin"))
	if build, err := harness.Describe(t.Context()); err != nil || !slices.Contains(build.Args, "-pgo="+profile) {
		t.Errorf("got the arguments %q (%v), want -pgo=%s", build.Args, err, profile)
	}
}
