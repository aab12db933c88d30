package conc

import (
	"cmp"
	"iter"
	"slices"
)

// An Object names a cell of a heap. Zero is no object.
type Object int32

// A cell stands for everything that some values may refer to: a variable, a
// channel, a closure. Values that flow together share a cell, so "the same
// object" errs towards yes, which is the silent side for every check.
type cell struct {
	Parent  Object // itself, if it represents its class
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
	Expiring                   // becomes ready by itself
	OsSignal                   // becomes ready on a signal from outside
	IsContext
	atomicOnly // polled by atomic loads, so every store to it is an event
	several    // stands for the elements of a collection
	IsStdin    // a stream that blocks on the user
	InMemory   // a stream whose data stays in the process
	PipeEnd    // the write end of a pipe
	readFrom   // a stream that the program also reads
	stderr     // a stream that holds diagnostics
	Stopped    // the channel of a timer that may be called off
	Unbuffered // a channel that is known to have no buffer
	renewed    // a Once that is assigned, and so can run a func again
	Unawaited  // a local WaitGroup or channel on which nothing waits
)

// A heap is a union-find structure of cells, as in Steensgaard's analysis.
type heap struct {
	cells   []cell
	edges   []edge
	globals map[label]Object
}

func (h *heap) fresh(traits trait) Object {
	o := Object(len(h.cells))
	h.cells = append(h.cells, cell{Parent: o, Traits: traits})
	return o
}

// Find returns the representative of the objects that o may alias.
func (h *heap) Find(o Object) Object {
	for h.cells[o].Parent != o {
		c := &h.cells[o]
		c.Parent = h.cells[c.Parent].Parent
		o = c.Parent
	}
	return o
}

func (h *heap) cell(o Object) *cell { return &h.cells[h.Find(o)] }

// Has reports whether o has any of the traits.
func (h *heap) Has(o Object, traits trait) bool { return h.cell(o).Traits&traits != 0 }

func (h *heap) mark(o Object, traits trait) Object {
	if o != 0 {
		h.cell(o).Traits |= traits
	}
	return o
}

func (h *heap) global(name label) Object {
	if h.globals == nil {
		h.globals = map[label]Object{}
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
func (h *heap) lookup(o Object, l label) Object { return h.Find(Object(h.follow(h.cell(o).Parts, l))) }

// part follows a path of labels from o, creating cells as needed.
func (h *heap) part(o Object, path ...label) Object {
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
func (h *heap) link(o Object, l label, to Object) {
	if o == 0 || to == 0 {
		return
	}
	if old := h.lookup(o, l); old != 0 {
		h.unify(old, to)
		return
	}
	h.push(&h.cell(o).Parts, l, int32(to))
}

func (h *heap) unify(a, b Object) {
	a, b = h.Find(a), h.Find(b)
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
		h.link(a, l, Object(to))
	}
}

func (h *heap) addTarget(o Object, key label, t targetID) {
	if c := h.cell(o); h.follow(c.Targets, key) == 0 {
		h.push(&c.Targets, key, int32(t))
	}
}

// An objectSet holds representatives, so it is stale after a unify.
type objectSet = set[Object]

func (h *heap) noObjects() objectSet { return newSet[Object](len(h.cells)) }

// Reach returns the roots and all their parts.
func (h *heap) Reach(roots ...Object) objectSet {
	seen := h.noObjects()
	for work := append(make([]Object, 0, 64), roots...); len(work) > 0; {
		o := h.Find(work[len(work)-1])
		work = work[:len(work)-1]
		if o != 0 && seen.Lacks(o) {
			seen.add(o)
			for _, to := range h.chain(h.cells[o].Parts) {
				work = append(work, Object(to))
			}
		}
	}
	return seen
}

// holders lists for each cell those, of the given ones, that it is a part of.
func (h *heap) holders(among objectSet) inverse[Object] {
	return invert(len(h.cells), func(yield func(Object, Object) bool) {
		for o := range among.All() {
			for _, to := range h.chain(h.cells[o].Parts) {
				if !yield(o, h.Find(Object(to))) {
					return
				}
			}
		}
	})
}

// where returns the cells that pass a test, in a stable order.
func (h *heap) where(test func(*cell) bool) []Object {
	var found []Object
	for o := Object(1); int(o) < len(h.cells); o++ {
		if c := &h.cells[o]; c.Parent == o && test(c) {
			found = append(found, o)
		}
	}
	return found
}

func (h *heap) globalCells() []Object { return h.where(func(c *cell) bool { return c.Global != 0 }) }

// Lineage returns o and, for a context, the ancestors whose end also ends it.
func (h *heap) Lineage(o Object) []Object {
	var line []Object
	for o = h.Find(o); o != 0 && !slices.Contains(line, o); o = h.lookup(o, outer) {
		line = append(line, o)
	}
	return line
}

// Inherits reports whether o or an ancestor context has one of the traits.
func (h *heap) Inherits(o Object, traits trait) bool {
	if h.lookup(o, outer) == 0 {
		return h.Has(o, traits)
	}
	return slices.ContainsFunc(h.Lineage(o), func(o Object) bool { return h.Has(o, traits) })
}
