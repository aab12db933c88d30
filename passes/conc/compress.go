package conc

import (
	"encoding/binary"
	"slices"
)

// compress returns the graph without its nops, or nil if it is still too big.
// Passive events become side branches, merged where they have the same
// neighbours. The lists of the result are in the trace's pools.
func (t *trace) compress(limit int) []event {
	kept := t.keptNodes()
	if kept.count() > limit {
		return nil
	}
	index, events := make([]Node, len(t.Events)), t.prog.compressed[:0]
	for n := range kept.All() {
		index[n], events = Node(len(events)), append(events, t.Events[n])
	}
	within := func(n Node) Node {
		for n = t.Events[n].Within; kept.Lacks(n); {
			n = t.Events[n].Within
		}
		return index[n]
	}
	for n := range kept.All() {
		e := &events[index[n]]
		e.Within, e.Body, e.instr, e.extra = within(n), index[e.Body], 0, 0
		e.Flags &^= deferredCall
	}
	next, before, after := t.neighbours(kept, index)
	merged := map[passiveKey]int{}
	for n := range Node(len(t.Events)) {
		if len(before.of(n)) == 0 {
			continue
		}
		e := t.Events[n]
		key := passiveKey{e.Op, e.Via, e.Flags, t.Find(e.Obj), e.extra, encode(before.of(n), after.of(n))}
		if at, ok := merged[key]; ok {
			events[at].leaves = t.mergeLeaves(events[at].leaves, e.leaves)
			continue
		}
		if merged[key] = len(events); len(events) > limit {
			return nil
		}
		for _, from := range before.of(n) {
			next[from] = append(next[from], Node(len(events)))
		}
		e.Within, e.instr = within(n), 0
		events, next = append(events, e), append(next, after.of(n))
	}
	size := len(events)
	for n := range events {
		events[n].Next, size = t.nodePool.put(next[n]...), size+len(next[n])/8
	}
	if t.prog.compressed = events; size > limit {
		return nil
	}
	return events
}

// A passiveKey holds what must be equal for passive events to be merged.
type passiveKey struct {
	op         op
	via        via
	flags      flag
	obj        Object
	run        int32
	neighbours string
}

func encode[T ~int32](lists ...[]T) string {
	bytes := make([]byte, 0, 64)
	for _, items := range lists {
		bytes = binary.AppendUvarint(bytes, uint64(len(items)))
		for _, item := range items {
			bytes = binary.AppendUvarint(bytes, uint64(item))
		}
	}
	return string(bytes)
}

// maxLeaves is how many instructions a merged event remembers.
const maxLeaves = 16

func (t *trace) mergeLeaves(leaves, more list) list {
	for _, leaf := range t.instrPool.get(more) {
		if known := t.instrPool.get(leaves); len(known) < maxLeaves && !slices.Contains(known, leaf) {
			leaves = t.instrPool.with(leaves, leaf)
		}
	}
	return leaves
}

// keptNodes returns the entry, the active events, the loops around them and the entries of goroutines.
func (t *trace) keptNodes() NodeSet {
	kept := t.setOf(0)
	for n := range Node(len(t.Events)) {
		if e := &t.Events[n]; e.Op > opLoop {
			kept.add(n)
			kept.add(e.Body)
			for head := t.Loop(n); kept.Lacks(head); head = t.Loop(head) {
				kept.add(head)
			}
		}
	}
	return kept
}

