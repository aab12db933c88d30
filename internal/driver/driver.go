// Package driver loads packages and runs gmplint's analyzers on them.
//
// It gives the findings of go vet for a fraction of the work. Packages are
// type-checked from source, and nothing is compiled. Dependencies lose the
// bodies that no fact can depend on, and only the passes with facts see them.
// What importers need of a package is its summary: types and facts. Summaries
// and findings are cached by content, so a change stops at the first packages
// whose view of their imports it leaves alone.
package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/internal/heap"
	"gmplint.example/gmplint/internal/source"
	"gmplint.example/gmplint/passes/target"
)

// Config says what to lint.
type Config struct {
	Dir       string   // empty for the current directory
	Env       []string // the whole environment; nil for this process's
	Patterns  []string // packages or file names; none means every module at or below Dir
	Tests     bool
	Tags      string
	Target    string                // GOOS/GOARCH; empty for what go env says
	Analyzers []*analysis.Analyzer  // each returns a *site.Result
	AllSites  bool                  // return every site, not only the findings
	Progress  func(done, total int) // may be nil; calls do not overlap
	Overlay   source.Overlay
	Importers bool // also lint the module's packages that import a named one

	// Choose, if not nil, narrows Analyzers to those that some package needs, and gives each package its options.
	Choose func(dir string, files []string) ([]*analysis.Analyzer, analyzers.Options, error)
}

// An Outcome is what a run found. Its spans have no token positions.
type Outcome struct {
	Sites    []site.Site    // sorted by position, each once
	Problems []site.Problem // broken packages and skipped functions
	Files    []string       // those that were linted
	Overlay  source.Overlay // what was read in place of the disk's content
}

// Run lints the packages that cfg names.
// An error means that nothing was linted.
func Run(ctx context.Context, cfg Config) (*Outcome, error) {
	if err := analysis.Validate(cfg.Analyzers); err != nil {
		return nil, err
	}
	options, err := cfg.options()
	if err != nil {
		return nil, err
	}
	queries, err := golist.Split(cfg.Dir, cfg.Patterns, options)
	if err != nil {
		return nil, err
	}
	heap.Relax()
	registerFacts(withRequirements(cfg.Analyzers))
	cache := store.Open(options.Getenv("GMPLINT_CACHE"))
	defer cache.Trim()

	outcome := new(Outcome)
	var failures []error
	for _, query := range queries {
		part, err := lint(ctx, cfg, query, cache)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			if len(queries) > 1 && !strings.Contains(err.Error(), query.Dir) {
				err = fmt.Errorf("in %s: %w", query.Dir, err)
			}
			failures = append(failures, err)
			outcome.Problems = append(outcome.Problems, site.Problem{Message: err.Error()})
		default:
			outcome.add(part)
		}
	}
	if len(failures) == len(queries) {
		return nil, errors.Join(slices.CompactFunc(failures, func(a, b error) bool { return a.Error() == b.Error() })...)
	}
	outcome.sort()
	return outcome, nil
}

func (cfg Config) options() (golist.Options, error) {
	options := golist.Options{Env: slices.Clip(cfg.Env), Tests: cfg.Tests, Tags: cfg.Tags, Overlay: cfg.Overlay, Importers: cfg.Importers}
	if cfg.Env == nil {
		options.Env = os.Environ()
	}
	if cfg.Target != "" {
		var platform target.Target
		if err := platform.Set(cfg.Target); err != nil {
			return options, err
		}
		options.Env = append(options.Env, "GOOS="+platform.GOOS, "GOARCH="+platform.GOARCH)
	}
	return options, nil
}

// lint lints the packages of one module.
func lint(ctx context.Context, cfg Config, query *golist.Query, cache *store.Store) (*Outcome, error) {
	graph, err := query.Load(ctx, cache)
	if err != nil {
		return nil, err
	}
	if len(graph.Packages) == 0 && len(graph.Problems) > 0 {
		return nil, errors.New(graph.Problems[0].Message)
	}
	r, err := newRun(cfg, graph, cache)
	if err != nil {
		return nil, err
	}
	result, err := r.result(ctx)
	if err != nil {
		return nil, err
	}
	if wanted := slices.Compact(slices.Sorted(slices.Values(slices.Concat(query.Cgo, result.NeedCgo)))); len(wanted) > len(query.Cgo) {
		query.Cgo = wanted
		return lint(ctx, cfg, query, cache)
	}
	result.Outcome.Problems = append(result.Outcome.Problems, graph.Problems...)
	result.Outcome.Overlay = graph.Overlay
	for _, pkg := range graph.Packages {
		if pkg.Root {
			result.Outcome.Files = append(result.Outcome.Files, pkg.Sources...)
		}
	}
	return &result.Outcome, nil
}

func (o *Outcome) add(part *Outcome) {
	o.Sites = append(o.Sites, part.Sites...)
	o.Problems = append(o.Problems, part.Problems...)
	o.Files = append(o.Files, part.Files...)
	if o.Overlay == nil {
		o.Overlay = part.Overlay // the same for every module
	}
}

// sort orders the outcome, and drops what two variants of a package both said.
func (o *Outcome) sort() {
	o.Sites = sortUnique(o.Sites, func(a, b site.Site) int {
		return cmp.Or(compareSpans(a.At, b.At), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Message, b.Message), compareSpans(a.Stmt, b.Stmt))
	})
	o.Problems = sortUnique(o.Problems, func(a, b site.Problem) int {
		return cmp.Or(compareSpans(a.At, b.At), cmp.Compare(a.Message, b.Message))
	})
}

func sortUnique[T any](list []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(list, compare)
	return slices.CompactFunc(list, func(a, b T) bool { return compare(a, b) == 0 })
}

func compareSpans(a, b site.Span) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}
