package conc

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A program summarises the functions of one package, callees first.
type program struct {
	pass    *analysis.Pass
	log     *contain.Log
	foreign bool // only a few of its functions are in sight
	code    *ssaindex.Program

	statuses     map[token.Pos]bool
	handedLocks  map[token.Pos]bool
	initialised  map[types.Object]bool // the globals that have an initial value
	trackedTypes map[types.Type]bool
	streams      map[*types.Named]direction

	numbering
	labels      *interner[string, label]
	typeLabels  map[types.Type]label
	runs        *interner[Run, int32]
	targets     []*target
	funcTargets map[Run]*target
	typeTargets map[[2]label]*target
	cancelFunc  *target

	functions map[*ssa.Function]*function
	summaries *scc.Summaries[*ssa.Function, *summary]
	imports   map[*types.Func]*summary
	portables map[portableKey]*fact
	recent    []*Order // the last few that were asked for

	// Storage that is used over and over.
	traces     spares[*trace]
	queues     spares[[]Node]
	sets       spares[NodeSet]
	compressed []event
	draft      summary
}

// A function holds what is known of one.
type function struct {
	label      label
	numbered   bool
	firstBlock int // in the numbering

	serial   bool // see [program.goesParallel]
	summary  *summary
	deciding bool // see [Order.Decides]
	launches map[ssa.Instruction][]Launch
}

// sweeps is how often a cycle of functions is summarised. So recursion is
// unrolled: the calls that close the cycle at first do nothing.
const sweeps = 2

func newProgram(pass *analysis.Pass, foreign bool, code *ssaindex.Program) *program {
	p := &program{
		pass: pass, log: contain.Of(pass), foreign: foreign, code: code,
		statuses: statusVariables(code.NonTest), initialised: map[types.Object]bool{},
		trackedTypes: map[types.Type]bool{}, streams: map[*types.Named]direction{},
		labels: newLabels(), typeLabels: map[types.Type]label{}, runs: newInterner[Run, int32](Run{}),
		targets: []*target{nil}, funcTargets: map[Run]*target{}, typeTargets: map[[2]label]*target{},
		functions: map[*ssa.Function]*function{}, imports: map[*types.Func]*summary{}, portables: map[portableKey]*fact{},
	}
	p.cancelFunc = p.newTarget(canceled, canceled, method{body: cancelFunc()})
	p.summaries = scc.NewSummaries(scc.Rules[*ssa.Function, *summary]{
		Next: p.uses, Compare: code.Compare, Summarize: p.summarize, MaxSweeps: sweeps,
		// Callers would come out as before, unless it coordinates or has grown.
		Equal: func(old, new *summary) bool { return !new.coordinates() && new.size() == cmp.Or(old, nothing).size() },
	})
	for _, initializer := range pass.TypesInfo.InitOrder {
		p.initialised[initializer.Lhs[0]] = true
	}
	return p
}

func (p *program) function(fn *ssa.Function) *function {
	f := p.functions[fn]
	if f == nil {
		f = new(function)
		p.functions[fn] = f
	}
	return f
}

// spares holds storage that is done with.
type spares[T any] []T

func (s *spares[T]) give(spare T) { *s = append(*s, spare) }

func (s *spares[T]) take() (spare T) {
	if last := len(*s) - 1; last >= 0 {
		spare, *s = (*s)[last], (*s)[:last]
	}
	return spare
}

// newTrace returns a trace that begins as a copy of a graph. It is to be given back to the spares.
func (p *program) newTrace(from *graph) *trace {
	t := p.traces.take()
	if t == nil {
		t = &trace{prog: p}
	}
	// Clearing a large map would take long for each small function.
	if clear(t.values); t.values == nil || len(t.cells) > 1000 {
		t.values = map[ssa.Value]Object{}
	}
	t.copyFrom(from)
	return t
}

// sibling reports whether pkg seems to belong to the module of this package.
func (p *program) sibling(pkg *types.Package) bool {
	module := p.pass.Module
	if p.foreign || module == nil || module.Path == "" || module.Path == "cmd" {
		return false
	}
	rest, ok := strings.CutPrefix(pkg.Path(), module.Path)
	return ok && (rest == "" || rest[0] == '/')
}

var (
	blank   = sequence()                    // has an entry and no more
	nothing = sequence(event{Op: OpReturn}) // is the summary of a function that just returns
)

// anything is the summary of a function that could not be analyzed.
func anything(fn *ssa.Function) *summary {
	s := sequence(event{Op: opIdle, Flags: Presumed}, event{Op: OpOpaque, Flags: arbitrary}, event{Op: OpReturn})
	o := s.fresh(escaped | unknown)
	s.roots = roots{o, slices.Repeat([]Object{o}, len(fn.Params)), slices.Repeat([]Object{o}, fn.Signature.Results().Len())}
	return s
}

// summaryOfObject returns nil if the function's body is out of sight.
func (p *program) summaryOfObject(obj *types.Func) *summary {
	if fn := p.code.Func(obj); fn != nil {
		return p.summaryOf(fn)
	}
	return p.imported(obj)
}

