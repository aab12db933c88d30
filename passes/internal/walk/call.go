package walk

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A callee is one function that a call reaches, with the arguments as it sees them.
type callee struct {
	object   *types.Func // nil for a literal
	body     *ssa.Function
	args     []*term.Term
	indirect bool
	wrapped  bool
}

func (w *walker) call(instr ssa.CallInstruction, p Path, then next) {
	if builtin, ok := instr.Common().Value.(*ssa.Builtin); ok {
		w.builtin(instr, builtin.Name(), p, then)
		return
	}
	call := instr.Common()
	if call.Value == w.engine.Yield && w.engine.Body == nil {
		then(p.after(Step{Instr: instr, Manner: Inlined}), w.Terms.Bool(true))
		return
	} else if w.value(call.Value).IsZero() {
		w.finish(p, Panics)
		return
	}
	callees := w.callees(call)
	if w.engine.Regime != Cooperative {
		w.callUnlessParks(instr, callees, p, then)
		return
	}
	if w.searches(Step{Instr: instr, Manner: Inlined}, p, then) {
		return
	}
	free := slices.DeleteFunc(slices.Clone(callees), func(c callee) bool { return w.manner(call, c) == NotACall })
	// A caller that passes a target with no preemption point gets it for sure. One
	// that is kept in a field may be a default, which is replaced before it is used.
	chosen := len(free) < len(callees)
	if len(free) > 0 && (!chosen || len(w.closes().Flow.Origins(call.Value).Holders) == 0) {
		for _, c := range free {
			if w.enter(c, Step{Instr: instr, Manner: w.manner(call, c), Callee: c.object, Chosen: len(callees) > 1}, p, then) {
				return
			}
		}
	}
	p.Doubt = len(callees) == 0 || len(free) > 0 || slices.ContainsFunc(callees, func(c callee) bool {
		compiled := w.compiled(c)
		return compiled.Points != preempt.Always && (compiled.Inlinable == preempt.TooClose || compiled.StackCheck == preempt.TooClose)
	})
	w.yield(p, instr, "")
}

// maxTargets bounds the functions that are followed for one dynamic call.
const maxTargets = 4

// callees returns all that a call can reach, or nil if that is not known.
func (w *walker) callees(call *ssa.CallCommon) []callee {
	args := w.valuesOf(call.Args)
	if fn := call.StaticCallee(); fn != nil {
		c := callee{object: ssaindex.Object(fn), body: w.engine.Program.Body(fn), args: args}
		if closure, ok := call.Value.(*ssa.MakeClosure); ok && c.object != nil {
			c.args, c.wrapped = append(w.valuesOf(closure.Bindings), args...), true
		}
		return []callee{c}
	}
	if call.Value == w.engine.Yield {
		return []callee{{body: w.engine.Body, args: args}}
	} else if w.engine.Closes == nil {
		return nil
	}
	targets, open := w.closes().Flow.Callees(call)
	if open || len(targets) > maxTargets {
		return nil
	}
	var callees []callee
	for _, t := range targets {
		if t.Body != nil && ssaindex.IsLoopBody(t.Body) {
			return nil // each range statement is judged with its own body
		}
		c := callee{object: t.Func, body: t.Body, args: args, indirect: true, wrapped: t.Wrapped}
		if t.Func != nil && t.Func.Signature().Recv() != nil && len(args) == t.Func.Signature().Params().Len() {
			receiver := w.Terms.Apply(w.kind(t.Func.Signature().Recv().Type()), "receiver", w.value(call.Value))
			c.args = append([]*term.Term{receiver}, args...)
		}
		callees = append(callees, c)
	}
	return callees
}

// searches follows a call such as slices.ContainsFunc(s, func...) as if all elements
// were alike, and reports whether the step is one.
func (w *walker) searches(step Step, p Path, then next) bool {
	call := step.Instr.(ssa.CallInstruction).Common()
	if step.Callee = ssaindex.Callee(call); knowledge.ConductOf(step.Callee) != knowledge.Searches {
		return false
	}
	test := callee{body: w.engine.Program.Body(call.Args[1])}
	summary := w.engine.Summary(test.body)
	if summary == nil || len(test.body.Params) != 1 {
		return false
	}
	test.object = ssaindex.Object(test.body)
	if w.engine.Regime == Cooperative {
		inlined := w.engine.Preempt.Func(step.Callee).Inlinable == preempt.Yes
		if compiled := w.compiled(test); !inlined || compiled.Inlinable != preempt.Yes && compiled.StackCheck != preempt.No {
			return false
		}
	}
	address := w.Terms.Element(w.value(call.Args[0]), w.Terms.Zero(term.Int64))
	element := w.Terms.Read(p.Memory, address, w.kind(test.body.Params[0].Type()))
	w.apply(summary, []*term.Term{element}, step, p, func(p Path, results ...*term.Term) {
		kind := w.kind(call.Signature().Results().At(0).Type())
		if kind == term.Bool {
			then(p, results...)
			return
		}
		for i, found := range [...]*term.Term{results[0], w.Terms.Not(results[0])} {
			if p, ok := p.assuming(w.Terms, Gate, step.Instr, found); ok {
				then(p, w.Terms.Int(kind, -int64(i)))
			}
		}
	})
	return true
}

