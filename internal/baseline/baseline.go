// Package baseline records today's findings, so that only new ones are reported.
//
// A baseline has no line numbers and no messages, so that neither moved code
// nor new wording makes an old finding look new.
package baseline

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/source"
)

type entry struct {
	File     string `json:"file"` // relative to the baseline, with slashes
	Function string `json:"function"`
	Check    string `json:"check"`
	Subject  string `json:"subject"`
	Digest   string `json:"digest"` // of the statement
}

// An identity is what stays of a finding while its code is edited, or moved to
// another file of the package.
type identity struct{ dir, function, check, subject string }

func (e entry) identity() identity { return identity{path.Dir(e.File), e.Function, e.Check, e.Subject} }

// A statement is what stays of a finding while its subject is reworded.
type statement struct{ dir, function, check, digest string }

func (e entry) statement() statement {
	return statement{path.Dir(e.File), e.Function, e.Check, e.Digest}
}

// A Baseline is a set of known findings.
type Baseline struct {
	dir     string
	entries map[identity][]entry
}

func newBaseline(dir string) *Baseline {
	return &Baseline{dir: realFolder(dir), entries: map[identity][]entry{}}
}

// Of returns the baseline of findings whose source is read through overlay.
func Of(findings []site.Site, overlay source.Overlay) *Baseline {
	b := newBaseline(".")
	b.add(b.describe(findings, overlay)...)
	return b
}

func (b *Baseline) add(entries ...entry) {
	for _, e := range entries {
		b.entries[e.identity()] = append(b.entries[e.identity()], e)
	}
}

// Knows reports, for each finding, whether the baseline has it. An entry stands
// for one finding at most. Where there are more findings of a kind than entries,
// only unchanged statements are taken for the old ones.
func (b *Baseline) Knows(findings []site.Site, overlay source.Overlay) []bool {
	entries := b.describe(findings, overlay)
	counts := map[identity]int{}
	for _, e := range entries {
		counts[e.identity()]++
	}
	known := make([]bool, len(findings))
	left := map[identity][]entry{}
	for i, e := range entries {
		id := e.identity()
		if known[i] = counts[id] <= len(b.entries[id]); known[i] {
			continue
		}
		if _, begun := left[id]; !begun {
			left[id] = slices.Clone(b.entries[id])
		}
		if twin := slices.IndexFunc(left[id], func(old entry) bool { return old.Digest == e.Digest }); twin >= 0 {
			left[id], known[i] = slices.Delete(left[id], twin, twin+1), true
		}
	}
	// A release may word a subject anew. Then the entry has no finding, and its statement is unchanged.
	orphans := map[statement]int{}
	for id, old := range b.entries {
		for _, e := range old {
			if counts[id] == 0 {
				orphans[e.statement()]++
			}
		}
	}
	for i, e := range entries {
		if !known[i] && orphans[e.statement()] > 0 {
			orphans[e.statement()]--
			known[i] = true
		}
	}
	return known
}

func (b *Baseline) describe(findings []site.Site, overlay source.Overlay) []entry {
	files := source.Files{Overlay: overlay}
	entries := make([]entry, len(findings))
	for i, finding := range findings {
		code := strings.Fields(files.Text(finding.At) + files.Text(finding.Stmt))
		digest := sha256.Sum256([]byte(strings.Join(code, " ")))
		entries[i] = entry{b.fileName(finding.At.File), finding.Func, finding.Check, finding.Subject, fmt.Sprintf("%x", digest[:4])}
	}
	return entries
}

// fileName returns a file's name as an entry has it.
func (b *Baseline) fileName(file string) string {
	return path.Join(b.folderName(filepath.Dir(file)), filepath.Base(file))
}

func (b *Baseline) folderName(dir string) string {
	dir = realFolder(dir)
	if name, err := filepath.Rel(b.dir, dir); err == nil {
		dir = name
	}
	return filepath.ToSlash(dir)
}

// realFolder resolves links, so that a checkout has one name however it is reached.
func realFolder(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real
	}
	return dir
}
