package conc

import (
	"maps"
	"slices"
)

// A channel is one way of hearing from a goroutine through an object.
type channel struct {
	obj      object
	released bool // it takes from a semaphore, so the join is a send
}

// A proof says what a signal shows.
type proof struct {
	signal    node
	onlyError bool // it is given only when the goroutine fails
}

// A cover holds the signals which show that a goroutine is past some of its events.
type cover map[channel]proof

func (c cover) sorted() []channel {
	return slices.SortedFunc(maps.Keys(c), func(a, b channel) int {
		if a.obj != b.obj {
			return int(a.obj - b.obj)
		}
		return int(c[a].signal - c[b].signal)
	})
}

// A flaw records why a signal covers nothing.
type flaw struct {
	kind   Flaw
	signal node
}

var noFlaw flaw

// signalsOf groups the signals of a goroutine.
func (s *scene) signalsOf(goroutine node) map[channel][]node {
	if known, ok := s.grouped[goroutine]; ok {
		return known
	}
	found := map[channel][]node{}
	s.grouped[goroutine] = found
	for _, n := range s.members[goroutine] {
		switch e, o := &s.events[n], s.find(s.events[n].Obj); {
		case o == 0:
		case e.Op == opSignal && e.Via != viaSlot, s.unresolved(n) && e.Name != 0:
			found[channel{o, false}] = append(found[channel{o, false}], n)
		case e.Op == opSignal, e.Op == opJoin && e.Via == viaMessage && !e.is(carrying|presumed) && !s.has(o, timer|isContext|osSignal):
			// A slot that the goroutine takes by itself may not be taken yet when others look.
			takes := func(m node) bool { return s.owners[m] == goroutine && s.acquires(m) && s.leadsTo(m, is(n), nil) }
			if !slices.ContainsFunc(s.signals[o], takes) && !slices.ContainsFunc(s.joins[o], takes) {
				found[channel{o, true}] = append(found[channel{o, true}], n)
			}
		}
	}
	return found
}

func (s *scene) acquires(n node) bool {
	e := &s.events[n]
	return e.Op == opSignal && e.Via == viaMessage || e.Op == opJoin && e.Via == viaSlot
}

// coverAfter returns the signals that follow all of a goroutine's work, with
// those that other goroutines give in turn, and what is wrong with the rest.
func (s *scene) coverAfter(start node, work []node) (cover, flaw) {
	c, worst := cover{}, noFlaw
	if len(s.signalsOf(start)) == 0 {
		return c, worst
	}
	works := s.leadingTo(work, nil)
	ends := s.membersWhere(start, s.isOp(opEnd))
	for ch, signals := range s.signalsOf(start) {
		early := filter(signals, func(n node) bool { return works.has(n) && !s.events[n].is(borrowed) && !s.marksLastRound(n, work) })
		if s.events[signals[0]].Via == viaOnce {
			if s.onceCovers(start, ch.obj, work) {
				c[ch] = s.proofOf(signals)
			}
			continue
		}
		kind := NoFlaw
		if len(early) > 0 {
			others := s.setOf(signals...).lacks
			unsignalled := filter(filter(work, others), s.leadingTo(ends, others).has)
			if slices.ContainsFunc(early, s.leadingTo(unsignalled, nil).has) {
				kind = EarlySignal
			}
		}
		if kind == NoFlaw {
			kind = s.miscount(start, ch, signals, early)
		}
		if kind == NoFlaw {
			c[ch] = s.proofOf(signals)
		} else if s.isHeard(ch, signals[0], kind) && (kind > worst.kind || kind == worst.kind && signals[0] < worst.signal) {
			worst = flaw{kind, signals[0]}
		}
	}
	s.relay(start, c)
	return c, worst
}

// onceCovers reports whether all of a goroutine's work is in the func of a Do. A
// second Do may return before the goroutine has come to its own.
func (s *scene) onceCovers(start node, once object, work []node) bool {
	isOwn := func(n node) bool { return s.owners[n] == start }
	calls, ends := filter(s.joins[once], isOwn), filter(s.signals[once], isOwn)
	outside := s.walk(append(ends, s.events[start].Body), s.setOf(calls...).lacks)
	return !slices.ContainsFunc(work, outside.has)
}

// isHeard reports whether a flawed signal can be what the function relies on,
// and so is the reason to give. A receive of a request to stop is not.
func (s *scene) isHeard(ch channel, signal node, kind Flaw) bool {
	if kind != EarlySignal || s.events[signal].Via == viaGroup {
		return len(s.joins[ch.obj]) > 0
	}
	return !(ch.released && s.events[signal].is(selected)) && slices.ContainsFunc(s.waitsOn(ch), func(n node) bool { return s.owners[n] == 0 })
}

