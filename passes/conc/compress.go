package conc

import (
	"encoding/binary"
	"slices"
)

// compress returns the graph without its nops, or nil if it is still too big.
// Passive events become side branches, merged where they have the same neighbours.
func (t *trace) compress(limit int, spare *spares) []event {
	index := t.keptNodes()
	count := 1
	for _, kept := range index {
		count += int(kept)
	}
	if count > limit {
		return nil
	}
	events := spare.take()
	defer func() { spare.give(events) }()
	for n := range t.events {
		if index[n] != 0 || n == 0 {
			index[n] = node(len(events))
			events = append(events, t.events[n])
		}
	}
	kept := func(n node) bool { return n == 0 || index[n] != 0 }
	within := func(n node) node {
		for n = t.events[n].Within; !kept(n); {
			n = t.events[n].Within
		}
		return index[n]
	}
	before, after := t.neighbours(index, events)
	for n := range node(len(t.events)) {
		if kept(n) {
			e := &events[index[n]]
			e.Within, e.Body, e.instr, e.span = within(n), index[e.Body], nil, nil
			e.Flags &^= deferredCall
		}
	}
	merged := map[passiveKey]int{}
	for n := range node(len(t.events)) {
		if o := t.events[n].Op; o == opNop || !o.passive() || kept(n) || len(before[n]) == 0 {
			continue
		}
		e := t.events[n]
		key := passiveKey{e.Op, e.Via, e.Flags, t.find(e.Obj), e.run, encode(before[n]), encode(after[n])}
		if at, ok := merged[key]; ok {
			events[at].leaves = appendLeaves(events[at].leaves, e.leaves)
			continue
		}
		if merged[key] = len(events); len(events) > limit {
			return nil
		}
		for _, from := range before[n] {
			events[from].Next = append(events[from].Next, node(len(events)))
		}
		e.Within, e.Next, e.instr = within(n), after[n], nil
		events = append(events, e)
	}
	size := len(events)
	for _, e := range events {
		size += len(e.Next) / 8
	}
	if size > limit {
		return nil
	}
	return slices.Clone(events)
}

// A passiveKey holds what must be equal for passive events to be merged.
type passiveKey struct {
	op            op
	via           via
	flags         flag
	obj           object
	run           Run
	before, after string
}

func encode(nodes []node) string {
	bytes := make([]byte, 0, 2*len(nodes))
	for _, n := range nodes {
		bytes = binary.AppendUvarint(bytes, uint64(n))
	}
	return string(bytes)
}

// maxLeaves is how many instructions a merged event remembers.
const maxLeaves = 16

func appendLeaves[T comparable](leaves, more []T) []T {
	for _, leaf := range more {
		if len(leaves) < maxLeaves && !slices.Contains(leaves, leaf) {
			leaves = append(slices.Clip(leaves), leaf)
		}
	}
	return leaves
}

// keptNodes marks with 1 the active events, the loops around them and the entries of goroutines.
func (t *trace) keptNodes() []node {
	kept := make([]node, len(t.events))
	for i := range t.events {
		if e := &t.events[i]; e.Op > opLoop {
			kept[i], kept[e.Body] = 1, 1
			for head := t.loop(node(i)); head != 0 && kept[head] == 0; head = t.loop(head) {
				kept[head] = 1
			}
		}
	}
	kept[0] = 0
	return kept
}

// neighbours connects the kept events, and returns those before and after each of the others.
func (t *trace) neighbours(index []node, events []event) (before, after map[node][]node) {
	before, after = map[node][]node{}, map[node][]node{}
	preds := t.predecessors()
	stamp, round := make([]int, len(t.events)), 0
	var work []node
	spread := func(from []node, edges func(node) []node, passive map[node][]node, origin node) (kept []node) {
		round++
		for work = append(work[:0], from...); len(work) > 0; {
			n := work[len(work)-1]
			work = work[:len(work)-1]
			if stamp[n] == round {
				continue
			}
			stamp[n] = round
			if index[n] != 0 {
				kept = append(kept, index[n])
				continue
			}
			if o := t.events[n].Op; o != opNop && o.passive() {
				passive[n] = append(passive[n], origin)
			}
			work = append(work, edges(n)...)
		}
		slices.Sort(kept)
		return kept
	}
	for n := range node(len(t.events)) {
		if n == 0 || index[n] != 0 {
			events[index[n]].Next = spread(t.events[n].Next, t.next, before, index[n])
			spread(preds[n], func(m node) []node { return preds[m] }, after, index[n])
		}
	}
	return before, after
}

// withCells makes a summary of some events and the part of the heap that matters to them or to a caller.
func (t *trace) withCells(events []event, limit int) *summary {
	var mentioned []object
	for _, e := range events {
		e.renamed(func(o object) object {
			mentioned = append(mentioned, o)
			return o
		})
	}
	roots := slices.Concat(t.all(), t.globalCells())
	reachable := t.reach(slices.Concat(roots, mentioned)...)
	holders := map[object][]object{}
	for o := range reachable {
		for _, e := range t.cells[o].Edges {
			holders[t.find(e.To)] = append(holders[t.find(e.To)], o)
		}
	}
	kept := t.withHolders(holders, slices.Concat(mentioned, t.telling(reachable, holders, roots)))
	if len(kept) > limit {
		all := kept
		kept = t.withHolders(holders, mentioned)
		for _, o := range t.all() {
			kept[t.find(o)] = all[t.find(o)]
		}
		for o := range all {
			if !kept[o] {
				for _, holder := range holders[o] {
					t.mark(holder, escaped)
				}
			}
		}
	}
	return t.renumber(events, kept)
}

// telling returns the cells that say something: they have a trait or a target, or can be reached in two ways.
func (t *trace) telling(reachable objectSet, holders map[object][]object, roots []object) []object {
	ways := map[object]int{}
	for _, o := range roots {
		ways[t.find(o)]++
	}
	var found []object
	for o := range reachable {
		if c := &t.cells[o]; c.Traits&^(isContext|atomicOnly|several|unbuffered) != 0 || len(c.Targets) > 0 || ways[o]+len(holders[o]) > 1 {
			found = append(found, o)
		}
	}
	return found
}

// withHolders returns some cells and all that lead to them.
func (t *trace) withHolders(holders map[object][]object, work []object) objectSet {
	kept := objectSet{}
	for work = slices.Clone(work); len(work) > 0; work = work[1:] {
		if o := t.find(work[0]); o != 0 && !kept[o] {
			kept[o] = true
			work = append(work, holders[o]...)
		}
	}
	return kept
}

func (t *trace) renumber(events []event, kept objectSet) *summary {
	s := &summary{Events: events}
	index := map[object]object{}
	for o := range object(len(t.cells)) {
		if kept[o] {
			if s.Cells == nil {
				s.Cells = make([]cell, 1, len(kept)+1)
			}
			index[o] = object(len(s.Cells))
			s.Cells = append(s.Cells, t.cells[o])
		}
	}
	rename := func(o object) object { return index[t.find(o)] }
	for i := range s.Cells {
		edges := s.Cells[i].Edges
		s.Cells[i].Edges = nil
		for _, e := range edges {
			if to := rename(e.To); to != 0 {
				s.Cells[i].Edges = append(s.Cells[i].Edges, edge{e.Label, to})
			}
		}
	}
	for i := range events {
		events[i] = events[i].renamed(rename)
	}
	if s.Cells != nil {
		s.Roots = roots{rename(t.Self), renameAll(t.Params, rename), renameAll(t.Results, rename)}
	}
	return s
}
