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
	// Widen, unless it is nil, marks a summary as incomplete if its cycle still changes after MaxSweeps.
	Widen     func(N, S) S
	MaxSweeps int
}

// Summaries computes summaries on demand. It is not safe for concurrent use.
type Summaries[N comparable, S any] struct {
	rules  Rules[N, S]
	finder *Finder[N]
	known  map[N]S
	edges  map[N][]N // until a node is solved
}

// NewSummaries returns an empty table.
func NewSummaries[N comparable, S any](rules Rules[N, S]) *Summaries[N, S] {
	s := &Summaries[N, S]{rules: rules, known: map[N]S{}, edges: map[N][]N{}}
	s.finder = NewFinder(func(n N) []N {
		s.edges[n] = rules.Next(n)
		return s.edges[n]
	}, s.solve)
	return s
}

// Of returns the summary of n.
func (s *Summaries[N, S]) Of(n N) S {
	summary, known := s.known[n]
	if !known {
		s.finder.Visit(n)
		summary = s.known[n]
	}
	return summary
}

func (s *Summaries[N, S]) solve(component []N) {
	if n := component[0]; len(component) == 1 && !slices.Contains(s.edges[n], n) {
		delete(s.edges, n)
		s.known[n] = s.rules.Summarize(n)
		return
	}
	order, callers := s.calleesFirst(component)
	// A member is summarised again only if a callee has changed since.
	stale := map[N]bool{}
	for sweep := 0; sweep == 0 || sweep < s.rules.MaxSweeps && len(stale) > 0; sweep++ {
		for _, n := range order {
			if sweep > 0 && !stale[n] {
				continue
			}
			delete(stale, n)
			summary := s.rules.Summarize(n)
			if !s.rules.Equal(s.known[n], summary) {
				for _, caller := range callers[n] {
					stale[caller] = true
				}
			}
			s.known[n] = summary
		}
	}
	if len(stale) > 0 && s.rules.Widen != nil {
		for _, n := range order {
			s.known[n] = s.rules.Widen(n, s.known[n])
		}
	}
}

// calleesFirst returns the postorder from the least member, in which one sweep
// carries a result up a chain of any length, and the callers of each member.
func (s *Summaries[N, S]) calleesFirst(component []N) (order []N, callers map[N][]N) {
	callers = make(map[N][]N, len(component))
	for _, n := range component {
		callers[n] = nil
	}
	var visit func(N)
	visit = func(n N) {
		edges := s.edges[n]
		delete(s.edges, n)
		for _, next := range edges {
			if others, isMember := callers[next]; isMember {
				callers[next] = append(others, n)
				if s.edges[next] != nil {
					visit(next)
				}
			}
		}
		order = append(order, n)
	}
	visit(slices.MinFunc(component, s.rules.Compare))
	return order, callers
}