func (w *walker) compiled(c callee) preempt.Func {
	if c.object != nil {
		return w.engine.Preempt.Func(c.object)
	}
	if literal := literalOf(c.body); literal != nil {
		return w.engine.Preempt.Literal(literal)
	}
	return preempt.Func{StackCheck: preempt.Yes, Points: preempt.Sometimes}
}

// manner says how a call gets into its callee with no stack check, if it does.
func (w *walker) manner(call *ssa.CallCommon, c callee) Manner {
	compiled, syntax := w.compiled(c), w.CallSyntax(call)
	switch {
	case compiled.Points == preempt.Always:
	case c.object == nil && literalOf(c.body) == nil:
		return Inlined // the body of a range statement, into its iterator
	case compiled.Intrinsic && !c.indirect:
		return Intrinsic
	case syntax != nil && w.engine.Preempt.Inlined(Owner(w.SSA), syntax) == preempt.Yes:
		return Inlined
	case c.wrapped && (compiled.Inlinable != preempt.Yes || compiled.Nosplit || w.engine.Preempt.Target.GOARCH != "amd64"):
		// The wrapper is no leaf: it calls the method or, on other targets, a panic.
	case compiled.StackCheck == preempt.No && compiled.Nosplit:
		return Nosplit
	case compiled.StackCheck == preempt.No:
		return Leaf
	}
	return NotACall
}

// enter follows a call through its callee's body, and reports whether enough is
// known of that body.
func (w *walker) enter(c callee, step Step, p Path, then next) bool {
	results := step.Instr.(ssa.CallInstruction).Common().Signature().Results()
	var effect Effect
	if c.object != nil {
		if op := knowledge.AtomicOpOf(c.object); op != "" {
			w.atomic(op, c.args, results, step, p, then)
			return true
		}
		if conduct := knowledge.ConductOf(c.object); conduct.OnlyLooks() {
			w.opaque(c, conduct, results, step, p, then)
			return true
		}
		effect = w.engine.Package.Effect(c.object)
	}
	summary := w.engine.Summary(c.body)
	if summary == nil && w.engine.Regime != Cooperative {
		summary = effect.Polling
	}
	if summary == nil {
		summary = effect.Summary
	}
	switch {
	case summary != nil:
		w.apply(summary, c.args, step, p, then)
	case c.object == nil || w.compiled(c).Points != preempt.Never:
		return false
	case effect.Touch == Reads:
		w.opaque(c, knowledge.Inspects, results, step, p, then)
	default:
		step.Works = true
		then(w.clobber(effect.Touch, c.args, p).after(step), w.unknowns(results)...)
	}
	return true
}

// opaque follows a call that changes nothing.
func (w *walker) opaque(c callee, conduct knowledge.Conduct, results types.Type, step Step, p Path, then next) {
	operands := c.args
	if conduct == knowledge.Inspects {
		operands = extend(operands, w.Terms.Read(p.Memory, w.Terms.Anywhere(term.PlainMemory), term.Unknown))
	}
	step.Terms = w.results(results, c.object.FullName(), operands...)
	then(p.after(step), step.Terms...)
}

// clobber forgets what an unknown body may have written. It gets at an atomic
// variable only if it may synchronise and is handed a pointer.
func (w *walker) clobber(touch Touch, args []*term.Term, p Path) Path {
	reach := term.PlainMemory
	for _, arg := range args {
		if touch == Synchronises && !arg.Kind.IsInteger() && arg.Op != term.Const {
			reach = term.AllMemory
		}
	}
	return p.writing(w.Terms.Anywhere(reach), w.Terms.Fresh(term.Unknown))
}

func literalOf(fn *ssa.Function) *ast.FuncLit {
	if fn == nil {
		return nil
	}
	literal, _ := fn.Syntax().(*ast.FuncLit)
	return literal
}
