package conc

import (
	"maps"
	"slices"
)

// A SyncKey is one way of hearing from a goroutine through an object.
type SyncKey struct {
	Obj      Object
	released bool // it takes from a semaphore, so the join is a send
}

// A Witness says what a signal shows.
type Witness struct {
	Signal    Node
	OnlyError bool // it is given only when the goroutine fails
}

// A Cover holds the signals which show that a goroutine is past some of its events.
type Cover map[SyncKey]Witness

// Sorted returns the keys in a stable order.
func (c Cover) Sorted() []SyncKey {
	return slices.SortedFunc(maps.Keys(c), func(a, b SyncKey) int {
		if a.Obj != b.Obj {
			return int(a.Obj - b.Obj)
		}
		return int(c[a].Signal - c[b].Signal)
	})
}

// A FlawedSignal records why a signal covers nothing.
type FlawedSignal struct {
	Kind   Flaw
	Signal Node
}

// signalsOf groups the signals of a goroutine.
func (s *Order) signalsOf(goroutine Node) map[SyncKey][]Node {
	if known, ok := s.grouped[goroutine]; ok {
		return known
	}
	found := map[SyncKey][]Node{}
	s.grouped[goroutine] = found
	for _, n := range s.Members[goroutine] {
		switch e, o := &s.Events[n], s.Find(s.Events[n].Obj); {
		case o == 0:
		case e.Op == OpSignal && e.Via != viaSlot, s.Unresolved(n) && e.Name != 0:
			found[SyncKey{o, false}] = append(found[SyncKey{o, false}], n)
		case e.Op == OpSignal, e.Op == OpJoin && e.Via == ViaMessage && !e.Is(carrying|Presumed) && !s.Has(o, Expiring|IsContext|OsSignal):
			// A slot that the goroutine takes by itself may not be taken yet when others look.
			takes := func(m Node) bool { return s.Owners[m] == goroutine && s.acquires(m) && s.LeadsTo(m, Is(n), nil) }
			if !slices.ContainsFunc(s.Signals[o], takes) && !slices.ContainsFunc(s.Joins[o], takes) {
				found[SyncKey{o, true}] = append(found[SyncKey{o, true}], n)
			}
		}
	}
	return found
}

func (s *Order) acquires(n Node) bool {
	e := &s.Events[n]
	return e.Op == OpSignal && e.Via == ViaMessage || e.Op == OpJoin && e.Via == viaSlot
}

// CoverAfter returns the signals that follow all of a goroutine's work, with
// those that other goroutines give in turn, and what is wrong with the rest.
func (s *Order) CoverAfter(start Node, work []Node) (Cover, FlawedSignal) {
	c, worst := Cover{}, FlawedSignal{}
	if len(s.signalsOf(start)) == 0 {
		return c, worst
	}
	works := s.LeadingTo(work, nil)
	defer s.prog.sets.give(works)
	ends := s.MembersWhere(start, s.IsOp(OpEnd))
	for ch, signals := range s.signalsOf(start) {
		early := Filter(signals, func(n Node) bool {
			return works.Has(n) && !s.Events[n].Is(ofDependency) && !s.marksLastIteration(n, work)
		})
		if s.Events[signals[0]].Via == ViaOnce {
			if s.onceCovers(start, ch.Obj, work) {
				c[ch] = s.witnessOf(signals)
			}
			continue
		}
		kind := NoFlaw
		if len(early) > 0 {
			others := s.setOf(signals...).Lacks
			unsignalled := Filter(Filter(work, others), s.LeadingTo(ends, others).Has)
			if slices.ContainsFunc(early, s.LeadingTo(unsignalled, nil).Has) {
				kind = EarlySignal
			}
		}
		if kind == NoFlaw {
			kind = s.Miscount(start, ch, signals, early)
		}
		if kind == NoFlaw {
			c[ch] = s.witnessOf(signals)
		} else if s.isAwaited(ch, signals[0], kind) && (kind > worst.Kind || kind == worst.Kind && signals[0] < worst.Signal) {
			worst = FlawedSignal{kind, signals[0]}
		}
	}
	s.Relay(start, c)
	return c, worst
}

