package loops

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/effects"
	"gmplint.example/gmplint/passes/internal/sources"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

const (
	// maxFunctionBytes is over ten times the largest function of the Go tree.
	maxFunctionBytes = 4 << 20
	// Where stack checks do not count, a loop is followed into getters to this depth.
	maxGetterDepth = 2
	// maxWaitBytes bounds the loops that are followed past their yields.
	maxWaitBytes = 400
)

func (l *Loop) needsValues() bool { return !l.plain || Audit && !l.checked }

// judgeAll follows the loops that syntax did not settle.
func (f *finder) judgeAll(pins pins) {
	log := contain.Of(f.pass)
	wanted := make(map[ast.Node]int) // how far below each the callees are wanted
	scanned := make(map[*function]bool)
	var first *Loop
	for _, loop := range f.loops {
		if loop.iterator = f.iteratorOf(loop); loop.iterator != nil {
			loop.plain = false
			wanted[loop.iterator.unit] = max(wanted[loop.iterator.unit], 0)
			f.wantCallees(loop.iterator.syntax, 0, wanted)
		}
		loop.Pin = pins.of(loop)
		if unit := loop.owner.unit; !loop.needsValues() {
			continue
		} else if unit.End()-unit.Pos() > maxFunctionBytes {
			if _, named := wanted[unit]; !named {
				log.Skip(unit.Pos(), fmt.Sprintf("it is longer than the limit of %d bytes", maxFunctionBytes))
			}
			wanted[unit] = -1
		} else {
			wanted[unit] = max(wanted[unit], 0)
			if _, isCycle := loop.Node.(*ast.LabeledStmt); !isCycle {
				f.wantCallees(loop.Node, maxGetterDepth, wanted)
			} else if !scanned[loop.owner] {
				scanned[loop.owner] = true
				f.wantCallees(loop.owner.syntax, maxGetterDepth, wanted)
			}
			if first == nil {
				first = loop
			}
		}
	}
	if first == nil {
		return
	}
	log.Run(first.Node.Pos(), func() {
		set := ssaindex.Build(f.pass, ssa.GlobalDebug, func(node ast.Node) bool {
			depth, ok := wanted[node]
			return ok && depth >= 0
		})
		j := &judge{finder: f}
		for regime := range j.engines {
			j.engines[regime] = &walk.Engine{Regime: walk.Regime(regime), Preempt: f.compiler, Package: f, Sizes: f.pass.TypesSizes}
			j.engines[regime].Add(set.Funcs)
		}
		for _, fn := range set.Funcs {
			if owner := f.functions[walk.Owner(fn)]; owner != nil && slices.ContainsFunc(owner.loops, (*Loop).needsValues) {
				log.Run(fn.Pos(), func() { j.function(fn, owner) })
			}
		}
		for _, loop := range f.loops {
			if loop.iterator != nil {
				log.Run(loop.Node.Pos(), func() { j.iteration(loop) })
			}
		}
	})
}

// wantCallees adds the declarations that a path through the code under root can enter.
func (f *finder) wantCallees(root ast.Node, depth int, wanted map[ast.Node]int) {
	want := func(node ast.Node, unchecked bool) {
		if !unchecked && (depth == 0 || node.End()-node.Pos() > effects.MaxGetterBytes) {
			return
		}
		below := max(depth-1, 0)
		if known, ok := wanted[node]; !ok || known >= 0 && known <= below {
			wanted[node] = below + 1
			wanted[f.functions[node].unit] = max(wanted[f.functions[node].unit], 0)
			f.wantCallees(node, below, wanted)
		}
	}
	for node := range ast.Preorder(root) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		for _, t := range f.reached(call) {
			if t.Literal != nil {
				want(t.Literal, true)
			} else if decl := f.decls[t.Func.Origin()]; decl != nil {
				want(decl, f.MayRunUnchecked(t.Func))
			}
		}
	}
}

// reached returns the functions that a call can reach, as far as they are known.
func (f *finder) reached(call *ast.CallExpr) []walk.Target {
	if fn := typeutil.StaticCallee(f.info, call); fn != nil {
		return []walk.Target{{Func: fn}}
	}
	if fun := f.info.Types[call.Fun]; fun.IsType() || fun.IsBuiltin() {
		return nil
	}
	return f.Targets(call)
}

