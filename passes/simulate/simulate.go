// Package simulate answers: can this goroutine be left blocked, and can these two
// accesses happen with no order between them?
//
// It runs each function that starts a goroutine on an abstract machine, many
// times, with a fixed seed. What the function makes is concrete: variables,
// channels with their capacities, closures, locks. What it is given, and what a
// call that is out of sight returns, is a symbol, on which both outcomes of a test
// are tried. Vector clocks give happens-before, and a leak is found by
// reachability, as the runtime finds one.
//
// A run is a witness, so the answer is yes or unknown, never no. Whatever code
// that is not run can reach is exposed: that code may wake a goroutine which waits
// on it, and may order two accesses.
package simulate

import (
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bytecode"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer computes nothing until [Of] is called.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpsimulate",
	Doc:        "run functions that start goroutines on an abstract machine",
	Requires:   []*analysis.Analyzer{bytecode.Analyzer, contain.Analyzer, ssaindex.Analyzer},
	ResultType: reflect.TypeFor[func() *Result](),
	Run: func(pass *analysis.Pass) (any, error) {
		return sync.OnceValue(func() *Result { return simulate(pass) }), nil
	},
}

// Of returns the result of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) *Result { return pass.ResultOf[Analyzer].(func() *Result)() }

// A Result is what the runs of one package showed.
type Result struct {
	Starts []Start
	Leaks  []Leak
	Races  []Race

	startIndex   map[ssa.Instruction]int
	leaking      map[ssa.Instruction]bool
	closedFields func() map[*types.Var]bool
}

// A Start is an instruction that starts a goroutine, or calls another package to.
type Start struct {
	Instr ssa.Instruction
	Runs  int // how many goroutines of it were run
}

// A Stack is the calls that a goroutine is in, outermost first. It has only
// those of this package: the last may lead into another.
type Stack struct {
	Instrs  []ssa.Instruction
	Foreign string // the function of another package that it ends in, if any
}

// Last returns the innermost instruction, or nil.
func (s Stack) Last() ssa.Instruction {
	if len(s.Instrs) == 0 {
		return nil
	}
	return s.Instrs[len(s.Instrs)-1]
}

// A Leak is a run after which a goroutine stays blocked.
type Leak struct {
	Root      *ssa.Function
	Start     ssa.Instruction
	Blocked   Stack
	Operation Operation
	Made      Stack // of what it waits on
	Capacity  int64 // of that, if it is a channel
	Cause     Cause

	Path    []Decision
	Exit    ssa.Instruction // the return of the root or the closer; nil if that never returns
	Closer  *ssa.Function   // the method that was called on the root's object afterwards, if one was
	Partner ssa.Instruction // the return of that partner
	Starter bool            // it is the root that stays blocked, and Exit is the return of the goroutine
}

// A Cause is a reason why nothing wakes a goroutine, other than that its partners have gone.
type Cause uint8

const (
	Abandoned   Cause = iota
	Stopped           // its timer or ticker was
	Uncancelled       // its context is
	Deserted          // the goroutine that was its partner has returned
	Deadlocked        // the root is blocked too
)

// A Decision is a branch or a select case that the root took.
type Decision struct {
	Instr ssa.Instruction // an *ssa.If or an *ssa.Select
	Side  int             // the successor or the case; -1 for default
}

// A Race is a run with two accesses of which neither happens before the other.
type Race struct {
	Root *ssa.Function
	// First is by the goroutine that was started later.
	First, Second Access
}

// An Access is a read or a write.
type Access struct {
	Start   ssa.Instruction // nil for the root
	Starter bool            // its goroutine started the other's
	Origin  Stack           // of its starter, at the start
	Stack   Stack
	Writes  bool
	Library bool // it is a call that changes a library object
	Locked  bool
	Reading bool // all the locks that it holds are for reading
}

