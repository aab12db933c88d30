package conc

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
)

// A flow puts the values of one function into its trace's heap.
type flow struct {
	*trace
	prog *program
}

// object returns the cell of what v refers to, or of v itself for a struct or array.
func (f flow) object(v ssa.Value) object {
	if o, ok := f.values[v]; ok {
		return o
	}
	switch v := v.(type) {
	case *ssa.Const, *ssa.Builtin:
		return 0
	case *ssa.Function: // a cell for each mention, or all its holders would merge
		return f.funcValue(v, nil)
	case *ssa.Phi:
		o := f.fresh(0)
		f.values[v] = o
		if f.prog.tracked(v.Type()) {
			for _, edge := range v.Edges {
				f.unify(o, f.object(edge))
			}
		}
		return o
	}
	o := f.derive(v)
	// A phi on a cycle may have asked for v meanwhile.
	f.unify(o, f.values[v])
	f.values[v] = o
	return o
}

// trackedObject is like object, but zero for a value whose flow is not followed.
func (f flow) trackedObject(v ssa.Value) object {
	if !f.prog.tracked(v.Type()) {
		return 0
	}
	return f.object(v)
}

func (f flow) derive(v ssa.Value) object {
	switch v := v.(type) {
	case *ssa.Global:
		return f.globalVariable(v)
	case *ssa.FreeVar:
		return f.part(f.Self, bindingLabel(v.Parent(), slices.Index(v.Parent().FreeVars, v)))
	case *ssa.MakeClosure:
		return f.funcValue(v.Fn.(*ssa.Function), v)
	case *ssa.MakeInterface:
		return f.box(v)
	case *ssa.TypeAssert:
		return f.unbox(v)
	case *ssa.FieldAddr:
		return f.field(v.X, v.Field)
	case *ssa.Field:
		return f.load(f.field(v.X, v.Field), v.Type())
	case *ssa.IndexAddr:
		return f.part(f.object(v.X), elements)
	case *ssa.Index:
		return f.element(v.X, v.Type())
	case *ssa.Lookup:
		return f.element(v.X, firstType(v.Type()))
	case *ssa.UnOp:
		return f.unary(v)
	case *ssa.Extract:
		return f.extract(v)
	case *ssa.Call:
		return f.result(v, 0)
	case *ssa.MakeChan:
		if size, ok := intValue(v.Size); ok && size == 0 {
			return f.fresh(unbuffered)
		}
	case *ssa.Slice, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Convert, *ssa.MultiConvert, *ssa.SliceToArrayPointer:
		return f.mark(f.object(*v.(ssa.Instruction).Operands(nil)[0]), f.converted(v))
	}
	return f.fresh(0)
}

// converted returns unknown for a value that comes back from an untracked type.
func (f flow) converted(v ssa.Value) trait {
	if operand := *v.(ssa.Instruction).Operands(nil)[0]; f.prog.tracked(v.Type()) && !f.prog.tracked(operand.Type()) {
		return unknown
	}
	return 0
}

func (f flow) globalVariable(g *ssa.Global) object {
	if !f.prog.standard(g.Pkg.Pkg) {
		o := f.global(g.Pkg.Pkg.Path() + "." + g.Name())
		if f.prog.initialised[g.Object()] {
			f.markFuncs(o, deref(g.Type()))
		}
		return o
	}
	o := f.fresh(0)
	switch g.String() {
	case "os.Stdin":
		f.mark(f.part(o, pointee), stdin)
	case "os.Stderr":
		f.mark(f.part(o, pointee), stderr)
	case "io.Discard", "io/ioutil.Discard":
		f.mark(f.part(o, pointee), inMemory)
	}
	return o
}

// markFuncs notes that a func variable, or a table of funcs, holds some that no trace shows.
func (f flow) markFuncs(place object, t types.Type) {
	switch table := t.Underlying().(type) {
	case *types.Signature:
		f.mark(f.load(place, t), unknown)
	case interface{ Elem() types.Type }:
		if underlyingIs[*types.Signature](table.Elem()) {
			f.markFuncs(f.part(f.load(place, t), elements), table.Elem())
		}
	}
}

