package cli

import (
	"context"
	"flag"
	"slices"
	"strings"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/config"
	"gmplint.example/gmplint/internal/driver"
)

// A scope holds the flags that say what is analyzed, which all commands share.
type scope struct {
	checks, tags, target string
	tests                bool
	settings             config.Settings
}

func scopeFlags(flags *flag.FlagSet) *scope {
	s := &scope{settings: config.Settings{Options: analyzers.Options{}}}
	flags.StringVar(&s.checks, "checks", "", "run only this `LIST`: a,b or -a or default,a or all")
	flags.BoolVar(&s.tests, "tests", true, "leave out test files")
	flags.StringVar(&s.tags, "tags", "", "a comma-separated `LIST` of build tags")
	flags.StringVar(&s.target, "target", "", "analyze for this `GOOS/GOARCH`")
	s.settings.Options.AddFlags(flags)
	return s
}

func (s *scope) config(patterns []string) (driver.Config, error) {
	s.settings.Checks = strings.Split(s.checks, ",")
	_, err := analyzers.Select(s.settings.Checks)
	return driver.Config{
		Patterns: patterns, Tests: s.tests, Tags: s.tags, Target: s.target,
		Analyzers: analyzers.Every(), Choose: s.settings.Choose,
	}, err
}

// findings returns the hazards of the packages or files that patterns name.
func (c *console) findings(ctx context.Context, s *scope, patterns []string) ([]site.Site, error) {
	cfg, err := s.config(patterns)
	if err != nil {
		return nil, err
	}
	found, err := c.analyze(ctx, cfg)
	s.settings.SwitchOff(found)
	return slices.DeleteFunc(found, func(s site.Site) bool { return s.Verdict != site.Hazard || s.Ignored }), err
}

// analyze runs the driver and reports its problems.
func (c *console) analyze(ctx context.Context, cfg driver.Config) ([]site.Site, error) {
	outcome, err := c.drive(ctx, cfg)
	if err != nil {
		return nil, err
	}
	c.problems(outcome.Problems...)
	return outcome.Sites, nil
}

// drive runs the driver under a progress bar.
func (c *console) drive(ctx context.Context, cfg driver.Config) (*driver.Outcome, error) {
	progress := c.stderr.Progress("analyzing")
	defer progress.Clear()
	cfg.Progress = progress.Update
	return driver.Run(ctx, cfg)
}
