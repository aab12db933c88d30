// Package loops says of each loop whether it can keep its processor, what ends
// it, and whether it is compiled where the preemption signal is refused.
package loops

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/effects"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

// Analyzer exports which parameters a function must not have closed, and judges loops when [Of] is called.
var Analyzer = &analysis.Analyzer{
	Name:       "gmploops",
	Doc:        "find the loops that can keep their processor",
	Requires:   []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer, flow.Analyzer, closes.Analyzer, preempt.Analyzer, effects.Analyzer, target.Analyzer},
	FactTypes:  []analysis.Fact{new(needsOpen)},
	ResultType: reflect.TypeFor[*results](),
	Run:        run,
}

type results struct{ plain, audited func() *Result }

// Of returns the loops of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) *Result { return pass.ResultOf[Analyzer].(*results).plain() }

// Audit is like [Of], but also follows counted and range loops, to set [Loop.Unchecked].
func Audit(pass *analysis.Pass) *Result { return pass.ResultOf[Analyzer].(*results).audited() }

// A Result lists the loops of a package in source order.
type Result struct {
	Loops []*Loop

	mu     sync.Mutex
	finder *finder
}

// Cycle returns the blocks of one of the loops, or nil if it has none of its own.
func (r *Result) Cycle(loop *Loop) *ssaindex.Natural {
	r.mu.Lock()
	defer r.mu.Unlock()
	program := ssaindex.Of(r.finder.pass).Program()
	for _, fn := range program.Funcs {
		if walk.Owner(fn) == loop.owner.syntax {
			r.finder.match(fn, loop.owner)
		}
	}
	return loop.cycle
}

// An Ending says what ends a loop.
type Ending = steady.Ending

const (
	EndsItself  = steady.Itself
	EndsByOther = steady.ByOther
	EndsNever   = steady.Never
	EndsLate    = steady.Late
)

// A Loop is a for or range statement, the label of a goto cycle, or a call of an imported
// function with a loop: one that is inlined where it cannot be signalled, or is handed a channel that gets closed.
type Loop struct {
	Node ast.Node

	Tight *Spin // it can repeat with nothing that lets another goroutine run
	Busy  *Spin // or else: it can wait without ever parking
	Waits *Spin // or else: it yields, and this is what ends it

	// TightDoubt and BusyDoubt say why it is not known whether it is tight, or busy. They are empty if it is.
	TightDoubt, BusyDoubt string

	Unchecked bool   // some pass has no preemption point
	Constant  bool   // its count is a constant
	Holds     bool   // a loop inside it is tight
	Notes     []Note // why it is not tight

	Hosts         []*ast.FuncDecl // the nosplit functions that it is compiled into
	UnlessInlined bool            // importers may inline its only host
	Pin           ast.Node        // the call that pins its goroutine

	owner    *function
	parent   *Loop
	previous ast.Stmt // in its block
	extent   extent
	trips    float64           // with inner loops; 0 if unknown
	plain    bool              // syntax shows that it ends by itself, and soon
	checked  bool              // syntax shows a preemption point in each pass
	cycle    *ssaindex.Natural // its loop in the graph, once its function is matched
}

// RefusesSignal reports whether asynchronous preemption cannot stop the loop either.
func (l *Loop) RefusesSignal() bool { return len(l.Hosts) > 0 || l.Pin != nil }

// A Form is the way in which a loop waits.
type Form uint8

const (
	Polls        Form = iota
	EmptyDefault      // by the default of a select
	ClosedArm         // by receiving from a channel that is closed
	PollsClock

	// By a call that fails at once, because
	AtEnd       // its input is at its end
	AfterClose  // its stream or its channel is closed
	AfterError  // its decoder has met an error
	AfterCancel // its context is done
	Redials     // nothing listens
	Reconnects  // the peer hangs up
)

// Fails reports whether the loop goes round on a call that fails.
func (f Form) Fails() bool { return f >= AtEnd }

// A Spin describes the passes that keep a loop going.
type Spin struct {
	Ending Ending
	Form   Form
	Polled []ast.Expr // the reads and calls on which leaving depends
	Names  []string   // what the user calls the variables behind them
	Select *ast.SelectStmt
	Closer ast.Node // what closes the channel or the stream, if that is in the package
	Notes  []Note   // on each call of a pass
	Works  bool     // a pass does more than look, and count
	Count  uint64   // when it ends late
	Wraps  bool
}

// A Note is one step of an explanation. Node may be nil.
type Note struct {
	Node ast.Node
	Text string
}

// A function is a declaration or a literal.
type function struct {
	syntax ast.Node
	unit   ast.Node // the top-level declaration or initial value that holds it
	loops  []*Loop
}

type finder struct {
	pass      *analysis.Pass
	info      *types.Info
	compiler  *preempt.Result
	matched   map[*ssa.Function]map[*ssaindex.Natural]*Loop
	audit     bool
	calls     map[token.Pos]ssa.CallInstruction // by their left parenthesis
	atomics   map[*flow.Index]map[flow.Holder][]int64
	engines   [walk.Unyielding + 1]*walk.Engine
	decls     map[*types.Func]*ast.FuncDecl
	functions map[ast.Node]*function
	loops     []*Loop
	// hugeArguments holds the parameters for which some call passes a huge constant.
	hugeArguments map[types.Object]int64
	*effects.Result
}

func run(pass *analysis.Pass) (any, error) {
	newFinder(pass, false).exportNeeds()
	return &results{
		plain:   sync.OnceValue(func() *Result { return newFinder(pass, false).findAll() }),
		audited: sync.OnceValue(func() *Result { return newFinder(pass, true).findAll() }),
	}, nil
}

func newFinder(pass *analysis.Pass, audit bool) *finder {
	return &finder{
		pass: pass, info: pass.TypesInfo, audit: audit,
		compiler:  pass.ResultOf[preempt.Analyzer].(*preempt.Result),
		Result:    pass.ResultOf[effects.Analyzer].(*effects.Result),
		decls:     make(map[*types.Func]*ast.FuncDecl),
		functions: make(map[ast.Node]*function),

		matched:       make(map[*ssa.Function]map[*ssaindex.Natural]*Loop),
		atomics:       make(map[*flow.Index]map[flow.Holder][]int64),
		hugeArguments: make(map[types.Object]int64),
	}
}

func (f *finder) findAll() *Result {
	if knowledge.IsScheduler(f.pass.Pkg.Path()) {
		return new(Result)
	}
	shape := f.collect()
	pins := f.findPinned(shape.pinners)
	f.judgeAll(pins)
	for _, loop := range f.loops {
		if choice := idleSelect(loop.Node); choice != nil && loop.Tight == nil && loop.Busy == nil {
			loop.Busy, loop.Waits = &Spin{Ending: EndsByOther, Form: EmptyDefault, Select: choice}, nil
		}
	}
	if shape.nosplit || len(pins) > 0 {
		f.findHosts(pins)
	}
	for _, call := range shape.handovers {
		contain.Of(f.pass).Run(call.Pos(), func() { f.handover(call) })
	}
	return &Result{Loops: append(f.loops, shape.idle...), finder: f}
}

// engine returns the package's walker for a regime.
func (f *finder) engine(regime walk.Regime) *walk.Engine {
	if f.engines[regime] == nil {
		f.engines[regime] = f.Engine(regime)
	}
	return f.engines[regime]
}
