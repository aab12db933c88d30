package conc

import (
	"iter"
	"math/bits"
	"slices"
	"sync"
)

// A nodeSet is a bit for each node of a trace.
type nodeSet []uint64

func (t *trace) setOf(nodes ...node) nodeSet {
	set := make(nodeSet, len(t.events)/64+1)
	for _, n := range nodes {
		set.add(n)
	}
	return set
}

func (s nodeSet) add(n node)        { s[n/64] |= 1 << (n % 64) }
func (s nodeSet) has(n node) bool   { return s[n/64]&(1<<(n%64)) != 0 }
func (s nodeSet) lacks(n node) bool { return !s.has(n) }

func (s nodeSet) addAll(other nodeSet) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s nodeSet) all() iter.Seq[node] {
	return func(yield func(node) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(node(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// queues spares each of the many searches the growing of its own.
var queues = sync.Pool{New: func() any { return new([]node) }}

// search visits the nodes that edges lead to, nearest first, until one is a
// goal. It goes past a node if through is nil or accepts it.
func (t *trace) search(from []node, edges func(node) []node, goal, through func(node) bool) (seen nodeSet, found bool) {
	seen = t.setOf()
	queue := queues.Get().(*[]node)
	work := (*queue)[:0]
	defer func() {
		*queue = work
		queues.Put(queue)
	}()
	for next, i := from, 0; ; i++ {
		for _, n := range next {
			if seen.lacks(n) {
				seen.add(n)
				work = append(work, n)
			}
		}
		if i == len(work) {
			return seen, false
		}
		n := work[i]
		if goal != nil && goal(n) {
			return seen, true
		}
		// An expanded call stays only for the targets that a caller may add.
		if next = nil; !t.expanded(&t.events[n]) && (through == nil || through(n)) {
			next = edges(n)
		}
	}
}

func (t *trace) next(n node) []node { return t.events[n].Next }

// walk returns what can run from the given nodes on, in one goroutine.
func (t *trace) walk(from []node, through func(node) bool) nodeSet {
	seen, _ := t.search(from, t.next, nil, through)
	return seen
}

// leadsTo reports whether a path from just after n comes to a goal.
func (t *trace) leadsTo(n node, goal, through func(node) bool) bool {
	_, found := t.search(t.events[n].Next, t.next, goal, through)
	return found
}

// leadingTo returns the nodes for which [trace.leadsTo] holds, all at once.
func (s *scene) leadingTo(goals []node, through func(node) bool) nodeSet {
	if s.preds == nil {
		s.preds = s.predecessors()
	}
	var from []node
	for _, goal := range goals {
		from = append(from, s.preds[goal]...)
	}
	seen, _ := s.search(from, func(n node) []node { return s.preds[n] }, nil, through)
	return seen
}

func (t *trace) predecessors() [][]node {
	counts, total := make([]int32, len(t.events)), 0
	for i := range t.events {
		for _, next := range t.events[i].Next {
			counts[next]++
			total++
		}
	}
	preds, pool := make([][]node, len(t.events)), make([]node, total)
	for n, count := range counts {
		preds[n], pool = pool[:0:count], pool[count:]
	}
	for i := range t.events {
		for _, next := range t.events[i].Next {
			preds[next] = append(preds[next], node(i))
		}
	}
	return preds
}

func is(n node) func(node) bool { return func(m node) bool { return m == n } }

func (t *trace) isOp(o op) func(node) bool { return func(n node) bool { return t.events[n].Op == o } }

// filter returns the nodes that pass a test.
func filter(nodes []node, test func(node) bool) []node {
	var found []node
	for _, n := range nodes {
		if test(n) {
			found = append(found, n)
		}
	}
	return found
}

func sortedSet(nodes []node) []node {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
