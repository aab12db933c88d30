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

// fixAll applies fixes and returns the findings that are left. It lints again
// after each round, since a fix moves lines and may have kept another one out.
// It goes on only while that makes progress, so a fix that fails to cure is
// not piled up.
func (l *lint) fixAll(ctx context.Context) ([]site.Site, []site.Problem, error) {
	var failures []site.Problem
	fixed, files := 0, map[string]bool{}
	defer func() {
		if fixed > 0 {
			fmt.Fprintf(l.stderr, "fixed %s in %s\n", output.Count(fixed, "finding"), output.Count(len(files), "file"))
		}
	}()
	for previous := -1; ; {
		began := time.Now()
		findings, problems, err := l.find(ctx)
		if err != nil || len(failures) > 0 || previous >= 0 && len(findings) >= previous {
			return findings, append(problems, failures...), err
		}
		previous = len(findings)
		var changes []fix.Change
		if changes, failures = fix.Plan(findings, began); len(changes) == 0 {
			return findings, append(problems, failures...), nil
		}
		for _, change := range changes {
			if err := change.Write(); err != nil {
				failures = append(failures, site.Problem{Message: fmt.Sprintf("cannot fix %s: %v", l.stderr.Path(change.File), err)})
				continue
			}
			fixed += len(change.Fixed)
			files[change.File] = true
		}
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
