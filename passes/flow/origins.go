package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// Origins are where a value can come from.
type Origins struct {
	// Values are those that are not copies of another: constants (nil too), functions,
	// closures, allocations, conversions to an interface, results of operators, and
	// results of calls that may leave the package.
	Values  []ssa.Value
	Holders []Holder         // the variables and fields on the way
	Params  []*ssa.Parameter // the parameters on the way
	Open    bool             // it may also come from where the package does not show
}

// Origins traces v back through merges, variables, fields, captures, parameters,
// results, reslicing, and the elements of arrays, slices, maps and channels.
func (x *Index) Origins(v ssa.Value) *Origins { return x.trace(v, 0) }

// MayBeZero reports whether a value may be read from a holder that the package has
// left unset. What importers do with an exported type's zero value is not counted.
func (x *Index) MayBeZero(o *Origins) bool {
	return slices.ContainsFunc(o.Holders, func(h Holder) bool { return x.zeroed()[h] })
}

// Past these budgets an answer is open.
const (
	maxVisited = 10_000 // values in one trace
	maxLayers  = 3      // containers within containers
	maxNesting = 3      // dynamic calls whose results are called in turn
)

// A query is the key of a trace. All reads of one holder share it.
type query struct {
	value   ssa.Value
	holder  Holder
	nesting int
}

// A node is a value, or for layers > 0 the elements that lie so deep within it.
type node struct {
	value  ssa.Value
	layers int
}

type tracer struct {
	*Index
	found   Origins
	nesting int
	seen    map[node]bool
	read    map[Holder]uint8 // a bit for each number of layers
	pending []node
}

func (x *Index) trace(v ssa.Value, nesting int) *Origins {
	q := query{value: v, nesting: nesting}
	if h, ok := x.HolderOf(v); ok {
		q.value, q.holder = nil, h
	}
	if known, ok := x.origins.Load(q); ok {
		return known.(*Origins)
	}
	t := &tracer{Index: x, nesting: nesting, seen: map[node]bool{}, read: map[Holder]uint8{}}
	t.add(v, 0)
	for i := 0; i < len(t.pending); i++ {
		t.step(t.pending[i].value, t.pending[i].layers)
	}
	found := t.found
	x.origins.Store(q, &found)
	return &found
}

func (t *tracer) add(v ssa.Value, layers int) {
	switch n := (node{v, layers}); {
	case t.seen[n]:
	case v == nil, layers > maxLayers, len(t.seen) >= maxVisited:
		t.found.Open = true
	default:
		t.seen[n], t.pending = true, append(t.pending, n)
	}
}

// step adds the values that v is a copy of.
func (t *tracer) step(v ssa.Value, layers int) {
	if h, ok := t.HolderOf(v); ok {
		t.holder(h, layers)
		return
	}
	if container := containerOf(v); container != nil {
		t.add(container, layers+1)
		return
	}
	switch v := v.(type) {
	case *ssa.Phi:
		for i, edge := range v.Edges {
			if t.Taken(v.Block().Preds[i], v.Block()) {
				t.add(edge, layers)
			}
		}
	case *ssa.Parameter:
		t.parameter(v, layers)
	case *ssa.FreeVar:
		t.add(t.bindings[v], layers)
	case *ssa.ChangeInterface:
		t.add(v.X, layers)
	case *ssa.ChangeType:
		if isTypeParam(v.X.Type()) && types.IsInterface(v.Type()) {
			t.origin(v, layers) // this is how go/ssa boxes a value of a type parameter
		} else {
			t.add(v.X, layers)
		}
	case *ssa.Slice:
		t.add(v.X, layers)
	case *ssa.Index: // an array stands for its elements
		t.add(v.X, layers)
	case *ssa.TypeAssert:
		t.assertion(v, v, layers)
	case *ssa.Call:
		t.result(v, v, 0, layers)
	case *ssa.Extract:
		switch tuple := v.Tuple.(type) {
		case *ssa.Call:
			t.result(v, tuple, v.Index, layers)
		case *ssa.TypeAssert:
			t.assertion(v, tuple, layers)
		default:
			t.origin(v, layers)
		}
	case *ssa.UnOp:
		t.found.Open = t.found.Open || v.Op == token.MUL // it is read through some pointer
		t.origin(v, layers)
	default:
		t.origin(v, layers)
	}
}

