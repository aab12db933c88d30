package driver

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/driver/golist"
)

var (
	trimPatterns = flag.String("trim", "os/exec sync/atomic container/list", "packages whose dependencies TestTrimmingKeepsSummaries compares")
	trimDir      = flag.String("trimdir", "", "the folder in which to find them")
)

// TestTrimmingKeepsSummaries holds the passes to their promise: go vet, which
// trims nothing, gets the same types and facts for each dependency.
func TestTrimmingKeepsSummaries(t *testing.T) {
	queries, err := golist.Split(*trimDir, strings.Fields(*trimPatterns), golist.Options{Env: append(os.Environ(), "CGO_ENABLED=0")})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := queries[0].Load(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	whole, trimmed := summaries(t, graph, true), summaries(t, graph, false)
	for _, pkg := range graph.Packages {
		want, got := whole[pkg.Path], trimmed[pkg.Path]
		if len(got.Problems) > 0 || got.Types == nil {
			t.Errorf("%s does not load when trimmed: %v", pkg.Path, got.Problems)
		} else if got.Sum != want.Sum {
			t.Errorf("trimming changes the summary of %s, in the types or in these facts: %v", pkg.Path, differingFacts(want, got))
		}
	}
}

// TestTestFilesChangeNoFact holds the passes to the promise by which a package shares the analysis of its test variant.
func TestTestFilesChangeNoFact(t *testing.T) {
	dir, patterns := cmp.Or(*trimDir, "../.."), []string{"./passes/internal/...", "./passes/preempt", "./passes/effects"}
	if *trimDir != "" {
		patterns = []string{"./..."}
	}
	queries, err := golist.Split(dir, patterns, golist.Options{Env: os.Environ(), Tests: true})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := queries[0].Load(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var paired sync.Map
	borrowed := summarizeAll(t, graph, func(n *node) bool {
		if n.variant != nil {
			paired.Store(n.Path, true)
		}
		return true
	})
	own := summarizeAll(t, graph, func(n *node) bool {
		if n.plain != nil {
			n.plain = new(*n.plain) // the real one is left to do its own work
		}
		return true
	})
	compared := 0
	for path := range paired.Range {
		if got, want := borrowed[path.(string)], own[path.(string)]; got.Sum != want.Sum {
			t.Errorf("test files change the summary of %s, in the types or in these facts: %v", path, differingFacts(want, got))
		}
		compared++
	}
	if compared == 0 {
		t.Error("no package was processed with its test variant")
	}
}

// summaries returns the summary of every package, as a root or as a dependency.
func summaries(t *testing.T, graph *golist.Graph, asRoots bool) map[string]summary {
	all := &golist.Package{Path: "example.com/all", Root: true, Original: -1}
	for i, pkg := range graph.Packages {
		pkg.Root = asRoots
		all.Imports = append(all.Imports, golist.Import{Path: pkg.Path, Index: i})
	}
	return summarizeAll(t, &golist.Graph{Settings: graph.Settings, Packages: append(slices.Clip(graph.Packages), all)}, func(n *node) bool { return n.Package != all })
}

// summarizeAll processes the wanted nodes, and returns their summaries by path.
func summarizeAll(t *testing.T, graph *golist.Graph, wanted func(*node) bool) map[string]summary {
	var cfg Config
	for _, check := range analyzers.All {
		cfg.Analyzers = append(cfg.Analyzers, check.Analyzer)
	}
	r, err := newRun(cfg, graph, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.checks = r.factPasses
	registerFacts(r.factPasses)
	var mu sync.Mutex
	found := map[string]summary{}
	err = schedule(t.Context(), newNodes(r.graph), r.plan, func(n *node) {
		if !wanted(n) {
			return
		}
		r.process(n)
		mu.Lock()
		defer mu.Unlock()
		if n.export != nil && n.plain == nil && n.Original < 0 {
			found[n.Path] = n.export.summary
		}
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// differingFacts names the facts that the two summaries do not share.
func differingFacts(a, b summary) (names []string) {
	x, y := factsByName(a), factsByName(b)
	for name := range x {
		if !reflect.DeepEqual(x[name], y[name]) {
			names = append(names, fmt.Sprintf("\n%s: %+v, trimmed %+v", name, x[name], y[name]))
		}
	}
	for name := range y {
		if x[name] == nil {
			names = append(names, fmt.Sprintf("\n%s: none, trimmed %+v", name, y[name]))
		}
	}
	slices.Sort(names)
	return names
}

func factsByName(s summary) map[string]analysis.Fact {
	facts := map[string]analysis.Fact{}
	for _, check := range analyzers.All {
		for _, a := range withRequirements(check.Requires) {
			for _, fact := range a.FactTypes {
				for _, table := range s.Facts {
					if kind := reflect.TypeOf(fact); table.Kind == kindName(kind) {
						for path, fact := range table.all(kind) {
							facts[a.Name+":"+string(path)] = fact
						}
					}
				}
			}
		}
	}
	return facts
}
