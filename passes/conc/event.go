package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Node is the index of an event in its graph. Node 0 is the entry.
type Node int32

// An event is one step of a function that matters to goroutines.
type event struct {
	Op      op
	Via     via
	Flags   flag
	Outcome outcome // of a return
	Kind    Kind    // of a start

	Obj   Object // what is signalled, joined, written or called; a start's own identity
	Name  label  // the method called, the work done, or the function that holds a start
	Count int32  // an Add's amount or a loop's iterations, 0 if unknown; 1 + the parameter that is an exit's status

	Args    list // the objects given to a call or start; the other arms of a select; the starts that a guard is for
	Results list // the objects that a call returns; the variables that tell whether a start took place
	Applied list // the names of the targets that a call has been expanded to

	Within Node // the innermost loop or start around it, or 0
	Body   Node // the entry of a start's goroutine
	Next   list

	instr  instrID // that of the traced function which leads to it; at a nop, the first that runs there
	leaves list    // the innermost instructions of this package; several if events were merged
	extra  int32   // at a nop, how many instructions run there; at an enter, the number of its [Run]
}

type op uint8

const (
	OpNop op = iota

	// Only the position of these relative to the others matters.
	OpWork   // an outward effect
	OpOpaque // a call of code that is out of sight
	opEnter  // a goroutine enters a function of this package

	opLoop // the head of a loop
	OpStart
	opAdd
	OpSignal
	OpJoin
	OpCall    // through a func value or an interface
	opGuard   // a branch that may test whether some starts took place
	opIdle    // waits for a server to stop, or for the user
	OpFault   // leaves a loop because of an error
	OpFailing // the program goes on, but towards a failure status
	OpExit    // os.Exit with a status that can be 0
	OpReturn
	OpEnd // of a goroutine
)

func (o op) passive() bool { return o <= opEnter }

// A via is the means of a signal or a join.
type via uint8

const (
	viaNone    via = iota
	ViaGroup       // Done, and Wait
	ViaMessage     // a send, and a receive
	ViaClose       // close or cancel, and the end of a range
	viaSlot        // the release of a semaphore or lock, and taking it
	viaCond
	ViaStore // an atomic store, and a loop that polls
	viaEOF   // the Close of a stream
	ViaServer
	viaSubtest
	ViaOnce // the end of the func that Do runs, and a call of Do
)

type flag uint16

const (
	OnError      flag = 1 << iota // lies on a branch that handles an error
	Selected                      // an arm of a select
	Polling                       // ... that has a default
	Ranged                        // a receive in a loop that goes on until the channel is closed
	carrying                      // a receive whose value is used
	Presumed                      // a join that a helper makes on some paths only, or a call that may be a server
	Logging                       // work that is a line in a log
	Printed                       // ... that fmt writes to standard error
	permanent                     // a failure that outlives the function's result
	ofDependency                  // a signal that a dependency gives, which is trusted to be timely
	deferredCall                  // a nop at which a deferred call begins
	stoppable                     // the start of a timer whose handle is kept
	Serialized                    // it ran in a goroutine that was always joined, and is now the function's own
	Messaging                     // work that is a write to a stream which the program reads, or to a pipe
	Confined                      // the start of a Shutdown that no caller of its function can join
	arbitrary                     // an opaque call that could do anything, even signal or never return
)

// An outcome is what is known of an error, exit status or bool.
type outcome uint8

const (
	Either outcome = iota
	zero
	nonZero
)

// IsPlain reports whether a signal or join is of a means that exists to tell of
// a goroutine's progress. A store, a Close and a Do mostly have another purpose.
func (v via) IsPlain() bool { return v != ViaStore && v != viaEOF && v != ViaOnce }

// Is reports whether e has any of the flags.
func (e *event) Is(flags flag) bool { return e.Flags&flags != 0 }

// runsCode reports whether e stands for instructions of the traced function itself.
func (e *event) runsCode() bool { return e.Op == OpNop && e.extra > 0 }

// roots are the objects through which a function meets its caller.
type roots struct {
	Self    Object // the closure, whose parts are the captured variables
	Params  []Object
	Results []Object
}

func (r roots) all() []Object { return slices.Concat([]Object{r.Self}, r.Params, r.Results) }

// A graph holds events, the lists that they refer to, and their heap.
type graph struct {
	heap
	roots
	Events []event

	nodePool   pool[Node]
	objectPool pool[Object]
	labelPool  pool[label]
	instrPool  pool[instrID]
}

// copyFrom makes g a copy of another graph, in the storage that g has.
func (g *graph) copyFrom(from *graph) {
	g.roots, g.globals = from.roots, from.globals
	g.Events, g.cells, g.edges = append(g.Events[:0], from.Events...), append(g.cells[:0], from.cells...), append(g.edges[:0], from.edges...)
	g.nodePool, g.objectPool = append(g.nodePool[:0], from.nodePool...), append(g.objectPool[:0], from.objectPool...)
	g.labelPool, g.instrPool = append(g.labelPool[:0], from.labelPool...), append(g.instrPool[:0], from.instrPool...)
}

// adopt adds a copy of an event of another graph, with its objects mapped and its nodes shifted.
func (g *graph) adopt(from *graph, e event, rename func(Object) Object, shift Node) *event {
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
	return &g.Events[g.add(e)]
}

