package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/baseline"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/internal/output"
)

const lintUsage = `
gmplint finds Go code that starves the scheduler or loses a goroutine's work.

  gmplint [flags] [packages | files]               lint; the default is ./...
  gmplint repro [flags] [packages | FILE:LINE...]  prove findings by running
  gmplint explain [CHECK | FILE:LINE]              the checks, or one verdict
  gmplint version

Exit status: 0 nothing found, 1 findings, 2 some work could not be done.
`

// A lint is one run of the default command.
type lint struct {
	*console
	config        driver.Config
	known         *baseline.Baseline // nil without -baseline
	format        string
	fix, diff     bool
	writeBaseline string
}

func runLint(ctx context.Context, c *console, args []string) (bool, error) {
	l, err := parseLint(c, args)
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
	c.problems(problems...)
	return len(findings) > 0, l.write(findings, problems)
}

func parseLint(c *console, args []string) (*lint, error) {
	l := &lint{console: c}
	flags := flag.NewFlagSet("gmplint", flag.ContinueOnError)
	scope := scopeFlags(flags)
	format := formatFlag(flags, "text", "json", "sarif", "github")
	flags.BoolVar(&l.fix, "fix", false, "apply the safe fixes, and report what is left")
	flags.BoolVar(&l.diff, "diff", false, "print the safe fixes as a unified diff")
	known := flags.String("baseline", "", "report only the findings that `FILE` lacks")
	flags.StringVar(&l.writeBaseline, "write-baseline", "", "record today's findings in `FILE`")
	patterns, err := c.parse(flags, lintUsage, args)
	if err != nil {
		return nil, err
	}
	l.format = *format
	switch {
	case l.diff && l.format != "text":
		return nil, fmt.Errorf("-diff prints a diff, so it cannot go with -format=%s", l.format)
	case l.writeBaseline != "" && (l.fix || l.diff || *known != ""):
		return nil, errors.New("-write-baseline records every finding, so it cannot go with -fix, -diff or -baseline")
	case *known != "":
		if l.known, err = baseline.Read(*known); err != nil {
			return nil, err
		}
	}
	l.config, err = scope.config(patterns)
	return l, err
}

// find returns the findings that the baseline lacks.
func (l *lint) find(ctx context.Context) ([]site.Site, []site.Problem, error) {
	outcome, err := l.drive(ctx, l.config)
	if err != nil {
		return nil, nil, err
	}
	if l.known != nil {
		return l.known.Filter(outcome.Sites), outcome.Problems, nil
	}
	return outcome.Sites, outcome.Problems, nil
}

func (l *lint) record(ctx context.Context) error {
	findings, err := l.analyze(ctx, l.config)
	if err != nil {
		return err
	}
	if l.incomplete {
		return fmt.Errorf("%s was not written, because some code could not be analyzed", l.writeBaseline)
	}
	if err := baseline.Write(l.writeBaseline, findings); err != nil {
		return fmt.Errorf("cannot write %s: %w", l.writeBaseline, err)
	}
	fmt.Fprintf(l.stderr, "recorded %s in %s\n", output.Count(len(findings), "finding"), l.writeBaseline)
	return nil
}

func (l *lint) write(findings []site.Site, problems []site.Problem) error {
	// GitHub reads paths from the root of the checkout, wherever the step ran.
	fromRoot := output.NewStream(l.stdout.Writer, cmp.Or(os.Getenv("GITHUB_WORKSPACE"), l.stdout.Dir))
	switch l.format {
	case "json":
		return output.JSON(l.stdout, findings)
	case "github":
		return output.GitHub(fromRoot, findings)
	case "sarif":
		return output.SARIF(fromRoot, findings, output.Run{Version: version(), Checks: l.config.Analyzers, Problems: problems})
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
