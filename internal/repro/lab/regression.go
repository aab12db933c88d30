package lab

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"gmplint.example/gmplint/internal/repro/trial"
)

// A Regression describes a plain Go test that fails while a hazard shows. The test runs an entry
// in a child process, on the user's code as it is, and looks for a symptom in what the child prints.
type Regression struct {
	Host  Host
	Entry int
	Under Variation // what the hazard needs beyond the entry

	Topic   string // one capitalised word, for the names of the test and its file
	Claim   string // what the test asserts, as a sentence
	Failure string // what it says when it fails

	Body    string   // the child's statements, in which run() calls the entry; it exits after them
	Imports []string // the standard packages that they need, beyond os and time
	Env     []string // of the child
	Race    bool     // the test needs the race detector

	Symptom string        // a regular expression; if it is empty, the symptom is that the child does not end
	Lasts   time.Duration // how long the child runs when all is well
}

// A Test is a Regression as a file to commit.
type Test struct {
	Path   string // where it belongs
	Text   []byte
	Replay *Replay // its child's half, in the sandbox; nil if its symptom is a hang
}

//go:embed regression.tmpl
var regressionText string

var (
	regressionTemplate = template.Must(template.New("").Parse(regressionText))
	notInNames         = regexp.MustCompile(`[^\pL\pN]+`)
)

const childVariable = "REGRESSION_TEST_CHILD"

// Test writes a regression test, and runs it to see that it fails. One whose symptom is a hang
// is not run again: an experiment on the unedited code has shown that.
func (s *Subject) Test(ctx context.Context, r *Regression) (*Test, error) {
	vary := r.Host.Entries[r.Entry].Vary
	if vary == nil || r.Under == (Variation{}) {
		return s.test(ctx, r, r.Host.Entries[r.Entry])
	}
	// A test that fails without the finding's cause would go on failing after the fix.
	if calm := (Variation{Contended: r.Under.Contended}); calm != r.Under {
		if entry, ok := vary(calm); ok {
			if _, err := s.test(ctx, r, entry); err == nil {
				return nil, errors.New("a plain test cannot tell the hazard from what its generated values cause")
			}
		}
	}
	entry, ok := vary(r.Under)
	if !ok {
		return nil, errors.New("a plain test cannot bring the hazard about")
	}
	return s.test(ctx, r, entry)
}

func (s *Subject) test(ctx context.Context, r *Regression, entry Entry) (*Test, error) {
	imports := slices.Clone(entry.Imports)
	needs := append([]string{"context", "os", "os/exec", "testing", "time"}, r.Imports...)
	if r.Symptom != "" {
		needs = append(needs, "regexp")
	}
	for _, importPath := range needs {
		if needed := (Import{path.Base(importPath), importPath}); !slices.Contains(imports, needed) {
			imports = append(imports, needed)
		}
	}
	name := fmt.Sprintf("%s_%s_line%d", r.Topic, notInNames.ReplaceAllString(s.Site.Func, "_"), s.Site.At.Line)
	limit := 5*time.Second + r.Lasts
	if r.Symptom != "" {
		limit += time.Minute // it decides nothing, so it can allow for a busy machine
	}
	var text bytes.Buffer
	err := regressionTemplate.Execute(&text, struct {
		*Regression
		Package, Name, Child, Calls string
		Needs                       []Import
		Stubs                       []string
		Seconds                     int
	}{r, r.Host.PackageName(), name, childVariable, entry.Body, imports, entry.Stubs, int(limit.Round(time.Second).Seconds())})
	if err != nil {
		return nil, err
	}
	file := strings.ToLower(name) + "_test.go"
	test := &Test{Path: filepath.Join(r.Host.Package.Dir, file)}
	if test.Text, err = format.Source(text.Bytes()); err != nil || r.Symptom == "" {
		return test, err
	}

	h := s.NewHarness(r.Host).Only(r.Entry)
	h.Race, h.test = r.Race, &trial.File{Path: test.Path, Name: file, Text: test.Text}
	binary, err := h.Build(ctx)
	if err != nil {
		return nil, err
	}
	spec := trial.Spec{Test: "Test" + name, Env: append([]string{childVariable + "=1"}, r.Env...), Symptom: r.Symptom}
	for range 2 { // one that fails only now and then is no use
		record, err := binary.Run(ctx, spec)
		if err != nil {
			return nil, err
		}
		if !record.Failed(spec) {
			return nil, errors.New("without probes, a plain test does not show the hazard every time")
		}
	}
	test.Replay = &Replay{h, spec}
	return test, nil
}
