package walk

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
)

// callUnlessParks follows a call under the regimes in which a stack check lets
// no other goroutine run.
func (w *walker) callUnlessParks(instr ssa.CallInstruction, callees []callee, p Path, then next) {
	call := instr.Common()
	if call.IsInvoke() && (len(callees) != 1 || knowledge.ConductOf(call.Method) != knowledge.MayPark) {
		callees = []callee{{object: call.Method, args: w.valuesOf(append([]ssa.Value{call.Value}, call.Args...))}}
	}
	step := Step{Instr: instr, Manner: NeverParks}
	args, parks := w.valuesOf(call.Args), false
	if len(callees) == 1 {
		c := callees[0]
		step.Callee, args = c.object, c.args
		if c.object != nil {
			conduct := knowledge.ConductOf(c.object)
			// A sleep of no time returns at once.
			parks = conduct == knowledge.Parks
			if parks && (w.engine.Regime == Unyielding || c.object.Name() == "Sleep" && args[0].IsZero()) {
				then(p.after(step))
				return
			}
			if w.followConduct(c, conduct, step, p, then) {
				return
			}
			parks = parks || w.engine.Package.Effect(c.object).Pin < 0
		}
		if !parks && w.readable(c) && w.enter(c, step, p, then) {
			return
		}
		if results := call.Signature().Results(); !parks && c.object != nil && getsChannel(call.Signature()) {
			w.opaque(c, knowledge.Computes, results, step, p, then)
			return
		}
	}
	if parks || w.engine.Regime == Parking {
		w.yield(p, instr, "")
		return
	}
	step.Works = true
	then(w.clobber(Synchronises, args, p).after(step), w.unknowns(call.Signature().Results())...)
}

// readable reports whether a callee's want of preemption points shows that it
// does not give way. Assembly may enter the kernel to sleep or yield.
func (w *walker) readable(c callee) bool {
	if c.body != nil && c.body.Blocks != nil || c.object == nil || knowledge.AtomicOpOf(c.object) != "" {
		return true
	}
	effect := w.engine.Package.Effect(c.object)
	return effect.Summary != nil || effect.Polling != nil || effect.Touch != Synchronises && w.compiled(c).Points == preempt.Never
}

func (w *walker) followConduct(c callee, conduct knowledge.Conduct, step Step, p Path, then next) bool {
	results := c.object.Signature().Results()
	switch conduct {
	case knowledge.Computes, knowledge.Inspects:
		w.opaque(c, conduct, results, step, p, then)
	case knowledge.Locks:
		p.Locks = true
		then(p.after(step))
	case knowledge.GetsDone:
		then(p.after(step), w.doneOf(c.args[0]))
	case knowledge.ReadsContext:
		w.contextErr(c.args[0], step, p, then)
	case knowledge.ReadsClock:
		address := w.state(w.Terms.Variable("time", term.Global), ClockState)
		step.Terms = w.results(results, c.object.Name(), extend(c.args, w.Terms.Read(p.Memory, address, term.Int64))...)
		then(p.after(step), step.Terms...)
	case knowledge.MakesTimer:
		then(p.after(step), w.Terms.Object(term.Pointer, "timer", c.args...))
	case knowledge.Works:
		step.Works = true
		then(p.after(step), w.unknowns(results)...)
	default:
		return false
	}
	return true
}

// getsChannel recognises accessors such as Done, which hand out the same channel each time.
func getsChannel(signature *types.Signature) bool {
	if signature.Recv() == nil || signature.Params().Len() != 0 || signature.Results().Len() != 1 {
		return false
	}
	_, ok := signature.Results().At(0).Type().Underlying().(*types.Chan)
	return ok
}