// marksLastRound reports whether a signal ends only some rounds of a loop, as
// one does that says "nothing is left". More work is then not expected.
func (s *scene) marksLastRound(signal node, work []node) bool {
	head := s.loop(signal)
	if head == 0 || s.events[signal].Op != opSignal {
		return false
	}
	inRound := func(n node) bool { return n != head && s.inside(n, head) }
	if s.leadsTo(signal, s.setOf(work...).has, inRound) {
		return false
	}
	before := filter(work, s.leadingTo([]node{signal}, inRound).has)
	return len(before) > 0 && slices.ContainsFunc(before, s.leadingTo([]node{head}, func(n node) bool { return n != signal && inRound(n) }).has)
}

func (s *scene) proofOf(signals []node) proof {
	if i := slices.IndexFunc(signals, func(n node) bool { return !s.events[n].is(onError) }); i >= 0 {
		return proof{signal: signals[i]}
	}
	return proof{signal: signals[0], onlyError: true}
}

// relay adds the signals that other goroutines give after they have joined a covered one.
func (s *scene) relay(start node, c cover) {
	if len(c) == 0 {
		return
	}
	heard := s.setOf()
	for changed := true; changed; {
		changed = false
		for _, ch := range c.sorted() {
			for _, join := range s.waitsOn(ch) {
				other := s.owners[join]
				if other == 0 || other == start || heard.has(join) || !s.awaits(start, join, c) {
					continue
				}
				heard.add(join)
				changed = true
				after := s.walk(s.next(join), nil)
				heard.addAll(after) // a later join leads to no more signals
				for next, signals := range s.signalsOf(other) {
					if _, known := c[next]; !known && slices.ContainsFunc(signals, after.has) {
						c[next] = proof{signal: signals[0], onlyError: c[ch].onlyError}
					}
				}
			}
		}
	}
}

// waitsOn returns the events that may wait on a channel, in any goroutine.
func (s *scene) waitsOn(ch channel) []node {
	if ch.released {
		return slices.Concat(s.joins[ch.obj], s.signals[ch.obj])
	}
	return s.joins[ch.obj]
}

// awaits reports whether n cannot complete until one of the covering signals is given.
func (s *scene) awaits(start, n node, c cover) bool {
	e := &s.events[n]
	switch {
	case s.acquires(n):
		_, ok := c[channel{s.find(e.Obj), true}]
		return ok && !s.precedes(n, start)
	case e.Op == opJoin && e.Via == viaStore:
		return s.observes(start, e.Obj, c)
	case e.Op == opJoin && e.is(ranged) && s.signalled(e.Obj, s.isVia(viaClose)):
		return false // the join is where the range ends
	case e.Op == opJoin && e.Via == viaClose && s.isClosedByFunction(s.find(e.Obj)):
		return false // the end of that range says nothing of those who send
	case e.Op == opJoin, e.Op == opIdle, s.unresolved(n):
		return slices.ContainsFunc(s.lineage(e.Obj), func(o object) bool {
			_, ok := c[channel{o, false}]
			return ok
		})
	}
	return false
}

// isClosedByFunction reports whether the function closes a channel itself, and no goroutine does.
func (s *scene) isClosedByFunction(o object) bool {
	closes := filter(s.signals[o], s.isVia(viaClose))
	return len(closes) > 0 && !s.lost.has(o) && !slices.ContainsFunc(closes, func(n node) bool { return s.owners[n] != 0 })
}

// precedes reports whether n comes before a start in the same round of its loop.
func (s *scene) precedes(n, start node) bool {
	for start != 0 && s.owners[start] != s.owners[n] {
		start = s.owners[start]
	}
	if start != 0 && s.preceding[start] == nil {
		s.preceding[start] = s.leadingTo([]node{start}, func(m node) bool { return s.events[m].Op != opLoop || !s.inside(start, m) })
	}
	return s.preceding[start].has(n)
}

// A polled describes what a loop polls.
type polled struct {
	parts             objectSet
	signalled, atomic bool // one of them is
}

// observes reports whether a loop that polls o waits for a goroutine.
func (s *scene) observes(start node, o object, c cover) bool {
	if o == 0 {
		return true
	}
	v, ok := s.polled[o]
	if !ok {
		v.parts = s.reach(o)
		for part := range v.parts.all() {
			v.signalled = v.signalled || len(s.signals[part]) > 0 || s.has(part, isContext)
			v.atomic = v.atomic || s.has(part, atomicOnly) && s.lost.lacks(part)
		}
		s.polled[o] = v
	}
	for ch := range c {
		if v.parts.has(ch.obj) {
			return true
		}
	}
	// Each signal and each atomic store is an event, so the loop waits for some other goroutine.
	if v.signalled || v.atomic && !slices.ContainsFunc(s.members[start], s.isOp(opOpaque)) {
		return false
	}
	// Plain stores leave no event, so one is presumed wherever the goroutine can reach.
	return s.holds(0).has(s.find(o)) || s.holds(start).has(s.find(o))
}

// holds returns what a goroutine is handed or, for goroutine 0, what all can reach.
func (s *scene) holds(start node) objectSet {
	if s.held[start] == nil {
		roots := slices.Concat(s.args(&s.events[s.outermost(start)]), s.args(&s.events[start]))
		if start == 0 {
			roots = s.globalCells()
		}
		s.held[start] = s.reach(roots...)
	}
	return s.held[start]
}
