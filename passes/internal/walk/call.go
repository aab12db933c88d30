package walk

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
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
	callees := w.callees(instr.Common())
	if w.engine.Regime != Cooperative {
		w.callUnlessParks(instr, callees, p, then)
		return
	}
	// One target with no preemption point is enough for a hang.
	for _, c := range callees {
		if manner := w.manner(instr.Common(), c); manner != NotACall && w.enter(c, Step{Instr: instr, Manner: manner, Callee: c.object}, p, then) {
			return
		}
	}
	w.yield(p, instr, "")
}

// callees returns all that a call can reach, or nil if that is not known.
func (w *walker) callees(call *ssa.CallCommon) []callee {
	args := w.valuesOf(call.Args)
	if fn := call.StaticCallee(); fn != nil {
		c := callee{body: fn, args: args}
		if object, ok := fn.Object().(*types.Func); ok {
			c.object, c.body = object.Origin(), w.bodyOf(object)
			if closure, ok := call.Value.(*ssa.MakeClosure); ok {
				c.args, c.wrapped = append(w.valuesOf(closure.Bindings), args...), true
			}
		}
		return []callee{c}
	}
	syntax := w.CallSyntax(call)
	if syntax == nil {
		return nil
	}
	var callees []callee
	for _, t := range w.engine.Package.Targets(syntax) {
		c := callee{args: args, indirect: true, wrapped: t.Wrapped}
		if t.Func == nil {
			if c.body = w.engine.bySyntax[t.Literal]; c.body == nil {
				continue
			}
		} else if c.object, c.body = t.Func.Origin(), w.bodyOf(t.Func); t.Func.Signature().Recv() != nil {
			receiver := w.Terms.Apply(w.kind(t.Func.Signature().Recv().Type()), "receiver", w.value(call.Value))
			c.args = append([]*term.Term{receiver}, args...)
		}
		callees = append(callees, c)
	}
	return callees
}

func (w *walker) bodyOf(fn *types.Func) *ssa.Function {
	if fn.Pkg() != w.SSA.Pkg.Pkg {
		return nil
	}
	return w.SSA.Prog.FuncValue(fn.Origin())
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
		if conduct := knowledge.ConductOf(c.object); conduct == knowledge.Computes || conduct == knowledge.Inspects {
			w.opaque(c, conduct, results, step, p, then)
			return true
		}
		effect = w.engine.Package.Effect(c.object)
	}
	summary := w.engine.summaryOf(c.body)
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
	literal, _ := fn.Syntax().(*ast.FuncLit)
	return literal
}
