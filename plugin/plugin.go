// Package plugin registers gmplint as a module plugin of golangci-lint.
package plugin

import (
	"flag"
	"fmt"
	"os"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/config"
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
	survey *config.Survey
}

// New returns the plugin for the given settings.
func New(raw any) (register.LinterPlugin, error) {
	given, err := register.DecodeSettings[Settings](raw)
	if err != nil {
		return nil, err
	}
	if _, err := analyzers.Select(given.Checks); err != nil {
		return nil, err
	}
	settings := &config.Settings{Checks: given.Checks}
	if settings.Options, err = optionsOf(given); err != nil {
		return nil, err
	}
	var l linter
	if l.target, err = targetOf(given.Target); err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if l.survey, err = settings.Survey(dir); err != nil {
		return nil, err
	}
	for _, check := range l.survey.Checks {
		l.checks = append(l.checks, settings.Hosted(check))
	}
	return l, nil
}

func optionsOf(given Settings) (analyzers.Options, error) {
	options, flags := analyzers.Options{}, flag.NewFlagSet(name, flag.ContinueOnError)
	options.AddFlags(flags)
	for check, values := range given.Options {
		for option, value := range values {
			if err := analyzers.SetOption(flags, check+"."+option, fmt.Sprint(value)); err != nil {
				return nil, err
			}
		}
	}
	return options, nil
}

func (linter) GetLoadMode() string { return register.LoadModeTypesInfo }

// BuildAnalyzers gives golangci-lint one analyzer that speaks for all checks.
// Since it is named like the linter, its messages get no prefix.
func (l linter) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return l.keyed(&analysis.Analyzer{
		Name:     name,
		Doc:      "report code that starves the scheduler or loses a goroutine's work",
		Requires: l.checks,
		Run:      l.run,
	}), nil
}

func (l linter) run(pass *analysis.Pass) (any, error) {
	inserted := insertions{}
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
				if len(d.SuggestedFixes) > 0 && !inserted.admit(d.SuggestedFixes[0]) {
					d.SuggestedFixes = nil
				}
				pass.Report(d)
			}
		}
		for _, problem := range result.Problems {
			pass.Report(analysis.Diagnostic{Pos: problem.At.Pos(), Message: problem.Message})
		}
	}
	return nil, nil
}