// onceCovers reports whether all of a goroutine's work is in the func of a Do. A
// second Do may return before the goroutine has come to its own.
func (s *Order) onceCovers(start Node, once Object, work []Node) bool {
	isOwn := func(n Node) bool { return s.Owners[n] == start }
	calls, ends := Filter(s.Joins[once], isOwn), Filter(s.Signals[once], isOwn)
	outside := s.Walk(append(ends, s.Events[start].Body), s.setOf(calls...).Lacks)
	return !slices.ContainsFunc(work, outside.Has)
}

// isAwaited reports whether a flawed signal can be what the function relies on,
// and so is the reason to give. A receive of a request to stop is not.
func (s *Order) isAwaited(ch SyncKey, signal Node, kind Flaw) bool {
	if kind != EarlySignal || s.Events[signal].Via == ViaGroup {
		return len(s.Joins[ch.Obj]) > 0
	}
	return !(ch.released && s.Events[signal].Is(Selected)) && slices.ContainsFunc(s.waitsOn(ch), func(n Node) bool { return s.Owners[n] == 0 })
}

// marksLastIteration reports whether a signal ends only some iterations of a loop, as
// one does that says "nothing is left". More work is then not expected.
func (s *Order) marksLastIteration(signal Node, work []Node) bool {
	head := s.Loop(signal)
	if head == 0 || s.Events[signal].Op != OpSignal {
		return false
	}
	inRound := func(n Node) bool { return n != head && s.Inside(n, head) }
	if s.LeadsTo(signal, s.setOf(work...).Has, inRound) {
		return false
	}
	before := Filter(work, s.LeadingTo([]Node{signal}, inRound).Has)
	return len(before) > 0 && slices.ContainsFunc(before, s.LeadingTo([]Node{head}, func(n Node) bool { return n != signal && inRound(n) }).Has)
}

func (s *Order) witnessOf(signals []Node) Witness {
	if i := slices.IndexFunc(signals, func(n Node) bool { return !s.Events[n].Is(OnError) }); i >= 0 {
		return Witness{Signal: signals[i]}
	}
	return Witness{Signal: signals[0], OnlyError: true}
}

// Relay adds the signals that other goroutines give after they have joined a covered one.
func (s *Order) Relay(start Node, c Cover) {
	if len(c) == 0 {
		return
	}
	heard := s.setOf()
	for changed := true; changed; {
		changed = false
		for _, ch := range c.Sorted() {
			for _, join := range s.waitsOn(ch) {
				other := s.Owners[join]
				if other == 0 || other == start || heard.Has(join) || !s.Awaits(start, join, c) {
					continue
				}
				heard.add(join)
				changed = true
				after := s.Walk(s.next(join), nil)
				heard.addAll(after) // a later join leads to no more signals
				for next, signals := range s.signalsOf(other) {
					if _, known := c[next]; !known && slices.ContainsFunc(signals, after.Has) {
						c[next] = Witness{Signal: signals[0], OnlyError: c[ch].OnlyError}
					}
				}
			}
		}
	}
}

// waitsOn returns the events that may wait on a channel, in any goroutine.
func (s *Order) waitsOn(ch SyncKey) []Node {
	if ch.released {
		return slices.Concat(s.Joins[ch.Obj], s.Signals[ch.Obj])
	}
	return s.Joins[ch.Obj]
}

// Awaits reports whether n cannot complete until one of the covering signals is given.
func (s *Order) Awaits(start, n Node, c Cover) bool {
	e := &s.Events[n]
	switch {
	case s.acquires(n):
		_, ok := c[SyncKey{s.Find(e.Obj), true}]
		return ok && !s.precedes(n, start)
	case e.Op == OpJoin && e.Via == ViaStore:
		return s.observes(start, e.Obj, c)
	case e.Op == OpJoin && e.Is(Ranged) && s.Signalled(e.Obj, s.IsVia(ViaClose)):
		return false // the join is where the range ends
	case e.Op == OpJoin && e.Via == ViaClose && s.isClosedByFunction(s.Find(e.Obj)):
		return false // the end of that range says nothing of those who send
	case e.Op == OpJoin, e.Op == opIdle, s.Unresolved(n):
		return slices.ContainsFunc(s.Lineage(e.Obj), func(o Object) bool {
			_, ok := c[SyncKey{o, false}]
			return ok
		})
	}
	return false
}

