package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
)

// A position is a FILE:LINE argument.
type position struct {
	file string
	line int
}

func (p position) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// A column and a last colon are allowed, so that a finding's prefix can be pasted.
var positionSyntax = regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?:?$`)

// parsePosition reports whether arg has the form FILE:LINE.
func parsePosition(arg string) (position, bool) {
	match := positionSyntax.FindStringSubmatch(arg)
	if match == nil {
		return position{}, false
	}
	line, err := strconv.Atoi(match[2])
	return position{match[1], line}, err == nil
}

// sitesAt returns the sites of each position, safe and suppressed ones too.
func (c *console) sitesAt(ctx context.Context, s *scope, positions []position) ([][]site.Site, error) {
	all, err := c.sitesIn(ctx, s, positions)
	if err != nil {
		return nil, err
	}
	found := make([][]site.Site, len(positions))
	for i, p := range positions {
		found[i] = p.sites(all)
	}
	return found, nil
}

// sitesIn returns every site of the packages that hold the positions.
func (c *console) sitesIn(ctx context.Context, s *scope, positions []position) ([]site.Site, error) {
	var files []string
	for _, p := range positions {
		if _, err := os.Stat(p.file); err != nil {
			return nil, err
		}
		if !slices.Contains(files, p.file) {
			files = append(files, p.file)
		}
	}
	cfg, err := s.config(files)
	if err != nil {
		return nil, err
	}
	cfg.AllSites = true
	// A position is judged even where the config file has switched its check off.
	cfg.Choose = func(dir string, files []string) ([]*analysis.Analyzer, analyzers.Options, error) {
		checks, options, err := s.settings.Choose(dir, files)
		if s.checks == "" {
			checks = append(checks, analyzers.Default()...)
		}
		return checks, options, err
	}
	return c.analyze(ctx, cfg)
}

// sites picks those that are shown on p's line, or whose statement starts there.
func (p position) sites(all []site.Site) (found []site.Site) {
	for _, s := range all {
		if s.Verdict != site.BadDirective && (p.starts(s.At) || p.starts(s.Stmt)) {
			found = append(found, s)
		}
	}
	return found
}

func (p position) starts(span site.Span) bool { return span.Line == p.line && p.isIn(span.File) }

// isIn compares files, not names, which differ under symbolic links.
func (p position) isIn(file string) bool {
	mine, err := os.Stat(p.file)
	if err != nil {
		return false
	}
	other, err := os.Stat(file)
	return err == nil && os.SameFile(mine, other)
}
