// Package plugin registers gmplint as a module plugin of golangci-lint.
package plugin

import (
	"flag"
	"fmt"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/target"
)

const name = "gmplint"

func init() { register.Plugin(name, New) }

// Settings is what .golangci.yml has under linters.settings.custom.gmplint.settings.
type Settings struct {
	Checks  []string                  `json:"checks"`  // as for -checks
	Options map[string]map[string]any `json:"options"` // by check, then by option
	Target  string                    `json:"target"`  // GOOS/GOARCH
}

type linter struct {
	checks []*analysis.Analyzer
	target target.Target
}

// New returns the plugin for the given settings.
func New(raw any) (register.LinterPlugin, error) {
	settings, err := register.DecodeSettings[Settings](raw)
	if err != nil {
		return nil, err
	}
	checks, err := analyzers.Select(settings.Checks)
	if err != nil {
		return nil, err
	}
	if err := setOptions(settings.Options); err != nil {
		return nil, err
	}
	t, err := targetOf(settings.Target)
	if err != nil {
		return nil, err
	}
	return linter{checks, t}, nil
}

func setOptions(options map[string]map[string]any) error {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	analyzers.AddOptions(flags)
	for check, values := range options {
		for option, value := range values {
			if err := flags.Set(check+"."+option, fmt.Sprint(value)); err != nil {
				return fmt.Errorf("option %s of %s: %w", option, check, err)
			}
		}
	}
	return nil
}

func (linter) GetLoadMode() string { return register.LoadModeTypesInfo }

// BuildAnalyzers gives golangci-lint one analyzer that speaks for all checks.
// Since it is named like the linter, its messages get no prefix.
func (l linter) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return keyedByTarget(l.target, &analysis.Analyzer{
		Name:     name,
		Doc:      "report code that starves the scheduler or loses a goroutine's work",
		Requires: l.checks,
		Run:      l.run,
	}), nil
}

func (l linter) run(pass *analysis.Pass) (any, error) {
	for _, check := range l.checks {
		result := pass.ResultOf[check].(*site.Result)
		for _, s := range result.Sites {
			// golangci-lint applies //nolint itself, and nolintlint calls a comment
			// unused if it had nothing to hide.
			if s.IgnoredBy == site.NolintComment {
				s.Ignored = false
			}
			if s.IsFinding() {
				d := s.Diagnostic()
				d.Message = s.Check + ": " + s.Message
				d.Related = nil // each would become an issue of its own
				pass.Report(d)
			}
		}
		for _, problem := range result.Problems {
			pass.Report(analysis.Diagnostic{Pos: problem.At.Pos(), Message: problem.Message})
		}
	}
	return nil, nil
}