func simulate(pass *analysis.Pass) *Result {
	r := &Result{startIndex: map[ssa.Instruction]int{}, leaking: map[ssa.Instruction]bool{}}
	program, library := ssaindex.Of(pass).Program(), bytecode.Of(pass)
	r.closedFields = sync.OnceValue(func() map[*types.Var]bool { return closedFields(program) })
	var roots []*ssa.Function
	for _, fn := range program.Funcs {
		for instr := range ssaindex.Instructions[ssa.CallInstruction](fn) {
			if bytecode.IsStart(instr) {
				r.addStart(instr)
			}
		}
		if t := library.Traits(fn); t.Launch > 0 && fn.Syntax() != nil && !ssaindex.IsLoopBody(fn) && library.StartsWithin(fn, followedToStart) {
			roots = append(roots, fn)
		}
	}
	// The function nearest to a start explains a leak best.
	slices.SortStableFunc(roots, func(a, b *ssa.Function) int { return int(library.Traits(a).Launch - library.Traits(b).Launch) })
	for _, root := range roots {
		isTest := ssaindex.InTestFile(pass.Fset, root.Pos())
		if !isTest || library.StartsItself(root) && sharesWrites(root) {
			contain.Of(pass).Run(root.Pos(), func() { r.explore(library, root, isTest) })
		}
	}
	return r
}

// sharesWrites reports whether a literal in fn stores through what it captures, or captures a variable that is assigned again.
func sharesWrites(fn *ssa.Function) bool {
	var isCaptured func(ssa.Value) bool
	isCaptured = func(v ssa.Value) bool {
		switch v := v.(type) {
		case *ssa.FieldAddr:
			return isCaptured(v.X)
		case *ssa.IndexAddr:
			return isCaptured(v.X)
		case *ssa.UnOp:
			return isCaptured(v.X)
		case *ssa.Alloc:
			stores, captured := 0, false
			for _, user := range *v.Referrers() {
				_, isClosure := user.(*ssa.MakeClosure)
				if store, ok := user.(*ssa.Store); ok && store.Addr == v {
					stores++
				}
				captured = captured || isClosure
			}
			return captured && stores > 1
		}
		_, isFree := v.(*ssa.FreeVar)
		return isFree
	}
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if isCaptured(instr.Addr) {
				return true
			}
		case *ssa.MapUpdate:
			if isCaptured(instr.Map) {
				return true
			}
		}
	}
	return slices.ContainsFunc(fn.AnonFuncs, sharesWrites)
}

func (r *Result) addStart(instr ssa.Instruction) *Start {
	i, known := r.startIndex[instr]
	if !known {
		i, r.Starts = len(r.Starts), append(r.Starts, Start{Instr: instr})
		r.startIndex[instr] = i
	}
	return &r.Starts[i]
}

func stackOf(points []point) Stack {
	var s Stack
	for _, p := range points {
		if instr := p.source(); instr != nil {
			s.Instrs, s.Foreign = append(s.Instrs, instr), ""
		} else if s.Foreign == "" {
			s.Foreign = p.code.Declaration
		}
	}
	return s
}

// startOf returns the instruction that is best said to start g: the call that is
// given the func literal which g is in, or else the innermost one of this package.
func startOf(g *goroutine, at []point) ssa.Instruction {
	for ; g != nil && g.id > 0; g = g.parent {
		origin := stackOf(g.origin).Instrs
		for _, instr := range slices.Backward(stackOf(at).Instrs) {
			if i := slices.IndexFunc(origin, func(call ssa.Instruction) bool { return call.Parent() == instr.Parent().Parent() }); i >= 0 {
				return origin[i]
			}
		}
		if i := slices.IndexFunc(origin, passesFunc); i >= 0 && !startsOwnCode(origin[len(origin)-1], at) {
			return origin[i]
		}
		if len(origin) > 0 {
			return origin[len(origin)-1]
		}
	}
	return nil
}

func passesFunc(instr ssa.Instruction) bool {
	call, ok := instr.(ssa.CallInstruction)
	return ok && slices.ContainsFunc(call.Common().Args, func(arg ssa.Value) bool {
		_, isFunc := arg.Type().Underlying().(*types.Signature)
		return isFunc
	})
}

