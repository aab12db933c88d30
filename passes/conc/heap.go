package conc

import (
	"cmp"
	"iter"
	"slices"
)

// An object names a cell of a heap. Zero is no object.
type object int32

// A cell stands for everything that some values may refer to: a variable, a
// channel, a closure. Values that flow together share a cell, so "the same
// object" errs towards yes, which is the silent side for every check.
type cell struct {
	Parent  object // itself, if it represents its class
	Traits  trait
	Global  label // the qualified name of a package-level variable
	Parts   link
	Targets link
}

// A link is 1 + the index of an edge, or 0 at the end of a chain.
type link int32

// An edge leads to a part of a cell, or to something that a call through it can run.
type edge struct {
	Label label
	To    int32 // an object or a targetID
	Next  link
}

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

// A heap is a union-find structure of cells, as in Steensgaard's analysis.
type heap struct {
	cells   []cell
	edges   []edge
	globals map[label]object
}

func (h *heap) fresh(traits trait) object {
	o := object(len(h.cells))
	h.cells = append(h.cells, cell{Parent: o, Traits: traits})
	return o
}

func (h *heap) find(o object) object {
	for h.cells[o].Parent != o {
		c := &h.cells[o]
		c.Parent = h.cells[c.Parent].Parent
		o = c.Parent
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

func (h *heap) global(name label) object {
	if h.globals == nil {
		h.globals = map[label]object{}
	}
	if h.globals[name] == 0 {
		o := h.fresh(0)
		h.cells[o].Global = name
		h.globals[name] = o
	}
	return h.globals[name]
}

// chain yields the edges from a link on, newest first.
func (h *heap) chain(at link) iter.Seq2[label, int32] {
	return func(yield func(label, int32) bool) {
		for at != 0 {
			e := h.edges[at-1]
			if at = e.Next; !yield(e.Label, e.To) {
				return
			}
		}
	}
}

// follow returns the end of the edge with a label, or zero.
func (h *heap) follow(at link, l label) int32 {
	for other, to := range h.chain(at) {
		if other == l {
			return to
		}
	}
	return 0
}

func (h *heap) push(chain *link, l label, to int32) {
	h.edges = append(h.edges, edge{l, to, *chain})
	*chain = link(len(h.edges))
}

// lookup returns the part of o with a label, or zero if nothing has used it.
func (h *heap) lookup(o object, l label) object { return h.find(object(h.follow(h.cell(o).Parts, l))) }

// part follows a path of labels from o, creating cells as needed.
func (h *heap) part(o object, path ...label) object {
	for _, l := range path {
		if o == 0 {
			break
		}
		next := h.lookup(o, l)
		if next == 0 {
			next = h.fresh(0)
			h.push(&h.cell(o).Parts, l, int32(next))
		}
		o = next
	}
	return o
}

// link makes to the part of o with a label.
func (h *heap) link(o object, l label, to object) {
	if o == 0 || to == 0 {
		return
	}
	if old := h.lookup(o, l); old != 0 {
		h.unify(old, to)
		return
	}
	h.push(&h.cell(o).Parts, l, int32(to))
}

func (h *heap) unify(a, b object) {
	a, b = h.find(a), h.find(b)
	if a == b || a == 0 || b == 0 {
		return
	}
	if a > b {
		a, b = b, a
	}
	kept, merged := &h.cells[a], h.cells[b]
	h.cells[b] = cell{Parent: a}
	kept.Traits |= merged.Traits
	kept.Global = cmp.Or(kept.Global, merged.Global)
	if kept.Targets == 0 {
		kept.Targets, merged.Targets = merged.Targets, 0
	}
	if kept.Parts == 0 {
		kept.Parts, merged.Parts = merged.Parts, 0
	}
	for key, t := range h.chain(merged.Targets) {
		h.addTarget(a, key, targetID(t))
	}
	for l, to := range h.chain(merged.Parts) {
		h.link(a, l, object(to))
	}
}

func (h *heap) addTarget(o object, key label, t targetID) {
	if c := h.cell(o); h.follow(c.Targets, key) == 0 {
		h.push(&c.Targets, key, int32(t))
	}
}

// An objectSet holds representatives, so it is stale after a unify.
type objectSet = set[object]

func (h *heap) noObjects() objectSet { return newSet[object](len(h.cells)) }

// reach returns the roots and all their parts.
func (h *heap) reach(roots ...object) objectSet {
	seen := h.noObjects()
	for work := append(make([]object, 0, 64), roots...); len(work) > 0; {
		o := h.find(work[len(work)-1])
		work = work[:len(work)-1]
		if o != 0 && seen.lacks(o) {
			seen.add(o)
			for _, to := range h.chain(h.cells[o].Parts) {
				work = append(work, object(to))
			}
		}
	}
	return seen
}

// holders lists for each cell those, of the given ones, that it is a part of.
func (h *heap) holders(among objectSet) inverse[object] {
	return invert(len(h.cells), func(yield func(object, object) bool) {
		for o := range among.all() {
			for _, to := range h.chain(h.cells[o].Parts) {
				if !yield(o, h.find(object(to))) {
					return
				}
			}
		}
	})
}

// where returns the cells that pass a test, in a stable order.
func (h *heap) where(test func(*cell) bool) []object {
	var found []object
	for o := object(1); int(o) < len(h.cells); o++ {
		if c := &h.cells[o]; c.Parent == o && test(c) {
			found = append(found, o)
		}
	}
	return found
}

func (h *heap) globalCells() []object { return h.where(func(c *cell) bool { return c.Global != 0 }) }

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
	if h.lookup(o, outer) == 0 {
		return h.has(o, traits)
	}
	return slices.ContainsFunc(h.lineage(o), func(o object) bool { return h.has(o, traits) })
}
