package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"gmplint.example/gmplint/internal/userfile"
)

// The file holds one JSON object a line: the version, and then the entries in sorted order.
const version = 1

type header struct {
	Version int `json:"gmplint_baseline"`
}

// Read loads a baseline.
func Read(file string) (*Baseline, error) {
	text, err := userfile.ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("%w; -write-baseline creates a baseline", err)
	}
	return parse(file, text)
}

var conflictMarker = regexp.MustCompile(`(?m)^[<|=>]{7}.*`)

// Open loads a baseline in order to write it again, and refuses any other file.
// One that is missing is empty. One with a merge conflict has the entries of both sides.
func Open(file string) (*Baseline, error) {
	if filepath.Ext(file) == ".go" {
		return nil, errors.New("that is the name of a Go file; name the baseline first, as in -write-baseline=.gmplint-baseline")
	}
	if err := userfile.CheckWritable(file); err != nil {
		return nil, err
	}
	text, err := userfile.ReadText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parse(file, conflictMarker.ReplaceAll(text, nil))
}

// parse takes the objects however an editor has sorted or indented them.
func parse(file string, text []byte) (*Baseline, error) {
	b := newBaseline(filepath.Dir(file))
	if len(bytes.TrimSpace(text)) > 0 && !bytes.Contains(text, []byte(`"gmplint_baseline"`)) {
		return nil, fmt.Errorf("%s is not a gmplint baseline", file)
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var object struct {
			header
			entry
		}
		rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n")
		err := decoder.Decode(&object)
		switch {
		case err == io.EOF:
			return b, nil
		case err == nil && object.Version > version:
			return nil, fmt.Errorf("%s is a baseline of version %d, and this gmplint reads up to version %d; upgrade gmplint", file, object.Version, version)
		case err == nil && object.File != "" && object.Check != "":
			b.add(object.entry)
		case err != nil || object.Version < 1:
			line := bytes.Count(text[:len(text)-len(rest)], []byte("\n")) + 1
			return nil, fmt.Errorf("%s:%d: not a baseline entry: %w", file, line, cmp.Or(err, errors.New("it needs a file and a check")))
		}
	}
}

// Write saves the baseline in the file that it was opened from.
func (b *Baseline) Write(file string) error {
	entries := slices.Concat(slices.Collect(maps.Values(b.entries))...)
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
	return userfile.Write(file, text.Bytes())
}
