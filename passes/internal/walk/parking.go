package walk

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// callUnlessParks follows a call under the regimes in which a stack check lets
// no other goroutine run.
func (w *walker) callUnlessParks(instr ssa.CallInstruction, callees []callee, p Path, then next) {
	call := instr.Common()
	step := Step{Instr: instr, Manner: NeverParks}
	switch {
	case knowledge.Of(ssaindex.Callee(call)).Contract == knowledge.RootContext && instr.Value() != nil:
		then(p.after(step), w.before(instr.Value()))
		return
	case w.value(call.Value).Name == cancelName:
		then(p.after(step))
		return
	case logs(call) && !slices.ContainsFunc(callees, func(c callee) bool { return waitsItself(c.body) }):
		step.Callee, step.Records = ssaindex.Callee(call), true
		then(p.after(step), w.results(call.Signature().Results(), "logger")...)
		return
	case w.searches(step, p, then):
		return
	case len(callees) == 0 || call.IsInvoke() && knowledge.ConductOf(call.Method) != knowledge.MayPark:
		callees = []callee{{object: ssaindex.Callee(call), args: w.valuesOf(ssaindex.Operands(call)), indirect: true}}
	}
	// No condition tells the targets apart, so a loop spins only if it does with each.
	for _, c := range callees {
		step.Callee = c.object
		w.callOne(c, step, p, then)
	}
}

func (w *walker) callOne(c callee, step Step, p Path, then next) {
	signature := step.Instr.(ssa.CallInstruction).Common().Signature()
	conduct, effect := knowledge.ConductOf(c.object), Effect{}
	if c.object != nil {
		effect = w.engine.Package.Effect(c.object)
	}
	parks := conduct == knowledge.Parks
	switch {
	case parks && w.engine.Regime == Unyielding, parks && knowledge.Of(c.object).Block == knowledge.Sleeps && c.args[0].IsZero():
		then(p.after(step)) // a sleep of no time returns at once
	case parks, effect.Pin < 0:
		w.yield(p, step.Instr, "")
	case w.followConduct(c, conduct, step, p, then):
	case w.readable(c, effect) && w.enter(c, step, p, then):
	case c.object != nil && getsChannel(c.object.Signature()):
		w.opaque(c, knowledge.Computes, signature.Results(), step, p, then)
	case w.engine.Regime != Parking:
		step.Works = true
		then(w.clobber(Synchronises, c.args, p).after(step), w.unknowns(signature.Results())...)
	case c.body == nil && !effect.Waits && w.followStream(c, conduct, step, p, then):
	default:
		w.doubt(p, step.Instr)
	}
}

// logs reports whether a call only writes to a log or updates a metric.
func logs(call *ssa.CallCommon) bool {
	fn := ssaindex.Callee(call)
	if conduct := knowledge.ConductOf(fn); conduct != knowledge.MayPark || ssaindex.Builtin(call) != "" {
		return conduct == knowledge.Records
	}
	if fn != nil {
		return knowledge.IsLogger(fn.Signature()) && !knowledge.GuessNotLog(fn) && !knowledge.FailsTest(fn)
	}
	params := call.Signature().Params()
	return knowledge.IsLogger(call.Signature()) && params.Len() == 2 && types.Identical(params.At(0).Type(), types.Typ[types.String])
}

// waitsItself reports whether a body, which may be nil, has an operation that blocks, sleeps or exits.
func waitsItself(fn *ssa.Function) bool {
	if fn == nil {
		return false
	}
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		switch instr := instr.(type) {
		case *ssa.Send, *ssa.Select, *ssa.Panic:
			return true
		case *ssa.UnOp:
			if instr.Op == token.ARROW {
				return true
			}
		case *ssa.Call:
			if knowledge.ConductOf(ssaindex.Callee(&instr.Call)) == knowledge.Parks {
				return true
			}
		}
	}
	return false
}

// readable reports whether a callee's want of preemption points shows that it
// does not give way. Assembly may enter the kernel to sleep or yield.
func (w *walker) readable(c callee, effect Effect) bool {
	if c.body != nil || knowledge.AtomicOpOf(c.object) != "" || effect.Polling != nil {
		return true
	}
	// Of a stream, the paths with no preemption point are only those that find data buffered.
	return c.object != nil && !isStream(c.object) &&
		(effect.Summary != nil || effect.Touch != Synchronises && w.compiled(c).Points == preempt.Never)
}

// cancelName marks the func that ends a context which the path has made.
const cancelName = "cancel"

func (w *walker) followConduct(c callee, conduct knowledge.Conduct, step Step, p Path, then next) bool {
	if c.object == nil {
		return false
	}
	terms, results := w.Terms, c.object.Signature().Results()
	switch conduct {
	case knowledge.Computes, knowledge.Inspects:
		w.opaque(c, conduct, results, step, p, then)
	case knowledge.KeepsEmpty:
		result := terms.Strict(w.kind(results.At(0).Type()), c.object.FullName(), c.args[0], c.args[1:]...)
		if result.Kind == term.Interface && c.args[0].Op == term.Failure {
			result = c.args[0]
		}
		then(p.after(step), result)
	case knowledge.Locks:
		p.Locks, step.Locks = true, true
		then(p.after(step))
	case knowledge.GetsDone:
		then(p.after(step), w.doneOf(c.args[0]))
	case knowledge.ReadsContext:
		w.contextErr(c.args[0], step, p, then)
	case knowledge.DerivesContext:
		// Until it is cancelled or its time is up, which takes a pause, it is as its parent.
		then(p.after(step), c.args[0], terms.Object(term.Pointer, cancelName))
	case knowledge.ReadsClock:
		address := w.state(terms.Variable("time", term.Global), ClockState)
		step.Terms = w.results(results, c.object.Name(), extend(c.args, terms.Read(p.Memory, address, term.Int64))...)
		then(p.after(step), step.Terms...)
	case knowledge.MakesTimer:
		then(p.after(step), terms.Object(term.Pointer, "timer", c.args...))
	case knowledge.NewError:
		then(p.after(step), w.newError(step.Instr.(ssa.CallInstruction).Common()))
	case knowledge.MatchesError:
		then(p.after(step), terms.Matches(c.args[0], c.args[1]))
	case knowledge.ExtractsError:
		if target := c.args[1]; target.Op == term.Object && target.X != nil {
			p = p.writing(target.X, c.args[0])
		}
		then(p.after(step), terms.Strict(term.Bool, "errors.As", c.args[0], c.args[1]))
	case knowledge.AsksTransient:
		then(p.after(step), terms.Transient(c.args[0]))
	case knowledge.Works:
		step.Works = true
		then(p.after(step), w.unknowns(results)...)
	default:
		return false
	}
	return true
}

// newError returns the result of a call such as fmt.Errorf, which wraps any error among its operands.
func (w *walker) newError(call *ssa.CallCommon) *term.Term {
	for _, operand := range variadic(call.Args[len(call.Args)-1]) {
		if boxed, ok := operand.(*ssa.ChangeInterface); ok {
			operand = boxed.X
		}
		if isError(operand.Type()) {
			return w.Terms.Wrap(w.value(operand))
		}
	}
	return w.Terms.Object(term.Interface, "new error", w.valuesOf(call.Args)...)
}

// getsChannel recognises accessors such as Done, which hand out the same channel each time.
func getsChannel(signature *types.Signature) bool {
	if signature.Recv() == nil || signature.Params().Len() != 0 || signature.Results().Len() != 1 {
		return false
	}
	_, ok := signature.Results().At(0).Type().Underlying().(*types.Chan)
	return ok
}
