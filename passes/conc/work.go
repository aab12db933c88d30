package conc

import "slices"

// An effort is what a goroutine has to finish.
type effort struct {
	work     []node // outward effects on its way to a normal end
	starts   []node // the goroutines that it starts on that way
	rest     Fate   // why there is no work, if there is none
	told     bool   // it works because it is told to finish, so a server's end is no excuse
	opaque   bool   // it calls code that is out of sight
	blind    bool   // ... that could do anything
	unheard  node   // a signal after the work, on an object that nothing waits on
	releases []node // where the function goes on because of the goroutine, which still works
}

func (s *scene) effort(start node) *effort {
	if s.efforts[start] == nil {
		s.efforts[start] = s.measure(start)
	}
	return s.efforts[start]
}

func (s *scene) measure(start node) *effort {
	ef := new(effort)
	ef.opaque, ef.blind = s.opacity(start)
	entry := []node{s.events[start].Body}
	live := s.walk(entry, s.proceeds)
	untold := s.walk(entry, func(n node) bool { return s.proceeds(n) && !s.stops(n) && !s.drains(n) })
	ending := s.leadingTo(s.membersWhere(start, s.isOp(opEnd)), func(n node) bool { return s.proceeds(n) && !s.stops(n) })
	finishes := func(n node) bool { return live.has(n) && ending.has(n) }
	ef.starts = s.membersWhere(start, func(n node) bool { return s.events[n].Op == opStart && finishes(n) })
	ef.work = s.membersWhere(start, func(n node) bool { return s.isOutward(n) && finishes(n) })
	if len(ef.work) == 0 && !ef.opaque && !slices.ContainsFunc(s.members[start], s.writesStream) {
		// A line in the log is work only where it is all that the goroutine is for.
		quiet := s.walk(entry, func(n node) bool { return !s.announces(n) || s.cycles(n) })
		ef.work = s.membersWhere(start, func(n node) bool {
			e := &s.events[n]
			return e.is(logging) && (untold.has(n) || e.is(printed)) && quiet.has(n) && finishes(n)
		})
	}
	ef.told = slices.ContainsFunc(ef.work, untold.lacks) || slices.ContainsFunc(ef.work, s.leadingTo(s.membersWhere(start, s.drains), nil).has)
	if len(ef.work) == 0 || slices.ContainsFunc(ef.work, s.isVia(viaServer)) {
		s.findReleases(start, ef)
	}
	s.findUnheard(start, ef)
	if s.readsUser(start) {
		ef.work = nil
	}
	ef.rest = NoWork
	if slices.ContainsFunc(s.members[start], s.isOutward) || !slices.ContainsFunc(s.members[start], func(n node) bool { return s.events[n].Op == opEnd && untold.has(n) }) {
		ef.rest = Daemon
	}
	return ef
}

// announces reports whether n is a signal, other than a store that no other goroutine polls.
func (s *scene) announces(n node) bool {
	e := &s.events[n]
	isOthers := func(poll node) bool { return s.owners[poll] != s.owners[n] }
	return e.Op == opSignal && e.Via != viaOnce && (e.Via != viaStore || slices.ContainsFunc(s.joins[s.find(e.Obj)], isOthers))
}

func (s *scene) isBlind(n node) bool {
	e := &s.events[n]
	return !e.is(onError) && (e.is(blind) || s.unresolved(n) && e.Name == 0)
}

// isOutward reports whether n is an effect that shows outside the program. What
// goes into a pipe or a connection that the program reads is a message instead.
func (s *scene) isOutward(n node) bool {
	e := &s.events[n]
	return e.Op == opWork && !e.is(logging|messaging) && !s.has(e.Obj, inMemory|pipeEnd|readFrom)
}

func (s *scene) writesStream(n node) bool {
	e := &s.events[n]
	return e.Op == opWork && !e.is(logging) && !s.has(e.Obj, inMemory)
}

// readsUser reports whether a goroutine is handed standard input, which need never end.
func (s *scene) readsUser(start node) bool {
	for o := range s.reach(s.args(&s.events[start])...).all() {
		if s.has(o, stdin) {
			return true
		}
	}
	return slices.ContainsFunc(s.members[start], func(n node) bool {
		return slices.ContainsFunc(s.args(&s.events[n]), func(o object) bool { return s.has(o, stdin) })
	})
}

