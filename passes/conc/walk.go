package conc

import (
	"slices"
)

// A NodeSet has a bit for each event of a trace.
type NodeSet = set[Node]

func (t *trace) setOf(nodes ...Node) NodeSet { return newSet(len(t.Events), nodes...) }

// search visits the nodes that edges lead to, nearest first, until one is a
// goal. It goes past a node if through is nil or accepts it.
func (t *trace) search(from []Node, edges func(Node) []Node, goal, through func(Node) bool) (seen NodeSet, found bool) {
	seen = append(t.prog.sets.take()[:0], make(NodeSet, len(t.Events)/64+1)...)
	work := t.prog.queues.take()[:0]
	defer func() { t.prog.queues.give(work) }()
	for next, i := from, 0; ; i++ {
		for _, n := range next {
			if seen.Lacks(n) {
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
		if next = nil; !t.expanded(&t.Events[n]) && (through == nil || through(n)) {
			next = edges(n)
		}
	}
}

// Walk returns what can run from the given nodes on, in one goroutine.
func (t *trace) Walk(from []Node, through func(Node) bool) NodeSet {
	seen, _ := t.search(from, t.next, nil, through)
	return seen
}

// LeadsTo reports whether a path from just after n comes to a goal.
func (t *trace) LeadsTo(n Node, goal, through func(Node) bool) bool {
	seen, found := t.search(t.next(n), t.next, goal, through)
	t.prog.sets.give(seen)
	return found
}

// LeadingTo returns the nodes for which [trace.LeadsTo] holds, all at once.
func (s *Order) LeadingTo(goals []Node, through func(Node) bool) NodeSet {
	if len(goals) == 0 {
		return nil
	}
	if s.preds.ends == nil {
		s.preds = s.predecessors()
	}
	var from []Node
	for _, goal := range goals {
		from = append(from, s.preds.of(goal)...)
	}
	seen, _ := s.search(from, s.preds.of, nil, through)
	return seen
}

func (t *trace) predecessors() inverse[Node] {
	return invert(len(t.Events), func(yield func(Node, Node) bool) {
		for n := range Node(len(t.Events)) {
			for _, next := range t.next(n) {
				if !yield(n, next) {
					return
				}
			}
		}
	})
}

// Is returns a test for one node.
func Is(n Node) func(Node) bool { return func(m Node) bool { return m == n } }

// IsOp returns a test for the events with an op.
func (t *trace) IsOp(o op) func(Node) bool { return func(n Node) bool { return t.Events[n].Op == o } }

// Filter returns the nodes that pass a test.
func Filter(nodes []Node, test func(Node) bool) []Node {
	var found []Node
	for _, n := range nodes {
		if test(n) {
			found = append(found, n)
		}
	}
	return found
}

// SortedSet sorts nodes in place, and drops the duplicates.
func SortedSet(nodes []Node) []Node {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
