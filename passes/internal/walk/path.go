package walk

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
)

// An End says how a path stops.
type End uint8

const (
	Repeats End = iota // back at the loop's header
	Leaves             // out of the loop, or returns from the function
	Yields             // at something that may let another goroutine run
	Panics             // inside a callee
)

// A Role says what the other outcome of a condition would have led to.
type Role uint8

const (
	Exit       Role = iota // out of the loop
	Gate                   // another way through the loop
	Incidental             // only a callee's slow path, as of a contended lock
)

// A Condition is a test that came out true on a path.
type Condition struct {
	Term *term.Term
	Role Role
	At   ssa.Instruction
}

// A Manner says why a call did not end a path.
type Manner uint8

const (
	NotACall Manner = iota
	Inlined
	Intrinsic
	Leaf
	Nosplit
	NeverParks
)

// A Step is a load or a call on a path.
type Step struct {
	Instr   ssa.Instruction
	Terms   []*term.Term // what it read or tested
	Manner  Manner
	Callee  *types.Func // nil for a literal
	Works   bool        // a call that does more than look
	Records bool        // or only logs, or counts in shared memory
	Locks   bool        // it takes a lock
	Chosen  bool        // it has other targets too
}

// An Index is a bounds check.
type Index struct {
	Value *term.Term
	Limit int64 // an array's length, or else 0
}

// A Path is one way through a pass of a loop, or through a function. The
// search is depth first, so paths under way append to shared arrays.
type Path struct {
	End        End
	Conditions []Condition
	Memory     term.Memory
	Next       map[*term.Term]*term.Term // when it repeats: the new value of each phi's symbol
	Results    []*term.Term
	Blocks     []*ssa.BasicBlock
	Steps      []Step
	Indexes    []Index
	Inner      []*Loop
	Locks      bool            // it takes a lock, or changes an atomic variable
	Stop       ssa.Instruction // when it yields: where, and
	Why        string          // why
	Doubt      bool            // or whether it does is not known

	tests    []*term.Term
	deferred []*ssa.Defer
}

// Tests returns the terms of the path's conditions, which callers must not change.
func (p *Path) Tests() []*term.Term { return slices.Clip(p.tests) }

// extend appends to a copy.
func extend[E any](list []E, more ...E) []E { return append(slices.Clip(list), more...) }

func (p Path) writing(address, value *term.Term) Path {
	p.Memory = append(p.Memory, term.Write{Address: address, Value: value})
	p.Locks = p.Locks || address.IsAtomic() && address.Name != StreamState
	return p
}

func (p Path) after(step Step) Path {
	p.Steps = append(p.Steps, step)
	return p
}

// assuming adds conditions, and reports whether the path is still possible.
func (p Path) assuming(terms *term.Table, role Role, at ssa.Instruction, tests ...*term.Term) (Path, bool) {
	if !terms.Admits(p.tests, tests...) {
		return p, false
	}
	for _, test := range tests {
		if !test.IsTrue() {
			p.Conditions, p.tests = append(p.Conditions, Condition{test, role, at}), append(p.tests, test)
		}
	}
	return p, true
}

// detached returns a copy that later paths cannot overwrite.
func (p Path) detached() *Path {
	p.Conditions, p.tests, p.Memory = slices.Clone(p.Conditions), slices.Clone(p.tests), slices.Clone(p.Memory)
	p.Blocks, p.Steps, p.Indexes, p.Inner = slices.Clone(p.Blocks), slices.Clone(p.Steps), slices.Clone(p.Indexes), slices.Clone(p.Inner)
	return &p
}
