package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A node is the index of an event in its graph. Node 0 is the entry.
type node int32

// An event is one step of a function that matters to goroutines.
type event struct {
	Op    op
	Via   via
	Flags flag

	Obj     object   // what is signalled, joined, written or called; a start's own identity
	Args    []object // of a call or start; the other arms of a select; the starts that a guard is for
	Results []object // of a call
	Conds   []object // the variables that tell whether a start took place
	Name    string   // the method called, the work done, or the function that holds a start
	Applied []string // the targets that a call has been expanded to
	Count   int      // an Add's amount or a loop's rounds, 0 if unknown; 1 + the parameter that is an exit's status
	Outcome outcome  // of a return
	Kind    Kind     // of a start

	Within node // the innermost loop or start around it, or 0
	Body   node // the entry of a start's goroutine
	Next   []node

	instr  ssa.Instruction   // the instruction of the traced function that leads to it
	leaves []ssa.Instruction // the innermost instructions of this package; several if events were merged
	span   []ssa.Instruction // the instructions that run at a nop
	run    Run               // of an enter
}

type op uint8

const (
	opNop op = iota

	// Only the position of these relative to the others matters.
	opWork   // an outward effect
	opOpaque // a call of code that is out of sight
	opEnter  // a goroutine enters a function of this package

	opLoop // the head of a loop
	opStart
	opAdd
	opSignal
	opJoin
	opCall   // through a func value or an interface
	opGuard  // a branch that may test whether some starts took place
	opIdle   // waits for a server to stop, or for the user
	opFault  // leaves a loop because of an error
	opDoomed // the program goes on, but towards a failure status
	opExit   // os.Exit with a status that can be 0
	opReturn
	opEnd // of a goroutine
)

func (o op) passive() bool { return o <= opEnter }

// A via is the means of a signal or a join.
type via uint8

const (
	viaNone    via = iota
	viaGroup       // Done, and Wait
	viaMessage     // a send, and a receive
	viaClose       // close or cancel, and the end of a range
	viaSlot        // the release of a semaphore or lock, and taking it
	viaCond
	viaStore // an atomic store, and a loop that polls
	viaEOF   // the Close of a stream
	viaServer
	viaSubtest
	viaOnce // the end of the func that Do runs, and a call of Do
)

type flag uint16

const (
	onError      flag = 1 << iota // lies on a branch that handles an error
	selected                      // an arm of a select
	polling                       // ... that has a default
	ranged                        // a receive in a loop that goes on until the channel is closed
	carrying                      // a receive whose value is used
	presumed                      // a join that a helper makes on some paths only, or a call that may be a server
	logging                       // work that is a line in a log
	printed                       // ... that fmt writes to standard error
	sticky                        // a doom that outlives the function's result
	borrowed                      // a signal that a dependency gives, which is trusted to be timely
	deferredCall                  // a nop at which a deferred call begins
	stoppable                     // the start of a timer whose handle is kept
	alongside                     // it ran in a goroutine that was always joined, and is now the function's own
	blind                         // an opaque call that could do anything, even signal or never return
)

// An outcome is what is known of an error, exit status or bool.
type outcome uint8

const (
	either outcome = iota
	zero
	nonZero
)

// isPlain reports whether a signal or join is of a means that exists to tell of
// a goroutine's progress. A store, a Close and a Do mostly have another purpose.
func (v via) isPlain() bool { return v != viaStore && v != viaEOF && v != viaOnce }

func (e *event) is(flags flag) bool { return e.Flags&flags != 0 }

// effect names the work that e stands for.
func (e *event) effect() string {
	if e.Op != opWork {
		return "a call of code that is out of sight"
	}
	return e.Name
}

func (e *event) leaf() ssa.Instruction {
	if len(e.leaves) == 0 {
		return nil
	}
	return e.leaves[0]
}

// renamed returns a copy of e whose objects have been mapped.
func (e event) renamed(rename func(object) object) event {
	e.Obj, e.Args = rename(e.Obj), renameAll(e.Args, rename)
	e.Results, e.Conds = renameAll(e.Results, rename), renameAll(e.Conds, rename)
	return e
}

func renameAll(objects []object, rename func(object) object) []object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		objects[i] = rename(o)
	}
	return objects
}

// roots are the objects through which a function meets its caller.
type roots struct {
	Self    object // the closure, whose parts are the captured variables
	Params  []object
	Results []object
}

func (r roots) all() []object { return slices.Concat([]object{r.Self}, r.Params, r.Results) }

// A summary is what callers need of a function: its events, in a graph with
// everything else left out, and the part of its heap that they mention.
type summary struct {
	Events []event
	Cells  []cell
	Roots  roots
}

// A trace is a function's control-flow graph as events, with the summaries of
// its callees spliced in. A goroutine's events hang from its start's Body.
type trace struct {
	heap
	roots
	fn     *ssa.Function
	events []event
	values map[ssa.Value]object
}

func (t *trace) add(e event) node {
	t.events = append(t.events, e)
	return node(len(t.events) - 1)
}

func (t *trace) connect(from, to node) {
	if e := &t.events[from]; !slices.Contains(e.Next, to) {
		e.Next = append(e.Next, to)
	}
}

// erase makes a nop of an event, keeping its place in the graph.
func (t *trace) erase(n node) {
	e := &t.events[n]
	*e = event{Within: e.Within, Next: e.Next, instr: e.instr, Flags: e.Flags & onError}
}

// insertBefore moves the event at n to a new node and puts e in front of it.
func (t *trace) insertBefore(n node, e event) (moved node) {
	moved = t.add(t.events[n])
	e.Within, e.instr, e.Next = t.events[n].Within, t.events[n].instr, []node{moved}
	t.events[n] = e
	return moved
}

// nodes returns the events with an op, in order.
func (t *trace) nodes(o op) []node {
	var found []node
	for i := range t.events {
		if t.events[i].Op == o {
			found = append(found, node(i))
		}
	}
	return found
}

// owner returns the start of the goroutine that runs n, or 0 for the function's own.
func (t *trace) owner(n node) node {
	for n = t.events[n].Within; n != 0 && t.events[n].Op != opStart; {
		n = t.events[n].Within
	}
	return n
}

// inside reports whether n lies in a loop or goroutine, at any depth.
func (t *trace) inside(n, region node) bool {
	for n != 0 && n != region {
		n = t.events[n].Within
	}
	return n == region
}

// loop returns the innermost loop of its own goroutine around n, or 0.
func (t *trace) loop(n node) node {
	for n = t.events[n].Within; n != 0 && t.events[n].Op != opStart; n = t.events[n].Within {
		if t.events[n].Op == opLoop {
			return n
		}
	}
	return 0
}

// expanded reports whether e is a call all of whose targets are in the graph.
func (t *trace) expanded(e *event) bool {
	return e.Op == opCall && len(e.Applied) > 0 && !t.has(e.Obj, unknown)
}

// external returns the objects that a caller can reach.
func (t *trace) external() objectSet {
	return t.reach(append(t.all(), t.globalCells()...)...)
}

// prune erases the events that cannot run.
func (t *trace) prune() {
	live := make([]bool, len(t.events))
	for work := []node{0}; len(work) > 0; work = work[1:] {
		if n := work[0]; !live[n] {
			live[n] = true
			work = append(work, t.events[n].Next...)
			if t.events[n].Op == opStart {
				work = append(work, t.events[n].Body)
			}
		}
	}
	for i := range t.events {
		if !live[i] {
			t.events[i] = event{Within: t.events[i].Within}
		}
	}
}
