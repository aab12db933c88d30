package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/baseline"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/internal/source"
)

// hideOld marks the findings that the revision of -since has too.
// Only the packages that have findings now are linted as they were.
func (l *lint) hideOld(ctx context.Context, now *driver.Outcome) error {
	if !slices.ContainsFunc(now.Sites, func(s site.Site) bool { return !s.Ignored }) {
		return nil
	}
	past := l.config
	var err error
	if past.Overlay, err = l.since.Overlay(ctx); err != nil {
		return err
	}
	past.Patterns = nil
	for _, finding := range now.Sites {
		if dir := filepath.Dir(finding.UserFile()); !finding.Ignored && !slices.Contains(past.Patterns, dir) && hasGoFiles(dir, past.Overlay) {
			past.Patterns = append(past.Patterns, dir)
		}
	}
	if past.Patterns == nil {
		return nil
	}
	past.Importers = false
	old, err := l.drive(ctx, past)
	if err != nil {
		return fmt.Errorf("-since: cannot lint that revision: %w", err)
	}
	if len(old.Problems) > 0 {
		fmt.Fprintf(l.stderr, "-since: findings count as new where that revision does not build: %s\n", old.Problems[0].Message)
	}
	for i, known := range baseline.Of(old.Sites, old.Overlay).Knows(now.Sites, now.Overlay) {
		now.Sites[i].Ignored = now.Sites[i].Ignored || known
	}
	return nil
}

func hasGoFiles(dir string, overlay source.Overlay) bool {
	var files []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name()))
	}
	for file := range overlay {
		files = append(files, file)
	}
	return slices.ContainsFunc(files, func(file string) bool {
		return filepath.Dir(file) == dir && filepath.Ext(file) == ".go" && overlay.IsFile(file)
	})
}
