package cli

import (
	"context"
	"flag"

	"gmplint.example/gmplint/internal/output"
)

const lintUsage = `
gmplint finds Go code that starves the scheduler or loses a goroutine's work.

  gmplint [flags] [packages | files]               lint; the default is ./...
  gmplint repro [flags] [packages | FILE:LINE...]  prove findings by running
  gmplint explain [CHECK | FILE:LINE]              why code is safe or not
  gmplint version

Exit status: 0 nothing found, 1 findings, 2 some work could not be done.
`

func runLint(ctx context.Context, c *console, args []string) (bool, error) {
	flags := flag.NewFlagSet("gmplint", flag.ContinueOnError)
	scope := scopeFlags(flags)
	format := formatFlag(flags, "text", "json")
	patterns, err := c.parse(flags, lintUsage, args)
	if err != nil {
		return false, err
	}
	cfg, err := scope.config(patterns)
	if err != nil {
		return false, err
	}
	findings, err := c.analyze(ctx, cfg)
	if err != nil {
		return false, err
	}
	if *format == "json" {
		return len(findings) > 0, output.JSON(c.stdout, findings)
	}
	return len(findings) > 0, output.Text(c.stdout, findings)
}
