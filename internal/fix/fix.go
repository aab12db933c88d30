// Package fix applies the fixes of findings to files.
package fix

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/userfile"
)

// A Change is the new content of one file.
type Change struct {
	File     string
	Old, New []byte
	Fixed    []site.Site
}

// Plan works out the changes that fix the findings, which come from an analysis
// that began at the given time. Of two fixes that overlap it takes the first.
func Plan(findings []site.Site, analyzed time.Time) (changes []Change, problems []site.Problem) {
	byFile := map[string][]site.Site{}
	for _, finding := range findings {
		if file, ok := editedFile(finding.Fix); ok {
			byFile[file] = append(byFile[file], finding)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		change, err := planFile(file, byFile[file], analyzed)
		if err != nil {
			problems = append(problems, site.Problem{At: byFile[file][0].At, Message: "cannot fix this file: " + err.Error()})
		} else if !bytes.Equal(change.Old, change.New) {
			changes = append(changes, change)
		}
	}
	return changes, problems
}

// editedFile turns down a fix of several files, which could not be applied atomically.
func editedFile(fix *site.Fix) (string, bool) {
	if fix == nil || len(fix.Edits) == 0 {
		return "", false
	}
	file := fix.Edits[0].At.Source
	return file, !slices.ContainsFunc(fix.Edits, func(e site.Edit) bool { return e.At.Source != file })
}

func planFile(file string, findings []site.Site, analyzed time.Time) (Change, error) {
	old, err := readUnchanged(file, analyzed)
	if err != nil {
		return Change{}, err
	}
	change := Change{File: file, Old: old, New: old}
	var accepted []udiff.Edit
	for _, finding := range findings {
		edits := slices.Clone(accepted)
		for _, e := range finding.Fix.Edits {
			if edit := (udiff.Edit{Start: e.At.Offset, End: e.At.EndOffset, New: e.NewText}); !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
		if text, overlap := udiff.ApplyBytes(old, edits); overlap == nil {
			accepted, change.New, change.Fixed = edits, text, append(change.Fixed, finding)
		}
	}
	tidy, err := gofmt(change.New)
	if err != nil {
		return Change{}, fmt.Errorf("the result would not parse: %w", err)
	}
	// Formatting a file that was not formatted would bury the fix in the diff.
	if before, err := gofmt(old); err == nil && bytes.Equal(before, old) {
		change.New = tidy
	}
	return change, nil
}

// readUnchanged refuses a file that was saved during the analysis, because the
// offsets of its edits may be wrong.
func readUnchanged(file string, analyzed time.Time) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if saved := info.ModTime(); saved.After(analyzed) && saved.Before(time.Now()) {
		return nil, fmt.Errorf("%s changed while it was analyzed; run gmplint again", filepath.Base(file))
	}
	return text, nil
}

// gofmt formats text, but keeps a byte-order mark and CRLF line endings.
func gofmt(text []byte) ([]byte, error) {
	body := bytes.TrimPrefix(text, []byte("\uFEFF"))
	tidy, err := format.Source(body)
	if bytes.Contains(body, []byte("\r\n")) {
		tidy = bytes.ReplaceAll(tidy, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(text[:len(text)-len(body)], tidy), err
}

// Diff returns the change as a unified diff of the file of that name.
func (c Change) Diff(name string) string {
	name = filepath.ToSlash(name)
	return udiff.Unified("a/"+name, "b/"+name, string(c.Old), string(c.New))
}

// Write changes the file, unless it no longer holds what the change was planned on.
func (c Change) Write() error {
	switch text, err := os.ReadFile(c.File); {
	case err != nil:
		return err
	case bytes.Equal(text, c.New):
		return nil // it was fixed through another link
	case !bytes.Equal(text, c.Old):
		return errors.New("it changed meanwhile; run gmplint again")
	}
	return userfile.Write(c.File, c.New)
}
