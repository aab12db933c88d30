package driver

import (
	"bytes"
	"fmt"
	"go/types"
	"slices"

	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/passes/scc"
)

// fingerprints let an importer depend on only the names that it mentions. A new
// function in a package that everything imports then costs one package's work.
type fingerprints struct {
	Common store.Digest            // what every importer depends on
	ByName map[string]store.Digest // a declaration, its facts, and all the types and facts that it leads to
}

// A declaration is a node in the graph of the types that one package's declarations mention.
type declaration struct {
	own      []store.Digest // of itself, and of what it mentions in other packages
	mentions []*declaration

	print *store.Digest
}

// fingerprint works on the package as it was read from export data.
func fingerprint(pkg *types.Package, holed bool, facts map[types.Object]store.Digest, visible map[string]*export) *fingerprints {
	names := pkg.Scope().Names()
	decls := make(map[string]*declaration, len(names))
	for _, name := range names {
		decls[name] = new(declaration)
	}
	for _, name := range names {
		obj, decl := pkg.Scope().Lookup(name), decls[name]
		var text bytes.Buffer
		member := func(obj types.Object) {
			describeName(&text, obj)
			if sum, ok := facts[obj]; ok {
				text.Write(sum[:])
			}
		}
		member(obj)
		describeObject(&text, obj)
		walkDecl(obj, func(t types.Type) {
			switch named := describeType(&text, t); {
			case named == nil || named.Pkg() == nil || named.Pkg() == types.Unsafe:
			case named.Pkg() == pkg:
				decl.mentions = append(decl.mentions, decls[named.Name()])
			default:
				decl.own = append(decl.own, visible[named.Pkg().Path()].printOf(named.Name()))
			}
		}, member)
		decl.own = append(decl.own, store.Sum(text.Bytes()))
	}

	prints := &fingerprints{
		Common: store.NewHasher().Text(pkg.Name()).Digest(facts[nil]).Bool(holed).Sum(),
		ByName: make(map[string]store.Digest, len(names)),
	}
	components := scc.NewFinder(func(decl *declaration) []*declaration { return decl.mentions }, condense)
	for _, name := range names {
		components.Visit(decls[name])
		prints.ByName[name] = *decls[name].print
	}
	return prints
}

func (e *export) printOf(name string) store.Digest {
	if e.Prints == nil {
		return e.digest
	}
	return e.Prints.ByName[name]
}

func describeName(text *bytes.Buffer, obj types.Object) {
	if pkg := obj.Pkg(); pkg != nil {
		text.WriteString(pkg.Path())
	}
	text.WriteString(" " + obj.Name() + ";")
}

func describeObject(text *bytes.Buffer, obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		fmt.Fprintf(text, "const %s;", obj.Val().ExactString())
	case *types.TypeName:
		fmt.Fprintf(text, "type %t;", obj.IsAlias())
	default:
		fmt.Fprintf(text, "%T;", obj)
	}
}

// describeType writes the top level of a type, with the number of its parts, so
// that a walk spells out no two types alike. It returns the type's name, if any.
func describeType(text *bytes.Buffer, t types.Type) *types.TypeName {
	fmt.Fprintf(text, "%T ", t)
	switch t := t.(type) {
	case *types.Basic:
		fmt.Fprint(text, t.Name())
	case *types.TypeParam:
		fmt.Fprint(text, t.Index(), t.Obj().Name())
	case *types.Array:
		fmt.Fprint(text, t.Len())
	case *types.Chan:
		fmt.Fprint(text, t.Dir())
	case *types.Tuple:
		fmt.Fprint(text, t.Len())
	case *types.Signature:
		fmt.Fprint(text, t.TypeParams().Len(), t.Variadic())
	case *types.Interface:
		fmt.Fprint(text, t.NumEmbeddeds(), t.NumExplicitMethods())
	case *types.Struct:
		for i := range t.NumFields() {
			fmt.Fprintf(text, "%t %q", t.Field(i).Embedded(), t.Tag(i))
		}
	case *types.Union:
		for term := range t.Terms() {
			fmt.Fprint(text, term.Tilde(), " ")
		}
	case interface{ Obj() *types.TypeName }: // named or alias
		describeName(text, t.Obj())
		return t.Obj()
	}
	text.WriteByte(';')
	return nil
}

// condense gives declarations that lead to each other one print.
func condense(component []*declaration) {
	var parts []store.Digest
	for _, member := range component {
		parts = append(parts, member.own...)
		for _, next := range member.mentions {
			if next.print != nil {
				parts = append(parts, *next.print)
			}
		}
	}
	// The order of the visit depends on unrelated declarations.
	slices.SortFunc(parts, func(a, b store.Digest) int { return bytes.Compare(a[:], b[:]) })
	print := store.NewHasher().Digest(slices.Compact(parts)...).Sum()
	for _, member := range component {
		member.print = &print
	}
}
