package lab

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"go/format"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"gmplint.example/gmplint/internal/repro/trial"
)

// The "zz" makes the files' initialisers run after the package's own.
const (
	ownPrefix   = "zz_gmplint_"
	entriesStem = ownPrefix + "entries"
	harnessStem = ownPrefix + "harness"
)

//go:embed harness.tmpl
var harnessText string

var harnessTemplate = template.Must(template.New("").Funcs(template.FuncMap{"test": trial.TestName}).Parse(harnessText))

// PackageName returns the name in the package clause of a test file for this host.
func (h Host) PackageName() string {
	if h.Tests == ExternalTests {
		return h.Package.Name + "_test"
	}
	return h.Package.Name
}

// ownFiles returns the files that call the entries: as tests, or from the initialiser of a program.
func (h *Harness) ownFiles(drivePath string, asProgram bool) ([]trial.File, error) {
	data := struct {
		Package, Drive string
		UsesT          bool
		Tested         string // if set, the tests are outside the package, which has this path
		Entries        map[int]Entry
		Imports        []Import
		Stubs          []string
	}{Package: h.host.PackageName(), Drive: drivePath, UsesT: h.host.Tests != NoTests, Entries: map[int]Entry{}}

	// Package testing may depend on a standard package, which then cannot import it.
	if h.host.Package.Standard && h.host.Tests == NoTests {
		data.Tested = h.host.Package.ImportPath
	}
	for i, entry := range h.host.Entries {
		if !h.omitted[i] {
			entry.Description = strings.Join(strings.Fields(entry.Description), " ")
			data.Entries[i] = entry
			data.Imports = append(data.Imports, entry.Imports...)
			data.Stubs = append(data.Stubs, entry.Stubs...)
		}
	}
	if data.UsesT {
		data.Imports = append(data.Imports, Import{"testing", "testing"})
	}
	slices.SortFunc(data.Imports, func(a, b Import) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name)) })
	data.Imports, data.Stubs = slices.Compact(data.Imports), slices.Compact(slices.Sorted(slices.Values(data.Stubs)))

	parts := [][2]string{{entriesStem + "_test.go", "entries"}, {harnessStem + "_test.go", "tests"}}
	if asProgram {
		parts = [][2]string{{entriesStem + ".go", "entries"}, {harnessStem + ".go", "program"}}
	}
	var files []trial.File
	for _, named := range parts {
		name, part := named[0], named[1]
		var text bytes.Buffer
		if err := harnessTemplate.ExecuteTemplate(&text, part, data); err != nil {
			return nil, err
		}
		formatted, err := format.Source(text.Bytes())
		if err != nil {
			return nil, fmt.Errorf("the harness is not valid Go: %w", err)
		}
		files = append(files, trial.File{Path: filepath.Join(h.host.Package.Dir, name), Name: name, Text: formatted})
	}
	return files, nil
}

// String returns the import as a line of an import declaration.
func (i Import) String() string {
	if i.Name == i.Path[strings.LastIndex(i.Path, "/")+1:] {
		return strconv.Quote(i.Path)
	}
	return i.Name + " " + strconv.Quote(i.Path)
}

var (
	entryError = regexp.MustCompile(entriesStem + `(?:_test)?\.go:(\d+):`)
	entryStart = regexp.MustCompile(`(?m)^func GmplintEntry(\d+)\(`)
)

// blamedEntries returns the entries in text that the compiler's output complains of.
func blamedEntries(text, output string) []int {
	var blamed []int
	lines := strings.SplitAfter(text, "\n")
	for _, match := range entryError.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(match[1])
		if starts := entryStart.FindAllStringSubmatch(strings.Join(lines[:min(line, len(lines))], ""), -1); starts != nil {
			entry, _ := strconv.Atoi(starts[len(starts)-1][1])
			blamed = append(blamed, entry)
		}
	}
	return blamed
}
