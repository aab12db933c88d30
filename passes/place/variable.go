package place

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A variable lists the stores to a local variable or composite literal, from
// its function and from the closures that capture it.
type variable struct {
	stores  []partStore
	escaped []Place // the parts to which code that is not listed may store
}

type partStore struct {
	part Place
	*ssa.Store
}

func (r *Result) variable(alloc *ssa.Alloc) *variable {
	v := r.variables[alloc]
	if v == nil {
		v = new(variable)
		v.scan(alloc, Place{Root: alloc})
		r.variables[alloc] = v
	}
	return v
}

func (v *variable) scan(addr ssa.Value, part Place) {
	for _, user := range *addr.Referrers() {
		switch user := user.(type) {
		case *ssa.UnOp:
		case *ssa.Store:
			if user.Addr == addr {
				v.stores = append(v.stores, partStore{part, user})
			} else {
				v.escaped = append(v.escaped, part)
			}
		case *ssa.FieldAddr:
			v.scan(user, part.Then(Step{Kind: Field, Lo: int64(user.Field)}))
		case *ssa.IndexAddr:
			step := Step{Kind: Index, Hi: End}
			if n, ok := ssaindex.Integer(user.Index); ok {
				step.Lo, step.Hi = n, n+1
			}
			v.scan(user, part.Then(step))
		case *ssa.MakeClosure:
			if literal := user.Fn.(*ssa.Function); literal.Parent() != nil {
				v.scan(literal.FreeVars[slices.Index(user.Bindings, addr)], part)
			} else {
				v.escaped = append(v.escaped, part) // a method value
			}
		default:
			v.escaped = append(v.escaped, part)
		}
	}
}

// maxStores bounds the search among the elements of a large literal.
const maxStores = 256

// settle restates a place behind a variable that is only ever given one value
// in terms of that value. If trusting, it overlooks stores that it cannot see.
//
//	data := buf[:n]
//	go func() { use(data[0]) }() // data^[0] is buf[0]
func (r *Result) settle(p Place, trusting bool) Place {
	for range maxDepth {
		alloc, ok := p.Root.(*ssa.Alloc)
		follow := slices.Index(p.Path, Step{Kind: Follow})
		if !ok || follow < 0 {
			break
		}
		v := r.variable(alloc)
		store, ok := v.onlyStore(p.Prefix(follow))
		if !ok || (!trusting && slices.ContainsFunc(v.escaped, p.Prefix(follow).Overlaps)) {
			break
		}
		rest := p.Path[len(store.part.Path):]
		if !IsAggregate(store.Val.Type()) {
			rest = rest[1:]
		}
		via := p.Via
		p = r.remember(question{store.Val, stored}, func() Place { return r.of(store.Val) }).Then(rest...)
		p.Via = via
	}
	return p
}

func (v *variable) onlyStore(part Place) (only partStore, ok bool) {
	if len(v.stores) > maxStores {
		return only, false
	}
	for _, store := range v.stores {
		if store.part.Overlaps(part) {
			if ok {
				return only, false
			}
			only, ok = store, true
		}
	}
	return only, ok && len(only.part.Path) <= len(part.Path) && slices.Equal(only.part.Path, part.Path[:len(only.part.Path)])
}

// A Referent is memory that a value gives access to.
type Referent struct {
	Place Place
	Value ssa.Value // the pointer, slice or map
}

// Referents returns what v refers to, and what the references do that were put
// into it when it was built: the fields of a literal, or variadic arguments.
func (r *Result) Referents(v ssa.Value) []Referent {
	r.lock()
	defer r.unlock()
	return r.referents(nil, v, 3)
}

func (r *Result) referents(list []Referent, v ssa.Value, depth int) []Referent {
	v = Unboxed(v)
	place := r.of(v)
	if !place.IsValid() {
		return list
	}
	alloc, _ := place.Root.(*ssa.Alloc)
	if IsReference(v.Type()) && !ssaindex.IsVarargs(place.Root) {
		list = append(list, Referent{place, v})
	}
	// What was built elsewhere, such as a server, is not being handed over here.
	if instr, ok := v.(ssa.Instruction); ok && alloc != nil && depth > 0 && alloc.Block() == instr.Block() {
		stores := r.variable(alloc).stores
		for _, store := range stores[:min(len(stores), maxStores)] {
			if store.part.Overlaps(place) && store.Block() == alloc.Block() {
				list = r.referents(list, store.Val, depth-1)
			}
		}
	}
	return list
}

// Unboxed returns the value that v puts into an interface, or else v.
func Unboxed(v ssa.Value) ssa.Value {
	if box, ok := v.(*ssa.MakeInterface); ok {
		return box.X
	}
	return v
}

// Assignments returns the stores to a variable that can be seen, and whether
// those are all.
func (r *Result) Assignments(alloc *ssa.Alloc) (stores []*ssa.Store, complete bool) {
	r.lock()
	defer r.unlock()
	v := r.variable(alloc)
	for _, store := range v.stores {
		stores = append(stores, store.Store)
	}
	return stores, len(v.escaped) == 0
}

// Carried restates a place inside a value that was built to carry a reference,
// as in &packet{data: buf}, in terms of that reference. Unlike [Result.Of] it
// overlooks the stores of code that the value is handed to.
func (r *Result) Carried(p Place) Place {
	r.lock()
	defer r.unlock()
	return r.settle(p, true)
}
