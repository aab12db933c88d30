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
	Starts      []Start
	Leaks       []Leak
	Races       []Race
	ClosedSends []ClosedSend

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
	Ticks   bool            // a timer wakes it again and again, but nothing can end it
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

// A ClosedSend is a run that panics, by a send on a channel that it has closed.
type ClosedSend struct{ Stack, Close Stack }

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
	Operand int  // which, for such a call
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
		if isTest = isTest || servesTests(root); !isTest || library.StartsItself(root) && sharesWrites(root) {
			contain.Of(pass).Run(root.Pos(), func() { r.explore(library, root, isTest) })
		}
	}
	return r
}

// servesTests reports whether a function is given a testing.TB, or the like.
func servesTests(fn *ssa.Function) bool {
	return slices.ContainsFunc(ssaindex.Outermost(fn).Params, func(param *ssa.Parameter) bool {
		helper, _, _ := types.LookupFieldOrMethod(param.Type(), false, nil, "Helper")
		return helper != nil
	})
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
