package conc

import "slices"

// many stands for a count that is not a constant.
const many = -1

// maxRivals is the most goroutines on one object whose signals are counted.
const maxRivals = 16

// miscount tells whether the joins on a channel can be satisfied without the
// goroutine's last signal. Its early signals are those that more work follows.
func (s *scene) miscount(start node, ch channel, signals, early []node) Flaw {
	switch via := s.events[signals[0]].Via; {
	case s.events[signals[0]].is(borrowed) && len(early) == 0:
		return NoFlaw
	case via == viaGroup:
		return s.groupFlaw(start, ch.obj, signals)
	case via != viaMessage && via != viaClose && via != viaSubtest, s.has(ch.obj, several):
		return NoFlaw
	}
	if len(s.waitsOn(ch)) > 2*maxRivals {
		return NoFlaw
	}
	joins := s.countedJoins(start, ch)
	have := s.total(joins, start, func(n node) int {
		if s.events[n].Via == viaClose {
			return many
		}
		return 1
	})
	if have == many || have == 0 {
		return NoFlaw
	}
	if len(early) > 0 && have == 1 {
		return EarlySignal
	}
	if s.signalsIfLast(start, signals) {
		return NoFlaw
	}
	need := s.instances(start, joins)
	if need != many && !ch.released {
		need = s.withRivals(start, ch.obj, joins, need)
	}
	if need > have || need == many && have == 1 {
		return TooFewJoins
	}
	return NoFlaw
}

// countedJoins returns the events that each use up a signal on a channel.
func (s *scene) countedJoins(start node, ch channel) []node {
	if ch.released {
		return slices.DeleteFunc(slices.Clone(s.signals[ch.obj]), func(n node) bool { return !s.acquires(n) || s.precedes(n, start) })
	}
	return slices.DeleteFunc(slices.Clone(s.joins[ch.obj]), func(n node) bool { return s.events[n].is(presumed) || s.owners[n] == start })
}

// signalsIfLast reports whether only some instances of the goroutine signal, as the last to finish might.
func (s *scene) signalsIfLast(start node, signals []node) bool {
	others := s.setOf(signals...).lacks
	return s.cycles(signals[0]) && s.leadsTo(s.loop(signals[0]), is(s.loop(signals[0])), others) ||
		!s.cycles(signals[0]) && s.leadsTo(s.events[start].Body, s.isOp(opEnd), func(n node) bool { return others(n) && !s.events[n].is(onError) })
}

// rounds returns how often n runs each time that peer does.
func (s *scene) rounds(n, peer node) int {
	product := 1
	for at := s.events[n].Within; at != 0 && (peer == 0 || !s.inside(peer, at)); at = s.events[at].Within {
		if e := &s.events[at]; e.Op == opLoop {
			if e.Count == 0 || product > 1<<30/int(e.Count) {
				return many
			}
			product *= int(e.Count)
		}
	}
	return product
}

// total sums the weights of some events, times how often they run for each start.
func (s *scene) total(nodes []node, start node, weight func(node) int) int {
	sum := 0
	for _, n := range nodes {
		rounds, w := s.rounds(n, start), weight(n)
		if rounds == many || w == many {
			return many
		}
		sum += rounds * w
	}
	return sum
}

// instances returns how many goroutines a start makes for each run of the joins.
// A loop that can skip the start makes an unknown number.
func (s *scene) instances(start node, joins []node) int {
	peer, n := joins[0], many
	for _, join := range joins {
		if rounds := s.rounds(start, join); rounds != many && (n == many || rounds < n) {
			peer, n = join, rounds
		}
	}
	for at := start; n > 1 && at != 0 && !s.inside(peer, at); at = s.events[at].Within {
		if head := s.loop(at); head != 0 && !s.inside(peer, head) && s.leadsTo(head, is(head), func(m node) bool { return m != at && s.inside(m, head) }) {
			return many
		}
	}
	return n
}

