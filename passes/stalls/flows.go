package stalls

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// parameter joins what the callers pass.
func (t *tracer) parameter(p *ssa.Parameter) Size {
	fn := p.Parent()
	if t.importable(fn.Object()) {
		t.noteInput(p.Pos())
		if isInteger(p.Type()) && isSquared(p) {
			return unknown(p.Pos(), p.Name()+" is the side of a square, and so far less than the size of the input")
		}
		s := unbounded(p.Pos(), "callers of the exported "+fn.Name()+" can pass any "+p.Name())
		s.chosen = isInteger(p.Type())
		return s
	}
	i := slices.Index(fn.Params, p)
	var s Size
	pass := func(call ssa.CallInstruction, arg ssa.Value) {
		s = s.or(t.outermost.size(arg, in(call)).after(call.Pos(), nameOf(call.Parent())+" passes it to "+nameOf(fn)))
	}
	for _, call := range t.callers[fn] {
		pass(call, call.Common().Args[i])
	}
	if fn.Signature.Recv() != nil && i > 0 {
		for _, call := range t.invokers[fn.Name()] {
			if common := call.Common(); types.Identical(common.Signature(), fn.Signature) {
				pass(call, common.Args[i-1])
			}
		}
	}
	if len(s.Trail) == 0 {
		return unknown(p.Pos(), "no call in this package shows what "+p.Name()+" is")
	}
	return s
}

func nameOf(fn *ssa.Function) string {
	if fn.Parent() != nil {
		return "a function literal"
	}
	return fn.Name()
}

func (t *tracer) noteInput(pos token.Pos) {
	if input := t.syntax[pos]; input != nil && !slices.Contains(t.inputs, input) {
		t.inputs = append(t.inputs, input)
	}
}

// stored joins all that the package stores in a place.
func (t *tracer) stored(p place) Size {
	if s, ok := t.places[p]; ok {
		return s
	}
	t.places[p] = Size{}
	var obj types.Object
	if global, ok := p.variable.(*ssa.Global); ok {
		obj = global.Object()
	} else if p.field != nil {
		obj = p.field
	}
	var s Size
	for _, store := range t.stores[p] {
		value := t.size(store.Val, in(store))
		if obj != nil {
			value = value.after(store.Pos(), "it is stored in "+obj.Name())
		}
		s = s.or(value)
	}
	if obj != nil && (len(t.stores[p]) == 0 || obj.Pkg() != t.pkg || t.importable(obj)) {
		s = s.or(unknown(token.NoPos, obj.Name()+" is set where it cannot be followed"))
	}
	t.places[p] = s
	return s
}

// result returns the size of one result of a call.
func (t *tracer) result(call *ssa.Call, i int) Size {
	if name := builtin(call); name != "" {
		return t.builtinResult(name, call)
	}
	if i == 0 {
		if s, ok := t.library(call); ok {
			return s
		}
	}
	callee := call.Call.StaticCallee()
	if callee == nil {
		return unknown(call.Pos(), "its size comes from a call that cannot be followed")
	}
	if origin := callee.Origin(); origin != nil {
		callee = origin
	}
	if callee.Blocks == nil {
		return unknown(call.Pos(), "its size comes from "+nameOf(callee)+", which cannot be followed")
	}
	return t.returned(call, callee, i)
}

// returned follows a function of the package. Its parameters stand for the
// arguments of this call only, or a helper such as min would mix up its callers.
func (t *tracer) returned(call *ssa.Call, callee *ssa.Function, i int) Size {
	if slices.Contains(t.entered, callee) || len(t.entered) >= maxCallDepth {
		return Size{Kind: Unknown}
	}
	inner := t.tracer(append(slices.Clip(t.entered), callee))
	for j, param := range callee.Params {
		if hasSize(param.Type()) {
			inner.known[param] = t.size(call.Call.Args[j], in(call))
		}
	}
	var s Size
	for _, block := range callee.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && t.live[in(ret)] {
			s = s.or(inner.size(ret.Results[i], in(ret)))
		}
	}
	return s
}

func (t *tracer) builtinResult(name string, call *ssa.Call) Size {
	var s Size
	for i, arg := range call.Call.Args {
		if !hasSize(arg.Type()) {
			continue
		}
		operand := t.size(arg, in(call))
		switch {
		case i == 0, name == "String", name == "Slice":
			s = operand
		case name == "append":
			s = s.combine(operand, token.ADD)
		case name == "max":
			s = s.or(operand)
		case name == "min", name == "copy":
			s = lesser(s, operand)
		}
	}
	if name == "cap" {
		return s.or(Size{Kind: Unknown})
	}
	if name == "min" && s.Kind == Bounded {
		return s.after(call.Pos(), "min limits it")
	}
	return s
}

func lesser(a, b Size) Size {
	switch {
	case a.Kind == Bounded && (b.Kind != Bounded || a.Max < b.Max):
		return a.asLimit()
	case b.limits():
		return b.asLimit()
	case a.limits():
		return a.asLimit()
	}
	return a.or(b)
}

func hasSize(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsInteger|types.IsString) != 0
	case *types.Slice:
		return true
	}
	_, generic := types.Unalias(t).(*types.TypeParam)
	return generic
}
