package loops

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

const (
	// maxFunctionBytes is over ten times the largest function of the Go tree.
	maxFunctionBytes = 4 << 20
	// maxWaitBytes bounds the loops that are followed past their yields.
	maxWaitBytes = 400
)

func (f *finder) needsValues(l *Loop) bool { return !l.plain || f.audit && !l.checked }

// explains reports whether anyone asks why a loop is no hazard.
func (f *finder) explains() bool { return f.audit || target.Of(f.pass).Explains }

// judgeAll follows the loops that syntax did not settle.
func (f *finder) judgeAll(pins pins) {
	log := contain.Of(f.pass)
	wanted, ranges := make(map[*function]bool), make(map[ast.Node]*Loop)
	for _, loop := range f.loops {
		loop.Pin = pins.of(loop)
		if stmt, ok := loop.Node.(*ast.RangeStmt); ok && is[*types.Signature](f.info.TypeOf(stmt.X).Underlying()) {
			ranges[stmt] = loop
		}
		if !f.needsValues(loop) {
			continue
		}
		// These stand until the loop is followed.
		loop.TightDoubt, loop.BusyDoubt = "loop could not be followed", "loop could not be followed"
		_, seen := wanted[loop.owner]
		unit := loop.owner.unit
		if wanted[loop.owner] = unit.End()-unit.Pos() <= maxFunctionBytes; !seen && !wanted[loop.owner] {
			log.Skip(unit.Pos(), fmt.Sprintf("it is longer than the limit of %d bytes", maxFunctionBytes))
		}
	}
	if len(wanted)+len(ranges) == 0 {
		return
	}
	funcs := ssaindex.Of(f.pass).Program().Funcs
	for _, fn := range funcs {
		if owner := f.functions[walk.Owner(fn)]; wanted[owner] {
			log.Run(fn.Pos(), func() { f.function(fn, owner) })
		}
	}
	for _, fn := range funcs {
		if loop := ranges[fn.Syntax()]; loop != nil {
			log.Run(loop.Node.Pos(), func() { f.iteration(loop, fn) })
		}
	}
}

func is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// reached returns the functions that a call can reach, or nil if they are not all known.
func (f *finder) reached(call *ast.CallExpr) []flow.Target {
	if fn := typeutil.StaticCallee(f.info, call); fn != nil {
		return []flow.Target{{Func: fn.Origin()}}
	}
	if instr := f.callAt(call); instr != nil {
		if targets, open := flow.Of(f.pass, call.Pos()).Callees(instr.Common()); !open {
			return targets
		}
	}
	return nil
}

// callAt returns the SSA of a call, or nil if it is a conversion or cannot be reached.
func (f *finder) callAt(call *ast.CallExpr) ssa.CallInstruction {
	if f.calls == nil {
		f.calls = make(map[token.Pos]ssa.CallInstruction)
		for _, fn := range ssaindex.Of(f.pass).Program().Funcs {
			for instr := range ssaindex.Instructions[ssa.CallInstruction](fn) {
				f.calls[instr.Common().Pos()] = instr
			}
		}
	}
	return f.calls[call.Lparen]
}

func (f *finder) function(fn *ssa.Function, owner *function) {
	graph := f.engine(walk.Cooperative).Function(fn)
	statements := f.match(fn, owner)
	tight := make(map[*ssaindex.Natural]bool)
	for i, cycle := range graph.Loops {
		loop := statements[cycle.Natural]
		// A tight inner loop is the fault, and its yield would serve the outer one too.
		if slices.ContainsFunc(cycle.Children, func(inner *ssaindex.Natural) bool { return tight[inner] }) {
			if tight[cycle.Natural] = true; loop != nil {
				loop.Holds = true
			}
		} else if loop != nil && f.needsValues(loop) {
			tight[cycle.Natural] = f.loop(loop, func(regime walk.Regime) *walk.Loop { return f.engine(regime).Function(fn).Loops[i] })
		}
	}
	for _, loop := range owner.loops {
		// It never goes round, or it shares the cycle of the loop around it.
		if within := fn.Syntax(); loop.cycle == nil && within.Pos() <= loop.Node.Pos() && loop.Node.End() <= within.End() {
			loop.TightDoubt, loop.BusyDoubt = "", ""
			if outer := loop.parent; outer != nil && outer.cycle != nil {
				loop.TightDoubt, loop.BusyDoubt = outer.TightDoubt, outer.BusyDoubt
			}
		}
	}
}

