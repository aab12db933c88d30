// Package walk follows the paths through a loop or a small function, as if its
// goroutine ran alone, and records what each path tests and changes. A path
// stops at the first operation that lets another goroutine run.
package walk

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/preempt"
)

// A Regime says which operations let another goroutine run.
type Regime uint8

const (
	Cooperative Regime = iota // any preemption point
	Parking                   // only a yield or a park, or a call that may do one
	Pinned                    // only what is known to park or to unpin
	Unyielding                // only channels; it shows what ends a loop that does yield
)

// A Touch says what a function may do to memory that its caller can see.
type Touch uint8

const (
	WritesPlain Touch = iota
	Reads
	Synchronises // it uses atomics, or its body cannot be read
)

// An Effect is what is known of a function whose SSA is not at hand.
type Effect struct {
	Touch   Touch
	Summary *Summary // under the cooperative regime, if there is one
	Polling *Summary // under the parking regime, if it is a getter of shared state
	Pin     int      // +1 if it returns pinned, -1 if it unpins
}

// A Target is a function that a dynamic call can reach.
type Target struct {
	Func    *types.Func // or
	Literal ast.Node    // a function literal, or a range statement for its body
	Wrapped bool        // reached through a wrapper that the compiler generates
}

// A Package answers the questions that go beyond one function.
type Package interface {
	Effect(*types.Func) Effect
	// IsSentinel reports whether a package-level interface is never nil, like io.EOF.
	IsSentinel(types.Object) bool
	// Targets returns all that a call can reach, or nil if the package does not show it.
	Targets(*ast.CallExpr) []Target
	// Closed reports whether the program visibly closes the channel.
	Closed(channel ast.Expr) bool
}

// An Engine walks the functions of one package under one regime.
type Engine struct {
	Regime  Regime
	Preempt *preempt.Result
	Package Package
	Sizes   types.Sizes

	bySyntax  map[ast.Node]*ssa.Function
	functions map[*ssa.Function]*Function
	depth     int
}

// Add makes functions with bodies known to the engine.
func (e *Engine) Add(funcs []*ssa.Function) {
	e.bySyntax = make(map[ast.Node]*ssa.Function, len(funcs))
	e.functions = make(map[*ssa.Function]*Function)
	for _, fn := range funcs {
		if syntax := fn.Syntax(); syntax != nil {
			e.bySyntax[syntax] = fn
		}
	}
}

// Asking returns an engine like e, with nothing walked yet, that asks pkg.
func (e *Engine) Asking(pkg Package) *Engine {
	other := *e
	other.Package, other.functions = pkg, make(map[*ssa.Function]*Function)
	return &other
}

// Built returns the function of a declaration or literal, or nil if it was not added.
func (e *Engine) Built(syntax ast.Node) *ssa.Function { return e.bySyntax[syntax] }

// A Function holds the terms and the paths of one function.
type Function struct {
	SSA   *ssa.Function
	Terms *term.Table
	Loops []*Loop // inner ones first

	engine    *Engine
	innermost []*Loop // by block index
	outside   map[ssa.Value]*term.Term
	origins   map[*term.Term]ssa.Value
	syntax    map[token.Pos]ast.Node
	skips     []ast.Expr // the tests of if statements that end in a continue

	summary    *Summary
	summarised bool
}

// Function returns the state of fn, which must have a body.
func (e *Engine) Function(fn *ssa.Function) *Function {
	f := e.functions[fn]
	if f == nil {
		f = &Function{
			SSA: fn, Terms: term.NewTable(), engine: e,
			outside: make(map[ssa.Value]*term.Term),
			origins: make(map[*term.Term]ssa.Value),
		}
		f.findLoops()
		e.functions[fn] = f
	}
	return f
}

// Param returns the term of a parameter. A receiver is number 0.
func (f *Function) Param(i int) *term.Term { return f.before(f.SSA.Params[i]) }

// Origin returns the value that a symbol stands for.
func (f *Function) Origin(symbol *term.Term) ssa.Value { return f.origins[symbol] }

func (f *Function) kind(t types.Type) term.Kind { return term.KindOf(t, f.engine.Sizes) }
