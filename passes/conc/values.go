package conc

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// This file puts the values of one function into its trace's heap.

// object returns the cell of what v refers to, or of v itself for a struct or array.
func (t *trace) object(v ssa.Value) Object {
	if o, ok := t.values[v]; ok {
		return o
	}
	switch v := v.(type) {
	case *ssa.Const, *ssa.Builtin:
		return 0
	case *ssa.Function: // a cell for each mention, or all its holders would merge
		return t.funcValue(v, nil)
	case *ssa.Phi:
		o := t.fresh(0)
		t.values[v] = o
		if t.prog.tracked(v.Type()) {
			for _, edge := range v.Edges {
				t.unify(o, t.object(edge))
			}
		}
		return o
	}
	o := t.derive(v)
	// A phi on a cycle may have asked for v meanwhile.
	t.unify(o, t.values[v])
	t.values[v] = o
	return o
}

// trackedObject is like object, but zero for a value whose flow is not followed.
func (t *trace) trackedObject(v ssa.Value) Object {
	if !t.prog.tracked(v.Type()) {
		return 0
	}
	return t.object(v)
}

func (t *trace) derive(v ssa.Value) Object {
	if targets := t.prog.preset(v); targets != nil {
		o := t.fresh(0)
		for _, target := range targets {
			t.hold(o, target)
		}
		return o
	}
	switch v := v.(type) {
	case *ssa.Global:
		return t.globalVariable(v)
	case *ssa.FreeVar:
		return t.part(t.Self, t.prog.bindingLabel(v.Parent(), slices.Index(v.Parent().FreeVars, v)))
	case *ssa.MakeClosure:
		return t.funcValue(v.Fn.(*ssa.Function), v)
	case *ssa.MakeInterface:
		return t.box(v)
	case *ssa.TypeAssert:
		return t.unbox(v)
	case *ssa.FieldAddr:
		return t.field(v.X, v.Field)
	case *ssa.Field:
		return t.load(t.field(v.X, v.Field), v.Type())
	case *ssa.IndexAddr:
		return t.part(t.object(v.X), elements)
	case *ssa.Index:
		return t.element(v.X, v.Type())
	case *ssa.Lookup:
		return t.element(v.X, firstType(v.Type()))
	case *ssa.UnOp:
		return t.unary(v)
	case *ssa.Extract:
		return t.extract(v)
	case *ssa.Call:
		return t.result(v, 0)
	case *ssa.MakeChan:
		if size, ok := intValue(v.Size); ok && size == 0 {
			return t.fresh(Unbuffered)
		}
	case *ssa.Slice, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Convert, *ssa.MultiConvert, *ssa.SliceToArrayPointer:
		return t.mark(t.object(*v.(ssa.Instruction).Operands(nil)[0]), t.converted(v))
	}
	return t.fresh(0)
}

// converted returns unknown for a value that comes back from an untracked type.
func (t *trace) converted(v ssa.Value) trait {
	if operand := *v.(ssa.Instruction).Operands(nil)[0]; t.prog.tracked(v.Type()) && !t.prog.tracked(operand.Type()) {
		return unknown
	}
	return 0
}

func (t *trace) globalVariable(g *ssa.Global) Object {
	if !t.prog.standard(g.Pkg.Pkg) {
		o := t.global(t.prog.label(g.Pkg.Pkg.Path() + "." + g.Name()))
		if t.prog.initialised[g.Object()] {
			t.markFuncs(o, deref(g.Type()))
		}
		return o
	}
	o := t.fresh(0)
	switch g.String() {
	case "os.Stdin":
		t.mark(t.part(o, pointee), IsStdin)
	case "os.Stderr":
		t.mark(t.part(o, pointee), stderr)
	case "io.Discard", "io/ioutil.Discard":
		t.mark(t.part(o, pointee), InMemory)
	}
	return o
}

// markFuncs notes that a func variable, or a table of funcs, holds some that no trace shows.
func (t *trace) markFuncs(place Object, typ types.Type) {
	switch table := typ.Underlying().(type) {
	case *types.Signature:
		t.mark(t.load(place, typ), unknown)
	case interface{ Elem() types.Type }:
		if underlyingIs[*types.Signature](table.Elem()) {
			t.markFuncs(t.part(t.load(place, typ), elements), table.Elem())
		}
	}
}

func (t *trace) unary(v *ssa.UnOp) Object {
	switch v.Op {
	case token.MUL:
		o := t.load(t.object(v.X), v.Type())
		if _, ok := v.X.(*ssa.IndexAddr); ok {
			t.mark(o, several)
		}
		return o
	case token.ARROW:
		return t.element(v.X, firstType(v.Type()))
	}
	return t.fresh(0)
}

func (t *trace) extract(v *ssa.Extract) Object {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		return t.result(tuple, v.Index)
	case *ssa.Next:
		return t.element(tuple.Iter.(*ssa.Range).X, v.Type())
	case *ssa.Select:
		if arm := receivingArm(tuple, v.Index); arm >= 0 {
			return t.element(tuple.States[arm].Chan, v.Type())
		}
	default:
		if v.Index == 0 {
			return t.object(tuple)
		}
	}
	return t.fresh(0)
}

// receivingArm returns the arm of a select whose value is at an index of its result, or -1.
func receivingArm(sel *ssa.Select, index int) int {
	at := 2
	for arm, state := range sel.States {
		if state.Dir == types.RecvOnly {
			if at == index {
				return arm
			}
			at++
		}
	}
	return -1
}

