// Package locks answers: can this acquisition of a mutex park a goroutine for ever?
//
// It works in two stages. Summaries by class of mutex, which ignore conditions and
// identity, find the few steps that are suspect. A guided abstract run must then
// show that the path can be taken, and that the two mutexes are one object.
// A suspicion that no run bears out is unknown, and so is a call that is out of sight.
package locks

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer exports the facts. The rest is computed when [Of] is called.
var Analyzer = &analysis.Analyzer{
	Name:       "gmplocks",
	Doc:        "find where a mutex is taken again, left held, or held over a wait",
	Requires:   []*analysis.Analyzer{bytecode.Analyzer, contain.Analyzer, flow.Analyzer, place.Analyzer, ssaindex.Analyzer},
	FactTypes:  []analysis.Fact{new(fact)},
	ResultType: reflect.TypeFor[func() []Acquisition](),
	Run:        run,
}

// Of returns the acquisitions of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) []Acquisition { return pass.ResultOf[Analyzer].(func() []Acquisition)() }

// An Acquisition is a call that leaves its function holding a mutex, or that runs the function's callback under one.
type Acquisition struct {
	Instr ssa.Instruction
	Mutex ssa.Value // nil unless the call is of Lock or RLock itself
	Stuck answer.Answer
	Jam   *simulate.Jam // if it is stuck
	// Written is set if some code locks the mutex for writing.
	Written  bool
	Released bool // some path of the function releases it
}

type index struct {
	pass    *analysis.Pass
	program *ssaindex.Program
	library *bytecode.Library
	values  *flow.Index
	places  *place.Result
	census  func() *census

	summaries  *scc.Summaries[*ssa.Function, summary]
	imports    map[*types.Func]summary
	dispatches map[ssa.CallInstruction]dispatch
	steps      map[*ssa.Function][]step
	halting    map[*ssa.Call]bool
}

func run(pass *analysis.Pass) (any, error) {
	indexed := sync.OnceValue(func() *index {
		x := &index{
			pass: pass, program: ssaindex.Of(pass).Program(), library: bytecode.Of(pass), values: flow.Of(pass, token.NoPos), places: pass.ResultOf[place.Analyzer].(*place.Result),
			imports: map[*types.Func]summary{}, dispatches: map[ssa.CallInstruction]dispatch{}, steps: map[*ssa.Function][]step{}, halting: map[*ssa.Call]bool{},
		}
		x.summaries, x.census = x.newSummaries(), sync.OnceValue(x.takeCensus)
		return x
	})
	for fn := range ssaindex.Exported(pass) {
		contain.Of(pass).Run(fn.Pos(), func() { indexed().export(fn) })
	}
	return sync.OnceValue(func() (all []Acquisition) {
		// A test that got stuck for sure would have been mended, and tests set up odd states on purpose.
		for _, fn := range ssaindex.Of(pass).Program().NonTest {
			if fn.Syntax() == nil {
				continue
			}
			contain.Of(pass).Run(fn.Pos(), func() { all = append(all, indexed().acquisitions(fn)...) })
		}
		return all
	}), nil
}

func (x *index) export(fn *ssa.Function) {
	if s := x.summaries.Of(fn); len(s.takes)+len(s.releases) > 0 {
		x.pass.ExportObjectFact(fn.Object(), s.export())
	}
}

func (x *index) acquisitions(fn *ssa.Function) (all []Acquisition) {
	if x.summaries.Of(fn).isEmpty() {
		return nil
	}
	steps := x.stepsOf(fn)
	followed, excess := classesOf(steps)
	for _, s := range steps {
		if call, ok := s.instr.(*ssa.Call); ok && s.op != 0 && len(s.holds) > 0 {
			if _, skipped := slices.BinarySearch(excess, s.holds[0]); skipped {
				_, mutex := lockOp(&call.Call)
				all = append(all, Acquisition{Instr: call, Mutex: mutex, Stuck: answer.Unknown(fmt.Sprintf("its function uses more than %d mutexes", maxClasses))})
			}
		}
	}
	for _, c := range followed {
		f := x.extentOf(fn, steps, c)
		for _, acquire := range f.acquires {
			all = append(all, x.judge(f, c, acquire))
		}
	}
	// set.Each(func(x T) { set.Remove(x) })
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		for i, arg := range call.Call.Args {
			for _, c := range slices.Sorted(maps.Keys(x.ofFunc(arg).takes)) {
				if _, takes := x.ofCallee(call).takes[c]; takes && !bytecode.IsStart(call) && x.callsBack(&call.Call, i) {
					if jam := x.probe(c, call, call, false).Jam(x.library); jam != nil {
						all = append(all, Acquisition{Instr: call, Stuck: answer.Yes, Jam: jam, Written: x.census().written[c]})
					}
				}
			}
		}
	}
	return all
}

func (x *index) probe(c class, acquire, goal ssa.Instruction, waits bool) simulate.Probe {
	return simulate.Probe{Acquire: acquire, Step: goal, Guide: &guide{x, c, acquire, goal, waits, map[leg][]int{}}}
}

// maxProbes bounds the suspicions about one acquisition that are put to the test.
const maxProbes = 12