// neighbours returns, by their new index, the kept events that follow each
// kept one, and those before and after each passive one.
func (t *trace) neighbours(kept NodeSet, index []Node) (next [][]Node, before, after inverse[Node]) {
	preds := t.predecessors()
	stamp, sweep := make([]int32, len(t.Events)), int32(0)
	var work, found []Node
	spread := func(origin Node, edges func(Node) []Node, passive *[][2]Node) {
		sweep++
		for work, found = append(work[:0], edges(origin)...), found[:0]; len(work) > 0; {
			n := work[len(work)-1]
			if work = work[:len(work)-1]; stamp[n] == sweep {
				continue
			}
			if stamp[n] = sweep; n != 0 && kept.Has(n) {
				found = append(found, index[n])
				continue
			}
			if o := t.Events[n].Op; o != OpNop && o.passive() {
				*passive = append(*passive, [2]Node{index[origin], n})
			}
			work = append(work, edges(n)...)
		}
	}
	var forward, backward [][2]Node
	for n := range kept.All() {
		spread(n, t.next, &forward)
		slices.Sort(found)
		next = append(next, t.nodePool.get(t.nodePool.put(found...)))
		spread(n, preds.of, &backward)
	}
	group := func(pairs [][2]Node) inverse[Node] {
		return invert(len(t.Events), func(yield func(Node, Node) bool) {
			for i := 0; i < len(pairs) && yield(pairs[i][0], pairs[i][1]); {
				i++
			}
		})
	}
	return next, group(forward), group(backward)
}

// withCells makes a summary of some events and the part of the heap that matters to them or to a caller.
func (t *trace) withCells(events []event, limit int) *summary {
	var mentioned []Object
	for i := range events {
		e := &events[i]
		mentioned = append(append(append(mentioned, e.Obj), t.Args(e)...), t.results(e)...)
	}
	mentioned = renameAll(mentioned, t.Find)
	roots := renameAll(slices.Concat(t.all(), t.globalCells()), t.Find)
	reachable := t.Reach(slices.Concat(roots, mentioned)...)
	holders := t.holders(reachable)
	kept := holders.closure(append(t.telling(reachable, holders, roots), mentioned...))
	if kept.count() > limit {
		all := kept
		kept = holders.closure(mentioned)
		for _, o := range t.all() {
			if o = t.Find(o); all.Has(o) {
				kept.add(o)
			}
		}
		for o := range all.All() {
			if kept.Lacks(o) {
				for _, holder := range holders.of(o) {
					t.mark(holder, escaped)
				}
			}
		}
	}
	return t.renumber(events, kept)
}

// telling returns the cells that say something: they have a trait or a target, or can be reached in two ways.
func (t *trace) telling(reachable objectSet, holders inverse[Object], roots []Object) []Object {
	var found []Object
	isRoot := t.noObjects()
	for _, o := range roots {
		if isRoot.Has(o) || len(holders.of(o)) > 0 {
			found = append(found, o)
		}
		isRoot.add(o)
	}
	for o := range reachable.All() {
		if c := &t.cells[o]; c.Traits&^(IsContext|atomicOnly|several|Unbuffered) != 0 || c.Targets != 0 || len(holders.of(o)) > 1 {
			found = append(found, o)
		}
	}
	return found
}

func (t *trace) renumber(events []event, kept objectSet) *summary {
	s := &t.prog.draft
	s.copyFrom(blank)
	s.Events = s.Events[:0]
	index := make([]Object, len(t.cells))
	for o := range kept.All() {
		index[o] = s.fresh(t.cells[o].Traits)
	}
	rename := func(o Object) Object { return index[t.Find(o)] }
	for o := range kept.All() {
		c := &s.cells[index[o]]
		c.Global = t.cells[o].Global
		for l, to := range t.chain(t.cells[o].Parts) {
			if to := rename(Object(to)); to != 0 {
				s.push(&c.Parts, l, int32(to))
			}
		}
		for key, target := range t.chain(t.cells[o].Targets) {
			s.push(&c.Targets, key, target)
		}
	}
	for _, e := range events {
		s.adopt(&t.graph, e, rename, 0)
	}
	if len(s.cells) > 1 {
		s.roots = roots{rename(t.Self), renameAll(t.Params, rename), renameAll(t.Results, rename)}
	}
	if s.trivial() {
		return nothing
	}
	exact := new(summary)
	exact.copyFrom(s)
	return exact
}

func renameAll(objects []Object, rename func(Object) Object) []Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		objects[i] = rename(o)
	}
	return objects
}