type judge struct {
	*finder
	engines [walk.Unyielding + 1]*walk.Engine
}

func (j *judge) function(fn *ssa.Function, owner *function) {
	graph := j.engines[walk.Cooperative].Function(fn)
	statements := matchLoops(graph, owner)
	tight := make(map[*walk.Loop]bool)
	for i, cycle := range graph.Loops {
		loop := statements[cycle]
		// A tight inner loop is the fault, and its yield would serve the outer one too.
		if slices.ContainsFunc(cycle.Children, func(inner *walk.Loop) bool { return tight[inner] }) {
			tight[cycle] = true
			if loop != nil {
				loop.Holds = true
			}
		} else if loop != nil && loop.needsValues() {
			tight[cycle] = j.loop(loop, func(regime walk.Regime) *walk.Loop { return j.engines[regime].Function(fn).Loops[i] })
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
func (j *judge) loop(loop *Loop, under func(walk.Regime) *walk.Loop) bool {
	if j.unreached(loop) {
		loop.Notes = []Note{{loop.previous, "this call never returns, so the loop is not reached"}}
		return false
	}
	regime := loop.regime(j.compiler.Target)
	if cycle := under(regime); !loop.checked || loop.sharesCycle() || regime != walk.Cooperative {
		if spin := j.find(cycle, func(spin *steady.Spin) bool { return !awaitsTime(spin) && !j.awaitsPinned(loop, spin) }); spin != nil {
			holder := holderOf(loop, spin)
			holder.Tight, holder.Unchecked = j.describe(cycle, spin), true
			return true
		}
		// The laxer regimes differ only in getting past what ended a path here.
		if j.explain(loop, cycle); loop.Lost || !slices.ContainsFunc(cycle.Passes().Paths, func(p *walk.Path) bool { return p.End == walk.Yields }) {
			return false
		}
	}
	if loop.plain {
		return false
	}
	cycle := under(walk.Parking)
	if spin := j.find(cycle, func(spin *steady.Spin) bool { return isBusyWait(cycle, spin) }); spin != nil {
		if busy := j.describe(cycle, spin); !j.closesLate(loop, busy) {
			holderOf(loop, spin).Busy = busy
		}
	} else if cycle = under(walk.Unyielding); loop.extent.end-loop.extent.pos <= maxWaitBytes {
		if spin := j.find(cycle, nil); spin != nil {
			loop.Waits = j.describe(cycle, spin)
		}
	}
	return false
}

func (j *judge) find(cycle *walk.Loop, accept func(*steady.Spin) bool) *steady.Spin {
	return steady.Judge{
		Stored: func(read ssa.Instruction) []int64 {
			if call, ok := syntaxOf(cycle.Function(), read).(*ast.CallExpr); ok {
				return j.sources().Stored(sources.AtomicOperand(j.info, call))
			}
			return nil
		},
		Counts: j.countsOf(cycle.Function().SSA),
		Accept: func(spin *steady.Spin) bool {
			return (accept == nil || accept(spin)) && spin.Allows(cycle, j.constantArgument)
		},
	}.Find(cycle)
}

func (j *judge) countsOf(fn *ssa.Function) map[int]int64 {
	counts := make(map[int]int64)
	for i, param := range fn.Params {
		if count, ok := j.hugeArguments[param.Object()]; ok {
			counts[i] = count
		}
	}
	return counts
}

func (j *judge) constantArgument(param *ssa.Parameter) *ssa.Const {
	if v, ok := param.Object().(*types.Var); ok {
		if value := j.sources().Constant(v); value != nil {
			return ssa.NewConst(value, param.Type())
		}
	}
	return nil
}

// awaitsPinned reports whether the loop pins itself while it holds what others
// wait for. The goroutine awaited then cannot lose its processor.
func (j *judge) awaitsPinned(loop *Loop, spin *steady.Spin) bool {
	if loop.Pin != nil || spin.Ending != steady.ByOther {
		return false
	}
	for node := range ast.Preorder(loop.Node) {
		if call, ok := node.(*ast.CallExpr); ok && j.pinOf(call) > 0 {
			return true
		}
	}
	return false
}