func (f flow) unary(v *ssa.UnOp) object {
	switch v.Op {
	case token.MUL:
		o := f.load(f.object(v.X), v.Type())
		if _, ok := v.X.(*ssa.IndexAddr); ok {
			f.mark(o, several)
		}
		return o
	case token.ARROW:
		return f.element(v.X, firstType(v.Type()))
	}
	return f.fresh(0)
}

func (f flow) extract(v *ssa.Extract) object {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		return f.result(tuple, v.Index)
	case *ssa.Next:
		return f.element(tuple.Iter.(*ssa.Range).X, v.Type())
	case *ssa.Select:
		if arm := receivingArm(tuple, v.Index); arm >= 0 {
			return f.element(tuple.States[arm].Chan, v.Type())
		}
	default:
		if v.Index == 0 {
			return f.object(tuple)
		}
	}
	return f.fresh(0)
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
func (f flow) result(call *ssa.Call, index int) object {
	if call.Call.Signature().Results().Len() > 1 {
		if f.values[call] == 0 {
			f.values[call] = f.fresh(0)
		}
		return f.part(f.values[call], strconv.Itoa(index))
	}
	if f.values[call] == 0 {
		f.values[call] = f.fresh(0)
	}
	return f.values[call]
}

func firstType(t types.Type) types.Type {
	if tuple, ok := t.(*types.Tuple); ok {
		return tuple.At(0).Type()
	}
	return t
}

func (f flow) field(x ssa.Value, index int) object {
	field := fieldOf(x.Type(), index)
	if field == nil {
		return f.fresh(unknown)
	}
	o := f.part(f.object(x), field.Name())
	if field.Name() == "C" && field.Pkg().Path() == "time" {
		f.mark(f.part(o, pointee), timer)
	}
	return o
}

func (f flow) element(collection ssa.Value, t types.Type) object {
	return f.mark(f.load(f.part(f.object(collection), elements), t), several)
}

func (f flow) load(place object, t types.Type) object {
	if isAggregate(t) {
		return place
	}
	return f.part(place, pointee)
}

func (f flow) store(place object, v ssa.Value) {
	if o := f.trackedObject(v); o != 0 {
		f.copyInto(place, o, v.Type())
	}
}

// copyInto assigns a value of type t. The copy of a WaitGroup is another object.
func (f flow) copyInto(place, value object, t types.Type) {
	if !holdsGroup(t) {
		f.unify(f.load(place, t), value)
		return
	}
	if knowledge.TypeName(t) == "sync.WaitGroup" {
		return
	}
	for field := range t.Underlying().(*types.Struct).Fields() {
		if f.prog.tracked(field.Type()) {
			f.copyInto(f.part(place, field.Name()), f.load(f.part(value, field.Name()), field.Type()), field.Type())
		}
	}
}

// funcName tells a function from all others, with no position.
func funcName(fn *ssa.Function) string {
	if fn.Parent() != nil {
		return funcName(fn.Parent()) + "$" + strconv.Itoa(slices.Index(fn.Parent().AnonFuncs, fn))
	}
	return fn.String()
}

func bindingLabel(fn *ssa.Function, index int) string {
	return funcName(fn) + "#" + strconv.Itoa(index)
}

func (f flow) funcValue(fn *ssa.Function, closure *ssa.MakeClosure) object {
	o := f.fresh(0)
	if origin := fn.Origin(); origin != nil && closure == nil {
		fn = origin
	}
	t := target{Name: funcName(fn), fn: fn, closure: closure}
	if fn.Blocks == nil {
		obj, _ := fn.Object().(*types.Func)
		if t.Body = f.prog.summaryOfObject(obj); t.Body == nil {
			return f.mark(o, unknown)
		}
		t.fn = nil
	}
	f.addTarget(o, t)
	if closure != nil {
		for i, binding := range closure.Bindings {
			f.link(o, bindingLabel(fn, i), f.object(binding))
		}
	}
	return o
}

