// Package preempt models where the Go compiler leaves a cooperative preemption
// point: which calls it inlines, which functions it gives a stack check, and
// which operations it turns into calls of the runtime.
//
// It runs on every dependency, so it works from syntax and types, in one walk
// of each body. docs/compiler-model.md says how well it matches the compiler.
package preempt

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

// Analyzer computes a [*Result] for the [target.Target].
var Analyzer = &analysis.Analyzer{
	Name:       "gmppreempt",
	Doc:        "model inlining, stack checks and hidden runtime calls",
	Requires:   []*analysis.Analyzer{contain.Analyzer, target.Analyzer},
	FactTypes:  []analysis.Fact{new(summary)},
	ResultType: reflect.TypeFor[*Result](),
	Run:        run,
}

// An Answer is the model's reply to a question about the compiler.
type Answer uint8

const (
	No Answer = iota
	Yes
	TooClose // the estimate is too near a limit to call
)

func (a Answer) String() string { return [...]string{"no", "yes", "too close to call"}[a] }

// A Frequency says how many of the paths through some code pass a cooperative
// preemption point.
type Frequency uint8

const (
	Never Frequency = iota
	Sometimes
	Always
)

func (f Frequency) String() string { return [...]string{"never", "sometimes", "always"}[f] }

// A Func says how a function is compiled. Of an ordinary function of another
// package, it says only that it is not inlinable and has a stack check.
type Func struct {
	Cost         int // the inliner's; 0 if unknown
	Inlinable    Answer
	NotInlinable string // the reason, a clause such as "it uses defer"
	Barred       bool   // no profile can make it inlinable
	StackCheck   Answer // whether its prologue is a point, when it is not inlined
	Nosplit      bool   // marked go:nosplit, or NOSPLIT in assembly
	Intrinsic    bool   // direct calls become instructions
	Assembly     bool
	// Sweeps has bit i set if the function is assembly that loops, and reads
	// parameter i, an integer, or the length of that slice or string.
	Sweeps uint64
	// Scans is set if that loop only copies, compares or searches, with vector instructions.
	Scans bool
	// Points is about a run of the body from entry to a normal return, its own
	// prologue aside. It looks through inlined, leaf and nosplit callees. A call
	// that cannot be resolved counts as a point, but one of a func parameter or
	// of a type parameter's method gives only Sometimes.
	Points Frequency
}

// A Result answers questions about one package. It is safe for concurrent use.
type Result struct {
	Target target.Target

	mu    sync.Mutex
	model *model
}

func run(pass *analysis.Pass) (any, error) {
	m := newModel(pass, target.Of(pass))
	// This order fixes where cycles of calls are cut, whatever is asked later, with or without
	// test files, and whether or not a driver has dropped what no exported function leads to.
	rank := func(fn *types.Func) int {
		switch {
		case ssaindex.InTestFile(pass.Fset, fn.Pos()):
			return 2
		case fn.Exported():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(m.order, func(a, b *types.Func) int { return rank(a) - rank(b) })
	for _, fn := range m.order {
		if rank(fn) == 2 && bodies.IsTest(m.decls[fn]) {
			continue // it is in no cycle
		}
		contain.Of(pass).Run(fn.Pos(), func() {
			if s := m.summaryOf(fn); fn.Exported() && !s.ordinary() {
				pass.ExportObjectFact(fn, s)
			}
		})
	}
	return &Result{Target: target.Of(pass), model: m}, nil
}

// Func describes a function or method of any package. For an instance it
// describes the generic origin.
func (r *Result) Func(fn *types.Func) Func {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.model.summaryOf(fn).Func
}

// Literal describes a function literal of this package. It is Inlinable if it
// would be inlined where it is called once.
func (r *Result) Literal(lit *ast.FuncLit) Func {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.model.bodyOf(lit).Func
}

// Inlined reports whether the compiler inlines a call written directly in
// caller, an *ast.FuncDecl or *ast.FuncLit. The call of a go or defer statement
// with operands may be inlined into a wrapper, but never into caller.
func (r *Result) Inlined(caller ast.Node, call *ast.CallExpr) Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.model.bodyOf(caller)
	if b.postponed[call] {
		return No
	}
	return r.model.resolve(caller, call.Fun).inlined(b.big)
}

// Cycle reports whether every pass of a for or range statement, written
// directly in caller, certainly goes through a cooperative point, and names
// one. Allocations, and calls through interfaces, func values and local
// closures, do not count. Nothing does on a target whose time slices never expire.
func (r *Result) Cycle(caller ast.Node, loop ast.Stmt) (always bool, at ast.Node, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	round := r.model.bodyOf(caller).rounds[loop]
	if round.levels != certain || !r.model.target.HasSysmon() {
		return false, nil, ""
	}
	return true, round.witness.at, round.witness.why()
}
