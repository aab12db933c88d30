// Package baseline records today's findings, so that only new ones are reported.
//
// A baseline holds one JSON object a line: the version, and then the findings
// in sorted order. It has no line numbers and no messages, so that neither
// moved code nor new wording makes an old finding look new.
package baseline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/source"
)

const version = 1

type header struct {
	Version int `json:"gmplint_baseline"`
}

type entry struct {
	File     string `json:"file"` // relative to the baseline, with slashes
	Function string `json:"function"`
	Check    string `json:"check"`
	Subject  string `json:"subject"`
	Digest   string `json:"digest"` // of the statement; only tells twins apart
}

// An identity is what stays of a finding while its code is edited, or moved to
// another file of the package.
type identity struct{ dir, function, check, subject string }

func (e entry) identity() identity { return identity{path.Dir(e.File), e.Function, e.Check, e.Subject} }

// A Baseline is a set of known findings.
type Baseline struct {
	dir     string
	digests map[identity][]string
}

// Write records findings in a file.
func Write(file string, findings []site.Site) error {
	dir, err := folderOf(file)
	if err != nil {
		return err
	}
	entries := describe(dir, findings)
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Check, b.Check),
			cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Digest, b.Digest))
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.Encode(header{version})
	for _, e := range entries {
		encoder.Encode(e)
	}
	return maybe.WriteFile(file, text.Bytes(), 0o666)
}

// Read loads a file that [Write] wrote.
func Read(file string) (*Baseline, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%w; -write-baseline creates a baseline", err)
	}
	lines := bytes.Split(text, []byte("\n"))
	var head header
	if err := json.Unmarshal(lines[0], &head); err != nil || head.Version < 1 {
		return nil, fmt.Errorf("%s is not a gmplint baseline; -write-baseline creates one", file)
	}
	if head.Version > version {
		return nil, fmt.Errorf("%s is a baseline of version %d, and this gmplint reads up to version %d; upgrade gmplint", file, head.Version, version)
	}
	b := &Baseline{digests: map[identity][]string{}}
	for i, line := range lines[1:] {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("%s:%d: not a baseline entry: %w", file, i+2, err)
		}
		b.digests[e.identity()] = append(b.digests[e.identity()], e.Digest)
	}
	b.dir, err = folderOf(file)
	return b, err
}

// Filter returns the findings that the baseline lacks. An entry hides one
// finding at most. Where there are more findings of a kind than entries, only
// unchanged statements are taken for the old ones.
func (b *Baseline) Filter(findings []site.Site) []site.Site {
	entries := describe(b.dir, findings)
	counts := map[identity]int{}
	for _, e := range entries {
		counts[e.identity()]++
	}
	var fresh []site.Site
	left := map[identity][]string{}
	for i, e := range entries {
		id := e.identity()
		if counts[id] <= len(b.digests[id]) {
			continue
		}
		if _, begun := left[id]; !begun {
			left[id] = slices.Clone(b.digests[id])
		}
		if known := slices.Index(left[id], e.Digest); known >= 0 {
			left[id] = slices.Delete(left[id], known, known+1)
		} else {
			fresh = append(fresh, findings[i])
		}
	}
	return fresh
}

func describe(dir string, findings []site.Site) []entry {
	var files source.Files
	entries := make([]entry, len(findings))
	for i, finding := range findings {
		code := strings.Fields(files.Text(finding.At) + files.Text(finding.Stmt))
		digest := sha256.Sum256([]byte(strings.Join(code, " ")))
		entries[i] = entry{relative(dir, finding.At.File), finding.Func, finding.Check, finding.Subject, fmt.Sprintf("%x", digest[:4])}
	}
	return entries
}

func relative(dir, file string) string {
	if folder, err := folderOf(file); err == nil {
		file = filepath.Join(folder, filepath.Base(file))
	}
	if name, err := filepath.Rel(dir, file); err == nil {
		file = name
	}
	return filepath.ToSlash(file)
}

// folderOf resolves links, so that a checkout has one name however it is reached.
func folderOf(file string) (string, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
