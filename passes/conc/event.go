package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A node is the index of an event in its graph. Node 0 is the entry.
type node int32

// An event is one step of a function that matters to goroutines.
type event struct {
	Op      op
	Via     via
	Flags   flag
	Outcome outcome // of a return
	Kind    Kind    // of a start

	Obj   object // what is signalled, joined, written or called; a start's own identity
	Name  label  // the method called, the work done, or the function that holds a start
	Count int32  // an Add's amount or a loop's iterations, 0 if unknown; 1 + the parameter that is an exit's status

	Args    list // the objects given to a call or start; the other arms of a select; the starts that a guard is for
	Results list // the objects that a call returns; the variables that tell whether a start took place
	Applied list // the names of the targets that a call has been expanded to

	Within node // the innermost loop or start around it, or 0
	Body   node // the entry of a start's goroutine
	Next   list

	instr  instrID // that of the traced function which leads to it; at a nop, the first that runs there
	leaves list    // the innermost instructions of this package; several if events were merged
	extra  int32   // at a nop, how many instructions run there; at an enter, the number of its [Run]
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
	messaging                     // work that is a write to a stream which the program reads, or to a pipe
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

// runsCode reports whether e stands for instructions of the traced function itself.
func (e *event) runsCode() bool { return e.Op == opNop && e.extra > 0 }

// roots are the objects through which a function meets its caller.
type roots struct {
	Self    object // the closure, whose parts are the captured variables
	Params  []object
	Results []object
}

func (r roots) all() []object { return slices.Concat([]object{r.Self}, r.Params, r.Results) }

// A graph holds events, the lists that they refer to, and their heap.
type graph struct {
	heap
	roots
	events []event

	nodePool   pool[node]
	objectPool pool[object]
	labelPool  pool[label]
	instrPool  pool[instrID]
}

// copyFrom makes g a copy of another graph, in the storage that g has.
func (g *graph) copyFrom(from *graph) {
	g.roots, g.globals = from.roots, from.globals
	g.events, g.cells, g.edges = append(g.events[:0], from.events...), append(g.cells[:0], from.cells...), append(g.edges[:0], from.edges...)
	g.nodePool, g.objectPool = append(g.nodePool[:0], from.nodePool...), append(g.objectPool[:0], from.objectPool...)
	g.labelPool, g.instrPool = append(g.labelPool[:0], from.labelPool...), append(g.instrPool[:0], from.instrPool...)
}

// adopt adds a copy of an event of another graph, with its objects mapped and its nodes shifted.
func (g *graph) adopt(from *graph, e event, rename func(object) object, shift node) *event {
	objects := func(l list) list {
		l = g.objectPool.put(from.objectPool.get(l)...)
		for i, o := range g.objectPool.get(l) {
			g.objectPool[int(l)+i] = rename(o)
		}
		return l
	}
	e.Obj, e.Args, e.Results = rename(e.Obj), objects(e.Args), objects(e.Results)
	e.Applied, e.leaves = g.labelPool.put(from.labelPool.get(e.Applied)...), g.instrPool.put(from.instrPool.get(e.leaves)...)
	e.Next = g.nodePool.put(from.nodePool.get(e.Next)...)
	for i := range g.nodePool.get(e.Next) {
		g.nodePool[int(e.Next)+i] += shift
	}
	return &g.events[g.add(e)]
}

func (g *graph) next(n node) []node        { return g.nodePool.get(g.events[n].Next) }
func (g *graph) args(e *event) []object    { return g.objectPool.get(e.Args) }
func (g *graph) results(e *event) []object { return g.objectPool.get(e.Results) }

func (g *graph) add(e event) node {
	g.events = append(g.events, e)
	return node(len(g.events) - 1)
}

func (g *graph) connect(from, to node) {
	if !slices.Contains(g.next(from), to) {
		g.events[from].Next = g.nodePool.with(g.events[from].Next, to)
	}
}

// redirect replaces the successors of an event.
func (g *graph) redirect(from node, to ...node) { g.events[from].Next = g.nodePool.put(to...) }

// A summary is what callers need of a function: its events, in a graph with
// everything else left out, and the part of its heap that they mention. It never changes.
type summary = graph

// sequence returns a summary in which some events follow one another. Its objects are yet to be made.
func sequence(events ...event) *summary {
	s := &summary{events: []event{{}}, heap: heap{cells: []cell{{}}}}
	for _, e := range events {
		n := s.add(e)
		s.connect(n-1, n)
	}
	return s
}

// A trace is a function's control-flow graph as events, with the summaries of
// its callees spliced in. A goroutine's events hang from its start's Body.
type trace struct {
	graph
	prog   *program
	fn     *ssa.Function
	values map[ssa.Value]object
}

// span returns the instructions that run at n.
func (t *trace) span(n node) []ssa.Instruction {
	if e := &t.events[n]; e.runsCode() {
		return t.prog.from(e.instr)[:e.extra]
	}
	return nil
}

// instrAt returns the instruction of the traced function that leads to n.
func (t *trace) instrAt(n node) ssa.Instruction { return t.prog.instr(t.events[n].instr) }

func (t *trace) leafID(n node) instrID {
	if leaves := t.instrPool.get(t.events[n].leaves); len(leaves) > 0 {
		return leaves[0]
	}
	return 0
}

// leaf returns the innermost instruction of this package that leads to n, or nil.
func (t *trace) leaf(n node) ssa.Instruction { return t.prog.instr(t.leafID(n)) }

func (t *trace) leavesOf(n node) (leaves []ssa.Instruction) {
	for _, id := range t.instrPool.get(t.events[n].leaves) {
		leaves = append(leaves, t.prog.instr(id))
	}
	return leaves
}

// entered returns the function that n enters, if it is an enter.
func (t *trace) entered(n node) Run {
	if e := &t.events[n]; e.Op == opEnter {
		return t.prog.runs.values[e.extra]
	}
	return Run{}
}

// effect names the work that n stands for.
func (t *trace) effect(n node) string {
	if e := &t.events[n]; e.Op == opWork {
		return t.prog.text(e.Name)
	}
	return "a call of code that is out of sight"
}

// erase makes a nop of an event, keeping its place in the graph.
func (t *trace) erase(n node) {
	e := &t.events[n]
	*e = event{Within: e.Within, Next: e.Next, instr: e.instr, Flags: e.Flags & onError}
}

// insertBefore moves the event at n to a new node and puts e in front of it.
func (t *trace) insertBefore(n node, e event) (moved node) {
	moved = t.add(t.events[n])
	e.Within, e.instr, e.Next = t.events[n].Within, t.events[n].instr, t.nodePool.put(moved)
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
	return e.Op == opCall && e.Applied != 0 && !t.has(e.Obj, unknown)
}

// external returns the objects that a caller can reach.
func (t *trace) external() objectSet {
	return t.reach(append(t.all(), t.globalCells()...)...)
}

// prune erases the events that cannot run.
func (t *trace) prune() {
	live := t.setOf()
	for work := make([]node, 1, 64); len(work) > 0; {
		n := work[len(work)-1]
		if work = work[:len(work)-1]; live.lacks(n) {
			live.add(n)
			work = append(append(work, t.next(n)...), t.events[n].Body)
		}
	}
	for n := range node(len(t.events)) {
		if live.lacks(n) {
			t.events[n] = event{Within: t.events[n].Within}
		}
	}
}