// withRivals adds the other goroutines that are sure to signal on o whenever this one is started.
func (s *scene) withRivals(start node, o object, joins []node, need int) int {
	if len(s.signals[o]) > 2*maxRivals || s.has(o, isContext) {
		return need
	}
	var rivals []node
	for _, signal := range s.signals[o] {
		if rival := s.owners[signal]; rival != start && rival != 0 && s.owners[rival] == s.owners[start] && s.events[rival].Kind == Go && s.isPrompt(signal) {
			rivals = append(rivals, rival)
		}
	}
	rivals = sortedSet(rivals)
	isJoin := func(n node) bool { return slices.Contains(joins, n) }
	for _, rival := range rivals {
		before := s.leadsTo(rival, is(start), nil) && !s.walk([]node{s.events[s.owners[start]].Body}, s.avoiding(rival)).has(start)
		after := s.leadsTo(start, is(rival), func(n node) bool { return !isJoin(n) }) && !s.leadsTo(start, isJoin, s.avoiding(rival))
		if n := s.instances(rival, joins); (before || after) && n != many && s.alwaysSignals(rival, o) {
			need += n
		}
	}
	return need
}

// avoiding accepts every node but a start and the loops of constant length around it.
func (s *scene) avoiding(start node) func(node) bool {
	return func(n node) bool { return n == 0 || !s.inside(start, n) || n != start && s.events[n].Count == 0 }
}

func (s *scene) alwaysSignals(start node, o object) bool {
	return !s.leadsTo(s.events[start].Body, s.isOp(opEnd), func(n node) bool {
		e := &s.events[n]
		return e.Op != opSignal || s.find(e.Obj) != o
	})
}

// groupFlaw checks that a WaitGroup counts the goroutine before anyone waits on it.
func (s *scene) groupFlaw(start node, group object, dones []node) Flaw {
	if s.registersItself(start, group, dones) {
		return LateAdd
	}
	adds, waits := s.adds[group], s.joins[group]
	if s.outside.has(group) && len(adds) == 0 || s.lost.has(group) || len(waits) == 0 {
		return NoFlaw
	}
	if len(adds) == 0 {
		return NoAdd
	}
	// An Add is late too if it is made by a goroutine that nothing counts.
	for parent := s.owners[start]; parent != 0; parent = s.owners[parent] {
		within := func(n node) bool { return s.inside(n, parent) }
		without := func(n node) bool { return !within(n) }
		if !slices.ContainsFunc(adds, without) && !slices.ContainsFunc(waits, within) && len(s.signalsOf(parent)) == 0 && !slices.ContainsFunc(s.members[parent], s.isBlind) {
			return LateAdd
		}
	}
	if len(adds) > maxRivals || len(waits) > maxRivals {
		return NoFlaw
	}
	have := s.total(adds, waits[0], func(n node) int {
		if s.events[n].Count == 0 {
			return many
		}
		return int(s.events[n].Count)
	})
	if have == many {
		return NoFlaw
	}
	if need := s.instances(start, waits); need != many && !s.has(group, several) && s.withRivals(start, group, waits, need) > have {
		return TooFewAdds
	}
	return NoFlaw
}

// registersItself reports whether the goroutine's only Done answers its own Add.
func (s *scene) registersItself(start node, group object, dones []node) bool {
	adds := s.membersWhere(start, func(n node) bool { return s.events[n].Op == opAdd && s.find(s.events[n].Obj) == group })
	if len(adds) == 0 {
		return false
	}
	isDone := s.setOf(dones...).has
	if slices.ContainsFunc(dones, func(done node) bool { return s.leadsTo(done, func(n node) bool { return n != done && isDone(n) }, nil) }) {
		return false
	}
	unadded := s.walk([]node{s.events[start].Body}, s.setOf(adds...).lacks)
	if slices.ContainsFunc(dones, unadded.has) {
		return false
	}
	// The Add may be for a child, or be announced before anyone waits.
	announces := func(n node) bool {
		return s.events[n].Op == opSignal && s.events[n].Via != viaStore && s.events[n].Via != viaOnce && !isDone(n)
	}
	return !slices.ContainsFunc(adds, func(add node) bool {
		return s.leadsTo(add, s.isOp(opStart), nil) || s.leadsTo(add, func(n node) bool { return s.shutsDown(n) || announces(n) && s.leadsTo(n, s.isOp(opWork), nil) }, nil)
	})
}
