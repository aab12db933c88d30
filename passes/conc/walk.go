package conc

import (
	"slices"
)

type nodeSet = set[node]

func (t *trace) setOf(nodes ...node) nodeSet { return newSet(len(t.events), nodes...) }

// search visits the nodes that edges lead to, nearest first, until one is a
// goal. It goes past a node if through is nil or accepts it.
func (t *trace) search(from []node, edges func(node) []node, goal, through func(node) bool) (seen nodeSet, found bool) {
	seen = t.setOf()
	work := t.prog.queues.take()[:0]
	defer func() { t.prog.queues.give(work) }()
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

// walk returns what can run from the given nodes on, in one goroutine.
func (t *trace) walk(from []node, through func(node) bool) nodeSet {
	seen, _ := t.search(from, t.next, nil, through)
	return seen
}

// leadsTo reports whether a path from just after n comes to a goal.
func (t *trace) leadsTo(n node, goal, through func(node) bool) bool {
	_, found := t.search(t.next(n), t.next, goal, through)
	return found
}

// leadingTo returns the nodes for which [trace.leadsTo] holds, all at once.
func (s *scene) leadingTo(goals []node, through func(node) bool) nodeSet {
	if s.preds.ends == nil {
		s.preds = s.predecessors()
	}
	var from []node
	for _, goal := range goals {
		from = append(from, s.preds.of(goal)...)
	}
	seen, _ := s.search(from, s.preds.of, nil, through)
	return seen
}

func (t *trace) predecessors() inverse[node] {
	return invert(len(t.events), func(yield func(node, node) bool) {
		for n := range node(len(t.events)) {
			for _, next := range t.next(n) {
				if !yield(n, next) {
					return
				}
			}
		}
	})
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
