package lab

import (
	"bytes"
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/repro/trial"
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
	Command     bool   // it is the user's own command
	Fallback    bool   // its state is so unlikely that it is worth running only if no other entry gets to the site
	MadeUp      string // what in its state the program's own code is not known to make, as in "pos = 2"
	Closes      bool   // it closes a channel, or cancels a context, that the site polls
	Body        string // Go statements, which may use t, a *testing.T, in a host with tests
	Imports     []Import
	Stubs       []string // declarations that Body needs

	// Vary writes a generated entry anew, for a test that has no probes. It is nil for a real one.
	Vary func(Variation) (Entry, bool)
}

// A Variation is what an entry can do by itself in place of a probe.
type Variation struct {
	Cancelled, Cancelling bool   // its contexts are over at once, or soon
	Slow                  bool   // its stubs take their time
	Failing               string // the name of the stubs that return an error
	Contended             bool   // another goroutine keeps locking the site's mutex
}

// An Import is a package that an entry needs, and its name there.
type Import struct{ Name, Path string }

// A Harness is a host, a probe package and edits to the user's files.
// Its test binary has one test for each entry.
type Harness struct {
	Race     bool // build with the race detector
	Leaks    bool // build with the runtime's goroutineleak profile, or else set the probe's var findLeaks func() if it can be
	Profiled bool // build with the default.pgo of the user's program, which changes what is inlined

	subject *Subject
	host    Host
	probe   fs.FS
	edits   map[string][]trial.Edit // by file
	cached  *Module                 // the module in the module cache that has edits, if any
	omitted map[int]bool            // entries that are left out, as those that do not compile are
	single  bool                    // see Only
	test    *trial.File             // a regression test, which stands in for the entries and the probe

	// What earlier builds have shown to be needed.
	broken    []string // test files to leave out
	linknames bool     // let the code reach into the runtime, as it could before Go 1.23
}

// The names by which edited files know the probe package, and package world.
const (
	ProbeName = "gmplint"
	WorldName = "gmplintworld"
)

// WorldClient is the function of package world that needs package net, and so is added only where it is used.
const WorldClient = WorldName + ".Accepting"

// NewHarness returns a harness that leaves the user's files as they are.
func (s *Subject) NewHarness(host Host) *Harness {
	return &Harness{subject: s, host: host, edits: map[string][]trial.Edit{}, omitted: map[int]bool{}}
}

// AddProbe sets the code that runs inside the harness: the package in the folder "probe" of files.
//
// The harness hands the chosen entry to its func Drive(entry func()), and exits when that returns.
// Drive may be in a package probe/drive instead, so that the user's files can import a probe
// with fewer dependencies, which matters at the bottom of the standard library.
// Beyond the standard library and each other, they may import package stacks.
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
	if module := source.Listing.Module; module != nil && trial.Within(module.Dir, h.subject.Toolchain.GOMODCACHE) {
		h.cached = module
	}
	file, from := source.locate(pos)
	_, to := source.locate(end)
	h.ReplaceBytes(file, from, to, text)
}

// InsertFirst is an insertion that goes ahead of the earlier ones at its place, as the end of what was begun last must.
func (h *Harness) InsertFirst(source *Source, pos token.Pos, text string) {
	h.ReplaceIn(source, pos, pos, text)
	file, _ := source.locate(pos)
	last := len(h.edits[file]) - 1
	h.edits[file] = slices.Concat(h.edits[file][last:], h.edits[file][:last])
}

// ReplaceBytes is Replace for any file.
func (h *Harness) ReplaceBytes(file string, start, end int, text string) {
	h.edits[file] = append(h.edits[file], trial.Edit{Start: start, End: end, Text: text})
}

// patch returns the edits to a file, and adds imports to them: the probe too, if they use it.
func (h *Harness) patch(file, probePath, imports string) (trial.Patch, error) {
	text, err := h.subject.Files.ReadFile(file)
	if err != nil {
		return trial.Patch{}, err
	}
	edits := slices.Clone(h.edits[file])
	if mentions(edits, ProbeName+".") {
		imports += fmt.Sprintf("; import %s %q", ProbeName, probePath)
	}
	if mentions(edits, WorldName+".") {
		imports += fmt.Sprintf("; import %s %q", WorldName, probePath+"/world")
	}
	if imports != "" {
		fset := token.NewFileSet()
		header, err := parser.ParseFile(fset, file, text, parser.PackageClauseOnly)
		if err != nil {
			return trial.Patch{}, err
		}
		at := fset.PositionFor(header.Name.End(), false).Offset
		edits = append(edits, trial.Edit{Start: at, End: at, Text: imports})
	}
	slices.SortStableFunc(edits, func(a, b trial.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	for i, edit := range edits {
		edits[i].Line = 1 + bytes.Count(text[:min(edit.Start, len(text))], []byte("\n"))
	}
	return trial.Patch{Path: file, Checksum: trial.Checksum(text), Edits: edits}, nil
}

func mentions(edits []trial.Edit, text string) bool {
	return slices.ContainsFunc(edits, func(e trial.Edit) bool { return strings.Contains(e.Text, text) })
}

// Only returns a harness like h with just one of its entries, which it runs whatever the spec's number is.
func (h *Harness) Only(entry int) *Harness {
	if h.single {
		return h
	}
	only := *h
	only.host.Entries, only.omitted, only.single = h.host.Entries[entry:entry+1], map[int]bool{}, true
	return &only
}