// regime says what can take the processor from the loop.
func (l *Loop) regime(t target.Target) walk.Regime {
	if !t.HasSysmon() {
		return walk.Parking
	}
	if l.Pin != nil {
		return walk.Pinned
	}
	return walk.Cooperative
}

// loop judges one cycle, which under gives for each regime, and reports whether it is tight.
func (f *finder) loop(loop *Loop, under func(walk.Regime) *walk.Loop) bool {
	if f.unreached(loop) {
		loop.TightDoubt, loop.BusyDoubt = "", ""
		loop.Notes = []Note{{loop.previous, "this call never returns, so the loop is not reached"}}
		return false
	}
	regime, tight := loop.regime(f.compiler.Target), answer.No
	if cycle := under(regime); !loop.checked || loop.sharesCycle() || regime != walk.Cooperative {
		var spin *steady.Spin
		spin, tight = f.find(cycle, func(spin *steady.Spin) answer.Answer {
			if f.inTest(cycle) && !loop.RefusesSignal() && f.provokes(cycle, spin) {
				return answer.Unknown("loop has no preemption point, but a test may mean to spin, to provoke a race")
			}
			return answer.Of(!awaitsTime(spin) && !f.awaitsPinned(loop, spin) && !spin.Witness.Fails())
		})
		if spin != nil {
			loop.TightDoubt, loop.BusyDoubt = "", ""
			holder := holderOf(loop, spin)
			holder.Tight, holder.Unchecked = f.describe(cycle, spin), true
			return true
		}
		if f.explains() {
			f.explain(loop, cycle)
		}
		tight = tight.Or(mayNotGiveWay(cycle, "loop goes through %s, of which it is not known whether it is a preemption point"))
		// The laxer regimes differ only in getting past what ended a path here.
		if passes := cycle.Passes(); regime != walk.Parking && (passes.Lost || !slices.ContainsFunc(passes.Paths, func(p *walk.Path) bool { return p.End == walk.Yields })) {
			loop.TightDoubt, loop.BusyDoubt = tight.Reason, tight.Reason
			return false
		}
	}
	if loop.TightDoubt, loop.BusyDoubt = "", ""; loop.plain {
		return false
	}
	if tight == answer.No && regime == walk.Cooperative && f.compiler.Target.Profiled && f.restsOnCalls(under(walk.Parking)) {
		tight = answer.Unknown("loop has its preemption points in calls that a profile-guided build may inline")
	}
	loop.TightDoubt = tight.Reason
	if f.busy(loop, under(walk.Parking)); loop.Busy == nil && f.explains() && loop.extent.end-loop.extent.pos <= maxWaitBytes {
		cycle := under(walk.Unyielding)
		if spin, _ := f.find(cycle, func(spin *steady.Spin) answer.Answer { return answer.Of(!spin.Witness.Fails()) }); spin != nil {
			loop.Waits = f.describe(cycle, spin)
		}
	}
	return false
}

// mayNotGiveWay is unknown if some pass was given up at an operation, which format gets to name.
func mayNotGiveWay(cycle *walk.Loop, format string) answer.Answer {
	for _, path := range cycle.Passes().Paths {
		if path.End == walk.Yields && path.Doubt {
			name := "an operation"
			if call, ok := syntaxOf(cycle.Function(), path.Stop).(*ast.CallExpr); ok && !is[*ast.FuncLit](call.Fun) {
				name = types.ExprString(call.Fun)
			}
			return answer.Unknown(fmt.Sprintf(format, name))
		}
	}
	return answer.No
}

