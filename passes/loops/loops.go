// Package loops says of each loop whether it can keep its processor, what ends
// it, and whether it is compiled where the preemption signal is refused.
package loops

import (
	"go/ast"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/effects"
	"gmplint.example/gmplint/passes/internal/sources"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
)

// Analyzer computes a *Result. It has no facts, so it runs only where findings are wanted.
var Analyzer = &analysis.Analyzer{
	Name:       "gmploops",
	Doc:        "find the loops that can keep their processor",
	Requires:   []*analysis.Analyzer{contain.Analyzer, preempt.Analyzer, effects.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	Run:        run,
}

// Audit has the pass also follow counted and range loops, to set [Loop.Unchecked].
var Audit bool

// A Result lists the loops of a package in source order.
type Result struct{ Loops []*Loop }

// An Ending says what ends a loop.
type Ending = steady.Ending

const (
	EndsItself  = steady.Itself
	EndsByOther = steady.ByOther
	EndsNever   = steady.Never
	EndsLate    = steady.Late
)

// A Loop is a for or range statement, the label of a goto cycle, or a call that
// inlines an imported loop where it cannot be signalled.
type Loop struct {
	Node ast.Node

	Tight *Spin // it can repeat with nothing that lets another goroutine run
	Busy  *Spin // or else: it can wait without ever parking
	Waits *Spin // or else: it yields, and this is what ends it

	Unchecked bool   // some pass has no preemption point
	Constant  bool   // its count is a constant
	Lost      bool   // it has too many paths to follow
	Holds     bool   // a loop inside it is tight
	Notes     []Note // why it is not tight

	Hosts         []*ast.FuncDecl // the nosplit functions that it is compiled into
	UnlessInlined bool            // importers may inline its only host
	Pin           ast.Node        // the call that pins its goroutine

	owner    *function
	parent   *Loop
	previous ast.Stmt  // in its block
	iterator *function // that it ranges over, if that is inlined and need not end
	extent   extent
	trips    float64 // with inner loops; 0 if unknown
	plain    bool    // syntax shows that it ends by itself, and soon
	checked  bool    // syntax shows a preemption point in each pass
	assigned bool    // to a loop of the graph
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
)

// A Spin describes the passes that keep a loop going.
type Spin struct {
	Ending Ending
	Form   Form
	Polled []ast.Expr // the reads and calls on which leaving depends
	Names  []string   // what the user calls the variables behind them
	Select *ast.SelectStmt
	Notes  []Note // on each call of a pass
	Works  bool   // a pass does more than look, and count
	Count  uint64 // when it ends late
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
	sources   func() *sources.Index
	decls     map[*types.Func]*ast.FuncDecl
	functions map[ast.Node]*function
	loops     []*Loop
	// hugeArguments holds the parameters for which some call passes a huge constant.
	hugeArguments map[types.Object]int64
	*effects.Result
}

func (f *finder) Targets(call *ast.CallExpr) []walk.Target { return f.sources().Targets(call) }
func (f *finder) Closed(channel ast.Expr) bool             { return f.sources().Closed(channel) }

func run(pass *analysis.Pass) (any, error) {
	if knowledge.IsScheduler(pass.Pkg.Path()) {
		return new(Result), nil
	}
	f := &finder{
		pass: pass, info: pass.TypesInfo,
		compiler:  pass.ResultOf[preempt.Analyzer].(*preempt.Result),
		Result:    pass.ResultOf[effects.Analyzer].(*effects.Result),
		sources:   sync.OnceValue(func() *sources.Index { return sources.New(pass) }),
		decls:     make(map[*types.Func]*ast.FuncDecl),
		functions: make(map[ast.Node]*function),

		hugeArguments: make(map[types.Object]int64),
	}
	shape := f.collect()
	pins := f.findPinned(shape.pinners)
	f.judgeAll(pins)
	for _, loop := range f.loops {
		if choice := idleSelect(loop.Node); choice != nil && loop.Tight == nil && loop.Busy == nil {
			loop.Busy, loop.Waits, loop.Lost = &Spin{Ending: EndsByOther, Form: EmptyDefault, Select: choice}, nil, false
		}
	}
	if shape.nosplit || len(pins) > 0 {
		f.findHosts(pins)
	}
	return &Result{Loops: f.loops}, nil
}