func (x *index) judge(f *extent, c class, acquire ssa.Instruction) Acquisition {
	a := Acquisition{Instr: acquire}
	_, a.Mutex = lockOp(acquire.(ssa.CallInstruction).Common())
	if f.handsOff {
		a.Stuck = answer.Unknown("a goroutine or a stored func may release it")
		return a
	}
	probes := x.suspicions(f, c, acquire)
	for _, probe := range probes[:min(len(probes), maxProbes)] {
		if jam := probe.Jam(x.library); jam != nil && !hasHiddenFlag(jam) {
			a.Jam = jam
			a.Stuck, a.Written, a.Released = answer.Yes, x.census().written[c], f.released
			return a
		}
	}
	switch {
	case len(probes) > 0:
		a.Stuck = answer.Unknown("a path looks as if it got stuck, but no abstract run could take it with the same mutex")
	case len(f.exitsHolding(acquire)) > 0:
		a.Stuck = answer.Unknown("the function returns with it held, for other code to release")
	case slices.ContainsFunc(f.under[acquire], func(s *step) bool { return len(s.waits) > 0 }):
		a.Stuck = answer.Unknown("it is held over a wait, and who ends that is unknown")
	case x.callsUnseen(acquire, c):
		a.Stuck = answer.Unknown("it is held over a call whose target is unknown")
	}
	return a
}

func (x *index) callsUnseen(acquire ssa.Instruction, c class) (found bool) {
	ssaindex.Walk(acquire, func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		if !ok {
			return true
		}
		if op, mutex := lockOp(&call.Call); op != 0 {
			return op&knowledge.Release == 0 || classOf(mutex) != c
		}
		body := x.program.Body(call.Call.Value)
		found = found || call.Call.StaticCallee() == nil && ssaindex.Builtin(&call.Call) == "" || body != nil && x.library.Traits(body).Coordinates
		return !found
	})
	return found
}

func (x *index) suspicions(f *extent, c class, acquire ssa.Instruction) (probes []simulate.Probe) {
	for _, exit := range f.exitsHolding(acquire) {
		if !f.entersHeld && (f.released || x.isNeverReleased(c, acquire)) && !x.holdsByContract(f, c, exit) {
			probe := x.probe(c, acquire, exit, false)
			probe.Stubborn = true
			probes = append(probes, probe)
		}
	}
	// The nearest acquisitions are the likeliest, and the cheapest to reach.
	under := slices.SortedStableFunc(slices.Values(f.under[acquire]), func(a, b *step) int { return a.takes[c] - b.takes[c] })
	for _, s := range under {
		if _, starts := s.instr.(*ssa.Go); starts {
			continue
		}
		// A function that never releases a mutex may use it as a signal: Lock, hand over, Lock again.
		if depth, takes := s.takes[c]; takes && (slices.Contains(s.dispatched, c) || x.canReach(s.instr, acquire, c)) && (f.released || !x.othersCanRelease(c)) {
			probe := x.probe(c, acquire, s.instr, false)
			probe.Stubborn = depth <= 1
			probes = append(probes, probe)
		}
		if len(s.waits) == 0 || s.op == 0 && !isWait(s.instr) && !x.canReach(s.instr, acquire, c) {
			continue
		}
		for _, wait := range s.waits {
			for _, p := range x.partners(wait, c) {
				if p.fn.Parent() == acquire.Parent() {
					continue // the run starts it anyway
				}
				probe := x.probe(c, acquire, s.instr, true)
				probe.Partner, probe.Group = p.fn, p.group != ""
				probes = append(probes, probe)
			}
		}
		if x.startsTaker(acquire.Parent(), c) {
			probes = append(probes, x.probe(c, acquire, s.instr, true))
		}
	}
	return probes
}

func isWait(instr ssa.Instruction) bool {
	_, ok := waitOf(instr)
	return ok
}

// canReach reports whether a step is given the mutex, or an object on the way to it. One that is
// given only a neighbour, such as s.conn under s.mu, needs a link back.
func (x *index) canReach(instr, acquire ssa.Instruction, c class) bool {
	call, ok := instr.(ssa.CallInstruction)
	held := ssaindex.Operands(acquire.(ssa.CallInstruction).Common())
	if !ok || len(held) == 0 || x.implicitBody(call) != nil {
		return true
	}
	mutex := x.places.Of(held[0])
	_, direct := lockOp(acquire.(ssa.CallInstruction).Common())
	if _, isClosure := call.Common().Value.(*ssa.MakeClosure); isClosure || mutex.IsGlobal() || instr == acquire {
		return true
	}
	if owner, given := mutex.Root.(*ssa.Parameter); given && x.leadsBack(call.Common(), owner) {
		return true
	}
	return slices.ContainsFunc(ssaindex.Operands(call.Common()), func(operand ssa.Value) bool {
		at := x.places.Of(operand)
		switch at.Root.(type) {
		case *ssa.MakeClosure, *ssa.Alloc:
			return true // it was built here, maybe around the mutex
		}
		return isIterator(operand) || at.Root == mutex.Root && (direct == nil || len(at.Path) <= len(mutex.Path) && mutex.Prefix(len(at.Path)).Equal(at))
	}) || direct == nil && !strings.Contains(string(c), knowledge.TypeName(held[0].Type()))
}

// startsTaker reports whether fn itself starts a goroutine that takes the mutex.
func (x *index) startsTaker(fn *ssa.Function, c class) bool {
	return x.library.Traits(fn).Launch > 0 && slices.ContainsFunc(x.program.Mentions(fn), func(other *ssa.Function) bool {
		_, takes := x.summaries.Of(other).takes[c]
		return takes
	})
}
