// Package conc establishes which functions start, signal and join goroutines,
// on which objects, and which do work that shows outside the program.
//
// Each function becomes a trace: its control-flow graph with only the events
// that matter to goroutines, over a heap in which values that flow together
// share a cell. A trace is reduced to a summary, which callers splice into their
// own traces, so every question is a walk over one graph. A call through a func
// value or an interface stays in the summary until some caller supplies its
// target; that is how errgroup, worker pools and the like work from their bodies.
// The summaries of exported functions are the facts.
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
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer returns a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpconc",
	Doc:        "summarise how functions start, signal and join goroutines",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer},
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
	case !bodies.Foreign(pass):
		if pass.Pkg.Name() != "main" {
			r.program().exportFacts()
		}
	case !knowledge.IsStandard(pass.Pkg.Path()):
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

func isTestFile(pass *analysis.Pass, pos token.Pos) bool {
	file := pass.Fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

func isTest(pass *analysis.Pass, fn *ssa.Function) bool {
	return fn.Parent() == nil && fn.Signature.Recv() == nil && isTestEntry(fn.Name()) && isTestFile(pass, fn.Pos())
}

func isTestEntry(name string) bool {
	return slices.ContainsFunc([]string{"Test", "Benchmark", "Example", "Fuzz"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Funcs returns the functions of the package, literals included, parents first.
// The other methods take only these, and their values and instructions.
func (r *Result) Funcs() []*ssa.Function {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.program().funcs
}

// Starts returns the goroutines that the wanted instructions of fn start and may leave running.
func (r *Result) Starts(fn *ssa.Function, wanted func(ssa.Instruction) bool) []*Start {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.program().summaryOf(fn); !slices.ContainsFunc(r.prog.starting[fn], wanted) {
		return nil
	}
	s := r.prog.sceneOf(fn)
	var starts []*Start
	for _, n := range s.membersWhere(0, s.isOp(opStart)) {
		if e := &s.events[n]; wanted(e.instr) && s.outlives(n) {
			starts = append(starts, &Start{Instr: e.instr, Origin: e.leaf(), Kind: e.Kind, Runs: s.runs(n), result: r, scene: s, node: n})
		}
	}
	return starts
}

// Goroutines returns what becomes of the goroutines that fn leads to, if the
// program ends when fn returns. It leaves out those that a callee always joins.
func (r *Result) Goroutines(fn *ssa.Function) []Goroutine {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.program().sceneOf(fn).goroutines(func(node) bool { return true })
}

// Decided is like [Result.Goroutines] for just those that fn starts itself, joins
// on every path, or may leave in a Shutdown. It is far cheaper.
func (r *Result) Decided(fn *ssa.Function) []Goroutine {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.program().summaryOf(fn); !r.prog.deciding[fn] {
		return nil
	}
	s := r.prog.sceneOf(fn)
	return s.goroutines(r.prog.decider(s))
}

func (s *scene) goroutines(wanted func(node) bool) []Goroutine {
	if s == nil {
		return nil
	}
	var goroutines []Goroutine
	for _, n := range s.nodes(opStart) {
		if kind := s.events[n].Kind; (kind == Go || kind == Timer) && s.events[s.outermost(n)].Kind != Queue && wanted(n) {
			goroutines = append(goroutines, s.judge(n))
		}
	}
	return goroutines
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
	} else if callee := r.program().local(ssaindex.Callee(common)); callee != nil {
		return []Run{{Func: callee}}
	}
	return r.program().runsOf(fn, common.Value, method)
}

// runsOf returns the functions of this package that a func value, or a method of an interface value, may be.
func (p *program) runsOf(fn *ssa.Function, v ssa.Value, method string) []Run {
	t := p.traceOf(fn)
	if t == nil {
		return nil
	}
	var runs []Run
	for _, target := range t.cell(flow{t, p}.object(v)).Targets {
		if run := p.runOf(target); target.Method == method && run.Func != nil {
			runs = append(runs, run)
		}
	}
	return runs
}

// Same reports whether two pointers or channels may denote one object. They
// are values of fn, or of function literals inside it.
func (r *Result) Same(fn *ssa.Function, a, b ssa.Value) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.program().traceOf(fn)
	if t == nil {
		return true
	}
	f := flow{t, r.prog}
	x, y := f.nested(a), f.nested(b)
	return x == 0 || y == 0 || t.find(x) == t.find(y)
}

// nested is like object for a value that may belong to a literal inside the
// function. It is zero if the value does not come from a captured variable.
func (f flow) nested(v ssa.Value) object {
	if v.Parent() == nil || v.Parent() == f.fn {
		return f.object(v)
	}
	switch v := v.(type) {
	case *ssa.FreeVar:
		if parent := v.Parent().Parent(); parent != nil {
			for closure := range ssaindex.Instructions[*ssa.MakeClosure](parent) {
				if closure.Fn == v.Parent() {
					return f.nested(closure.Bindings[slices.Index(v.Parent().FreeVars, v)])
				}
			}
		}
	case *ssa.FieldAddr:
		if field := fieldOf(v.X.Type(), v.Field); field != nil {
			return f.part(f.nested(v.X), field.Name())
		}
	case *ssa.IndexAddr:
		return f.part(f.nested(v.X), elements)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return f.load(f.nested(v.X), v.Type())
		}
	}
	return 0
}