// imported returns the summary of a function of another package, or nil.
func (p *program) imported(obj *types.Func) *summary {
	if obj == nil || obj.Pkg() == nil || obj.Pkg() == p.pass.Pkg || p.standard(obj.Pkg()) {
		return nil
	}
	s, ok := p.imports[obj]
	if !ok {
		if f := new(fact); p.pass.ImportObjectFact(obj, f) {
			s = p.unpack(f)
		} else if p.sibling(obj.Pkg()) && !p.handlesTracked(obj) {
			s = nothing
		}
		p.imports[obj] = s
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

func (p *program) summaryOf(fn *ssa.Function) *summary {
	return cmp.Or(p.summaries.Of(fn), nothing)
}

func (p *program) summarize(fn *ssa.Function) *summary {
	f := p.function(fn)
	f.summary, f.deciding, f.launches = anything(fn), false, nil
	p.log.Run(fn.Pos(), func() {
		t, b := p.build(fn, false)
		if slices.ContainsFunc(t.Events, func(e event) bool { return e.Op == OpStart }) {
			s := newOrder(t)
			s.findJoined()
			f.deciding, f.launches = slices.ContainsFunc(s.Nodes(OpStart), s.Decides), s.launches()
			s.serializeJoined()
		}
		t.presumeOwnJoins()
		f.summary = t.summarize(localBudget, b.allowance())
		p.traces.give(t)
	})
	return f.summary
}

func (g *graph) coordinates() bool {
	return slices.ContainsFunc(g.Events, func(e event) bool { return e.Op == OpStart || e.Op == OpJoin || e.Op == OpSignal })
}

// maxRecent is how many orders are kept. Keeping all would take more memory than everything else.
const maxRecent = 6

// orderOf returns nil if fn could not be analyzed.
func (p *program) orderOf(fn *ssa.Function) (s *Order) {
	if i := slices.IndexFunc(p.recent, func(s *Order) bool { return s.fn == fn }); i >= 0 {
		return p.recent[i]
	}
	p.log.Run(fn.Pos(), func() {
		t, _ := p.build(fn, !ssaindex.InTest(fn))
		s = newOrder(p.keep(t))
		p.recent = append(p.recent[max(0, len(p.recent)+1-maxRecent):], s)
	})
	return s
}

// keep returns a copy of t for good, and makes a spare of t.
func (p *program) keep(t *trace) *trace {
	kept := &trace{prog: p, fn: t.fn, values: t.values}
	kept.copyFrom(&t.graph)
	t.values = nil
	p.traces.give(t)
	return kept
}

// mayStart reports whether an instruction can lead to a start. It spares most functions their traces.
func (p *program) mayStart(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Go:
		return true
	case *ssa.Send:
		return p.tracked(instr.X.Type())
	case *ssa.Select:
		return slices.ContainsFunc(instr.States, func(arm *ssa.SelectState) bool { return arm.Send != nil && p.tracked(arm.Send.Type()) })
	case ssa.CallInstruction:
		call := instr.Common()
		s := p.summaryOfObject(ssaindex.Callee(call))
		switch {
		case ssaindex.Builtin(call) != "":
			return false
		case contractOf(call) == knowledge.RunsSubtest:
			body := p.code.Body(call.Args[2])
			return body == nil || p.goesParallel(body)
		case s != nil:
			return slices.ContainsFunc(s.Events, func(e event) bool { return e.Op == OpStart || e.Op == OpCall })
		case call.IsInvoke():
			return p.tracked(call.Value.Type()) && !isContextType(call.Value.Type())
		}
		return ssaindex.Callee(call) == nil || contractOf(call) != knowledge.NoContract && takesFunc(ssaindex.Callee(call))
	}
	return false
}

// startsNothing reports whether the making of its function's summary has shown an
// instruction to leave no goroutine running, and an order could not show more.
func (p *program) startsNothing(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok || ssaindex.InTest(instr.Parent()) {
		return false
	}
	if callee := ssaindex.Callee(&call.Call); callee == nil || takesFunc(callee) || p.presetTypes(&call.Call, true) != nil {
		return false
	}
	p.summaryOf(instr.Parent())
	return p.function(instr.Parent()).launches[instr] == nil
}

// goesParallel reports whether a subtest may call Parallel, itself or in a helper.
func (p *program) goesParallel(fn *ssa.Function) bool {
	f := p.function(fn)
	if f.serial {
		return false
	}
	f.serial = true
	for instr := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		call := instr.Common()
		callee, body := ssaindex.Callee(call), p.code.Body(call.Value)
		switch {
		case body != nil && body.Parent() != nil: // a literal may capture t
		case !slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return knowledge.TypeName(arg.Type()) == "testing.T" }):
			continue
		}
		if body != nil && p.goesParallel(body) || body == nil && (callee == nil || !p.standard(callee.Pkg())) || contractOf(call) == knowledge.GoesParallel {
			f.serial = false
			return true
		}
	}
	return false
}
