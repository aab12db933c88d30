package repro_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

func TestLocks(t *testing.T) {
	t.Parallel()
	checkWants(t, readFile(t, "testdata/locks.txtar"), lab.Config{})
}

func TestLeaks(t *testing.T) {
	t.Parallel()
	checkWants(t, readFile(t, "testdata/leaks.txtar"), lab.Config{})
}

func TestRaces(t *testing.T) {
	t.Parallel()
	needRaceDetector(t)
	checkWants(t, readFile(t, "testdata/races.txtar"), lab.Config{})
}

func needRaceDetector(t *testing.T) {
	t.Helper()
	bench, err := lab.New(t.Context(), lab.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer bench.Close()
	if err := bench.CanDetectRaces(); err != nil {
		t.Skip(err)
	}
}

func findingOf(t *testing.T, cfg lab.Config, check string) site.Site {
	t.Helper()
	sites := sitesOf(t, cfg)
	i := slices.IndexFunc(sites, func(s site.Site) bool { return s.IsFinding() && s.Check == check })
	if i < 0 {
		t.Fatalf("%s finds nothing", check)
	}
	return sites[i]
}

func TestRaceWithoutCgoSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "darwin" {
		t.Skip("the detector needs no cgo here")
	}
	cfg := lab.Config{Dir: unpack(t, readFile(t, "testdata/races.txtar"))}
	s := findingOf(t, cfg, "sharedwrite")
	cfg.Env = append(os.Environ(), "CGO_ENABLED=0")
	expect(t, prove(t, repro.Config{Config: cfg}, s)[0], lab.Inconclusive, "install")
}

// mendable holds, for each check, the body of a library, and the change that cures it.
var mendable = map[string]struct{ code, broken, mended string }{
	"busywait": {`
func Next(jobs chan int) int {
	for {
		select {
		case job := <-jobs:
			return job
		default:
		}
	}
}`, "default:", ""},
	"loopcapture": {`
import "sync"

func Each(names []string, visit func(string)) {
	var wg sync.WaitGroup
	var name string
	for _, name = range names {
		wg.Add(1)
		go func() { visit(name); wg.Done() }()
	}
	wg.Wait()
}`, "wg.Add(1)", "wg.Add(1); name := name"},
	"sharedwrite": {`
func Both(first, second func() error) error {
	var err error
	done := make(chan error, 1)
	go func() { err = first(); done <- err }()
	err = second()
	<-done
	return err
}`, "err = first()", "err := first()"},
	"goroutineleak": {`
func Either(first, second func() int) int {
	results := make(chan int)
	for _, f := range []func() int{first, second} {
		go func() { results <- f() }()
	}
	return <-results
}`, "chan int)", "chan int, 2)"},
	"goroutineleak/cancelled": {`
import "context"

func Until(ctx context.Context, work func() int) int {
	result := make(chan int)
	go func() { result <- work() }()
	select {
	case n := <-result:
		return n
	case <-ctx.Done():
		return 0
	}
}`, "chan int)", "chan int, 1)"},
	"stucklock/read": {`
import "sync"

type Gauge struct {
	mu sync.RWMutex
	n  int
}

func (g *Gauge) Set(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.n = n
}

func (g *Gauge) Value() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.n
}

func (g *Gauge) Twice() int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return 2 * g.Value()
}`, "2 * g.Value()", "2 * g.n"},
	"stucklock": {`
import "sync"

type Meter struct {
	mu sync.Mutex
	n  int
}

func (m *Meter) Value() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.n
}

func (m *Meter) Next() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.n++
	return m.Value()
}`, "return m.Value()", "return m.n"},
}

func TestProofsMoveWithTheirCheckoutAndPassOnceMended(t *testing.T) {
	for name, library := range mendable {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check, _, _ := strings.Cut(name, "/")
			test := []string{"go", "test", "."}
			if check == "sharedwrite" || check == "loopcapture" {
				needRaceDetector(t)
				test = append(test, "-race")
			}
			code := "package lib\n" + library.code + "\n"
			before := unpack(t, "-- go.mod --\nmodule lib\n\ngo 1.22\n-- lib.go --\n"+code)
			cfg := repro.Config{Config: lab.Config{Dir: before}, Keep: filepath.Join(before, "proofs")}
			proof := prove(t, cfg, findingOf(t, cfg.Config, check))[0]
			if expect(t, proof, lab.Confirmed, ""); t.Failed() {
				return
			}
			saved := proof.Saved
			if saved.Regression == "" {
				t.Fatalf("no regression test: %s", saved.NoRegression)
			}
			regression := readFile(t, saved.Regression)

			after := filepath.Join(t.TempDir(), "moved")
			if err := os.Rename(before, after); err != nil {
				t.Fatal(err)
			}
			harness := strings.Replace(saved.Dir, before, after, 1)
			runSaved(t, harness, saved.Experiment, 1)
			runSaved(t, harness, saved.Control, 0)
			writeFile(t, filepath.Join(after, filepath.Base(saved.Regression)), regression)
			runSaved(t, after, test, 1)

			writeFile(t, filepath.Join(after, "lib.go"), strings.Replace(code, library.broken, library.mended, 1))
			runSaved(t, after, test, 0)
			runSaved(t, harness, saved.Experiment, 0)
		})
	}
}

const slowToStart = `
-- go.mod --
module slow

go 1.22
-- main.go --
package main

import (
	"fmt"
	"os"
	"time"
)

func main() {
	if len(os.Args) == 1 {
		time.Sleep(PAUSE)
		return
	}
	go fmt.Println(os.Args[1])
}
`

func TestBudgetEndsASite(t *testing.T) {
	t.Parallel()
	cfg := repro.Config{Config: lab.Config{Dir: unpack(t, strings.Replace(slowToStart, "PAUSE", "time.Hour", 1))}, Timeout: time.Second}
	expect(t, prove(t, cfg, siteOf(t, cfg.Config, "unawaited"))[0], lab.Inconclusive, "-timeout allows more")
}

func TestUnreachedSiteSaysWhatWouldSettleIt(t *testing.T) {
	t.Parallel()
	cfg := repro.Config{Config: lab.Config{Dir: unpack(t, strings.Replace(slowToStart, "PAUSE", "0", 1))}}
	proof := prove(t, cfg, siteOf(t, cfg.Config, "unawaited"))[0]
	for _, want := range []string{"main, which ended normally", "gmplint repro -run='go run slow'"} {
		if said := fmt.Sprint(proof.Sections); !strings.Contains(said, want) {
			t.Errorf("the advice is %s, want %q", said, want)
		}
	}
}
