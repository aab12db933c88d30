package driver

import (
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

// summaries returns the summary of every package, as a root or as a dependency.
func summaries(t *testing.T, graph *golist.Graph, asRoots bool) map[string]summary {
	all := &golist.Package{Path: "example.com/all", Root: true, Original: -1}
	for i, pkg := range graph.Packages {
		pkg.Root = asRoots
		all.Imports = append(all.Imports, golist.Import{Path: pkg.Path, Index: i})
	}
	var cfg Config
	for _, check := range analyzers.All {
		cfg.Analyzers = append(cfg.Analyzers, check.Analyzer)
	}
	r, err := newRun(cfg, &golist.Graph{Settings: graph.Settings, Packages: append(slices.Clip(graph.Packages), all)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.checks = r.factPasses
	registerFacts(r.factPasses)
	var mu sync.Mutex
	found := map[string]summary{}
	err = schedule(t.Context(), newNodes(r.graph), r.plan, func(n *node) {
		if n.Package != all {
			r.process(n)
			mu.Lock()
			defer mu.Unlock()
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