// isClosedByFunction reports whether the function closes a channel itself, and no goroutine does.
func (s *Order) isClosedByFunction(o Object) bool {
	closes := Filter(s.Signals[o], s.IsVia(ViaClose))
	return len(closes) > 0 && !s.Escaping.Has(o) && !slices.ContainsFunc(closes, func(n Node) bool { return s.Owners[n] != 0 })
}

// precedes reports whether n comes before a start in the same iteration of its loop.
func (s *Order) precedes(n, start Node) bool {
	for start != 0 && s.Owners[start] != s.Owners[n] {
		start = s.Owners[start]
	}
	if start != 0 && s.preceding[start] == nil {
		s.preceding[start] = s.LeadingTo([]Node{start}, func(m Node) bool { return s.Events[m].Op != opLoop || !s.Inside(start, m) })
	}
	return s.preceding[start].Has(n)
}

// A polled describes what a loop polls.
type polled struct {
	parts             objectSet
	signalled, atomic bool // one of them is
}

// observes reports whether a loop that polls o waits for a goroutine.
func (s *Order) observes(start Node, o Object, c Cover) bool {
	if o == 0 {
		return true
	}
	v, ok := s.polled[o]
	if !ok {
		v.parts = s.Reach(o)
		for part := range v.parts.All() {
			v.signalled = v.signalled || len(s.Signals[part]) > 0 || s.Has(part, IsContext)
			v.atomic = v.atomic || s.Has(part, atomicOnly) && s.Escaping.Lacks(part)
		}
		s.polled[o] = v
	}
	for ch := range c {
		if v.parts.Has(ch.Obj) {
			return true
		}
	}
	// Each signal and each atomic store is an event, so the loop waits for some other goroutine.
	if v.signalled || v.atomic && !slices.ContainsFunc(s.Members[start], s.IsOp(OpOpaque)) {
		return false
	}
	// Plain stores leave no event, so one is presumed wherever the goroutine can reach.
	return s.holds(0).Has(s.Find(o)) || s.holds(start).Has(s.Find(o))
}

// holds returns what a goroutine is handed or, for goroutine 0, what all can reach.
func (s *Order) holds(start Node) objectSet {
	if s.held[start] == nil {
		roots := slices.Concat(s.Args(&s.Events[s.Outermost(start)]), s.Args(&s.Events[start]))
		if start == 0 {
			roots = s.globalCells()
		}
		s.held[start] = s.Reach(roots...)
	}
	return s.held[start]
}

// A Flaw is the reason why a goroutine is abandoned.
type Flaw int

const (
	NoFlaw      Flaw = iota
	NoSignal         // it never says that it has finished
	NotJoined        // it does, but some path does not wait for that
	EarlySignal      // work follows the signal that is waited for
	TooFewJoins      // fewer receives than goroutines
	TooFewAdds       // the WaitGroup counts fewer goroutines than are started
	NoAdd            // the WaitGroup does not count it
	LateAdd          // ... not until it, or an uncounted parent, runs
)

// CouldBeJoined reports whether a signal is one that somebody is meant to wait for.
func (s *Order) CouldBeJoined(p Witness) bool {
	e := &s.Events[p.Signal]
	return !p.OnlyError && (e.Op == OpSignal && e.Via.IsPlain() || e.Op == OpJoin && !e.Is(Selected))
}

// Escapes reports whether a caller could wait for one of the signals.
func (s *Order) Escapes(c Cover) bool {
	for ch, proof := range c {
		if s.CallerVisible.Has(ch.Obj) && s.CouldBeJoined(proof) {
			return true
		}
	}
	return false
}
