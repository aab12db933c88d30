// Package golist finds the packages to lint, and all that they import, by
// asking the go command. It compiles nothing, and remembers the answer for as
// long as no file that decides it changes.
package golist

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/source"
	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/target"
)

// A Graph is the answer to a [Query].
type Graph struct {
	Settings Settings
	Packages []*Package     // each after those that it imports
	Problems []site.Problem // patterns that match nothing
	Mains    []string       // the folders of its programs
	Snapshot Snapshot
	Overlay  source.Overlay // a graph that has one is not cached
}

// A Package is a unit of analysis: a package, or its variant in a test binary.
type Package struct {
	Path, Name, Dir string
	Module          *analysis.Module // as go vet gives it: nil for the standard library
	GoVersion       string
	Standard        bool

	GoFiles, AsmFiles []string // absolute
	Sources           []string // the Go files as the user has them, before cgo
	Imports           []Import

	Root     bool          // its findings are wanted
	Original int           // the index of the package that it copies, if it differs only in its imports; otherwise -1
	FakeC    bool          // it imports "C", and cgo was not run
	Problem  *site.Problem // why go cannot build it
}

// An Import is an edge of the graph.
type Import struct {
	Path  string // as the source spells it
	Index int
}

// Foreign reports whether the package is not the user's own code.
func (p *Package) Foreign() bool { return bodies.ForeignPackage(p.Path, p.Module) }

// A builder turns go list's output into a graph of just what the roots need.
type builder struct {
	dir     string
	release string // of the toolchain
	graph   *Graph
	byID    map[string]*listed
	index   map[*listed]int // -1 while its imports are being added
	source  []*listed       // parallel to graph.Packages
}

func newBuilder(dir string, settings Settings, list []*listed, wanted func(*listed) bool) *builder {
	b := &builder{dir: dir, release: settings.Target().Toolchain, graph: &Graph{Settings: settings}, byID: map[string]*listed{}, index: map[*listed]int{}}
	for _, p := range list {
		b.byID[p.ImportPath] = p
	}
	// A package's tests follow it closely, so that their variants are freed early.
	for _, p := range list {
		if len(p.Match) == 0 || p.ForTest != "" {
			continue
		}
		// Like go vet, report on the variant that has the package's own tests in it.
		suffix := " [" + p.ImportPath + ".test]"
		for _, root := range []*listed{cmp.Or(b.byID[p.ImportPath+suffix], p), b.byID[p.ImportPath+"_test"+suffix]} {
			if root != nil && wanted(root) && root.ImportPath != "unsafe" && (root.Error != nil || len(root.GoFiles)+len(root.CgoFiles) > 0) {
				index := b.add(root)
				b.graph.Packages[index].Root = true
			}
		}
	}
	return b
}

// add returns the index of a package, or -1 if it closes an import cycle.
func (b *builder) add(p *listed) int {
	if index, ok := b.index[p]; ok {
		return index
	}
	b.index[p] = -1
	pkg := &Package{
		Path: p.path(), Name: p.Name, Dir: p.Dir, Standard: p.Standard, GoVersion: b.release,
		GoFiles: p.absolute(p.GoFiles, p.CgoFiles), AsmFiles: p.absolute(p.SFiles),
		FakeC: len(p.CgoFiles) > 0, Original: -1, Problem: p.problem(b.dir),
	}
	if p.Name == "main" {
		b.graph.Mains = append(b.graph.Mains, p.Dir)
	}
	if p.Module != nil {
		pkg.GoVersion = "go" + cmp.Or(p.Module.GoVersion, "1.16") // what go assumes with no go line
		pkg.Module = &analysis.Module{Path: p.Module.Path, Version: p.Module.Version, GoVersion: pkg.GoVersion}
	}
	pkg.Sources = pkg.GoFiles
	pkg.Imports = b.addImports(p)
	if original := b.byID[pkg.Path]; original != nil && p.ForTest != "" && p.ForTest != pkg.Path {
		pkg.Original = b.add(original)
	}
	b.index[p] = len(b.graph.Packages)
	b.graph.Packages = append(b.graph.Packages, pkg)
	b.source = append(b.source, p)
	return b.index[p]
}

func (b *builder) addImports(p *listed) []Import {
	spelling := map[string]string{}
	for path, id := range p.ImportMap {
		spelling[id] = path
	}
	ids := p.Imports
	if len(p.CgoFiles) > 0 {
		for _, path := range []string{"runtime/cgo", "syscall"} { // imported by the code that cgo writes
			if id := path + " [" + p.ForTest + ".test]"; b.byID[id] != nil {
				ids, spelling[id] = append(ids, id), path
			} else if p.path() != "runtime/cgo" {
				ids = append(ids, path)
			}
		}
	}
	var imports []Import
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if dep := b.byID[id]; dep != nil && id != "unsafe" {
			if index := b.add(dep); index >= 0 {
				imports = append(imports, Import{cmp.Or(spelling[id], dep.path()), index})
			}
		}
	}
	return imports
}

// path returns the import path without the mark of a variant.
func (p *listed) path() string {
	path, _, _ := strings.Cut(p.ImportPath, " [")
	return path
}

func (p *listed) absolute(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		names[i] = resolve(p.Dir, name)
	}
	return names
}

var positionPattern = regexp.MustCompile(`^(.+?):(\d+)(?::(\d+))?$`)

// problem describes the package's error. go list's positions are relative to the folder it ran in.
func (p *listed) problem(dir string) *site.Problem {
	if p.Error == nil {
		return nil
	}
	problem := &site.Problem{Message: strings.TrimSpace(p.Error.Err)}
	if match := positionPattern.FindStringSubmatch(p.Error.Pos); match != nil {
		at := &problem.At
		at.File = resolve(dir, match[1])
		at.Line, _ = strconv.Atoi(match[2])
		at.Column, _ = strconv.Atoi(match[3])
	} else if strings.HasPrefix(problem.Message, "import cycle") {
		problem.Message += ": " + strings.Join(p.Error.ImportStack, " imports ")
	} else if !strings.Contains(problem.Message, strings.TrimPrefix(p.path(), "./")) {
		problem.Message = p.path() + ": " + problem.Message
	}
	return problem
}

// Target returns what the graph is built for.
func (g *Graph) Target() target.Target {
	t := g.Settings.Target()
	switch t.Flags.Get("pgo") {
	case "off":
	case "", "auto":
		t.Profiled = slices.ContainsFunc(g.Mains, func(dir string) bool { return g.Overlay.IsFile(filepath.Join(dir, "default.pgo")) })
	default:
		t.Profiled = true
	}
	return t
}
