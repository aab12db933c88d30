package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

const reproUsage = `usage: gmplint repro [flags] [packages | FILE:LINE...]

Prove findings by running the flagged code in a sandbox, beside a control.
FILE:LINE may name any loop, go statement or Lock, flagged or not. The verdict
is confirmed, refuted or inconclusive; the exit status is 1 if one is confirmed.`

func runRepro(ctx context.Context, c *console, args []string) (bool, error) {
	flags := flag.NewFlagSet("gmplint repro", flag.ContinueOnError)
	scope := scopeFlags(flags)
	format := formatFlag(flags, "text", "json")
	keep := flags.String("o", "", "keep the harnesses in `DIR`")
	timeout := flags.Duration("timeout", time.Minute, "give each site this `DURATION` beyond its first build; 0 for no limit")
	var command []string
	flags.Func("run", "run your own `COMMAND`, such as 'go test ./store', under the probes and with no sandbox", func(text string) (err error) {
		if command, err = shellquote.Split(text); err == nil && len(command) == 0 {
			err = errors.New("the command is empty")
		}
		if err == nil {
			_, err = exec.LookPath(command[0])
		}
		return err
	})
	operands, err := c.parse(flags, reproUsage, args)
	if err != nil {
		return false, err
	}
	if *timeout < 0 {
		return false, fmt.Errorf("-timeout=%v is negative", *timeout)
	}
	sites, err := c.reproSites(ctx, scope, operands)
	if err != nil {
		return false, err
	}

	write := repro.WriteText
	if *format == "json" {
		write = repro.WriteJSON
	}
	var (
		verdicts = map[lab.Verdict]int{}
		done     int
		writeErr error
		progress = c.stderr.Progress("running")
	)
	progress.Update(0, max(1, len(sites)))
	cfg := repro.Config{Config: lab.Config{Tags: scope.tags, Target: scope.target, Command: command}, Keep: *keep, Timeout: *timeout}
	err = repro.Prove(ctx, cfg, sites, func(proof repro.Proof) {
		progress.Clear()
		if writeErr == nil {
			writeErr = write(c.stdout, proof)
		}
		verdicts[proof.Verdict]++
		done++
		progress.Update(done, len(sites))
	})
	progress.Clear()
	if *format == "text" && err == nil && writeErr == nil {
		writeErr = repro.WriteSummary(c.stdout, verdicts)
	}
	return verdicts[lab.Confirmed] > 0, errors.Join(err, writeErr)
}

// reproSites returns the findings of packages, or the sites at positions.
// A line with no site gets one that belongs to no check.
func (c *console) reproSites(ctx context.Context, s *scope, operands []string) ([]site.Site, error) {
	var positions []position
	for _, operand := range operands {
		if p, ok := parsePosition(operand); ok && !slices.Contains(positions, p) {
			positions = append(positions, p)
		}
	}
	if len(positions) == 0 {
		return c.findings(ctx, s, operands)
	}
	if i := slices.IndexFunc(operands, func(operand string) bool { return !positionSyntax.MatchString(operand) }); i >= 0 {
		return nil, fmt.Errorf("%s is not of the form FILE:LINE: give either packages or positions", operands[i])
	}
	found, err := c.sitesAt(ctx, s, positions)
	if err != nil {
		return nil, err
	}
	for i, p := range positions {
		if len(found[i]) == 0 {
			file, err := filepath.Abs(p.file)
			if err != nil {
				return nil, err
			}
			found[i] = []site.Site{{At: site.Span{File: file, Line: p.line}, Message: "no loop, goroutine or lock that the checks cover starts here"}}
		}
	}
	return slices.Concat(found...), nil
}