// containerOf returns the slice, map or channel that v is an element of, or nil.
func containerOf(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.Lookup:
		if _, isMap := v.X.Type().Underlying().(*types.Map); isMap {
			return v.X
		}
	case *ssa.UnOp:
		if element, ok := v.X.(*ssa.IndexAddr); ok {
			return element.X
		} else if v.Op == token.ARROW {
			return v.X
		}
	case *ssa.Extract:
		switch tuple := v.Tuple.(type) {
		case *ssa.Lookup, *ssa.UnOp: // v, ok :=
			if v.Index == 0 {
				return containerOf(tuple)
			}
		case *ssa.Next: // ok, key, value
			if v.Index == 2 && !tuple.IsString {
				return tuple.Iter.(*ssa.Range).X
			}
		case *ssa.Select: // index, ok, and then a value for each receive
			received := 2
			for _, state := range tuple.States {
				if state.Send == nil && received == v.Index {
					return state.Chan
				} else if state.Send == nil {
					received++
				}
			}
		}
	}
	return nil
}

func (t *tracer) holder(h Holder, layers int) {
	if t.read[h]&(1<<layers) != 0 {
		return
	}
	if t.read[h] == 0 {
		t.found.Holders = append(t.found.Holders, h)
	}
	t.read[h] |= 1 << layers
	stores, open := t.Stores(h)
	t.found.Open = t.found.Open || open
	for _, store := range stores {
		t.add(store.Val, layers)
	}
}

func (t *tracer) parameter(p *ssa.Parameter, layers int) {
	t.found.Params = append(t.found.Params, p)
	calls, open := t.Callers(p.Parent())
	t.found.Open = t.found.Open || open || len(calls) == 0
	for _, call := range calls {
		t.add(call.Arg(p), layers)
	}
}

// assertion follows x.(I), which keeps the value, and gives up on x.(T), which unboxes it.
func (t *tracer) assertion(v ssa.Value, assertion *ssa.TypeAssert, layers int) {
	if types.IsInterface(v.Type()) && !isTypeParam(v.Type()) {
		t.add(assertion.X, layers)
		return
	}
	t.found.Open = true
	t.origin(v, layers)
}

// result follows v, the i'th result of a call.
func (t *tracer) result(v ssa.Value, call *ssa.Call, i, layers int) {
	if ssaindex.Builtin(&call.Call) == "append" && layers > 0 {
		t.add(call.Call.Args[0], layers)
		t.add(call.Call.Args[1], layers)
		t.elements(v, layers)
		return
	}
	targets, leaves := t.callees(&call.Call, t.nesting+1)
	for _, target := range targets {
		if leaves = leaves || target.Body == nil; target.Body != nil {
			for ret := range ssaindex.Instructions[*ssa.Return](target.Body) {
				if t.Live(ret.Block()) {
					t.add(ret.Results[i], layers)
				}
			}
		}
	}
	if leaves || len(targets) == 0 {
		t.origin(v, layers)
	}
}

// origin records a value that is no copy, or what is put into it if its elements are wanted.
func (t *tracer) origin(v ssa.Value, layers int) {
	if layers == 0 {
		t.found.Values = append(t.found.Values, v)
		return
	}
	switch v.(type) {
	case *ssa.Const:
	case *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan, *ssa.Alloc:
		t.elements(v, layers)
	default:
		t.found.Open = true
	}
}

// elements adds what is put into a new container, wherever that goes.
func (t *tracer) elements(container ssa.Value, layers int) {
	uses, escapes := t.Uses(container)
	t.found.Open = t.found.Open || escapes
	for _, use := range uses {
		switch instr := use.Instr.(type) {
		case *ssa.MapUpdate:
			t.add(instr.Value, layers-1)
		case *ssa.Send:
			t.add(instr.X, layers-1)
		case *ssa.Select:
			for _, state := range instr.States {
				if state.Chan == use.Value && state.Send != nil {
					t.add(state.Send, layers-1)
				}
			}
		case *ssa.Store: // of a whole array
			if instr.Addr == use.Value {
				t.add(instr.Val, layers-1)
			}
		case *ssa.IndexAddr:
			for _, user := range *instr.Referrers() {
				switch user := user.(type) {
				case *ssa.UnOp, *ssa.FieldAddr:
				case *ssa.Store:
					t.found.Open = t.found.Open || user.Val == instr
					t.add(user.Val, layers-1)
				default:
					t.found.Open = true
				}
			}
		case ssa.CallInstruction:
			// Both write into their first operand, append if that has room.
			if call := instr.Common(); (ssaindex.Builtin(call) == "copy" || ssaindex.Builtin(call) == "append") && call.Args[0] == use.Value {
				t.add(call.Args[1], layers)
			}
		}
	}
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}
