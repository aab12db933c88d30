package conc

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A target is a function that a func value may be, or a type that an interface may hold.
type target struct {
	id      targetID
	key     label // tells the targets of a cell apart
	name    label // of the function or the type
	methods []method
	partial bool // one of the methods is out of sight
}

type targetID int32

// A method is what a call through a target runs.
type method struct {
	name     label   // zero for a func value
	receiver []label // the path to it from the cell
	run      Run     // if it is in this package
	body     *summary
}

func (p *program) newTarget(key, name label, methods ...method) *target {
	t := &target{id: targetID(len(p.targets)), key: key, name: name, methods: methods}
	p.targets = append(p.targets, t)
	return t
}

func (p *program) bodyOf(m *method) *summary {
	if m.body != nil {
		return m.body
	}
	return p.summaryOf(m.run.Func)
}

// A callee is the method of a target that one call runs.
type callee struct {
	target label
	*method
}

// callees returns what a call of a method of o may run, or of o itself if name is zero.
func (t *trace) callees(o Object, name label) (found []callee) {
	for _, id := range t.chain(t.cell(o).Targets) {
		target := t.prog.targets[id]
		i := slices.IndexFunc(target.methods, func(m method) bool { return m.name == name })
		if i >= 0 && !slices.ContainsFunc(found, func(c callee) bool { return c.target == target.name }) {
			found = append(found, callee{target.name, &target.methods[i]})
		}
	}
	return found
}

// hold notes that o may be a target.
func (t *trace) hold(o Object, target *target) Object {
	if target.partial {
		t.mark(o, unknown)
	}
	if len(target.methods) > 0 {
		t.addTarget(o, target.key, target.id)
	}
	return o
}

// funcTarget returns the target for a function, or for one closure over it.
func (p *program) funcTarget(run Run) *target {
	if origin := run.Func.Origin(); origin != nil && run.Closure == nil {
		run.Func = origin
	}
	if p.funcTargets[run] == nil {
		name, m := p.funcLabel(run.Func), method{run: run}
		if run.Func.Blocks == nil {
			m = method{body: p.external(ssaindex.Object(run.Func))}
		}
		t := p.newTarget(name, name, m)
		if m.run.Func == nil && m.body == nil {
			t.methods, t.partial = nil, true
		}
		p.funcTargets[run] = t
	}
	return p.funcTargets[run]
}

// typeTarget returns the target for a type that is put into an interface.
func (p *program) typeTarget(concrete, abstract types.Type) *target {
	key := [2]label{p.typeLabel(concrete), p.typeLabel(abstract)}
	if p.typeTargets[key] == nil {
		t := p.newTarget(p.label(p.text(key[0])+" as "+p.text(key[1])), key[0])
		for wanted := range abstract.Underlying().(*types.Interface).Methods() {
			if m, ok := p.methodOf(concrete, wanted); ok {
				t.methods = append(t.methods, m)
			} else if !p.isStream(abstract) {
				t.partial = true
			}
		}
		p.typeTargets[key] = t
	}
	return p.typeTargets[key]
}

// methodOf finds what a method of an interface runs for a dynamic type.
func (p *program) methodOf(concrete types.Type, abstract *types.Func) (m method, ok bool) {
	obj, indexes, _ := types.LookupFieldOrMethod(concrete, true, abstract.Pkg(), abstract.Name())
	fn, ok := obj.(*types.Func)
	if !ok || types.IsInterface(fn.Signature().Recv().Type()) {
		return m, false
	}
	m = method{name: p.label(abstract.Name()), receiver: []label{p.typeLabel(concrete)}}
	holder := concrete
	for _, index := range indexes[:len(indexes)-1] {
		field := fieldOf(holder, index)
		m.receiver, holder = append(m.receiver, p.label(field.Name())), field.Type()
		if underlyingIs[*types.Pointer](holder) {
			m.receiver = append(m.receiver, pointee)
		}
	}
	if m.run.Func = p.code.Func(fn); m.run.Func == nil {
		if m.body = p.imported(fn.Origin()); m.body == nil {
			m.body = p.byContract(fn)
		}
	}
	return m, m.run.Func != nil || m.body != nil
}

// writerTraits tells whether the body of a Write shows no effect outside the
// process, and whether it then calls code that is out of sight.
func (p *program) writerTraits(writer *target) trait {
	i := slices.IndexFunc(writer.methods, func(m method) bool { return p.text(m.name) == "Write" })
	if i < 0 {
		return 0
	}
	traits := InMemory
	for _, e := range p.bodyOf(&writer.methods[i]).Events {
		if e.Op == OpWork {
			return 0
		} else if e.Op == OpOpaque || e.Op == OpCall {
			traits |= unknown
		}
	}
	return traits
}

// external returns the summary for a function of another package that is used as a value, or nil.
func (p *program) external(fn *types.Func) *summary {
	if fn == nil {
		return nil
	}
	if s := p.imported(fn); s != nil {
		return s
	}
	if s := p.byContract(fn); s != nil {
		return s
	}
	if p.standard(fn.Pkg()) && knowledge.Of(fn).Contract == knowledge.NoContract && !p.handlesTracked(fn) {
		return nothing // var now = time.Now
	}
	if knowledge.Of(fn).Formats&knowledge.ToWriter != 0 {
		s := sequence(event{Op: OpWork, Name: p.label(shortName(fn)), Obj: 1}, event{Op: OpReturn})
		s.Params = []Object{s.fresh(0)}
		return s
	}
	return nil
}

