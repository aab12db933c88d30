package conc

import (
	"maps"
	"slices"
)

// A scene indexes a finished trace by goroutine and by object.
type scene struct {
	*trace
	owners  []node
	members map[node][]node // the events of each goroutine; 0 is the function's own
	signals map[object][]node
	joins   map[object][]node // all that may wait on an object, or on a context below it
	adds    map[object][]node
	polls   []node
	outside objectSet // what a caller can reach
	lost    objectSet // what code out of sight can reach

	// Worked out on demand.
	preds     inverse[node]
	unstuck   nodeSet
	ahead     [][]node
	waiting   map[instrID]bool
	settles   nodeSet
	cycling   map[node]bool
	prompt    map[node]nodeSet
	efforts   map[node]*effort
	grouped   map[node]map[channel][]node
	polled    map[object]polled
	preceding map[node]nodeSet
	held      map[node]objectSet
}

func newScene(t *trace) *scene {
	s := &scene{
		trace: t, owners: make([]node, len(t.events)), members: map[node][]node{}, outside: t.external(),
		signals: map[object][]node{}, joins: map[object][]node{}, adds: map[object][]node{},
		prompt: map[node]nodeSet{}, efforts: map[node]*effort{}, grouped: map[node]map[channel][]node{},
		polled: map[object]polled{}, preceding: map[node]nodeSet{}, held: map[node]objectSet{}, cycling: map[node]bool{},
	}
	lost := t.where(func(c *cell) bool { return c.Traits&(escaped|unknown) != 0 })
	for i := range t.events {
		e, n := &t.events[i], node(i)
		s.owners[n] = t.owner(n)
		if e.Op == opNop {
			continue
		}
		s.members[s.owners[n]] = append(s.members[s.owners[n]], n)
		switch o := t.find(e.Obj); {
		case e.Op == opSignal:
			s.signals[o] = append(s.signals[o], n)
		case e.Op == opAdd:
			s.adds[o] = append(s.adds[o], n)
		case e.Op == opJoin || e.Op == opIdle:
			if e.Via == viaStore && s.owners[n] == 0 {
				s.polls = append(s.polls, n)
			}
			for _, o := range t.lineage(o) {
				s.joins[o] = append(s.joins[o], n)
			}
		case s.unresolved(n):
			lost = append(append(lost, t.args(e)...), t.results(e)...)
			if e.Name != 0 {
				lost, s.joins[o] = append(lost, o), append(s.joins[o], n)
			}
		}
	}
	s.lost = t.reach(slices.DeleteFunc(lost, func(o object) bool { return t.has(o, isContext) && !t.has(o, unknown) })...)
	s.markUnheard()
	return s
}

// decides reports whether this function has more to say of a goroutine than its
// callees have: it starts it, always joins it, or may leave its Shutdown running.
func (s *scene) decides(start node) bool {
	return s.makes(start) || slices.ContainsFunc(s.members[start], s.shutsDown) || s.settles.has(s.outermost(start))
}

// makes reports whether a start is the function's own, and not a callee's.
func (s *scene) makes(start node) bool { return s.leaf(start).Parent() == s.fn }

func (s *scene) unresolved(n node) bool {
	e := &s.events[n]
	return e.Op == opCall && !s.expanded(e)
}

// membersWhere returns the events of a goroutine that pass a test.
func (s *scene) membersWhere(goroutine node, test func(node) bool) []node {
	return filter(s.members[goroutine], test)
}

// outermost returns the start, among the function's own events, that leads to a goroutine.
func (s *scene) outermost(start node) node {
	for s.owners[start] != 0 {
		start = s.owners[start]
	}
	return start
}

// signalled reports whether a signal on o, or on a context above it, passes a test.
func (s *scene) signalled(o object, test func(node) bool) bool {
	return slices.ContainsFunc(s.lineage(o), func(o object) bool { return slices.ContainsFunc(s.signals[o], test) })
}

