// Package conc establishes which functions start, signal and join goroutines,
// on which objects, and which do work that shows outside the program. It gives
// no verdicts.
//
// Each function becomes a trace: its control-flow graph with only the events
// that matter to goroutines, over a may-alias heap in which values that flow
// together share a cell. A trace is reduced to a summary, bottom-up, and callers
// splice it into their own traces. A call through a func value or an interface
// stays in the summary until some caller supplies its target; that is how
// errgroup, worker pools and the like work from their bodies. The summaries of
// exported functions are the facts. What a budget drops leaves an opaque event
// and objects that are marked as escaped.
//
// An [Order] answers happens-before questions about one trace. A [Cover] is the
// signals that happen after some events of a goroutine, and a [JoinSearch] finds
// the paths on which the function has waited for none of them.
//
// The standard library is described by tables. Of any other dependency only the
// functions that run a func argument on a goroutine are looked at, with the rest
// of their types' methods. What is out of sight may do anything to what it is handed.
package conc

import (
	"go/ast"
	"go/token"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer returns a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpconc",
	Doc:        "summarise how functions start, signal and join goroutines",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer, flow.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(fact)},
	Run:        run,
}

// A Result answers questions about one package. It is safe for concurrent use.
type Result struct {
	mu   sync.Mutex
	pass *analysis.Pass
	prog *program // of a foreign package, only once a check has asked
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{pass: pass}
	switch {
	case ssaindex.HasImporters(pass):
		r.program().exportFacts()
	case bodies.Foreign(pass) && !knowledge.IsStandard(pass.Pkg.Path()):
		if wanted := taskAPI(pass); len(wanted) > 0 {
			newProgram(pass, true, ssaindex.Of(pass).Excerpt(func(n ast.Node) bool { return wanted[n] })).exportFacts()
		}
	}
	return r, nil
}

func (r *Result) program() *program {
	if r.prog == nil {
		r.prog = newProgram(r.pass, false, ssaindex.Of(r.pass).Program())
	}
	return r.prog
}

// Funcs returns the functions of the package, literals included, parents first.
// The other methods take only these, and their values and instructions.
func (r *Result) Funcs() []*ssa.Function {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.program().code.Funcs
}

// Starts returns the goroutines that the wanted instructions of fn start and may leave running.
func (r *Result) Starts(fn *ssa.Function, wanted func(ssa.Instruction) bool) []*Start {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, may := r.program(), false
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		may = may || wanted(instr) && p.mayStart(instr) && !p.startsNothing(instr)
	}
	if !may {
		return nil
	}
	var starts []*Start
	if s := p.orderOf(fn); s != nil {
		for _, n := range s.MembersWhere(0, s.IsOp(OpStart)) {
			if wanted(s.InstrAt(n)) && s.outlives(n) {
				starts = append(starts, &Start{Launch{s.InstrAt(n), s.Leaf(n), s.Runs(n)}, s.Events[n].Kind, r, s, n})
			}
		}
	}
	return starts
}

// Launches is like [Result.Starts] for one instruction.
func (r *Result) Launches(instr ssa.Instruction) []Launch {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, fn := r.program(), instr.Parent()
	f := p.function(fn)
	if f.summary == nil && f.launches == nil && p.mayStart(instr) {
		if s := p.orderOf(fn); s != nil && f.summary == nil {
			f.launches = s.launches()
		}
	}
	return f.launches[instr]
}

// Repeats reports whether the callee of a call runs a func operand again and
// again on the caller's goroutine, and waits for no goroutine in between.
func (r *Result) Repeats(call *ssa.CallCommon, operand int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.program().summaryOfObject(ssaindex.Callee(call))
	if s == nil || operand >= len(s.Params) {
		return contractOf(call) == knowledge.RunsMany
	}
	t := &trace{graph: *s}
	repeats := false
	for n := range Node(len(s.Events)) {
		switch e := &s.Events[n]; {
		case e.Op == OpCall && e.Obj == s.Params[operand] && e.Obj != 0:
			if t.owner(n) != 0 {
				return false
			}
			repeats = repeats || t.Loop(n) != 0
		case e.Op == OpJoin && t.Loop(n) != 0 && !e.Is(carrying) && !t.Has(e.Obj, Expiring|IsContext):
			return false
		}
	}
	return repeats
}

