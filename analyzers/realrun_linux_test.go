package analyzers_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers/nosplitloop"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/analyzers/tightloop"
)

var (
	runSeed     = flag.Uint64("realrun.seed", 1, "seed of the generated loops")
	runCount    = flag.Int("realrun.loops", 60, "number of generated loops")
	runArch     = flag.String("realrun.goarch", runtime.GOARCH, "GOARCH to build and lint for")
	runEmulator = flag.String("realrun.emulator", "", "`program` that runs a binary for that GOARCH")
)

const realRunModule = "../testdata/src/realrun"

// A construct is the body of a loop, with any declarations that it needs.
type construct struct {
	body, decls string
	silent      bool // it may hang unreported
}

// TestRealRun compares the verdict on each loop with what happens when it runs:
// every construct alone, seeded mixtures of them, and the forms of go:nosplit.
func TestRealRun(t *testing.T) {
	constructs := readConstructs(t)
	random := rand.New(rand.NewPCG(*runSeed, 0))
	loops := slices.Clone(constructs)
	for i := range *runCount {
		loops = append(loops, (&mixer{random: random, constructs: constructs, prefix: fmt.Sprint("mix", i)}).mix(2))
	}
	p := buildProgram(t, loops)

	hangs, missed := 0, 0
	for i, loop := range loops {
		name := fmt.Sprint("loop", i)
		reported := slices.Contains(p.findings[tightloop.Analyzer], name)
		hung := p.hangs(t, name, "asyncpreemptoff=1", reported || loop.silent)
		if hung {
			hangs++
		}
		switch {
		case reported == hung, hung && loop.silent:
		case hung && i >= len(constructs):
			missed++
			t.Logf("hangs unreported:\n\t%s\n%s", loop.body, loop.decls)
		default:
			t.Errorf("reported: %v, hangs: %v, for\n\t%s\n%s", reported, hung, loop.body, loop.decls)
		}
	}
	// The compiler simplifies inlined code further than the model follows.
	if 20*missed > *runCount {
		t.Errorf("%d of %d mixtures hang unreported, want at most 5%%", missed, *runCount)
	}
	t.Logf("%d of %d loops hang, and %d are reported", hangs, len(loops), p.count(tightloop.Analyzer, "loop"))

	source, err := os.ReadFile(filepath.Join(realRunModule, "nosplit.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`loops\["(\w+)"\]`).FindAllStringSubmatch(string(source), -1) {
		row := match[1]
		reported := p.count(nosplitloop.Analyzer, row) > 0
		if hung := p.hangs(t, row, "asyncpreemptoff=0", reported); hung != reported {
			t.Errorf("%s: reported: %v, hangs: %v", row, reported, hung)
		}
	}
}

func readConstructs(t *testing.T) []construct {
	text, err := os.ReadFile(filepath.Join(realRunModule, "constructs.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var constructs []construct
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			body, silent := strings.CutPrefix(line, "silent: ")
			constructs = append(constructs, construct{body: body, silent: silent})
		}
	}
	return constructs
}

// A mixer nests constructs in branches, closures and functions of each kind.
type mixer struct {
	random     *rand.Rand
	constructs []construct
	prefix     string
	names      int
}

func (m *mixer) mix(depth int) construct {
	if depth == 0 {
		return m.constructs[m.random.IntN(len(m.constructs))]
	}
	c := m.mix(depth - 1)
	declare := func(directives string) {
		m.names++
		name := fmt.Sprintf("%s_%d", m.prefix, m.names)
		c.decls += fmt.Sprintf("%sfunc %s() { %s }\n", directives, name, c.body)
		c.body = name + "()"
	}
	switch m.random.IntN(8) {
	case 0:
		next := m.mix(depth - 1)
		c = construct{"{ " + c.body + " }; { " + next.body + " }", c.decls + next.decls, c.silent || next.silent}
	case 1:
		c.body = "if never { " + c.body + " }"
	case 2:
		c.body = "for range 2 { " + c.body + " }"
	case 3:
		c.body = "func() { " + c.body + " }()"
	case 4, 5:
		declare("")
	case 6:
		declare("//go:noinline\n")
	case 7:
		declare("//go:noinline\n//go:nosplit\n")
	}
	return c
}

// A program holds all the loops, built once.
type program struct {
	binary   string
	findings map[*analysis.Analyzer][]string // the functions that each check reports in
}

func buildProgram(t *testing.T, loops []construct) *program {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(realRunModule)); err != nil {
		t.Fatal(err)
	}
	var source strings.Builder
	source.WriteString(`package main
import ("bytes"; "encoding/binary"; "errors"; "math"; "math/bits"; "math/rand/v2"; "runtime"; "slices"; "strings"
	"sync/atomic"; "syscall"; "time"; "example.com/realrun/stubs")
`)
	for i, loop := range loops {
		fmt.Fprintf(&source, "func init() { loops[\"loop%d\"] = loop%[1]d }\nfunc loop%[1]d() { for !done.Load() { %s } }\n%s", i, loop.body, loop.decls)
	}
	if err := os.WriteFile(filepath.Join(dir, "loops.go"), []byte(source.String()), 0o666); err != nil {
		t.Fatal(err)
	}

	p := &program{binary: filepath.Join(dir, "program"), findings: map[*analysis.Analyzer][]string{}}
	build := exec.Command("go", "build", "-o", p.binary)
	build.Dir, build.Env = dir, append(os.Environ(), "GOARCH="+*runArch, "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	t.Setenv("GOARCH", *runArch)
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: dir, Env: build.Env}, ".")
	if err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{tightloop.Analyzer, nosplitloop.Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		for _, s := range action.Result.(*site.Result).Sites {
			if s.IsFinding() {
				p.findings[action.Analyzer] = append(p.findings[action.Analyzer], s.Func)
			}
		}
	}
	return p
}

func (p *program) count(check *analysis.Analyzer, prefix string) (n int) {
	for _, name := range p.findings[check] {
		if strings.HasPrefix(name, prefix) {
			n++
		}
	}
	return n
}

// hangs reports whether a loop uses up several time slices of CPU. A surprise is
// tried again for much longer, because on a busy machine the request to yield
// can come late, or before the loop has begun.
func (p *program) hangs(t *testing.T, loop, godebug string, expected bool) bool {
	if p.outlasts(t, loop, godebug, "80") == expected {
		return expected
	}
	return p.outlasts(t, loop, godebug, "1000")
}

func (p *program) outlasts(t *testing.T, loop, godebug, milliseconds string) bool {
	args := append(strings.Fields(*runEmulator), p.binary, loop, milliseconds)
	run := exec.Command(args[0], args[1:]...)
	run.Env = append(os.Environ(), "GOMAXPROCS=1", "GODEBUG="+godebug)
	err := run.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.Exited()) {
		t.Fatalf("%s: %v", loop, err)
	}
	return err != nil
}
