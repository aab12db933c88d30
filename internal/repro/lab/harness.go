package lab

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// A Host is a package in which a harness can call its way to a site.
type Host struct {
	Package *Listing
	Tests   Tests // the harness joins the last group, and all other test files are left out
	Entries []Entry
}

// An Entry is one way to reach a site.
type Entry struct {
	Description string // such as "main" or "Lock.Acquire with state = 1"
	Real        bool   // the user's own code chose every value
	Main        bool   // it is the program's main
	Test        bool   // it is a test or a benchmark
	Fallback    bool   // its state is so unlikely that it is worth running only if no other entry gets to the site
	Closes      bool   // it closes a channel, or cancels a context, that the site polls
	Body        string // Go statements, which may use t, a *testing.T, in a host with tests
	Imports     []Import
}

// An Import is a package that an entry needs, and its name there.
type Import struct{ Name, Path string }

// A Harness is a host, a probe package and edits to the user's files.
// Its test binary has one test for each entry.
type Harness struct {
	subject *Subject
	host    Host
	probe   fs.FS
	edits   map[string][]edit // by file
	cached  *Module           // the module in the module cache that has edits, if any
	omitted map[int]bool      // entries that are left out, as those that do not compile are
}

type edit struct {
	start, end int
	text       string
}

// ProbeName is the name by which edited files know the probe package.
const ProbeName = "gmplint"

// NewHarness returns a harness that leaves the user's files as they are.
func (s *Subject) NewHarness(host Host) *Harness {
	return &Harness{subject: s, host: host, edits: map[string][]edit{}, omitted: map[int]bool{}}
}

// AddProbe sets the code that runs inside the harness: the package in the folder "probe" of files.
//
// The harness hands the chosen entry to its func Drive(entry func()), and exits when that returns.
// Drive may be in a package probe/drive instead, so that the user's files can import a probe
// with fewer dependencies, which matters at the bottom of the standard library.
func (h *Harness) AddProbe(files fs.FS) { h.probe = files }

// Insert adds text at a position of the subject's package. Insertions at one place keep their order.
func (h *Harness) Insert(pos token.Pos, text string) { h.Replace(pos, pos, text) }

// Replace changes the text between two positions of the subject's package.
// The new text must keep the number of lines, so that stacks name the user's.
func (h *Harness) Replace(pos, end token.Pos, text string) {
	h.ReplaceIn(h.subject.Source, pos, end, text)
}

// ReplaceIn is Replace for any loaded package.
func (h *Harness) ReplaceIn(source *Source, pos, end token.Pos, text string) {
	if module := source.Listing.Module; module != nil && within(module.Dir, h.subject.Toolchain.GOMODCACHE) {
		h.cached = module
	}
	file, from := source.locate(pos)
	_, to := source.locate(end)
	h.ReplaceBytes(file, from, to, text)
}

// ReplaceBytes is Replace for any file.
func (h *Harness) ReplaceBytes(file string, start, end int, text string) {
	h.edits[file] = append(h.edits[file], edit{start, end, text})
}

// edited returns the text of a file after its edits, importing the probe if they use it.
func (h *Harness) edited(file, probePath, imports string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	edits := slices.Clone(h.edits[file])
	if slices.ContainsFunc(edits, func(e edit) bool { return strings.Contains(e.text, ProbeName+".") }) {
		imports += fmt.Sprintf("; import %s %q", ProbeName, probePath)
	}
	if imports != "" {
		fset := token.NewFileSet()
		header, err := parser.ParseFile(fset, file, text, parser.PackageClauseOnly)
		if err != nil {
			return nil, err
		}
		at := fset.PositionFor(header.Name.End(), false).Offset
		edits = append(edits, edit{at, at, imports})
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	var out []byte
	done := 0
	for _, e := range edits {
		if e.start < done || e.end < e.start || e.end > len(text) {
			return nil, fmt.Errorf("cannot place the probes in %s", file)
		}
		out = append(append(out, text[done:e.start]...), e.text...)
		done = e.end
	}
	return append(out, text[done:]...), nil
}

// Only returns a harness like h with just one of its entries, under the same number.
func (h *Harness) Only(entry int) *Harness {
	only := *h
	only.omitted = map[int]bool{}
	for i := range h.host.Entries {
		only.omitted[i] = i != entry
	}
	return &only
}
