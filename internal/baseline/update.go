package baseline

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/source"
)

// Coverage says what a run looked at.
type Coverage struct {
	Files []string // the Go files that were linted
	Trees []string // the folders below which every package was looked for
	Ran   func(check, file string) bool
}

// Update replaces the entries for what a run covered by its findings. It
// returns how many other entries it kept.
func (b *Baseline) Update(findings []site.Site, overlay source.Overlay, covered Coverage) (kept int) {
	fresh := b.describe(findings, overlay)
	linted := map[string]bool{} // files and their folders
	for _, file := range covered.Files {
		name := b.fileName(file)
		linted[name], linted[path.Dir(name)] = true, true
	}
	for _, e := range fresh {
		linted[e.File] = true // a //line directive may name any file
	}
	isOutdated := func(e entry) bool {
		file := filepath.Join(b.dir, filepath.FromSlash(e.File))
		switch {
		case !covered.Ran(e.Check, file):
			return false
		case linted[e.File]:
			return true
		case linted[path.Dir(e.File)]:
			return filepath.Ext(file) != ".go" || isGone(file) // otherwise it is a test, or of another build
		}
		return isGone(file) && slices.ContainsFunc(covered.Trees, func(tree string) bool {
			name, err := filepath.Rel(realFolder(tree), file)
			return err == nil && filepath.IsLocal(name) && !hasGoFiles(filepath.Dir(file))
		})
	}
	for id, entries := range b.entries {
		b.entries[id] = slices.DeleteFunc(entries, isOutdated)
		kept += len(b.entries[id])
	}
	b.add(fresh...)
	return kept
}

func isGone(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}
