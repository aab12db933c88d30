package preempt

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// The inliner's constants, from cmd/compile/internal/inline/inl.go.
const (
	inlineBudget      = 80
	realCallCost      = 57
	parameterCallCost = 17
	closureCost       = 15
	calledOnceBudget  = 800
	bigCallerNodes    = 5000
	bigCallerBudget   = 20
)

// spillingCost is the cost above which a leaf may spill so many registers that
// nothing is claimed about its frame.
const spillingCost = 800

// A body is what one walk of a function of this package found.
type body struct {
	summary
	big       bool                   // the compiler inlines only the cheapest callees into it
	captures  bool                   // it uses variables of a function around it
	rounds    map[ast.Stmt]paths     // for each loop, from its head back to its head
	postponed map[*ast.CallExpr]bool // the calls of go and defer statements
}

// A walker visits a body in the order of execution. It counts the nodes that
// the compiler makes of it, notes the calls that it emits, and follows paths.
type walker struct {
	*model
	*body
	fn        ast.Node
	signature *types.Signature
	nodes     int   // what decides whether the function is big
	scalars   int   // variables that can live in registers
	here      paths // from the entry, or from the head of the innermost loop
	guards    []guard
	jumps     []jump // those whose target has not been reached yet
}

// bodyOf walks an *ast.FuncDecl or *ast.FuncLit, once.
func (m *model) bodyOf(fn ast.Node) *body {
	if b, ok := m.bodies[fn]; ok {
		return b
	}
	m.bodies[fn] = &body{summary: *ordinary} // for recursion, and if the walk panics
	w := m.walk(fn, false)
	if w.nodes >= bigCallerNodes {
		w = m.walk(fn, true)
	}
	w.conclude()
	m.bodies[fn] = w.body
	return w.body
}

func (m *model) walk(fn ast.Node, big bool) *walker {
	w := &walker{model: m, body: &body{big: big}, fn: fn, here: start}
	switch fn := fn.(type) {
	case *ast.FuncDecl:
		w.signature = m.info.Defs[fn.Name].Type().(*types.Signature)
		for _, directive := range m.directives(fn) {
			w.directive(directive)
		}
		w.stmts(fn.Body.List)
	case *ast.FuncLit:
		w.signature = m.info.TypeOf(fn).(*types.Signature)
		w.stmts(fn.Body.List)
	}
	return w
}

func (w *walker) directive(verb string) {
	switch verb {
	case "nosplit":
		w.Nosplit = true
	case "noinline", "cgo_unsafe_args", "uintptrkeepalive", "uintptrescapes", "yeswritebarrierrec":
		w.forbidInlining("it is marked go:" + verb)
	}
}

func (w *walker) conclude() {
	w.Levels = w.here.or(w.land(token.RETURN, "")).levels
	for _, backward := range w.jumps {
		w.Levels |= w.Levels.then(backward.paths.levels)
	}
	w.Points = w.Levels.frequency()

	budget := inlineBudget
	if _, ok := w.fn.(*ast.FuncLit); ok {
		budget = calledOnceBudget
	}
	if w.Barred = w.NotInlinable != ""; !w.Barred {
		if w.Inlinable = w.fits(budget); w.Inlinable == No {
			w.NotInlinable = fmt.Sprintf("its cost of %d is over the budget of %d", w.Cost, budget)
		}
	}

	switch {
	case w.Nosplit:
		w.StackCheck = No
	case w.Locals >= w.arch.LeafLocals:
		w.StackCheck = Yes
	case w.Calls == No && (w.Compares || w.Cost > spillingCost):
		w.StackCheck = TooClose
	default:
		w.StackCheck = w.Calls
	}
}

func (s *summary) fits(budget int) Answer {
	switch {
	case s.Cost+s.Slack <= budget:
		return Yes
	case s.Cost-s.Slack > budget:
		return No
	}
	return TooClose
}

// count adds nodes, each of which costs one.
func (w *walker) count(nodes int) {
	w.nodes += nodes
	w.Cost += nodes
}

func (w *walker) forbidInlining(reason string) {
	if w.NotInlinable == "" {
		w.NotInlinable = reason
	}
}

// emit notes a hidden call of the runtime, if op is not nil.
func (w *walker) emit(at ast.Node, op *operation) {
	if op != nil {
		w.noteCall(Yes)
		w.Retains = w.Retains || op != uncheckedCall
		w.cross(op.levels, witness{at: at, op: op})
	}
}

// noteCall notes whether a call instruction is emitted here.
func (w *walker) noteCall(emitted Answer) {
	if w.here.levels != 0 && w.Calls != Yes && emitted != No {
		w.Calls = emitted
	}
}

func (w *walker) cross(l levels, evidence witness) {
	if l&certain == 0 {
		evidence = witness{}
	}
	w.here = w.here.then(paths{l, evidence})
}

// reserve makes room in the frame for a value, unless it lives in registers.
func (w *walker) reserve(t types.Type) {
	if l := w.layoutOf(t); !l.registers {
		w.Locals += l.size
	} else if w.scalars++; w.scalars > w.arch.SpillsFrom {
		w.Locals += w.arch.WordSize
	}
}
