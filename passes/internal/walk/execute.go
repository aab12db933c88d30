package walk

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/ssaindex"
)

// execute applies an instruction that has one way on.
func (w *walker) execute(instr ssa.Instruction, p Path) Path {
	p = w.checkBounds(instr, p)
	switch instr := instr.(type) {
	case *ssa.Store:
		if element, ok := instr.Addr.(*ssa.IndexAddr); ok && ssaindex.IsVarargs(element.X) {
			return p
		}
		return p.writing(w.value(instr.Addr), w.value(instr.Val))
	case *ssa.MapUpdate:
		return p.writing(w.contents(instr.Map), w.Terms.Fresh(entries))
	case *ssa.Defer:
		p.deferred = extend(p.deferred, instr)
		return p.after(Step{Instr: instr, Works: w.loop != nil})
	case *ssa.Go:
		return p.after(Step{Instr: instr, Works: true})
	case *ssa.Alloc:
		if w.values[instr] = w.before(instr); ssaindex.IsVarargs(instr) {
			return p
		}
		p.Memory = append(p.Memory, term.Write{Address: w.values[instr], Value: w.Terms.Zero(w.kind(pointee(instr.Type()))), Allocates: true})
	case ssa.Value:
		results := w.evaluate(instr, p.Memory)
		w.define(instr.(ssa.Instruction), results)
		if reads(instr) {
			return p.after(Step{Instr: instr.(ssa.Instruction), Terms: results})
		}
	}
	return p
}

func reads(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.UnOp:
		return v.Op == token.MUL
	case *ssa.Lookup:
		return true
	}
	return false
}

// evaluate returns the value of an instruction, or the components of a tuple.
func (w *walker) evaluate(v ssa.Value, memory term.Memory) []*term.Term {
	if t := w.compute(v, w.value); t != nil {
		return []*term.Term{t}
	}
	terms, kind := w.Terms, w.kind(v.Type())
	switch v := v.(type) {
	case *ssa.UnOp:
		return []*term.Term{terms.Read(memory, w.value(v.X), kind)}
	case *ssa.Extract:
		if tuple := w.tuples[v.Tuple]; v.Index < len(tuple) {
			return tuple[v.Index : v.Index+1]
		}
		if _, onPath := w.values[v.Tuple]; !onPath {
			return []*term.Term{w.before(v)}
		}
	case *ssa.TypeAssert:
		x := w.value(v.X)
		ok := terms.Equal(terms.Apply(term.String, "type", x), terms.Literal(term.String, v.AssertedType.String()))
		if types.IsInterface(v.AssertedType) {
			ok = terms.Apply(term.Bool, "implements "+v.AssertedType.String(), x)
		}
		if x.IsZero() {
			ok = terms.Bool(false)
		}
		if types.IsInterface(v.AssertedType) {
			return []*term.Term{x, ok}
		}
		return []*term.Term{terms.Apply(w.kind(v.AssertedType), "asserted", x), ok}
	case *ssa.Lookup:
		return w.results(v.Type(), "lookup", terms.Read(memory, w.contents(v.X), entries), w.value(v.Index))
	}
	return w.unknowns(v.Type())
}

// entries is the kind of what a map holds. Like a slice's elements, they are part of nothing else.
const entries = term.Slice

// contents returns the address that stands for the entries of a map.
func (w *walker) contents(m ssa.Value) *term.Term { return w.Terms.Field(w.value(m), "(entries)") }

// results returns one term for each component of t, all functions of the operands.
func (w *walker) results(t types.Type, name string, operands ...*term.Term) []*term.Term {
	results := w.unknowns(t)
	for i, result := range results {
		results[i] = w.Terms.Apply(result.Kind, name, extend(operands, w.Terms.Int(term.Int64, int64(i)))...)
	}
	return results
}

func (w *walker) unknowns(t types.Type) []*term.Term {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []*term.Term{w.Terms.Fresh(w.kind(t))}
	}
	results := make([]*term.Term, tuple.Len())
	for i := range results {
		results[i] = w.Terms.Fresh(w.kind(tuple.At(i).Type()))
	}
	return results
}

// checkBounds records an index, because a counter that outruns it ends the loop in a panic.
func (w *walker) checkBounds(instr ssa.Instruction, p Path) Path {
	var x, index ssa.Value
	switch instr := instr.(type) {
	case *ssa.IndexAddr:
		x, index = instr.X, instr.Index
	case *ssa.Index:
		x, index = instr.X, instr.Index
	case *ssa.Slice:
		x, index = instr.X, instr.Low
	}
	if index == nil {
		return p
	}
	check := Index{Value: w.value(index)}
	if array, ok := pointee(x.Type()).Underlying().(*types.Array); ok {
		check.Limit = array.Len()
	}
	if check.Value.Op != term.Const {
		p.Indexes = append(p.Indexes, check)
	}
	return p
}

func (w *walker) builtin(instr ssa.CallInstruction, name string, p Path, then next) {
	call := instr.Common()
	result := call.Signature().Results()
	if v := instr.Value(); v != nil {
		if t := w.compute(v, w.value); t != nil {
			then(p, t)
			return
		}
	}
	args := w.valuesOf(call.Args)
	switch name {
	case "len":
		// Of a map or a channel; compute knows the other kinds.
		address, kind := w.contents(call.Args[0]), entries
		if _, ok := call.Args[0].Type().Underlying().(*types.Chan); ok {
			address, kind = w.channelState(call.Args[0]), term.Int8
		}
		length := w.Terms.Length(w.kind(result.At(0).Type()), w.Terms.Read(p.Memory, address, kind))
		then(p.after(Step{Instr: instr, Terms: []*term.Term{length}}), length)
	case "copy", "append", "clear", "delete", "close":
		target := w.Terms.Element(args[0], w.Terms.Fresh(term.Int64))
		if name == "close" {
			target = w.channelState(call.Args[0])
		} else if args[0].Kind == term.Pointer {
			target = w.contents(call.Args[0])
		}
		then(p.writing(target, w.Terms.Fresh(term.Unknown)), w.unknowns(result)...)
	case "print", "println":
		then(p.after(Step{Instr: instr, Manner: NeverParks, Works: true}))
	default:
		then(p, w.results(result, name, args...)...)
	}
}
