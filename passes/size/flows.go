package size

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/ssaindex"
)

// parameter joins what the callers pass.
func (t *Tracer) parameter(p *ssa.Parameter) Size {
	fn := p.Parent()
	if t.flow.Importable(fn.Object()) {
		t.noteInput(p.Pos())
		if isSquared(p) {
			return Because(Unknown, p.Pos(), p.Name()+" is the side of a square, which would not fit in memory if it were large")
		}
		s := Because(Large, p.Pos(), "callers of the exported "+fn.Name()+" can pass any "+p.Name())
		s.Chosen = IsInteger(p.Type())
		if strings.Contains(t.pass.Pkg.Path()+"/", "/internal/") {
			s.Kind = Open // its importers are few, and may all pass little
		}
		return s
	}
	if ssaindex.IsLoopBody(fn) { // for piece := range split(data)
		return Because(Unknown, p.Pos(), "it is what an iterator yields")
	}
	var s Size
	calls, open := t.flow.Callers(fn)
	for _, call := range calls {
		if arg := call.Arg(p); arg == nil {
			open = true
		} else {
			s = s.or(t.outermost.size(arg, in(call.Instr)).after(call.Instr.Pos(), nameOf(call.Instr.Parent())+" passes it to "+nameOf(fn)))
		}
	}
	if open || len(calls) == 0 {
		s = s.or(Because(Open, p.Pos(), "no call in this package shows all that "+p.Name()+" can be"))
	}
	return s
}

// isSquared matches n*n and n*(n+1).
func isSquared(n *ssa.Parameter) bool {
	isSide := func(v ssa.Value) bool {
		sum, ok := v.(*ssa.BinOp)
		return v == n || ok && (sum.Op == token.ADD || sum.Op == token.SUB) && sum.X == n
	}
	return slices.ContainsFunc(*n.Referrers(), func(user ssa.Instruction) bool {
		product, ok := user.(*ssa.BinOp)
		return ok && product.Op == token.MUL && isSide(product.X) && isSide(product.Y)
	})
}

func nameOf(fn *ssa.Function) string {
	if fn.Parent() != nil {
		return "a function literal"
	}
	return fn.Name()
}

func (t *Tracer) noteInput(pos token.Pos) {
	if pos.IsValid() && !slices.Contains(t.Inputs, pos) {
		t.Inputs = append(t.Inputs, pos)
	}
}

// stored joins all that the package stores in a variable or a field.
func (t *Tracer) stored(h flow.Holder) Size {
	if s, ok := t.holders[h]; ok {
		return s
	}
	t.holders[h] = Size{}
	var s Size
	stores, open := t.flow.Stores(h)
	for _, store := range stores {

		value := t.size(store.Val, in(store))
		if obj := h.Object(); obj != nil {
			value = value.after(store.Pos(), "it is stored in "+obj.Name())
		}
		s = s.or(value)
	}
	_, isGlobal := h.Variable.(*ssa.Global)
	switch obj := h.Object(); {
	case len(stores) == 0 && (!open || isGlobal && !t.flow.Importable(obj)): // such as a table that has no SSA
		s = Because(Unknown, token.NoPos, "nothing shows what it is set to")
	case open && obj != nil:
		s = s.or(Because(Open, token.NoPos, obj.Name()+" is set where it cannot be followed"))
	case open:
		s = s.or(Because(Open, h.Variable.Pos(), "it is set through its address"))
	}
	t.holders[h] = s
	return s
}

// result returns the size of one result of a call.
func (t *Tracer) result(call *ssa.Call, i int) Size {
	if name := ssaindex.Builtin(&call.Call); name != "" {
		return t.builtin(name, call)
	} else if s, ok := t.library(call); ok && i == 0 {
		return s
	}
	var s Size
	targets, open := t.flow.Callees(&call.Call)
	for _, target := range targets {
		if target.Body == nil {
			s = s.or(Because(Open, call.Pos(), "its size comes from "+target.Func.Name()+", which cannot be followed"))
		} else {
			s = s.or(t.returned(call, target.Body, i))
		}
	}
	if open || len(targets) == 0 {
		s = s.or(Because(Open, call.Pos(), "its size comes from a call that cannot be followed"))
	}
	return s
}

// returned follows a function of the package. Its parameters stand for the
// arguments of this call only, or a helper such as min would mix up its callers.
func (t *Tracer) returned(call *ssa.Call, callee *ssa.Function, i int) Size {
	if slices.Contains(t.entered, callee) {
		return Because(Unknown, call.Pos(), "its size comes from a recursive call")
	}
	inner := t.tracer(append(slices.Clip(t.entered), callee))
	for _, param := range callee.Params {
		if arg := (flow.Call{Instr: call}).Arg(param); arg != nil && hasSize(param.Type()) {
			inner.known[param] = t.size(arg, in(call))
		}
	}
	var s Size
	for ret := range ssaindex.Instructions[*ssa.Return](callee) {
		if t.flow.Live(ret.Block()) {
			s = s.or(inner.size(ret.Results[i], in(ret)))
		}
	}
	return s
}

func (t *Tracer) builtin(name string, call *ssa.Call) Size {
	if name == "append" {
		return t.appended(call)
	}
	s := Size{Kind: Unknown}
	for i, arg := range call.Call.Args {
		if !hasSize(arg.Type()) {
			continue
		}
		switch operand := t.size(arg, in(call)); {
		case i == 0, name == "String", name == "Slice": // of package unsafe, the length is last
			s = operand
		case name == "max":
			s = s.or(operand)
		case name == "min", name == "copy":
			s = lesser(s, operand)
		}
	}
	if name == "cap" {
		return s.or(Size{Kind: Unknown})
	} else if name == "min" && s.Kind == Small {
		return s.after(call.Pos(), "min limits it")
	}
	return s
}

// appended returns the length of a slice that grows, once or in each iteration of some loops.
func (t *Tracer) appended(call *ssa.Call) Size {
	first, added := call.Call.Args[0], t.size(call.Call.Args[1], in(call))
	for loop := range t.flow.Program.Innermost(call.Block()).Outwards() {
		c, ok := t.counterOf(call, loop)
		if !ok {
			break
		} else if c.restarts {
			return Because(Unknown, call.Pos(), "this list is emptied on the way, as a batch is")
		}
		// Most loops add only some of their items, so many iterations show no long list.
		times := t.Iterations(loop)
		if times.Kind == Large && times.Length || times.Endless {
			times.Size = Because(Open, call.Pos(), "this can add to it for each item of an input")
		}
		first, added = c.first, t.Times(added, times.Size)
	}
	before := t.size(first, in(call))
	if before.Kind == cyclic { // s.list = append(s.list, x)
		before = Because(Open, call.Pos(), "this adds to it each time")
	}
	return t.plus(before, added)
}

func hasSize(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsInteger|types.IsString) != 0
	case *types.Slice, *types.Map:
		return true
	}
	_, generic := types.Unalias(t).(*types.TypeParam)
	return generic
}