// byContract returns the summary of a library function whose contract needs no call site, or nil.
func (p *program) byContract(fn *types.Func) *summary {
	var e event
	switch contract := knowledge.Of(fn).Contract; contract {
	case knowledge.Writes:
		e = event{Op: OpWork, Name: p.label(shortName(fn))}
	case knowledge.Logs:
		e = event{Op: OpWork, Name: p.label(shortName(fn)), Flags: Logging}
	case knowledge.Aborts, knowledge.Exits: // the status is out of sight
		return sequence()
	case knowledge.Pauses:
		return nothing
	case knowledge.GroupAdd:
		e = event{Op: opAdd, Obj: 1}
	case knowledge.GroupDone, knowledge.GroupWait, knowledge.CondWait, knowledge.CondWake:
		e = onReceiver[contract]
		e.Obj = 1
	default:
		return nil
	}
	s := sequence(e, event{Op: OpReturn})
	if e.Obj != 0 {
		s.Params = []Object{s.fresh(0)}
	}
	return s
}

// preset returns the targets of a func that is read from a package-level
// variable, whose initial value no trace shows. It is nil unless all are known.
//
//	var now = time.Now
//	var commands = map[string]func() error{"sync": runSync}
func (p *program) preset(v ssa.Value) []*target {
	if p.foreign || !underlyingIs[*types.Signature](v.Type()) || !readsGlobal(v, maxSelectors) {
		return nil
	}
	return p.funcsOf(v)
}

// funcsOf returns the functions that a value may be, if all are known and capture nothing.
func (p *program) funcsOf(v ssa.Value) []*target {
	found, open := flow.Of(p.pass, posOf(v)).Funcs(v)
	var targets []*target
	for _, f := range found {
		switch {

		case open || f.Closure != nil || f.Wrapped: // what it captures is not in this heap
			return nil
		case f.Body != nil:
			targets = append(targets, p.funcTarget(Run{Func: f.Body}))
		default:
			fn := v.Parent().Prog.FuncValue(f.Func)
			if fn == nil {
				return nil
			}
			targets = append(targets, p.funcTarget(Run{Func: fn}))
		}
	}
	return targets
}

// presetTypes returns the types behind a call of a method that no trace shows being chosen:
//
//	var store Store = disk{}        // store.Save()
//	func run[T Saver](s T) { ... }  // s.Save(), if there is one instance
//
// If thorough, it also finds the only type that any interface value can hold.
// Summaries leave that to the caller, who mostly sees the value being made.
func (p *program) presetTypes(call *ssa.CallCommon, thorough bool) []*target {
	_, generic := types.Unalias(call.Value.Type()).(*types.TypeParam)
	global := readsGlobal(call.Value, maxSelectors)
	if p.foreign || !call.IsInvoke() || !p.tracked(call.Value.Type()) || !generic && !global && !thorough {
		return nil
	}
	found, open := flow.Of(p.pass, posOf(call.Value)).Callees(call)
	if open || !global && len(found) != 1 {
		return nil
	}
	var targets []*target
	for _, f := range found {
		if f.Body == nil || f.Wrapped && !global && !generic && underlyingIs[*types.Pointer](f.Func.Signature().Recv().Type()) { // promoted
			return nil
		}
		name := p.typeLabel(f.Func.Signature().Recv().Type())
		m := method{name: p.label(call.Method.Name()), run: Run{Func: f.Body}}
		if !generic {
			m.receiver = []label{name}
		}
		key := [2]label{p.funcLabel(f.Body), label(-len(m.receiver))}
		if p.typeTargets[key] == nil {
			p.typeTargets[key] = p.newTarget(key[0], name, m)
		}
		targets = append(targets, p.typeTargets[key])
	}
	return targets
}

// posOf returns the position of the function that has v, if one does.
func posOf(v ssa.Value) token.Pos {
	if v.Parent() == nil {
		return token.NoPos
	}
	return v.Parent().Pos()
}

// maxSelectors bounds the steps from a global to a value that is read from it.
const maxSelectors = 12

// readsGlobal reports whether v is a package-level variable, or a field or an element of one.
func readsGlobal(v ssa.Value, steps int) bool {
	switch v := v.(type) {
	case *ssa.Global:
		return true
	case *ssa.UnOp:
		return v.Op == token.MUL && steps > 0 && readsGlobal(v.X, steps-1)
	case *ssa.Alloc: // for _, c := range commands
		return steps > 0 && isAggregate(deref(v.Type())) && slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
			store, ok := user.(*ssa.Store)
			return ok && store.Addr == v && readsGlobal(store.Val, steps/2)
		})
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Extract, *ssa.Next, *ssa.Range:
		var operands [2]*ssa.Value
		return steps > 0 && readsGlobal(*v.(ssa.Instruction).Operands(operands[:0])[0], steps-1)
	}
	return false
}

// uses returns the functions whose summaries that of fn may need: those that it
// calls or makes values of, and the methods of what it puts into interfaces.
func (p *program) uses(fn *ssa.Function) []*ssa.Function {
	var found []*ssa.Function
	add := func(targets ...*target) {
		for _, t := range targets {
			for _, m := range t.methods {
				if m.run.Func != nil {
					found = append(found, m.run.Func)
				}
			}
		}
	}
	var operands []*ssa.Value
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if named, ok := (*operand).(*ssa.Function); ok {
				if named = cmp.Or(named.Origin(), named); named.Blocks != nil {
					found = append(found, named)
				}
			}
		}
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			if p.tracked(instr.Type()) && !p.isStream(instr.X.Type()) {
				add(p.typeTarget(instr.X.Type(), instr.Type()))
			}
		case ssa.CallInstruction:
			add(p.presetTypes(instr.Common(), false)...)
		case *ssa.UnOp, *ssa.Field, *ssa.Index, *ssa.Lookup, *ssa.Extract:
			add(p.preset(instr.(ssa.Value))...)
		}
	}
	return found
}
