package conc

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An object names a cell of a heap. Zero is no object.
type object int32

// A cell stands for everything that some values may refer to: a variable, a
// channel, a closure. Values that flow together share a cell, so "the same
// object" errs towards yes, which is the silent side for every check.
type cell struct {
	Edges   []edge
	Traits  trait
	Global  string // the qualified name of a package-level variable
	Targets []target
}

// An edge leads to a part of a cell. Its label is a field's name or one of those below.
type edge struct {
	Label string
	To    object
}

const (
	pointee  = "*"  // what the pointer, channel or func in a variable refers to
	elements = "[]" // of an array, slice, map or channel
	feeder   = "|"  // the write end of a pipe, from its read end
	outer    = "^"  // the parent of a context
)

type trait uint32

const (
	escaped  trait = 1 << iota // handed to code that is out of sight
	unknown                    // made by such code
	timer                      // becomes ready by itself
	osSignal                   // becomes ready on a signal from outside
	isContext
	atomicOnly // polled by atomic loads, so every store to it is an event
	several    // stands for the elements of a collection
	stdin      // a stream that blocks on the user
	inMemory   // a stream whose data stays in the process
	pipeEnd    // the write end of a pipe
	readFrom   // a stream that the program also reads
	stderr     // a stream that holds diagnostics
	stopped    // the channel of a timer that may be called off
	unbuffered // a channel that is known to have no buffer
	renewed    // a Once that is assigned, and so can run a func again
	unheard    // a local WaitGroup or channel on which nothing waits
)

// A target is something that a call through a cell can run.
type target struct {
	Name     string   // tells targets apart
	Method   string   // empty for a func value
	Receiver []string // the path from the cell to the method's receiver
	Body     *summary // set if it came from another package

	fn      *ssa.Function
	closure *ssa.MakeClosure
	method  *types.Func
}

// A heap is a union-find structure of cells.
type heap struct {
	cells   []cell
	parent  []object
	globals map[string]object
}

func newHeap() heap { return heap{cells: make([]cell, 1, 16), parent: make([]object, 1, 16)} }

func (h *heap) fresh(traits trait) object {
	o := object(len(h.cells))
	h.cells = append(h.cells, cell{Traits: traits})
	h.parent = append(h.parent, o)
	return o
}

func (h *heap) find(o object) object {
	for h.parent[o] != o {
		h.parent[o] = h.parent[h.parent[o]]
		o = h.parent[o]
	}
	return o
}

func (h *heap) cell(o object) *cell { return &h.cells[h.find(o)] }

func (h *heap) has(o object, traits trait) bool { return h.cell(o).Traits&traits != 0 }

func (h *heap) mark(o object, traits trait) object {
	if o != 0 {
		h.cell(o).Traits |= traits
	}
	return o
}

func (h *heap) global(name string) object {
	if h.globals == nil {
		h.globals = map[string]object{}
	}
	if h.globals[name] == 0 {
		o := h.fresh(0)
		h.cells[o].Global = name
		h.globals[name] = o
	}
	return h.globals[name]
}

// lookup returns the part of o with a label, or zero if nothing has used it.
func (h *heap) lookup(o object, label string) object {
	for _, e := range h.cell(o).Edges {
		if e.Label == label {
			return h.find(e.To)
		}
	}
	return 0
}

// part follows a path of labels from o, creating cells as needed.
func (h *heap) part(o object, path ...string) object {
	for _, label := range path {
		if o == 0 {
			break
		}
		next := h.lookup(o, label)
		if next == 0 {
			next = h.fresh(0)
			h.link(o, label, next)
		}
		o = next
	}
	return o
}

// link makes to the part of o with a label.
func (h *heap) link(o object, label string, to object) {
	if o == 0 || to == 0 {
		return
	}
	if old := h.lookup(o, label); old != 0 {
		h.unify(old, to)
		return
	}
	c := h.cell(o)
	c.Edges = append(c.Edges, edge{label, to})
}

func (h *heap) unify(a, b object) {
	a, b = h.find(a), h.find(b)
	if a == b || a == 0 || b == 0 {
		return
	}
	if a > b {
		a, b = b, a
	}
	merged := h.cells[b]
	h.parent[b], h.cells[b] = a, cell{}
	h.cells[a].Traits |= merged.Traits
	if h.cells[a].Global == "" {
		h.cells[a].Global = merged.Global
	}
	for _, t := range merged.Targets {
		h.addTarget(a, t)
	}
	for _, e := range merged.Edges {
		h.link(a, e.Label, e.To)
	}
}

func (h *heap) addTarget(o object, t target) {
	c := h.cell(o)
	if !slices.ContainsFunc(c.Targets, func(old target) bool { return old.Method == t.Method && old.Name == t.Name }) {
		c.Targets = append(c.Targets, t)
	}
}

// An objectSet is keyed by representatives, so it is stale after a unify.
type objectSet map[object]bool

// reach returns the roots and all their parts.
func (h *heap) reach(roots ...object) objectSet {
	seen := objectSet{}
	for work := slices.Clone(roots); len(work) > 0; {
		o := h.find(work[len(work)-1])
		work = work[:len(work)-1]
		if o != 0 && !seen[o] {
			seen[o] = true
			for _, e := range h.cells[o].Edges {
				work = append(work, e.To)
			}
		}
	}
	return seen
}

// where returns the cells that pass a test, in a stable order.
func (h *heap) where(test func(*cell) bool) []object {
	var found []object
	for i := 1; i < len(h.cells); i++ {
		if h.parent[i] == object(i) && test(&h.cells[i]) {
			found = append(found, object(i))
		}
	}
	return found
}

func (h *heap) globalCells() []object { return h.where(func(c *cell) bool { return c.Global != "" }) }

// lineage returns o and, for a context, the ancestors whose end also ends it.
func (h *heap) lineage(o object) []object {
	var line []object
	for o = h.find(o); o != 0 && !slices.Contains(line, o); o = h.lookup(o, outer) {
		line = append(line, o)
	}
	return line
}

// inherits reports whether o or an ancestor context has one of the traits.
func (h *heap) inherits(o object, traits trait) bool {
	return slices.ContainsFunc(h.lineage(o), func(o object) bool { return h.has(o, traits) })
}
