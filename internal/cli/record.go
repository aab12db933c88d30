package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"gmplint.example/gmplint/internal/baseline"
	"gmplint.example/gmplint/internal/output"
)

// record is -write-baseline.
func (l *lint) record(ctx context.Context) error {
	known, err := baseline.Open(l.writeBaseline)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", l.writeBaseline, err)
	}
	outcome, err := l.drive(ctx, l.config)
	if err != nil {
		return err
	}
	if l.problems(outcome.Problems...); l.incomplete {
		return fmt.Errorf("%s was not written, because some code could not be analyzed", l.writeBaseline)
	}
	l.settings.SwitchOff(outcome.Sites)
	findings := shown(outcome.Sites)
	kept := known.Update(findings, outcome.Overlay, baseline.Coverage{Files: outcome.Files, Trees: l.trees(), Ran: l.settings.Runs})
	if err := known.Write(l.writeBaseline); err != nil {
		return fmt.Errorf("cannot write %s: %w", l.writeBaseline, err)
	}
	fmt.Fprintf(l.stderr, "recorded %s in %s", output.Count(len(findings), "finding"), l.writeBaseline)
	if kept > 0 {
		fmt.Fprintf(l.stderr, ", and kept %d for code or checks that this run left out", kept)
	}
	fmt.Fprintln(l.stderr)
	return nil
}

// trees returns the folders that the patterns search in full.
func (l *lint) trees() (folders []string) {
	if len(l.config.Patterns) == 0 {
		return []string{"."}
	}
	for _, pattern := range l.config.Patterns {
		if folder, ok := strings.CutSuffix(filepath.ToSlash(pattern), "/..."); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}