// startsOwnCode reports whether a goroutine is in code that its start names, and not in a func that was handed in.
func startsOwnCode(start ssa.Instruction, at []point) bool {
	call, ok := start.(ssa.CallInstruction)
	if !ok || len(at) == 0 {
		return true
	}
	isDynamic := func(instr ssa.Instruction) bool {
		call, ok := instr.(ssa.CallInstruction)
		return ok && !call.Common().IsInvoke() && call.Common().StaticCallee() == nil && ssaindex.Builtin(call.Common()) == ""
	}
	stack := stackOf(at)
	return stack.Foreign != "" || len(stack.Instrs) == 0 || !isDynamic(call) && !slices.ContainsFunc(stack.Instrs[:len(stack.Instrs)-1], isDynamic)
}

func (m *machine) started(g *goroutine) {
	if start := startOf(g, nil); start != nil {
		m.addStart(start).Runs++
	}
}

// leaked records that stuck stays blocked, and puts that down to the start of g.
func (m *machine) leaked(g, stuck *goroutine) {
	at := stuck.points()
	if stuck.deferred.code != nil {
		at[len(at)-1] = stuck.deferred
	}
	start, root := startOf(g, at), m.goroutines[0]
	if m.closed && m.isClosedElsewhere(stuck) {
		return
	}
	if start == nil || m.leaking[start] {
		return
	}
	// A root that is blocked itself is credible only beside its own goroutines.
	if root.state == blocked && (len(g.origin) > 1 || stackOf(at).Foreign != "" || stackOf(root.points()).Foreign != "") {
		return
	}
	m.leaking[start] = true
	leak := Leak{Root: m.root, Start: start, Blocked: stackOf(at), Operation: stuck.wait.operation, Exit: root.exit.source(), Starter: g != stuck}
	if m.closed {
		leak.Closer = m.closer
	}
	if leak.Starter {
		leak.Exit = g.exit.source()
	} else if root.state == blocked {
		leak.Cause = Deadlocked
	}
	for _, d := range root.path {
		leak.Path = append(leak.Path, Decision{d.source(), d.side})
	}
	for _, h := range slices.Backward(stuck.wait.objects) {
		switch h := h.(type) {
		case *channel:
			if h.made != nil {
				leak.Made, leak.Capacity = stackOf(h.made), h.capacity
			}
			if h.stopped && len(stuck.wait.objects) == 1 {
				leak.Cause = Stopped
			} else if h.context != nil && h.made != nil {
				leak.Cause = Uncancelled
			} else if p := h.partnerOf(stuck); p != nil && p.id > 0 && p.state == finished && leak.Cause == Abandoned && !leak.Starter {
				leak.Cause, leak.Partner = Deserted, p.exit.source()
			}
		case *pipeEnd:
			leak.Made = stackOf(h.made)
		}
	}
	m.Leaks = append(m.Leaks, leak)
}

func (m *machine) raced(a, b access) {
	if a.by.id < b.by.id {
		a, b = b, a
	}
	if p := pairOf(&a, &b); !m.races[p] {
		m.races[p] = true
		if first, second := describe(a, b), describe(b, a); m.isInScope(first) && m.isInScope(second) {
			m.found = append(m.found, race{p, Race{m.root, first, second}})
		}
	}
}

// isInScope keeps to the goroutines that the root itself starts. Further off, too
// much depends on states that the run has made up. In a test the access must be its own too.
func (m *machine) isInScope(a Access) bool {
	isRoots := func(instr ssa.Instruction) bool {
		fn := instr.Parent()
		for fn != nil && fn != m.root {
			fn = fn.Parent()
		}
		return fn != nil
	}
	if m.isTest && (a.Stack.Foreign != "" || a.Stack.Last() == nil || !isRoots(a.Stack.Last()) || a.Start != a.Origin.Last()) {
		return false
	}
	return a.Start == nil || isRoots(a.Start)
}

func describe(a, other access) Access {
	return Access{
		Start: startOf(a.by, a.stack), Starter: other.by.parent == a.by, Origin: stackOf(a.by.origin), Stack: stackOf(a.stack),
		Writes: a.kind != reads, Library: a.kind == changes, Locked: len(a.held) > 0,
		Reading: len(a.held) > 0 && !slices.ContainsFunc(a.held, func(h hold) bool { return !h.reading }),
	}
}
