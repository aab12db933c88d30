// Package cli is the gmplint command: its subcommands, flags and exit statuses.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/output"
)

// The exit statuses, the same in every format.
const (
	statusClean      = 0
	statusFindings   = 1
	statusIncomplete = 2 // some or all of the work could not be done
)

// A command runs with the arguments after its name, and reports whether it
// found a fault in the user's code.
type command func(ctx context.Context, c *console, args []string) (found bool, err error)

var subcommands = map[string]command{
	"explain": runExplain,
	"repro":   runRepro,
	"version": runVersion,
	"help":    runHelp,
}

// A console is where a command writes.
type console struct {
	stdout, stderr *output.Stream
	incomplete     bool // a problem was reported
}

// Run executes a command line and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	dir, err := os.Getwd()
	c := &console{stdout: output.NewStream(stdout, dir), stderr: output.NewStream(stderr, dir)}
	found := false
	if err == nil {
		found, err = c.dispatch(ctx, args)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		c.problems(site.Problem{Message: err.Error()})
	}
	switch {
	case c.incomplete:
		return statusIncomplete
	case found:
		return statusFindings
	}
	return statusClean
}

func (c *console) dispatch(ctx context.Context, args []string) (bool, error) {
	if len(args) > 0 {
		if run, ok := subcommands[args[0]]; ok {
			return run(ctx, c, args[1:])
		}
	}
	return runLint(ctx, c, args)
}

func runHelp(ctx context.Context, c *console, _ []string) (bool, error) {
	return runLint(ctx, c, []string{"-h"})
}

// problems names work that could not be done, which makes the exit status 2.
func (c *console) problems(problems ...site.Problem) {
	for _, problem := range problems {
		c.incomplete = true
		prefix := "gmplint"
		if problem.At.IsValid() {
			prefix = c.stderr.Position(problem.At)
		}
		fmt.Fprintf(c.stderr, "%s %s\n", c.stderr.Paint(output.Bad, prefix+":"), problem.Message)
	}
}
