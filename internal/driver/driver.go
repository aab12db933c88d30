// Package driver loads packages and runs gmplint's analyzers on them.
package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/target"
)

// Config says what to lint.
type Config struct {
	Dir       string   // empty for the current directory
	Env       []string // the whole environment; nil for this process's
	Patterns  []string // packages or file names; none means ./...
	Tests     bool
	Tags      string
	Target    string               // GOOS/GOARCH; empty for what go env says
	Analyzers []*analysis.Analyzer // each returns a *site.Result
	AllSites  bool                 // return every site, not only the findings
	Progress  func(done, total int)
}

// An Outcome is what a run found.
type Outcome struct {
	Sites    []site.Site    // sorted by position, each once
	Problems []site.Problem // broken packages and skipped functions
}

// Run lints the packages that cfg names. An error means that nothing was linted.
func Run(ctx context.Context, cfg Config) (*Outcome, error) {
	env := slices.Clone(cfg.Env)
	if env == nil {
		env = os.Environ()
	}
	if cfg.Target != "" {
		if err := target.Current.Set(cfg.Target); err != nil {
			return nil, err
		}
		env = append(env, "GOOS="+target.Current.GOOS, "GOARCH="+target.Current.GOARCH)
	}
	patterns := []string{"./..."}
	if len(cfg.Patterns) > 0 {
		patterns = slices.Clone(cfg.Patterns)
	}
	for i, pattern := range patterns {
		if strings.HasSuffix(pattern, ".go") {
			patterns[i] = "file=" + pattern
		}
	}
	pkgs, err := packages.Load(&packages.Config{
		Context: ctx, Dir: cfg.Dir, Env: env, Tests: cfg.Tests, BuildFlags: []string{"-tags=" + cfg.Tags},
		Mode: packages.LoadAllSyntax | packages.NeedModule,
	}, patterns...)
	if err != nil {
		return nil, err
	}
	if len(pkgs) == 0 {
		return nil, fmt.Errorf("%s matches no packages", strings.Join(patterns, " "))
	}
	graph, err := checker.Analyze(cfg.Analyzers, pkgs, nil)
	if err != nil {
		return nil, err
	}
	out := new(Outcome)
	for pkg := range packages.Postorder(pkgs) {
		for _, err := range pkg.Errors {
			out.Problems = append(out.Problems, site.Problem{Message: err.Error()})
		}
	}
	for _, action := range graph.Roots {
		if result, ok := action.Result.(*site.Result); ok && result != nil {
			out.Problems = append(out.Problems, result.Problems...)
			for _, s := range result.Sites {
				if cfg.AllSites || s.IsFinding() {
					out.Sites = append(out.Sites, s)
				}
			}
		}
	}
	order := func(a, b site.Site) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column),
			cmp.Compare(a.Check, b.Check), cmp.Compare(a.Message, b.Message))
	}
	slices.SortStableFunc(out.Sites, order)
	out.Sites = slices.CompactFunc(out.Sites, func(a, b site.Site) bool { return order(a, b) == 0 })
	return out, nil
}
