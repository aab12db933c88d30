package conc

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A program summarises the functions of one package, callees first.
type program struct {
	pass    *analysis.Pass
	log     *contain.Log
	foreign bool // only a few of its functions are in sight
	funcs   []*ssa.Function
	code    *ssaindex.Program

	spare        spares
	statuses     map[token.Pos]bool
	initialised  map[types.Object]bool // the globals that have an initial value
	trackedTypes map[types.Type]bool
	streams      map[*types.Named]direction

	summaries map[*ssa.Function]*summary
	traces    map[*ssa.Function]*trace            // of the functions that were asked about and have no scene
	starting  map[*ssa.Function][]ssa.Instruction // those that lead to a start
	deciding  map[*ssa.Function]bool              // see [scene.decides]
	scenes    map[*ssa.Function]*scene            // the small ones
	latest    *scene                              // of any size
	imported  map[*types.Func]*summary
	portables map[portableKey]*summary

	// Recursion. A cycle of functions is summarised twice, the second time
	// with the first results standing in for the calls that close it.
	depths  map[*ssa.Function]int // of those in progress
	guesses map[*ssa.Function]*summary
	lowest  int                   // the least depth that the current function has called back to
	cycle   []*ssa.Function       // finished, but resting on one in progress
	restsOn map[*ssa.Function]int // ... at this depth
}

func newProgram(pass *analysis.Pass, foreign bool, code *ssaindex.Program) *program {
	p := &program{
		pass: pass, log: contain.Of(pass), foreign: foreign, code: code, funcs: code.Funcs,
		trackedTypes: map[types.Type]bool{}, streams: map[*types.Named]direction{},
		summaries: map[*ssa.Function]*summary{}, traces: map[*ssa.Function]*trace{}, scenes: map[*ssa.Function]*scene{},
		starting: map[*ssa.Function][]ssa.Instruction{}, deciding: map[*ssa.Function]bool{},
		imported: map[*types.Func]*summary{}, portables: map[portableKey]*summary{},
		depths: map[*ssa.Function]int{}, guesses: map[*ssa.Function]*summary{}, restsOn: map[*ssa.Function]int{},
	}
	p.statuses, p.initialised = statusVariables(p.funcs), map[types.Object]bool{}
	for _, initializer := range pass.TypesInfo.InitOrder {
		p.initialised[initializer.Lhs[0]] = true
	}
	return p
}

// spares holds the storage of traces that are done with. Most are, as soon as they are summarised.
type spares [][]event

// maxSpares keeps a deep chain of calls from leaving as many large traces behind.
const maxSpares = 8

func (s *spares) give(events []event) {
	if len(*s) < maxSpares {
		*s = append(*s, events[:0])
	}
}

func (s *spares) take() (events []event) {
	if last := len(*s) - 1; last >= 0 {
		events, *s = (*s)[last], (*s)[:last]
	}
	return events
}

func (p *program) local(obj *types.Func) *ssa.Function { return p.code.Func(obj) }

// sibling reports whether pkg seems to belong to the module of this package.
func (p *program) sibling(pkg *types.Package) bool {
	module := p.pass.Module
	return !p.foreign && module != nil && module.Path != "" && module.Path != "cmd" && strings.HasPrefix(pkg.Path()+"/", module.Path+"/")
}

// nothing is the summary of a function that just returns.
var nothing = &summary{Events: []event{{Next: []node{1}}, {Op: opReturn}}}

// anything is the summary of a function that could not be analyzed.
func anything(fn *ssa.Function) *summary {
	return &summary{
		Events: []event{{Next: []node{1}}, {Op: opIdle, Flags: presumed, Next: []node{2}}, {Op: opOpaque, Flags: blind, Next: []node{3}}, {Op: opReturn}},
		Cells:  []cell{{}, {Traits: escaped | unknown}},
		Roots:  roots{1, slices.Repeat([]object{1}, len(fn.Params)), slices.Repeat([]object{1}, fn.Signature.Results().Len())},
	}
}

// summaryOfObject returns nil if the function's body is out of sight.
func (p *program) summaryOfObject(obj *types.Func) *summary {
	switch {
	case obj == nil || obj.Pkg() == nil:
		return nil
	case obj.Pkg() == p.pass.Pkg:
		if fn := p.local(obj); fn != nil {
			return p.summaryOf(fn)
		}
		return nil
	case p.standard(obj.Pkg()):
		return nil
	}
	s, ok := p.imported[obj]
	if !ok {
		if f := new(fact); p.pass.ImportObjectFact(obj, f) {
			s = (*summary)(f)
		} else if p.sibling(obj.Pkg()) && !p.handlesTracked(obj) {
			s = nothing
		}
		p.imported[obj] = s
	}
	return s
}

// handlesTracked reports whether a function takes or returns something that goroutines could coordinate through.
func (p *program) handlesTracked(obj *types.Func) bool {
	sig := obj.Signature()
	vars := slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables())
	if sig.Recv() != nil {
		vars = append(vars, sig.Recv())
	}
	return slices.ContainsFunc(vars, func(v *types.Var) bool { return p.tracked(v.Type()) })
}

