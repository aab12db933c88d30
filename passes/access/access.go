// Package access answers which memory a function reads and writes: which
// variable, which field, which part of an array, and under which locks.
//
// The answers are in terms of places, paths from an SSA value into memory. A
// call has the accesses of its callee, restated for the caller's operands.
// Functions are summarised bottom-up, and cross the user's packages as facts.
// For libraries the accesses come from the contracts in package knowledge. What
// cannot be followed, or does not fit a summary, is an access marked [Unseen].
package access

import (
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/scc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer's result is a *Result.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpaccess",
	Doc:        "find the memory that functions read and write",
	Requires:   []*analysis.Analyzer{place.Analyzer, conc.Analyzer, contain.Analyzer, flow.Analyzer, ssaindex.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(fact)},
	Run:        run,
}

// A Result answers on demand, for the SSA of package ssaindex. It is safe for concurrent use.
type Result struct {
	*place.Result
	pass       *analysis.Pass
	goroutines *conc.Result

	mu        sync.Mutex
	summaries *scc.Summaries[*ssa.Function, []Access]
	imports   map[*types.Func]*imported
	held      map[*ssa.Function]map[ssa.Instruction][]Place
	wrappers  map[*ssa.Function]*LockOp
	waiting   map[*ssa.Function]bool
	refilling map[*ssa.Function][]refill
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{
		Result: pass.ResultOf[place.Analyzer].(*place.Result), pass: pass, goroutines: pass.ResultOf[conc.Analyzer].(*conc.Result),
		imports: map[*types.Func]*imported{}, held: map[*ssa.Function]map[ssa.Instruction][]Place{},
		wrappers: map[*ssa.Function]*LockOp{}, waiting: map[*ssa.Function]bool{}, refilling: map[*ssa.Function][]refill{},
	}
	r.summaries = scc.NewSummaries(scc.Rules[*ssa.Function, []Access]{
		Next: r.callees, Summarize: r.summarize, MaxSweeps: 2, Widen: widen,
		Compare: func(a, b *ssa.Function) int { return r.program().Compare(a, b) },
		Equal:   func(old, new []Access) bool { return len(old) == len(new) },
	})
	for fn := range ssaindex.Exported(pass) {
		contain.Of(pass).Run(fn.Pos(), func() { r.export(fn) })
	}
	return r, nil
}

func (r *Result) program() *ssaindex.Program { return ssaindex.Of(r.pass).Program() }

// The names of package place that accesses are stated in.
type (
	Place = place.Place
	Step  = place.Step
	Key   = place.Key
)

const (
	Field   = place.Field
	Window  = place.Window
	Index   = place.Index
	Follow  = place.Follow
	Unknown = place.Unknown
	End     = place.End
)

// A Mode says how memory is accessed. The zero Mode is a plain read.
type Mode uint16

const (
	Write    Mode = 1 << iota
	Append        // it writes past the end of the slice, if there is room
	Atomic        // by package sync or sync/atomic
	Opaque        // code elsewhere is handed the place, and may read any part of it
	Unseen        // there may be reads and writes that are not listed; with no place, of globals
	Contents      // through a slice or a map
	Lazy          // a write that happens only while the place is zero
	Library       // known from a contract, not from a body
	Callback      // in a closure that is handed on, and runs at some other time
	Async         // on a goroutine that may outlive the instruction
	Sent          // by whoever receives the place from a channel, while the sender goes on
)

// An Access is a read or a write of a place.
type Access struct {
	Place Place
	Mode  Mode
	Locks []Place // that may be held; the zero Place stands for a lock that has no name here
	Trail *Trail

	// Stored is the slice that a write stores, if it stores one.
	Stored *Place
	// Handed is the operand through which the place was last passed on, if it was.
	Handed Operand
}

// Is reports whether the access has any of the given modes.
func (a Access) Is(modes Mode) bool { return a.Mode&modes != 0 }

// IsGap reports whether a is no known access, but the mark of some that were left out.
func (a Access) IsGap() bool { return a.Mode&(Unseen|Opaque) == Unseen }

// HoldsOwnLock reports whether a lock that may be held is reached from the same root as the place.
func (a Access) HoldsOwnLock() bool {
	return slices.ContainsFunc(a.Locks, func(lock Place) bool { return lock.Root == a.Place.Root })
}

// An Operand is a value as an instruction uses it. For a call, Index counts the
// receiver first.
type Operand struct {
	Instr ssa.Instruction
	Index int
	Value ssa.Value
}

// A Trail is the chain of instructions that leads to an access, outermost first.
type Trail struct {
	Instr ssa.Instruction
	Next  *Trail
}

// Instrs returns the chain as a slice.
func (t *Trail) Instrs() []ssa.Instruction {
	var instrs []ssa.Instruction
	for ; t != nil; t = t.Next {
		instrs = append(instrs, t.Instr)
	}
	return instrs
}

// Changes returns those accesses of an instruction that may be writes: its own,
// and those of the functions that it calls and the goroutines that it starts.
func (r *Result) Changes(instr ssa.Instruction) (changes []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := r.at(instr)
	r.all(instr, nil, func(access Access) {
		if access.Is(Write | Append | Unseen | Sent) {
			changes = append(changes, at.place(access))
		}
	})
	return changes
}

// Accesses returns all that an instruction does to memory on its own goroutine.
func (r *Result) Accesses(instr ssa.Instruction) (accesses []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := r.at(instr)
	r.all(instr, nil, func(access Access) {
		if !access.Is(Async) {
			accesses = append(accesses, at.place(access))
		}
	})
	return accesses
}

// Uses returns the accesses of a goroutine. Their trails begin on that
// goroutine, or in the helper that starts it.
func (r *Result) Uses(launch conc.Launch) (uses []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.launched(launch.Instr, []conc.Launch{launch}, nil, nil, func(use Access) { uses = append(uses, use) })
	return uses
}

// Received returns the accesses of whoever receives a value.
func (r *Result) Received(value Operand) (accesses []Access) {
	r.handed(value, Opaque, func(access Access) { accesses = append(accesses, access) })
	return accesses
}
