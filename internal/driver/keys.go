package driver

import (
	"flag"
	"go/ast"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/passes/target"
)

// saltOf starts a key with the target, and the analyzers with their options.
// The store adds the build of gmplint. Tags act only through the choice of files.
func saltOf(t target.Target, analyzers []*analysis.Analyzer) *store.Hasher {
	h := store.NewHasher().Text(t.Key()).Text(names(analyzers)...)
	for _, a := range analyzers {
		a.Flags.VisitAll(func(f *flag.Flag) { h.Text(a.Name, f.Name, f.Value.String()) })
	}
	return h
}

func names(analyzers []*analysis.Analyzer) []string {
	var names []string
	for _, a := range analyzers {
		names = append(names, a.Name)
	}
	return names
}

// graphKey covers every input of the run, so that one lookup serves when nothing has changed.
func (r *run) graphKey() store.Digest {
	h := store.NewHasher().Text("result").Digest(r.findingsSalt)
	for _, pkg := range r.graph.Packages {
		r.addSources(h, pkg)
		h.Bool(pkg.Root).Text(r.options[pkg].List()...)
		for _, edge := range pkg.Imports {
			h.Text(edge.Path, strconv.Itoa(edge.Index))
		}
		if pkg.Problem != nil {
			h.Text(pkg.Problem.At.String(), pkg.Problem.Message)
		}
	}
	return h.Sum()
}

// addSources adds what a package is by itself, without its imports.
func (r *run) addSources(h *store.Hasher, pkg *golist.Package) {
	h.Text(pkg.Path, pkg.Name, pkg.GoVersion).Bool(pkg.FakeC)
	if pkg.Module != nil {
		h.Text(pkg.Module.Path, pkg.Module.Version)
	}
	for _, path := range slices.Concat(pkg.GoFiles, pkg.AsmFiles) {
		h.Text(path, r.graph.Snapshot.Sum(path))
	}
}

// key covers the package and what it can see of its imports.
func (u *unit) key() store.Digest {
	h := store.NewHasher()
	u.run.addSources(h, u.Package)
	var mentioned []string
	if u.editable {
		mentioned = u.mentions(h.Sum())
	}
	h.Bool(u.editable, u.trimmed())
	for _, dep := range u.imports {
		h.Text(dep.spelling, dep.Path)
		prints := dep.export.Prints
		if !u.editable || prints == nil {
			h.Digest(dep.export.digest)
			continue
		}
		h.Digest(prints.Common)
		for _, name := range mentioned {
			if print, ok := prints.ByName[name]; ok {
				h.Text(name).Digest(print)
			}
		}
	}
	return h.Sum()
}

// neededImports returns the imports that are left of a trimmed package, as the source spells them.
func (u *unit) neededImports() []string {
	h := store.NewHasher().Text("imports")
	u.run.addSources(h, u.Package)
	for _, edge := range u.Imports {
		h.Text(edge.Path, u.run.graph.Packages[edge.Index].Name)
	}
	if paths := recall[[]string](u.run, h.Sum()); paths != nil {
		return *paths
	}
	u.parse()
	var paths []string
	for _, file := range u.files {
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	keep(u.run, u.node, h.Sum(), &paths)
	return paths
}

// mentions returns, sorted, the names by which the package may refer to something that it imports.
func (u *unit) mentions(sources store.Digest) []string {
	key := store.NewHasher().Text("mentions").Digest(sources).Sum()
	if names := recall[[]string](u.run, key); names != nil {
		return *names
	}
	u.parse()
	found := map[string]bool{}
	for _, file := range u.files {
		dotImport := slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Name != nil && spec.Name.Name == "." })
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.SelectorExpr:
				if _, ok := node.X.(*ast.Ident); ok && node.Sel.IsExported() {
					found[node.Sel.Name] = true
				}
			case *ast.Ident:
				if dotImport && node.IsExported() {
					found[node.Name] = true
				}
			}
			return true
		})
	}
	names := slices.Sorted(maps.Keys(found))
	keep(u.run, u.node, key, &names)
	return names
}
