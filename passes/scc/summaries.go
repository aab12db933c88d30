package scc

import "slices"

// Rules say how to summarise the nodes of a graph.
type Rules[N comparable, S any] struct {
	// Next returns all the nodes whose summaries Summarize may ask for.
	Next func(N) []N
	// Compare orders the members of a cycle.
	Compare func(a, b N) int
	// Summarize may call [Summaries.Of]. For a member of its own cycle that gives
	// the result of the last sweep, and at first the zero S.
	Summarize func(N) S
	// Equal reports whether a sweep has added nothing.
	Equal func(old, new S) bool
	// Widen marks a summary as incomplete, if its cycle still changes after MaxSweeps.
	Widen     func(N, S) S
	MaxSweeps int
}

// Summaries computes summaries on demand. It is not safe for concurrent use.
type Summaries[N comparable, S any] struct {
	rules    Rules[N, S]
	finder   *Finder[N]
	known    map[N]S
	sweeping map[N]bool
	looped   map[N]bool // the nodes with an edge to themselves
}

// NewSummaries returns an empty table.
func NewSummaries[N comparable, S any](rules Rules[N, S]) *Summaries[N, S] {
	s := &Summaries[N, S]{rules: rules, known: map[N]S{}, looped: map[N]bool{}, sweeping: map[N]bool{}}
	s.finder = NewFinder(func(n N) []N {
		next := rules.Next(n)
		if slices.Contains(next, n) {
			s.looped[n] = true
		}
		return next
	}, s.solve)
	return s
}

// Of returns the summary of n.
func (s *Summaries[N, S]) Of(n N) S {
	s.finder.Visit(n)
	return s.known[n]
}

// Pending reports whether the summary of n may yet change, as its cycle is being swept.
func (s *Summaries[N, S]) Pending(n N) bool { return s.sweeping[n] }

func (s *Summaries[N, S]) solve(component []N) {
	if n := component[0]; len(component) == 1 && !s.looped[n] {
		s.known[n] = s.rules.Summarize(n)
		return
	}
	order := s.calleesFirst(component)
	for _, n := range order {
		s.sweeping[n] = true
		defer delete(s.sweeping, n)
	}
	for sweep := range s.rules.MaxSweeps {
		changed := sweep == 0
		for _, n := range order {
			summary := s.rules.Summarize(n)
			changed = changed || !s.rules.Equal(s.known[n], summary)
			s.known[n] = summary
		}
		if !changed {
			return
		}
	}
	for _, n := range order {
		s.known[n] = s.rules.Widen(n, s.known[n])
	}
}

// calleesFirst returns the postorder from the least member, in which one sweep
// carries a result up a chain of any length.
func (s *Summaries[N, S]) calleesFirst(component []N) (order []N) {
	pending := make(map[N]bool, len(component))
	for _, n := range component {
		pending[n] = true
	}
	var visit func(N)
	visit = func(n N) {
		if !pending[n] {
			return
		}
		delete(pending, n)
		for _, next := range s.rules.Next(n) {
			visit(next)
		}
		order = append(order, n)
	}
	visit(slices.MinFunc(component, s.rules.Compare))
	return order
}