func (p *program) summaryOfTarget(t target) *summary {
	switch {
	case t.Body != nil:
		return t.Body
	case t.fn != nil:
		return p.summaryOf(t.fn)
	}
	return p.summaryOfObject(t.method)
}

func (p *program) runOf(t target) Run {
	if t.fn != nil {
		return Run{t.fn, t.closure}.declared()
	}
	return Run{Func: p.local(t.method)}
}

func (p *program) summaryOf(fn *ssa.Function) *summary {
	if s, ok := p.summaries[fn]; ok {
		if depth, ok := p.restsOn[fn]; ok {
			p.lowest = min(p.lowest, depth)
		}
		return s
	}
	if depth, ok := p.depths[fn]; ok {
		p.lowest = min(p.lowest, depth)
		if guess := p.guesses[fn]; guess != nil {
			return guess
		}
		return nothing
	}

	depth, outerLowest, members := len(p.depths), p.lowest, len(p.cycle)
	p.depths[fn], p.lowest = depth, depth+1
	s := p.summarize(fn)
	if p.lowest == depth && s.coordinates() {
		p.guesses[fn] = s
		for _, member := range p.cycle[members:] {
			p.guesses[member] = p.summaries[member]
			delete(p.summaries, member)
		}
		s = p.summarize(fn)
	}
	delete(p.depths, fn)
	p.summaries[fn] = s
	if p.lowest < depth {
		p.cycle, p.restsOn[fn] = append(p.cycle, fn), p.lowest
	} else {
		for _, member := range p.cycle[members:] {
			delete(p.restsOn, member)
		}
		p.cycle = p.cycle[:members]
	}
	p.lowest = min(p.lowest, outerLowest)
	return s
}

func (s *summary) coordinates() bool {
	return slices.ContainsFunc(s.Events, func(e event) bool { return e.Op == opStart || e.Op == opJoin || e.Op == opSignal })
}

func (p *program) summarize(fn *ssa.Function) (s *summary) {
	p.forget(fn) // a second pass over a cycle can lose sight of a start
	p.log.Run(fn.Pos(), func() {
		t := p.build(fn)
		for _, start := range t.nodes(opStart) {
			p.starting[fn] = append(p.starting[fn], t.events[start].instr)
		}
		if p.starting[fn] = slices.Compact(p.starting[fn]); p.starting[fn] != nil {
			scene := stage(t, !isTest(p.pass, fn))
			p.latest, p.deciding[fn] = scene, slices.ContainsFunc(scene.nodes(opStart), p.decider(scene))
			if len(scene.events) <= maxKeptScene && (p.deciding[fn] || ssaindex.HasLoop(fn)) {
				p.scenes[fn] = scene
			}
		}
		if isTest(p.pass, fn) {
			s = anything(fn) // nothing calls it
		} else {
			t.presumeOwnJoins()
			s = t.summarize(localBudget, &p.spare)
		}
		p.spare.give(t.events)
	})
	if s == nil {
		p.forget(fn)
		return anything(fn)
	}
	return s
}

// forget drops all that is known of the goroutines that fn leads to.
func (p *program) forget(fn *ssa.Function) {
	delete(p.scenes, fn)
	delete(p.starting, fn)
	delete(p.deciding, fn)
}

// maxKeptScene is the number of events above which a scene is built again when
// it is needed. Keeping them all would take more memory than everything else.
const maxKeptScene = 400

// sceneOf returns nil if fn starts no goroutine.
func (p *program) sceneOf(fn *ssa.Function) *scene {
	p.summaryOf(fn)
	if s := p.scenes[fn]; s != nil || p.starting[fn] == nil {
		return s
	}
	if p.latest.fn != fn {
		t := p.build(fn)
		p.latest = stage(t, p.deciding[fn] && !isTestFile(p.pass, fn.Pos()))
		p.spare.give(t.events)
	}
	return p.latest
}

// stage returns the scene of a trace. Settling it is for its callers, and for [scene.decides].
func stage(t *trace, settle bool) *scene {
	s := newScene(t.clone())
	if s.markUnheard(t); settle {
		s.settle(t)
	}
	return s
}

// decider returns the test for the goroutines that a function has a say in.
// Test code gets no findings, so it need only answer for its own go statements.
func (p *program) decider(s *scene) func(node) bool {
	if isTestFile(p.pass, s.fn.Pos()) {
		return s.makes
	}
	return s.decides
}

// traceOf returns nil if fn could not be analyzed.
func (p *program) traceOf(fn *ssa.Function) *trace {
	if s := p.sceneOf(fn); s != nil {
		return s.trace
	}
	if _, ok := p.traces[fn]; !ok {
		p.traces[fn] = nil
		p.log.Run(fn.Pos(), func() {
			t := p.build(fn)
			p.traces[fn] = t.clone()
			p.spare.give(t.events)
		})
	}
	return p.traces[fn]
}