func (s *scene) isVia(v via) func(node) bool {
	return func(n node) bool { return s.events[n].Via == v }
}

// shutsDown reports whether n is a Shutdown, which makes Serve return and then drains.
func (s *scene) shutsDown(n node) bool {
	return s.events[n].Op == opWork && s.events[n].Via == viaServer
}

// cycles reports whether n can run again within its innermost loop.
func (s *scene) cycles(n node) bool {
	head := s.loop(n)
	if _, known := s.cycling[n]; !known && head != 0 {
		s.cycling[n] = s.leadsTo(n, is(head), func(m node) bool { return s.inside(m, head) })
	}
	return s.cycling[n]
}

// isPrompt reports whether a signal is given in the ordinary course of things:
// not on an error, and not only once a server stops or the user interrupts.
func (s *scene) isPrompt(signal node) bool {
	goroutine := s.owners[signal]
	if s.events[signal].is(onError) || goroutine == 0 {
		return !s.events[signal].is(onError)
	}
	return s.promptly(goroutine).has(signal)
}

// promptly returns what a goroutine gets to without a server's end or an interrupt.
func (s *scene) promptly(goroutine node) nodeSet {
	if s.prompt[goroutine] == nil {
		s.prompt[goroutine] = s.walk([]node{s.events[goroutine].Body}, func(n node) bool {
			e := &s.events[n]
			return !s.idles(n) && e.Op != opFault && (e.Op != opJoin || !s.inherits(e.Obj, osSignal))
		})
	}
	return s.prompt[goroutine]
}

// lingers reports whether a WaitGroup counts a goroutine that is done only once a server stops or the user interrupts.
func (s *scene) lingers(group object) bool {
	isDone := map[node]bool{}
	for _, done := range s.signals[s.find(group)] {
		if goroutine := s.owners[done]; goroutine != 0 && !s.events[done].is(onError) {
			isDone[goroutine] = isDone[goroutine] || s.promptly(goroutine).has(done)
		}
	}
	return slices.Contains(slices.Collect(maps.Values(isDone)), false)
}

// idles reports whether n blocks for as long as a server runs or the user likes.
func (s *scene) idles(n node) bool {
	e := &s.events[n]
	return e.Op == opIdle || e.Via == viaServer && s.unresolved(n)
}

// isStuck reports whether n is a send of the function's own that nothing can
// be there to receive. The program deadlocks, and no work is lost at an exit.
func (s *scene) isStuck(n node) bool {
	e := &s.events[n]
	o := s.find(e.Obj)
	if e.Op != opSignal || e.Via != viaMessage || e.is(selected|alongside) || !s.has(o, unbuffered) || s.lost.has(o) || s.outside.has(o) || len(s.joins[o]) > maxRivals {
		return false
	}
	return !slices.ContainsFunc(s.joins[o], func(join node) bool {
		return s.owners[join] == 0 || s.leadsTo(s.outermost(s.owners[join]), is(n), nil)
	})
}

// running returns the function's own events that no stuck send keeps from running.
func (s *scene) running() nodeSet {
	if s.unstuck == nil {
		s.unstuck = s.walk([]node{0}, func(n node) bool { return !s.isStuck(n) })
	}
	return s.unstuck
}

// comes reports whether a wait is satisfied in the ordinary course of things.
func (s *scene) comes(join node) bool {
	e := &s.events[join]
	switch {
	case e.Via == viaGroup:
		return !s.lingers(e.Obj)
	case e.Via != viaMessage && e.Via != viaClose:
		return true
	case s.inherits(e.Obj, timer):
		return e.Via == viaMessage
	}
	return s.signalled(e.Obj, func(signal node) bool { return s.satisfies(signal, join) && s.isPrompt(signal) })
}

func (s *scene) satisfies(signal, join node) bool {
	if s.has(s.events[join].Obj, isContext) && s.owners[signal] == s.owners[join] {
		return false // the usual deferred cancel
	}
	return s.events[join].Via != viaClose || s.events[signal].Via == viaClose
}