// Inspect calls f with the order of a function, unless that could not be
// analyzed. f must not keep it, nor call a method of r.
func (r *Result) Inspect(fn *ssa.Function, f func(*Order)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.program().orderOf(fn); s != nil {
		f(s)
	}
}

// InspectCall is like [Result.Inspect] for a call of a func value of holder,
// which is known to be the literal fn. What that captures is as holder leaves it.
func (r *Result) InspectCall(holder *ssa.Function, v ssa.Value, fn *ssa.Function, f func(*Order)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.program()
	t, _ := p.build(holder, true)
	self := t.object(v)
	t.Events, t.values, t.fn = append(t.Events[:0], event{}), map[ssa.Value]Object{}, fn
	t.roots = roots{Self: self}
	p.lower(t, true)
	f(newOrder(p.keep(t)))
}

// Decides reports whether [Order.Decides] holds for any start of fn. It is far cheaper than [Result.Inspect].
func (r *Result) Decides(fn *ssa.Function) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.program().summaryOf(fn)
	return r.prog.function(fn).deciding
}

// Runs returns the functions of this package that a func value in fn may be.
func (r *Result) Runs(fn *ssa.Function, v ssa.Value) []Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.program().runsOf(fn, v, "")
}

// Callees returns the functions of this package that a call in fn may run.
func (r *Result) Callees(fn *ssa.Function, call ssa.CallInstruction) []Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	common := call.Common()
	if run := literalRun(common.Value); run.Func != nil && !common.IsInvoke() {
		return []Run{run.declared()}
	}
	method := ""
	if common.IsInvoke() {
		method = common.Method.Name()
	} else if callee := r.program().code.Func(ssaindex.Callee(common)); callee != nil {
		return []Run{{Func: callee}}
	}
	return r.program().runsOf(fn, common.Value, method)
}

// runsOf returns the functions of this package that a func value, or a method of an interface value, may be.
func (p *program) runsOf(fn *ssa.Function, v ssa.Value, method string) []Run {
	t := p.orderOf(fn)
	if t == nil {
		return nil
	}
	var runs []Run
	for _, c := range t.callees(t.object(v), p.label(method)) {
		if c.run.Func != nil {
			runs = append(runs, c.run.declared())
		}
	}
	return runs
}

// Same reports whether two pointers or channels may denote one object. They
// are values of fn, or of function literals inside it.
func (r *Result) Same(fn *ssa.Function, a, b ssa.Value) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.program().orderOf(fn)
	if t == nil {
		return true
	}
	x, y := t.nested(a), t.nested(b)
	return x == 0 || y == 0 || t.Find(x) == t.Find(y)
}

// nested is like object for a value that may belong to a literal inside the
// function. It is zero if the value does not come from a captured variable.
func (t *trace) nested(v ssa.Value) Object {
	if v.Parent() == nil || v.Parent() == t.fn {
		return t.object(v)
	}
	switch v := v.(type) {
	case *ssa.FreeVar:
		if parent := v.Parent().Parent(); parent != nil {
			for closure := range ssaindex.Instructions[*ssa.MakeClosure](parent) {
				if closure.Fn == v.Parent() {
					return t.nested(closure.Bindings[slices.Index(v.Parent().FreeVars, v)])
				}
			}
		}
	case *ssa.FieldAddr:
		if field := fieldOf(v.X.Type(), v.Field); field != nil {
			return t.part(t.nested(v.X), t.prog.label(field.Name()))
		}
	case *ssa.IndexAddr:
		return t.part(t.nested(v.X), elements)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return t.load(t.nested(v.X), v.Type())
		}
	}
	return 0
}
