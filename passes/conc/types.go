package conc

import (
	"go/types"

	"gmplint.example/gmplint/passes/knowledge"
)

// tracked reports whether a value of type t can lead to something that
// goroutines coordinate through. The flow of other values is not followed.
func (p *program) tracked(t types.Type) bool {
	if _, ok := t.(*types.Basic); ok {
		return false
	}
	known, ok := p.trackedTypes[t]
	if !ok {
		seen := map[types.Type]bool{}
		known = p.leadsToTracked(t, seen)
		p.trackedTypes[t] = known
		if !known {
			for part := range seen {
				p.trackedTypes[part] = false
			}
		}
	}
	return known
}

func (p *program) leadsToTracked(t types.Type, seen map[types.Type]bool) bool {
	t = types.Unalias(t)
	if known, ok := p.trackedTypes[t]; ok || seen[t] {
		return known
	}
	seen[t] = true
	switch t := t.(type) {
	case *types.Chan, *types.Signature, *types.TypeParam:
		return true
	case *types.Interface:
		return t.NumMethods() > 0
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return false
		}
		if _, isFunc := t.Underlying().(*types.Signature); !isFunc && p.standard(t.Obj().Pkg()) {
			return knowledge.Coordinates(knowledge.TypeName(t)) || p.isStream(t)
		}
		return p.leadsToTracked(t.Underlying(), seen)
	case *types.Struct:
		for field := range t.Fields() {
			if p.leadsToTracked(field.Type(), seen) {
				return true
			}
		}
	case interface{ Elem() types.Type }:
		return p.leadsToTracked(t.Elem(), seen)
	}
	return false
}

// standard reports whether pkg is another package, of the standard library.
func (p *program) standard(pkg *types.Package) bool {
	return pkg != nil && pkg != p.pass.Pkg && knowledge.IsStandard(pkg.Path()) && !p.sibling(pkg)
}

// A direction says which ways data goes through a stream.
type direction struct{ reads, writes bool }

// streamOf describes a standard reader or writer, or a pointer to one.
func (p *program) streamOf(t types.Type) direction {
	named, ok := types.Unalias(deref(t)).(*types.Named)
	if !ok || !p.standard(named.Obj().Pkg()) {
		return direction{}
	}
	d, ok := p.streams[named]
	if !ok {
		has := func(name string) bool {
			method, _, _ := types.LookupFieldOrMethod(named, true, nil, name)
			_, ok := method.(*types.Func)
			return ok
		}
		d = direction{reads: has("Read"), writes: has("Write")}
		if knowledge.WrapsStream(knowledge.TypeName(named)) {
			d.reads = has("Scan") || has("Decode")
			d.writes = !d.reads
		}
		p.streams[named] = d
	}
	return d
}

func (p *program) isStream(t types.Type) bool { return p.streamOf(t) != direction{} }

func deref(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

func underlyingIs[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// isAggregate reports whether a value of type t is its own storage, not a reference.
func isAggregate(t types.Type) bool {
	return underlyingIs[*types.Struct](t) || underlyingIs[*types.Array](t)
}

var errorType = types.Universe.Lookup("error").Type()

func isError(t types.Type) bool { return types.Identical(t, errorType) }

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isContextType(t types.Type) bool { return knowledge.TypeName(t) == "context.Context" }

// holdsGroup reports whether copying a value of type t copies a WaitGroup.
func holdsGroup(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return false
	}
	for field := range s.Fields() {
		if holdsGroup(field.Type()) {
			return true
		}
	}
	return knowledge.TypeName(t) == "sync.WaitGroup"
}

// fieldOf returns a field of a struct, or of the struct that t points to.
// It is nil where t is a type parameter.
func fieldOf(t types.Type, index int) *types.Var {
	if s, ok := deref(t).Underlying().(*types.Struct); ok {
		return s.Field(index)
	}
	return nil
}