// box makes an interface value. Each dynamic type has a part of its own, so
// that a list of interfaces does not merge the fields of unrelated structs.
func (f flow) box(v *ssa.MakeInterface) object {
	concrete := v.X.Type()
	if f.prog.isStream(concrete) {
		return f.stream(v.X)
	}
	if !f.prog.tracked(v.Type()) {
		return f.fresh(0)
	}
	o := f.fresh(0)
	label := types.TypeString(concrete, nil)
	f.link(o, label, f.trackedObject(v.X))
	for method := range v.Type().Underlying().(*types.Interface).Methods() {
		if t, ok := f.prog.methodTarget(concrete, label, method); ok {
			f.addTarget(o, t)
		} else if !f.prog.isStream(v.Type()) {
			f.mark(o, unknown)
		}
	}
	return o
}

func (f flow) unbox(v *ssa.TypeAssert) object {
	switch {
	case !f.prog.tracked(v.X.Type()):
		return f.fresh(unknown)
	case types.IsInterface(v.AssertedType) || f.prog.isStream(v.AssertedType):
		return f.object(v.X)
	}
	return f.part(f.object(v.X), types.TypeString(v.AssertedType, nil))
}

// stream returns the cell of a reader or writer, which its wrappers share.
func (f flow) stream(v ssa.Value) object {
	o := f.object(v)
	if change, ok := v.(*ssa.ChangeInterface); ok {
		v = change.X
	}
	if knowledge.WritesToMemory(knowledge.TypeName(v.Type())) {
		f.mark(o, inMemory)
	}
	return o
}

// methodTarget finds what a method of an interface runs for a dynamic type.
func (p *program) methodTarget(concrete types.Type, label string, abstract *types.Func) (target, bool) {
	obj, indexes, _ := types.LookupFieldOrMethod(concrete, true, abstract.Pkg(), abstract.Name())
	method, ok := obj.(*types.Func)
	if !ok || p.standard(method.Pkg()) || types.IsInterface(method.Signature().Recv().Type()) {
		return target{}, false
	}
	path := []string{label}
	holder := concrete
	for _, index := range indexes[:len(indexes)-1] {
		field := fieldOf(holder, index)
		path, holder = append(path, field.Name()), field.Type()
		if underlyingIs[*types.Pointer](holder) {
			path = append(path, pointee)
		}
	}
	t := target{Name: label, Method: abstract.Name(), Receiver: path, method: method.Origin()}
	return t, method.Pkg() == p.pass.Pkg || p.summaryOfObject(t.method) != nil
}

// move records what an instruction that is no event does to the heap.
func (f flow) move(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		if knowledge.TypeName(instr.Val.Type()) == "sync.Once" {
			f.mark(f.object(instr.Addr), renewed)
		}
		if f.prog.tracked(instr.Val.Type()) {
			f.store(f.object(instr.Addr), instr.Val)
		}
	case *ssa.MapUpdate:
		if f.prog.tracked(instr.Value.Type()) || f.prog.tracked(instr.Key.Type()) {
			place := f.part(f.object(instr.Map), elements)
			f.store(place, instr.Key)
			f.store(place, instr.Value)
		}
	case *ssa.MakeInterface:
		if !f.prog.tracked(instr.Type()) && !onlyFormatted(instr) {
			f.escape(instr.X)
		}
	case *ssa.Return:
		for i, result := range instr.Results {
			if o := f.trackedObject(result); o != 0 {
				if f.Results[i] == 0 {
					f.Results[i] = o
				}
				f.unify(f.Results[i], o)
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
		if list, ok := slot.X.(*ssa.Alloc); !ok || list.Comment != "varargs" {
			return false
		}
	}
	return true
}

// escape notes that code out of sight may signal or join through v.
func (f flow) escape(v ssa.Value) {
	if !isContextType(v.Type()) && !f.prog.isStream(v.Type()) {
		f.mark(f.trackedObject(v), escaped)
	}
}