// restsOnCalls reports whether some pass neither parks nor calls a function that keeps its
// stack check in any build. A profile raises the inliner's budget for hot calls 25-fold.
func (f *finder) restsOnCalls(cycle *walk.Loop) bool {
	keepsCheck := func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		if !ok || call.Call.IsInvoke() || ssaindex.Callee(&call.Call) == nil {
			return false
		}
		compiled := f.compiler.Func(ssaindex.Callee(&call.Call))
		return compiled.Barred && compiled.StackCheck == preempt.Yes
	}
	return cycle.Passes().Lost || slices.ContainsFunc(cycle.Passes().Paths, func(path *walk.Path) bool {
		return (path.End == walk.Repeats || path.Doubt) && !keepsCheck(path.Stop) &&
			!slices.ContainsFunc(path.Steps, func(step walk.Step) bool { return keepsCheck(step.Instr) || is[*ssa.Select](step.Instr) })
	})
}

// find looks for a spin that accept, if it is not nil, agrees to.
func (f *finder) find(cycle *walk.Loop, accept func(*steady.Spin) answer.Answer) (*steady.Spin, answer.Answer) {
	counts := make(map[int]int64)
	for i, param := range cycle.Function().SSA.Params {
		if count, ok := f.hugeArguments[param.Object()]; ok {
			counts[i] = count
		}
	}
	return steady.Judge{
		Stored: f.stored,
		Counts: counts,
		Accept: func(spin *steady.Spin) answer.Answer {
			if allowed := spin.Allows(cycle, f.constantArgument); !allowed || accept == nil {
				return answer.Of(allowed)
			}
			return accept(spin)
		},
	}.Find(cycle)
}

// stored returns the integer constants that the package passes to atomic operations on what read reads.
func (f *finder) stored(read ssa.Instruction) []int64 {
	index := flow.Of(f.pass, read.Parent().Pos())
	variable := func(instr ssa.Instruction) (flow.Holder, bool) {
		call, ok := instr.(*ssa.Call)
		if !ok || knowledge.AtomicOpOf(ssaindex.Callee(&call.Call)) == "" {
			return flow.Holder{}, false
		}
		if element, ok := call.Call.Args[0].(*ssa.IndexAddr); ok && is[*ssa.UnOp](element.X) {
			return index.HolderOf(element.X) // a slice stands for its elements
		}
		if h, ok := index.HolderAt(call.Call.Args[0]); ok {
			return h, true
		}
		return flow.Holder{Variable: call.Call.Args[0]}, true // a pointer stands for what it points to
	}
	if f.atomics[index] == nil {
		f.atomics[index] = make(map[flow.Holder][]int64)
		for _, fn := range index.Functions() {
			for call := range ssaindex.Instructions[*ssa.Call](fn) {
				if h, ok := variable(call); ok {
					for _, arg := range call.Call.Args {
						if n, ok := ssaindex.Integer(arg); ok {
							f.atomics[index][h] = append(f.atomics[index][h], n)
						}
					}
				}
			}
		}
	}
	h, _ := variable(read)
	return f.atomics[index][h]
}

// constantArgument returns the constant that every caller passes for a parameter, or nil.
func (f *finder) constantArgument(param *ssa.Parameter) *ssa.Const {
	origins := flow.Of(f.pass, param.Pos()).Origins(param)
	if origins.Open || len(origins.Holders) > 0 || len(origins.Values) == 0 {
		return nil
	}
	first, _ := origins.Values[0].(*ssa.Const)
	for _, origin := range origins.Values {
		if c, ok := origin.(*ssa.Const); !ok || c.Value == nil || !constant.Compare(c.Value, token.EQL, first.Value) {
			return nil
		}
	}
	return first
}

// awaitsPinned reports whether the loop pins itself while it holds what others
// wait for. The goroutine awaited then cannot lose its processor.
func (f *finder) awaitsPinned(loop *Loop, spin *steady.Spin) bool {
	return loop.Pin == nil && spin.Ending == steady.ByOther && holds(loop.Node, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		return ok && f.pinOf(call) > 0
	})
}
