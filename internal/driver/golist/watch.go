package golist

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// watchable reports whether the snapshot sees everything that could change the graph.
func (q *Query) watchable(graph *Graph) bool {
	flags := graph.Settings["GOFLAGS"]
	if graph.Settings["GOMOD"] == "" || strings.Contains(flags, "-modfile") || len(graph.Overlay) > 0 {
		return false
	}
	// An error can be cured from outside, for example by a download.
	if len(graph.Problems) > 0 || slices.ContainsFunc(graph.Packages, func(p *Package) bool { return p.Problem != nil }) {
		return false
	}
	return !slices.ContainsFunc(q.Patterns, func(pattern string) bool {
		return strings.Contains(pattern, "...") && !build.IsLocalImport(pattern) ||
			slices.Contains([]string{"all", "cmd", "std", "tool", "work"}, pattern)
	})
}

// A watcher gathers the files and folders that decide a graph.
type watcher struct {
	settings Settings
	entries  map[string]*Entry
}

// watch returns a snapshot that has its entries but not yet their state.
func (q *Query) watch(b *builder) Snapshot {
	w := &watcher{settings: b.graph.Settings, entries: map[string]*Entry{}}
	w.add(w.settings["GOENV"], wholeFile)
	if work := w.settings["GOWORK"]; filepath.IsAbs(work) {
		w.add(work, wholeFile)
		w.add(work+".sum", wholeFile)
		w.add(filepath.Join(filepath.Dir(work), "vendor", "modules.txt"), wholeFile)
		// Every member takes part in the choice of versions, imported or not.
		for _, member := range append(workspaceMembers(work), localReplacements(work)...) {
			w.addModule(filepath.Join(member, "go.mod"))
		}
	}
	w.addModule(w.settings["GOMOD"])
	for _, pattern := range q.searched() {
		if !build.IsLocalImport(pattern) {
			continue
		}
		if dir := filepath.Join(q.Dir, literalFolder(pattern)); strings.Contains(pattern, "...") {
			w.addTree(dir)
		} else {
			w.addSources(dir)
		}
	}
	for i, pkg := range b.graph.Packages {
		w.addPackage(pkg, b.source[i])
	}
	return Snapshot{Entries: w.entries}
}

func (w *watcher) add(path string, kind entryKind) {
	if filepath.IsAbs(path) && path != os.DevNull && w.entries[path] == nil {
		w.entries[path] = &Entry{Kind: kind, Installed: w.installed(path)}
	}
}

// installed reports whether the go command put the file there, so that people do not edit it all day.
func (w *watcher) installed(path string) bool {
	return contains(w.settings["GOROOT"], path) || contains(w.settings["GOMODCACHE"], path) || contains(w.settings["GOCACHE"], path)
}

func (w *watcher) addModule(goMod string) {
	if w.entries[goMod] != nil || filepath.Base(goMod) != "go.mod" {
		return
	}
	root := filepath.Dir(goMod)
	w.add(goMod, wholeFile)
	w.add(filepath.Join(root, "go.sum"), wholeFile)
	w.add(filepath.Join(root, "vendor", "modules.txt"), wholeFile)
	w.add(root, listing)
	for _, replacement := range localReplacements(goMod) {
		w.addModule(filepath.Join(replacement, "go.mod"))
	}
}

func (w *watcher) addPackage(pkg *Package, source *listed) {
	if pkg.Dir == "" {
		return
	}
	if !w.installed(pkg.Dir) || len(source.CgoFiles) > 0 && !pkg.FakeC {
		w.addSources(pkg.Dir)
	}
	if module := source.Module; module != nil && !w.installed(pkg.Dir) {
		w.addModule(module.GoMod)
		// A new go.mod on the way up would take the package out of its module.
		for dir := pkg.Dir; dir != module.Dir && contains(module.Dir, dir); dir = filepath.Dir(dir) {
			w.add(filepath.Join(dir, "go.mod"), wholeFile)
		}
	}
	w.add(pkg.Dir, listing)
	for _, path := range slices.Concat(pkg.GoFiles, pkg.AsmFiles) {
		w.add(path, wholeFile)
	}
}

// addSources adds a folder and all its source files: an edit can bring in one that is now left out.
func (w *watcher) addSources(dir string) (subfolders []string) {
	w.add(dir, listing)
	for _, name := range folderNames(dir) {
		switch path := filepath.Join(dir, name); {
		case strings.HasSuffix(name, "/"):
			subfolders = append(subfolders, path)
		case isFile(name) && !w.installed(path):
			w.add(path, goFile)
		default:
			w.add(path, wholeFile)
		}
	}
	return subfolders
}

// addTree adds the folders that a wildcard searches.
func (w *watcher) addTree(dir string) {
	for _, subfolder := range w.addSources(dir) {
		goMod := filepath.Join(subfolder, "go.mod")
		if _, err := os.Stat(goMod); err == nil {
			w.addModule(goMod)
			// The modules of a workspace can match as well.
			if w.settings["GOWORK"] == "" {
				continue
			}
		}
		if filepath.Base(subfolder) == "vendor" {
			w.addSources(subfolder)
		} else {
			w.addTree(subfolder)
		}
	}
}

var sourceExtensions = strings.Fields(".go .s .S .sx .c .h .cc .cpp .cxx .hh .hpp .hxx .m .f .F .for .f90 .swig .swigcxx")

// folderNames returns the names in a folder that go list looks at, those of folders with a final slash.
func folderNames(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.' || name[0] == '_' || name == "testdata":
		case entry.IsDir():
			names = append(names, name+"/")
		case name == "go.mod" || slices.Contains(sourceExtensions, filepath.Ext(name)):
			names = append(names, name)
		}
	}
	return names
}