// proceeds reports whether a goroutine gets past n on its way to a normal end.
func (s *scene) proceeds(n node) bool {
	e := &s.events[n]
	switch {
	case s.idles(n), e.Op == opFault:
		return false
	case e.Op != opJoin || e.is(presumed) || e.Via != viaMessage && e.Via != viaClose:
		return true
	case s.has(e.Obj, stopped) && s.loop(n) == 0 && !e.is(selected):
		return false // like a pending AfterFunc
	case e.is(selected) && s.loop(n) != 0 && !s.inherits(e.Obj, timer):
		// However a loop comes to be cancelled, its last flush is due.
		return s.signalled(e.Obj, func(signal node) bool { return s.satisfies(signal, n) })
	case e.is(selected) && s.loop(n) == 0 && s.inherits(e.Obj, timer|isContext):
		return !s.isWatchdog(n)
	}
	return !s.inherits(e.Obj, osSignal) && s.comes(n)
}

// isWatchdog reports whether an arm on a timer or a context is meant not to be
// chosen: the goroutine can also end with nothing done, and is not counted.
func (s *scene) isWatchdog(arm node) bool {
	members := s.members[s.owners[arm]]
	if slices.ContainsFunc(members, s.isVia(viaGroup)) && s.inherits(s.events[arm].Obj, timer) {
		return false
	}
	// Work is a side branch in a summary, so each arm is asked in turn.
	return slices.ContainsFunc(members, func(n node) bool {
		e := &s.events[n]
		return e.is(selected) && s.leafID(n) == s.leafID(arm) && !s.leadsTo(n, s.isOutward, nil)
	}) || s.events[arm].is(polling) || s.inherits(s.events[arm].Obj, osSignal)
}

// stops reports whether n is where a goroutine is told to give up what it was doing.
func (s *scene) stops(n node) bool {
	e := &s.events[n]
	switch {
	case e.Op != opJoin || e.is(ranged|presumed):
		return false
	case e.Via == viaStore:
		return true
	case e.Via != viaMessage && e.Via != viaClose:
		return false
	case s.has(e.Obj, isContext), e.is(selected) && s.loop(n) != 0 && !s.cycles(n):
		return true
	}
	// A channel that carries nothing and is closed from outside.
	return !s.has(e.Obj, timer) && !s.signalled(e.Obj, func(signal node) bool {
		return s.events[signal].Via == viaMessage || s.owners[n] != 0 && s.inside(signal, s.owners[n])
	})
}

// drains reports whether n is the end of a queue.
func (s *scene) drains(n node) bool {
	return s.events[n].Op == opJoin && s.events[n].Via == viaClose && !s.events[n].is(presumed) && !s.stops(n)
}

// findReleases looks for work that a goroutine does after it has let the
// function go on, as Shutdown does when it makes Serve return.
func (s *scene) findReleases(start node, ef *effort) {
	outward := filter(s.membersWhere(start, s.isOutward), s.leadingTo(s.membersWhere(start, s.isOp(opEnd)), s.proceeds).has)
	if len(outward) == 0 {
		return
	}
	var work, releases []node
	for _, n := range s.members[start] {
		e := &s.events[n]
		shutdown := s.shutsDown(n)
		if !shutdown && (e.Op != opSignal || e.is(onError) || !e.Via.isPlain() || s.loop(n) != 0) {
			continue
		}
		after := s.walk([]node{n}, func(m node) bool { return s.proceeds(m) && !s.stops(m) })
		late := filter(outward, after.has)
		if len(late) == 0 {
			continue
		}
		freed := cover{{s.find(e.Obj), false}: {}}
		if shutdown {
			// The function may also be waiting for the context that the goroutine waited for.
			for _, gate := range s.membersWhere(start, s.isOp(opJoin)) {
				if s.has(s.events[gate].Obj, isContext) && s.leadsTo(gate, is(n), nil) {
					freed[channel{s.find(s.events[gate].Obj), false}] = proof{}
				}
			}
		}
		s.relay(start, freed)
		waits := s.membersWhere(0, func(m node) bool { return s.awaits(start, m, freed) && !s.events[m].is(polling|presumed) })
		if len(waits) > 0 {
			work, releases = append(work, late...), append(releases, waits...)
		}
	}
	if len(releases) > 0 {
		ef.work, ef.releases, ef.told = sortedSet(work), releases, true
		ef.blind = slices.ContainsFunc(ef.work, func(n node) bool { return s.leadsTo(n, s.isBlind, nil) })
	}
}
