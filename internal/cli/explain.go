package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/config"
	"gmplint.example/gmplint/internal/manual"
	"gmplint.example/gmplint/internal/output"
)

const explainUsage = `
  gmplint explain                    list the checks
  gmplint explain CHECK              print a check's manual page
  gmplint explain [flags] FILE:LINE  say why the code there is safe or not
`

// runExplain answers a question, so a hazard is no failure.
func runExplain(ctx context.Context, c *console, args []string) (bool, error) {
	flags := flag.NewFlagSet("gmplint explain", flag.ContinueOnError)
	scope := scopeFlags(flags)
	operands, err := c.parse(flags, explainUsage, args)
	if err != nil {
		return false, err
	}
	if len(operands) == 0 {
		return false, c.listChecks()
	}
	var answers []string
	for _, operand := range operands {
		answer, err := c.explain(ctx, scope, operand)
		if err != nil {
			return false, err
		}
		answers = append(answers, answer)
	}
	_, err = io.WriteString(c.stdout, strings.Join(answers, "\n"))
	return false, err
}

func (c *console) listChecks() error {
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, check := range analyzers.All {
		fmt.Fprintf(table, "%s\t%s%s\n", check.Name, manual.Summary(check.Analyzer), offNote(check.Name))
	}
	fmt.Fprintln(table, "\nRun 'gmplint explain CHECK' for a check's manual page.")
	return table.Flush()
}

func (c *console) explain(ctx context.Context, s *scope, operand string) (string, error) {
	if p, ok := parsePosition(operand); ok {
		return c.explainPosition(ctx, s, p)
	}
	if strings.HasSuffix(operand, ".go") {
		return "", fmt.Errorf("%s lacks a line number; explain takes FILE:LINE", operand)
	}
	check, err := analyzers.Lookup(operand)
	if err != nil {
		return "", err
	}
	return manual.Text(check.Analyzer, func(heading string) string { return c.stdout.Paint(output.Strong, heading) }), nil
}

func (c *console) explainPosition(ctx context.Context, s *scope, p position) (string, error) {
	s.checks = cmp.Or(s.checks, "all")
	all, err := c.sitesIn(ctx, s, []position{p})
	if err != nil {
		return "", err
	}
	if len(p.judged(all)) == 0 {
		return "", fmt.Errorf("%s is in no loop, goroutine start or Lock that a check judged", p)
	}
	var answers []string
	if err := s.settings.HideKnown(all, nil); err != nil {
		return "", err
	}
	for _, found := range p.judged(all) {
		found.Message = verdictOf(found) + c.switchedOff(s, found) + ": " + found.Message
		answers = append(answers, c.stdout.Headline(found)+"\n"+c.stdout.Detail(found))
	}
	return strings.Join(answers, "\n"), nil
}

// judged returns the sites on p's line, or else those of the nearest statement that holds it.
func (p position) judged(all []site.Site) []site.Site {
	if sites := p.sites(all); len(sites) > 0 {
		return sites
	}
	return p.innermost(all).sites(all)
}

// switchedOff says why a plain run would not show the site's check there.
func (c *console) switchedOff(s *scope, found site.Site) string {
	check, _ := analyzers.Lookup(found.Check)
	file, _ := s.settings.Nearest(filepath.Dir(found.UserFile())) // the run has read it
	switch plain := new(config.Settings); {
	case plain.Runs(found.Check, found.UserFile()):
	case !check.OffByDefault:
		return " (switched off here by " + c.stdout.Path(file.Path) + ")"
	case found.Verdict == site.Hazard && !found.Ignored:
		return offNote(found.Check)
	}
	return ""
}

// innermost moves p up to the start of the nearest statement that holds it.
func (p position) innermost(sites []site.Site) position {
	start := position{file: p.file}
	for _, s := range sites {
		if start.line < s.Stmt.Line && s.Stmt.Line <= p.line && p.line <= s.Stmt.EndLine && p.isIn(s.Stmt.File) {
			start.line = s.Stmt.Line
		}
	}
	return start
}

func verdictOf(s site.Site) string {
	switch {
	case s.Verdict == site.Unknown:
		return "not judged"
	case s.Verdict == site.Hazard && s.Ignored:
		return "hazard, hidden by " + string(s.IgnoredBy)
	}
	return string(s.Verdict)
}

func offNote(name string) string {
	if check, _ := analyzers.Lookup(name); check.OffByDefault {
		return " (off by default)"
	}
	return ""
}