// result returns the cell of one result of a call.
func (t *trace) result(call *ssa.Call, index int) Object {
	if call.Call.Signature().Results().Len() > 1 {
		if t.values[call] == 0 {
			t.values[call] = t.fresh(0)
		}
		return t.part(t.values[call], t.prog.label(strconv.Itoa(index)))
	}
	if t.values[call] == 0 {
		t.values[call] = t.fresh(0)
	}
	return t.values[call]
}

func firstType(typ types.Type) types.Type {
	if tuple, ok := typ.(*types.Tuple); ok {
		return tuple.At(0).Type()
	}
	return typ
}

func (t *trace) field(x ssa.Value, index int) Object {
	field := fieldOf(x.Type(), index)
	if field == nil {
		return t.fresh(unknown)
	}
	o := t.part(t.object(x), t.prog.label(field.Name()))
	if field.Name() == "C" && field.Pkg().Path() == "time" {
		t.mark(t.part(o, pointee), Expiring)
	}
	return o
}

func (t *trace) element(collection ssa.Value, typ types.Type) Object {
	return t.mark(t.load(t.part(t.object(collection), elements), typ), several)
}

func (t *trace) load(place Object, typ types.Type) Object {
	if isAggregate(typ) {
		return place
	}
	return t.part(place, pointee)
}

func (t *trace) store(place Object, v ssa.Value) {
	if o := t.trackedObject(v); o != 0 {
		t.copyInto(place, o, v.Type())
	}
}

// copyInto assigns a value of type typ. The copy of a WaitGroup is another object.
func (t *trace) copyInto(place, value Object, typ types.Type) {
	if !holdsGroup(typ) {
		t.unify(t.load(place, typ), value)
		return
	}
	if knowledge.TypeName(typ) == "sync.WaitGroup" {
		return
	}
	for field := range typ.Underlying().(*types.Struct).Fields() {
		if t.prog.tracked(field.Type()) {
			t.copyInto(t.part(place, t.prog.label(field.Name())), t.load(t.part(value, t.prog.label(field.Name())), field.Type()), field.Type())
		}
	}
}

func (t *trace) funcValue(fn *ssa.Function, closure *ssa.MakeClosure) Object {
	o := t.hold(t.fresh(0), t.prog.funcTarget(Run{fn, closure}))
	if closure != nil {
		for i, binding := range closure.Bindings {
			t.link(o, t.prog.bindingLabel(fn, i), t.object(binding))
		}
	}
	return o
}

// box makes an interface value. Each dynamic type has a part of its own, so
// that a list of interfaces does not merge the fields of unrelated structs.
func (t *trace) box(v *ssa.MakeInterface) Object {
	concrete := v.X.Type()
	if t.prog.isStream(concrete) {
		return t.stream(v.X)
	}
	o := t.fresh(0)
	if t.prog.streamOf(v.Type()).writes {
		t.mark(o, t.prog.writerTraits(t.prog.typeTarget(concrete, v.Type())))
	}
	if t.prog.tracked(v.Type()) {
		t.link(t.hold(o, t.prog.typeTarget(concrete, v.Type())), t.prog.typeLabel(concrete), t.trackedObject(v.X))
	}
	return o
}

func (t *trace) unbox(v *ssa.TypeAssert) Object {
	switch {
	case !t.prog.tracked(v.X.Type()):
		return t.fresh(unknown)
	case types.IsInterface(v.AssertedType) || t.prog.isStream(v.AssertedType):
		return t.object(v.X)
	}
	return t.part(t.object(v.X), t.prog.typeLabel(v.AssertedType))
}

// stream returns the cell of a reader or writer, which its wrappers share.
func (t *trace) stream(v ssa.Value) Object {
	o := t.object(v)
	if change, ok := v.(*ssa.ChangeInterface); ok {
		v = change.X
	}
	if knowledge.WritesToMemory(knowledge.TypeName(v.Type())) {
		t.mark(o, InMemory)
	}
	return o
}

// move records what an instruction that is no event does to the heap.
func (t *trace) move(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		if knowledge.TypeName(instr.Val.Type()) == "sync.Once" {
			t.mark(t.object(instr.Addr), renewed)
		}
		if t.prog.tracked(instr.Val.Type()) {
			t.store(t.object(instr.Addr), instr.Val)
		}
	case *ssa.MapUpdate:
		if t.prog.tracked(instr.Value.Type()) || t.prog.tracked(instr.Key.Type()) {
			place := t.part(t.object(instr.Map), elements)
			t.store(place, instr.Key)
			t.store(place, instr.Value)
		}
	case *ssa.MakeInterface:
		if !t.prog.tracked(instr.Type()) && !onlyFormatted(instr) {
			t.escape(instr.X)
		}
	case *ssa.Return:
		for i, result := range instr.Results {
			if o := t.trackedObject(result); o != 0 {
				if t.Results[i] == 0 {
					t.Results[i] = o
				}
				t.unify(t.Results[i], o)
			}
		}
	}
}

// onlyFormatted reports whether v goes nowhere but into a variadic argument list, as for Printf.
func onlyFormatted(v ssa.Value) bool {
	for _, user := range *v.Referrers() {
		store, ok := user.(*ssa.Store)
		if !ok {
			return false
		}
		slot, ok := store.Addr.(*ssa.IndexAddr)
		if !ok {
			return false
		}
		if !ssaindex.IsVarargs(slot.X) {
			return false
		}
	}
	return true
}

// escape notes that code out of sight may signal or join through v.
func (t *trace) escape(v ssa.Value) {
	if !isContextType(v.Type()) && !t.prog.isStream(v.Type()) {
		t.mark(t.trackedObject(v), escaped)
	}
}
