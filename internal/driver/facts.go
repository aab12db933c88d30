package driver

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"go/types"
	"io"
	"iter"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"

	"gmplint.example/gmplint/internal/driver/store"
)

// Facts are visible as under go vet: an importer sees those of the objects that
// are in its imports' export data, and the package facts of its direct imports.
// Like there, it sees them as they come back from gob.

// A factKey names a fact of one package. The object is nil for a package fact.
type factKey struct {
	object types.Object
	kind   reflect.Type
}

// A factTable holds a package's facts of one type.
type factTable struct {
	Kind  string
	Paths []objectpath.Path // sorted; "" stands for the package
	Gob   []byte            // a zero fact, which carries the type's description, then a fact for each path
}

func kindName(kind reflect.Type) string { return kind.Elem().PkgPath() + "." + kind.Elem().Name() }

// registerFacts makes gob number the fact types before it meets any other.
// Otherwise the same facts would have other bytes in each run, and stop no change.
func registerFacts(analyzers []*analysis.Analyzer) {
	for _, a := range analyzers {
		for _, fact := range a.FactTypes {
			_ = gob.NewEncoder(io.Discard).Encode(fact) // encodeFacts reports failures
		}
	}
}

func (u *unit) provideFacts(pass *analysis.Pass) {
	pass.ImportObjectFact = func(obj types.Object, fact analysis.Fact) bool { return u.importFact(obj.Pkg(), obj, fact) }
	pass.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool {
		return (pkg == u.pkg || slices.Contains(u.pkg.Imports(), pkg)) && u.importFact(pkg, nil, fact)
	}
	pass.ExportObjectFact = func(obj types.Object, fact analysis.Fact) {
		if obj.Pkg() != u.pkg {
			panic(fmt.Sprintf("a fact for %s, of another package", obj))
		}
		u.exportFact(obj, fact)
	}
	pass.ExportPackageFact = func(fact analysis.Fact) { u.exportFact(nil, fact) }

	const unlisted = "facts cannot be listed: the cache keys cover only the imported names that a package mentions"
	pass.AllObjectFacts = func() []analysis.ObjectFact { panic(unlisted) }
	pass.AllPackageFacts = func() []analysis.PackageFact { panic(unlisted) }
}

func (u *unit) exportFact(obj types.Object, fact analysis.Fact) {
	u.factsMu.Lock()
	defer u.factsMu.Unlock()
	u.facts[factKey{obj, reflect.TypeOf(fact)}] = fact
}

func (u *unit) importFact(pkg *types.Package, obj types.Object, into analysis.Fact) bool {
	key := factKey{obj, reflect.TypeOf(into)}
	var fact analysis.Fact
	if pkg == u.pkg {
		u.factsMu.Lock()
		fact = u.facts[key]
		u.factsMu.Unlock()
	} else if pkg != nil {
		fact = u.visible[pkg.Path()].fact(key)
	}
	if fact != nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(fact).Elem())
	}
	return fact != nil
}

// fact returns a fact of a loaded package, or nil. Tables are decoded on first use.
func (e *export) fact(key factKey) analysis.Fact {
	if e == nil || len(e.Facts) == 0 {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	facts, ok := e.decoded[key.kind]
	if !ok {
		if i := slices.IndexFunc(e.Facts, func(t factTable) bool { return t.Kind == kindName(key.kind) }); i >= 0 {
			facts = e.Facts[i].decode(e.pkg, key.kind)
		}
		e.decoded[key.kind] = facts
	}
	return facts[key.object]
}

func (t factTable) decode(pkg *types.Package, kind reflect.Type) map[types.Object]analysis.Fact {
	facts := make(map[types.Object]analysis.Fact, len(t.Paths))
	for path, fact := range t.all(kind) {
		if path == "" {
			facts[nil] = fact
		} else if obj, err := objectpath.Object(pkg, path); err == nil {
			facts[obj] = fact
		}
	}
	return facts
}

func (t factTable) all(kind reflect.Type) iter.Seq2[objectpath.Path, analysis.Fact] {
	return func(yield func(objectpath.Path, analysis.Fact) bool) {
		decoder := gob.NewDecoder(bytes.NewReader(t.Gob))
		must(decoder.DecodeValue(reflect.Value{})) // skips the zero fact
		for _, path := range t.Paths {
			fact := reflect.New(kind.Elem()).Interface().(analysis.Fact)
			if must(decoder.Decode(fact)); !yield(path, fact) {
				return
			}
		}
	}
}

// encodeFacts returns the facts that reach importers, given the package as they
// see it, and a sum of the facts of each object in it.
func (u *unit) encodeFacts(imported *types.Package) (tables []factTable, byObject map[types.Object]store.Digest) {
	type entry struct {
		kind   string
		path   objectpath.Path
		object types.Object // of the imported package
		fact   analysis.Fact
	}
	var entries []entry
	var paths objectpath.Encoder
	for key, fact := range u.facts {
		e := entry{kind: kindName(key.kind), fact: fact}
		var err error
		if key.object != nil {
			if e.path, err = paths.For(key.object); err == nil {
				e.object, err = objectpath.Object(imported, e.path)
			}
		}
		if err == nil {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.path, b.path)) })

	byObject = map[types.Object]store.Digest{}
	var stream *bytes.Buffer
	var encoder *gob.Encoder
	for i, e := range entries {
		if i == 0 || e.kind != entries[i-1].kind {
			stream = new(bytes.Buffer)
			encoder = gob.NewEncoder(stream)
			must(encoder.EncodeValue(reflect.New(reflect.TypeOf(e.fact).Elem())))
			tables = append(tables, factTable{Kind: e.kind})
		}
		start := stream.Len()
		must(encoder.Encode(e.fact))
		table := &tables[len(tables)-1]
		table.Paths, table.Gob = append(table.Paths, e.path), stream.Bytes()
		byObject[e.object] = store.NewHasher().Digest(byObject[e.object], store.Sum(table.Gob[start:])).Text(e.kind).Sum()
	}
	return tables, byObject
}

// must panics on an error that only a bug in gmplint can cause. The panic is contained.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
