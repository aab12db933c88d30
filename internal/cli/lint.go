package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/config"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/internal/output"
	"gmplint.example/gmplint/internal/since"
	"gmplint.example/gmplint/internal/source"
)

const lintUsage = `
gmplint finds goroutines that starve the scheduler, lose work, race or stick.

  gmplint [flags] [packages | files]               lint; all modules by default
  gmplint repro [flags] [packages | FILE:LINE...]  prove findings by running
  gmplint explain [CHECK | FILE:LINE]              the checks, or one verdict
  gmplint version

Exit status: 0 nothing found, 1 findings, 2 some work could not be done.
`

// A lint is one run of the default command.
type lint struct {
	*console
	config        driver.Config
	settings      *config.Settings
	since         *since.Revision // nil without -since
	overlay       source.Overlay  // as of the last run
	format        string
	fix, diff     bool
	writeBaseline string
}

func runLint(ctx context.Context, c *console, args []string) (bool, error) {
	l, err := parseLint(ctx, c, args)
	switch {
	case err != nil:
		return false, err
	case l.writeBaseline != "":
		return false, l.record(ctx)
	case l.diff:
		return l.showDiff(ctx)
	}
	find := l.find
	if l.fix {
		find = l.fixAll
	}
	findings, problems, err := find(ctx)
	if err != nil {
		return false, err
	}
	if l.format == "editor" {
		return len(findings) > 0, l.writeForEditor(findings, problems)
	}
	c.problems(problems...)
	return len(findings) > 0, l.write(findings, problems)
}

func parseLint(ctx context.Context, c *console, args []string) (*lint, error) {
	l := &lint{console: c}
	flags := flag.NewFlagSet("gmplint", flag.ContinueOnError)
	scope := scopeFlags(flags)
	format := formatFlag(flags, "text", "json", "sarif", "github", "editor")
	flags.BoolVar(&l.fix, "fix", false, "apply the safe fixes, and report what is left")
	flags.BoolVar(&l.diff, "diff", false, "print the safe fixes as a unified diff")
	l.settings = &scope.settings
	flags.StringVar(&l.settings.Baseline, "baseline", "", "report only the findings that `FILE` lacks")
	revision := flags.String("since", "", "report only the findings that git's `REV` did not have")
	importers := flags.Bool("importers", false, "also lint the importers of the named packages")
	flags.StringVar(&l.writeBaseline, "write-baseline", "", "record today's findings in `FILE`")
	patterns, err := c.parse(flags, lintUsage, args)
	if err != nil {
		return nil, err
	}
	l.format = *format
	switch {
	case l.diff && l.format != "text":
		return nil, fmt.Errorf("-diff prints a diff, so it cannot go with -format=%s", l.format)
	case l.writeBaseline != "" && (l.fix || l.diff || l.settings.Baseline != "" || *revision != ""):
		return nil, errors.New("-write-baseline records every finding, so it cannot go with -fix, -diff, -since or -baseline")
	case l.settings.Baseline != "":
		if _, err = l.settings.ReadBaseline(l.settings.Baseline); err != nil {
			return nil, err
		}
	}
	if *revision != "" {
		if l.since, err = since.Resolve(ctx, c.stdout.Dir, *revision); err != nil {
			return nil, err
		}
	}
	l.config, err = scope.config(patterns)
	l.config.Importers = *importers
	return l, err
}

// find returns the findings that no setting hides.
func (l *lint) find(ctx context.Context) ([]site.Site, []site.Problem, error) {
	outcome, err := l.drive(ctx, l.config)
	if err != nil {
		return nil, nil, err
	}
	l.overlay = outcome.Overlay
	l.settings.SwitchOff(outcome.Sites)
	if err := l.settings.HideKnown(outcome.Sites, l.overlay); err != nil {
		return nil, nil, err
	}
	if l.since != nil {
		if err := l.hideOld(ctx, outcome); err != nil {
			return nil, nil, err
		}
	}
	findings := shown(outcome.Sites)
	for i, finding := range findings {
		// The edits are for content that is not the file's.
		if _, replaced := l.overlay[finding.At.Source]; replaced {
			findings[i].Fix = nil
		}
	}
	return findings, outcome.Problems, nil
}

func shown(sites []site.Site) []site.Site {
	return slices.DeleteFunc(sites, func(s site.Site) bool { return s.Ignored })
}

// rules returns the checks that the flags choose, and any other that has a finding.
func (l *lint) rules(findings []site.Site) []*analysis.Analyzer {
	checks, _ := analyzers.Select(l.settings.Checks) // checked before the run
	for _, finding := range findings {
		checks, _ = analyzers.Change(checks, []string{finding.Check})
	}
	return checks
}

// writeForEditor keeps stderr empty: VS Code drops all output otherwise, and
// while code is being typed some package is nearly always broken.
func (l *lint) writeForEditor(findings []site.Site, problems []site.Problem) error {
	l.incomplete = len(problems) > 0
	var text strings.Builder
	for _, finding := range findings {
		fmt.Fprintf(&text, "%s:%d:%d: %s (%s)\n", finding.At.File, finding.At.Line, max(finding.At.Column, 1), finding.Message, finding.Check)
	}
	for _, problem := range problems {
		// The language server marks compile errors already.
		if !problem.At.IsValid() {
			fmt.Fprintln(&text, "gmplint:", problem.Message)
		}
	}
	_, err := io.WriteString(l.stdout, text.String())
	return err
}

func (l *lint) write(findings []site.Site, problems []site.Problem) error {
	// GitHub reads paths from the root of the checkout, wherever the step ran.
	fromRoot := output.NewStream(l.stdout.Writer, cmp.Or(os.Getenv("GITHUB_WORKSPACE"), l.stdout.Dir))
	fromRoot.ReadThrough(l.overlay)
	l.stdout.ReadThrough(l.overlay)
	switch l.format {
	case "json":
		return output.JSON(l.stdout, findings)
	case "github":
		return output.GitHub(fromRoot, findings)
	case "sarif":
		return output.SARIF(fromRoot, findings, output.Run{Version: version(), Checks: l.rules(findings), Problems: problems})
	}
	err := output.Text(l.stdout, findings)
	if l.stdout.Terminal {
		fmt.Fprintln(l.stdout, l.summary(findings))
	}
	return err
}

func (l *lint) summary(findings []site.Site) string {
	if len(findings) == 0 && l.incomplete {
		return l.stdout.Paint(output.Unsure, "no findings in the code that could be analyzed")
	}
	if len(findings) == 0 {
		return l.stdout.Paint(output.Good, "no findings")
	}
	files, fixable := map[string]bool{}, 0
	for _, finding := range findings {
		files[finding.At.File] = true
		if finding.Fix != nil {
			fixable++
		}
	}
	text := l.stdout.Paint(output.Bad, output.Count(len(findings), "finding")) + " in " + output.Count(len(files), "file")
	if fixable > 0 {
		text += fmt.Sprintf("; -fix cures %d", fixable)
	}
	return text + "; 'gmplint repro' puts them to the test"
}