func (g *graph) next(n Node) []Node        { return g.nodePool.get(g.Events[n].Next) }
func (g *graph) Args(e *event) []Object    { return g.objectPool.get(e.Args) }
func (g *graph) results(e *event) []Object { return g.objectPool.get(e.Results) }

func (g *graph) add(e event) Node {
	g.Events = append(g.Events, e)
	return Node(len(g.Events) - 1)
}

func (g *graph) connect(from, to Node) {
	if !slices.Contains(g.next(from), to) {
		g.Events[from].Next = g.nodePool.with(g.Events[from].Next, to)
	}
}

// redirect replaces the successors of an event.
func (g *graph) redirect(from Node, to ...Node) { g.Events[from].Next = g.nodePool.put(to...) }

// A summary is what callers need of a function: its events, in a graph with
// everything else left out, and the part of its heap that they mention. It never changes.
type summary = graph

// sequence returns a summary in which some events follow one another. Its objects are yet to be made.
func sequence(events ...event) *summary {
	s := &summary{Events: []event{{}}, heap: heap{cells: []cell{{}}}}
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
	values map[ssa.Value]Object
}

// span returns the instructions that run at n.
func (t *trace) span(n Node) []ssa.Instruction {
	if e := &t.Events[n]; e.runsCode() {
		return t.prog.from(e.instr)[:e.extra]
	}
	return nil
}

// InstrAt returns the instruction of the traced function that leads to n.
func (t *trace) InstrAt(n Node) ssa.Instruction { return t.prog.instr(t.Events[n].instr) }

// LeafID is equal for events that have the same [trace.Leaf].
func (t *trace) LeafID(n Node) instrID {
	if leaves := t.instrPool.get(t.Events[n].leaves); len(leaves) > 0 {
		return leaves[0]
	}
	return 0
}

// Leaf returns the innermost instruction of this package that leads to n, or nil.
func (t *trace) Leaf(n Node) ssa.Instruction { return t.prog.instr(t.LeafID(n)) }

// LeavesOf returns the leaves of all the events that were merged into n.
func (t *trace) LeavesOf(n Node) (leaves []ssa.Instruction) {
	for _, id := range t.instrPool.get(t.Events[n].leaves) {
		leaves = append(leaves, t.prog.instr(id))
	}
	return leaves
}

// entered returns the function that n enters, if it is an enter.
func (t *trace) entered(n Node) Run {
	if e := &t.Events[n]; e.Op == opEnter {
		return t.prog.runs.values[e.extra]
	}
	return Run{}
}

// Effect names the work that n stands for.
func (t *trace) Effect(n Node) string {
	if e := &t.Events[n]; e.Op == OpWork {
		return t.prog.text(e.Name)
	}
	return "a call of code that is out of sight"
}

// erase makes a nop of an event, keeping its place in the graph.
func (t *trace) erase(n Node) {
	e := &t.Events[n]
	*e = event{Within: e.Within, Next: e.Next, instr: e.instr, Flags: e.Flags & OnError}
}

// insertBefore moves the event at n to a new node and puts e in front of it.
func (t *trace) insertBefore(n Node, e event) (moved Node) {
	moved = t.add(t.Events[n])
	e.Within, e.instr, e.Next = t.Events[n].Within, t.Events[n].instr, t.nodePool.put(moved)
	t.Events[n] = e
	return moved
}

// Nodes returns the events with an op, in order.
func (t *trace) Nodes(o op) []Node {
	var found []Node
	for i := range t.Events {
		if t.Events[i].Op == o {
			found = append(found, Node(i))
		}
	}
	return found
}

// owner returns the start of the goroutine that runs n, or 0 for the function's own.
func (t *trace) owner(n Node) Node {
	for n = t.Events[n].Within; n != 0 && t.Events[n].Op != OpStart; {
		n = t.Events[n].Within
	}
	return n
}

// Inside reports whether n lies in a loop or goroutine, at any depth.
func (t *trace) Inside(n, region Node) bool {
	for n != 0 && n != region {
		n = t.Events[n].Within
	}
	return n == region
}

// Loop returns the innermost loop of its own goroutine around n, or 0.
func (t *trace) Loop(n Node) Node {
	for n = t.Events[n].Within; n != 0 && t.Events[n].Op != OpStart; n = t.Events[n].Within {
		if t.Events[n].Op == opLoop {
			return n
		}
	}
	return 0
}

// expanded reports whether e is a call all of whose targets are in the graph.
func (t *trace) expanded(e *event) bool {
	return e.Op == OpCall && e.Applied != 0 && !t.Has(e.Obj, unknown)
}

// external returns the objects that a caller can reach.
func (t *trace) external() objectSet {
	return t.Reach(append(t.all(), t.globalCells()...)...)
}

// prune erases the events that cannot run.
func (t *trace) prune() {
	live := t.setOf()
	for work := make([]Node, 1, 64); len(work) > 0; {
		n := work[len(work)-1]
		if work = work[:len(work)-1]; live.Lacks(n) {
			live.add(n)
			work = append(append(work, t.next(n)...), t.Events[n].Body)
		}
	}
	for n := range Node(len(t.Events)) {
		if live.Lacks(n) {
			t.Events[n] = event{Within: t.Events[n].Within}
		}
	}
}

// Holder names the function, in any package, that holds the go statement of a start.
func (t *trace) Holder(start Node) string { return t.prog.text(t.Events[start].Name) }
