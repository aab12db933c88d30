// Package walk follows the paths through a loop or a small function, as if its
// goroutine ran alone, and records what each path tests and changes. A path
// stops at the first operation that lets another goroutine run.
package walk

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/closes"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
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
	Polling *Summary // under the parking regime, if it can return at once
	Waits   bool     // its body was read, and there is no such summary
	Endless bool     // it is, or returns, an iterator that goes on at once for as long as it is let
	Pin     int      // +1 if it returns pinned, -1 if it unpins
}

// A Package answers the questions that go beyond one function.
type Package interface {
	Effect(*types.Func) Effect
	// IsSentinel reports whether a package-level interface is never nil, like io.EOF.
	IsSentinel(types.Object) bool
}

// An Engine walks the functions of one program under one regime. It is not safe for concurrent use.
type Engine struct {
	Regime  Regime
	Program *ssaindex.Program
	Syntax  ssaindex.Syntax
	Preempt *preempt.Result
	Package Package
	Sizes   types.Sizes
	// Closes, with its index of flow, traces values through the package. If it is
	// nil, what is found of a function rests on its static callees alone.
	Closes func(token.Pos) *closes.Index

	// Suppose is a channel that is taken to get closed, whatever the package shows.
	Suppose ssa.Value
	// Yield is the parameter of an iterator, and Body the loop body that it stands
	// for. With no Body, it only asks for more.
	Yield *ssa.Parameter
	Body  *ssa.Function

	current   *Function // keeping all would take more memory than their SSA
	summaries map[*ssa.Function]*Summary
	tables    []*term.Table // for the summary that is being made at each depth
	depth     int
	names     map[fmt.Stringer]string
}

// Fork returns an engine with the settings of e, and nothing walked yet.
func (e *Engine) Fork() *Engine {
	other := *e
	other.current, other.summaries, other.tables, other.names = nil, nil, nil, nil
	return &other
}

// Resume returns an engine that goes on with the summaries of e, which must not be used meanwhile.
func (e *Engine) Resume() *Engine {
	other := e.Fork()
	other.summaries = maps.Clone(e.summaries)
	return other
}

// name spells a function, a global or a type.
func (e *Engine) name(of fmt.Stringer) string {
	name, known := e.names[of]
	if !known {
		if e.names == nil {
			e.names = map[fmt.Stringer]string{}
		}
		name = of.String()
		e.names[of] = name
	}
	return name
}

// A Function holds the terms and the paths of one function.
type Function struct {
	SSA   *ssa.Function
	Terms *term.Table
	Loops []*Loop // inner ones first
	Body  *Loop   // the function itself as a loop, if it is the body of a range over a function

	engine  *Engine
	forest  *ssaindex.Forest
	loops   map[*ssaindex.Natural]*Loop
	outside map[ssa.Value]*term.Term
	origins map[*term.Term]ssa.Value
}

// Function returns the state of fn, which must have a body. It lasts until another is asked for.
func (e *Engine) Function(fn *ssa.Function) *Function {
	if e.current == nil || e.current.SSA != fn {
		e.current = e.newFunction(fn, term.NewTable())
	}
	return e.current
}

func (e *Engine) newFunction(fn *ssa.Function, terms *term.Table) *Function {
	f := &Function{
		SSA: fn, Terms: terms, engine: e,
		outside: make(map[ssa.Value]*term.Term),
		origins: make(map[*term.Term]ssa.Value),
	}
	f.findLoops()

	return f
}

// Param returns the term of a parameter. A receiver is number 0.
func (f *Function) Param(i int) *term.Term { return f.before(f.SSA.Params[i]) }

// Origin returns the value that a symbol stands for.
func (f *Function) Origin(symbol *term.Term) ssa.Value { return f.origins[symbol] }

func (f *Function) closes() *closes.Index { return f.engine.Closes(f.SSA.Pos()) }

func (f *Function) kind(t types.Type) term.Kind { return term.KindOf(t, f.engine.Sizes) }
