package driver

import (
	"bytes"
	"errors"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/gcexportdata"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver/store"
)

// A summary is all that importers know of a package. It holds no positions, so
// most edits leave it unchanged. Importers never see the types that came from
// source: whether a summary is fresh or cached can then make no difference.
type summary struct {
	Types  []byte   // export data; nil if the package could not be loaded
	Refs   []string // the other packages that Types mentions
	Facts  []factTable
	Sum    store.Digest  // of Types and Facts
	Prints *fingerprints // for an editable package
	Holed  bool          // something is missing from its types, or from those that they mention

	// Shown if the package is not reported on; a root has its own findings.
	Problems []site.Problem
	Blocked  bool
}

// An export is a summary in its place in the graph, where import paths have a meaning.
type export struct {
	summary
	path   string
	refs   []*export
	digest store.Digest // covers everything that importers can reach

	once sync.Once
	pkg  *types.Package
	err  error

	mu      sync.Mutex
	decoded map[reflect.Type]map[types.Object]analysis.Fact
}

// reach returns, by path, the packages whose types the node can meet. Export
// data is deep, so those of the imports and what these mention are all.
func (n *node) reach() map[string]*export {
	visible := map[string]*export{}
	for _, dep := range n.imports {
		visible[dep.Path] = dep.export
		for _, ref := range dep.export.refs {
			visible[ref.path] = ref
		}
	}
	return visible
}

// adopt makes a summary the node's export.
func (n *node) adopt(s *summary, visible map[string]*export) {
	e := &export{summary: *s, path: n.Path, decoded: map[reflect.Type]map[types.Object]analysis.Fact{}}
	h := store.NewHasher().Digest(s.Sum).Bool(s.Holed)
	for _, path := range s.Refs {
		e.refs = append(e.refs, visible[path])
		h.Digest(visible[path].digest)
	}
	e.digest = h.Sum()
	n.export, n.holed = e, s.Holed
}

// load returns the package's types, which all importers share.
func (e *export) load() (*types.Package, error) {
	e.once.Do(func() {
		if e.pkg == nil {
			e.pkg, e.err = readTypes(e.path, e.Types, slices.Values(e.refs))
		}
		e.Types = nil
	})
	return e.pkg, e.err
}

// summarize gives the node its export, and returns the summary for the cache.
func (u *unit) summarize() *summary {
	s := &summary{Holed: true}
	pkg := u.fill(s)
	s.Problems, s.Blocked = u.problems, u.blocked
	u.adopt(s, u.visible)
	u.export.pkg = pkg
	return s
}

// fill fills in the summary and returns the package as importers will see it.
func (u *unit) fill(s *summary) *types.Package {
	defer u.contain("exporting")
	var data bytes.Buffer
	must(gcexportdata.Write(&data, nil, u.pkg))
	pkg, err := readTypes(u.Path, data.Bytes(), maps.Values(u.visible))
	must(err)
	tables, factsByObject := u.encodeFacts(pkg)

	h := store.NewHasher().Digest(store.Sum(data.Bytes()))
	for _, table := range tables {
		h.Text(table.Kind).Digest(store.Sum(table.Gob))
		for _, path := range table.Paths {
			h.Text(string(path))
		}
	}
	*s = summary{Types: data.Bytes(), Facts: tables, Sum: h.Sum(), Holed: u.malformed || !u.sound && hasHoles(pkg)}
	for _, ref := range pkg.Imports() {
		if ref != types.Unsafe {
			s.Refs = append(s.Refs, ref.Path())
			s.Holed = s.Holed || u.visible[ref.Path()].Holed
		}
	}
	if u.editable {
		s.Prints = fingerprint(pkg, s.Holed, factsByObject, u.visible)
	}
	return pkg
}

// readTypes decodes export data. The packages that it mentions must be among
// known: they are then complete, so reading adds nothing to them.
func readTypes(path string, data []byte, known iter.Seq[*export]) (*types.Package, error) {
	if data == nil {
		return nil, errors.New("it has errors")
	}
	packages := map[string]*types.Package{"unsafe": types.Unsafe}
	for e := range known {
		if pkg, err := e.load(); err == nil {
			packages[e.path] = pkg
		}
	}
	return gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), packages, path)
}
