package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/fix"
	"gmplint.example/gmplint/internal/output"
)

// maxRounds is far above the longest chain of fixes that uncover one another.
const maxRounds = 10

// fixAll applies fixes and returns the findings that are left. It lints again
// after each round, since a fix moves lines, and may have kept another one out
// or have uncovered one. It stops once a round changes no finding, so that a
// fix that fails to cure is not piled up.
func (l *lint) fixAll(ctx context.Context) ([]site.Site, []site.Problem, error) {
	var previous []site.Site
	var failures []site.Problem
	var written []fix.Change
	for round := 0; ; round++ {
		began := time.Now()
		findings, problems, err := l.find(ctx)
		var changes []fix.Change
		if err == nil && failures == nil && round < maxRounds && !slices.EqualFunc(findings, previous, sameFinding) {
			changes, failures = fix.Plan(findings, began)
		}
		if len(changes) == 0 {
			l.summarizeFixes(written)
			return findings, append(problems, failures...), err
		}
		for _, change := range changes {
			if err := change.Write(); err != nil {
				failures = append(failures, site.Problem{Message: fmt.Sprintf("cannot fix %s: %v", l.stderr.Path(change.File), err)})
			} else {
				written = append(written, change)
			}
		}
		previous = findings
	}
}

func sameFinding(a, b site.Site) bool {
	return a.At.File == b.At.File && a.Func == b.Func && a.Message == b.Message
}

func (l *lint) summarizeFixes(written []fix.Change) {
	fixed, files := 0, map[string]bool{}
	for _, change := range written {
		fixed += len(change.Fixed)
		files[change.File] = true
	}
	if fixed > 0 {
		fmt.Fprintf(l.stderr, "fixed %s in %s\n", output.Count(fixed, "finding"), output.Count(len(files), "file"))
	}
}

// showDiff keeps stdout for the diff, and names the other findings on stderr.
func (l *lint) showDiff(ctx context.Context) (bool, error) {
	began := time.Now()
	findings, problems, err := l.find(ctx)
	if err != nil {
		return false, err
	}
	changes, failures := fix.Plan(findings, began)
	l.problems(append(problems, failures...)...)
	shown := map[*site.Fix]bool{}
	for _, change := range changes {
		if _, err := io.WriteString(l.stdout, change.Diff(l.stdout.Path(change.File))); err != nil {
			return true, err
		}
		for _, finding := range change.Fixed {
			shown[finding.Fix] = true
		}
	}
	found := len(findings) > 0
	return found, output.Text(l.stderr, slices.DeleteFunc(findings, func(s site.Site) bool { return shown[s.Fix] }))
}
