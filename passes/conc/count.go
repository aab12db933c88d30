package conc

import "slices"

// many stands for a count that is not a constant.
const many = -1

// MaxSiblings is the most goroutines on one object whose signals are counted.
const MaxSiblings = 16

// Miscount tells whether the joins on a channel can be satisfied without the
// goroutine's last signal. Its early signals are those that more work follows.
func (s *Order) Miscount(start Node, ch SyncKey, signals, early []Node) Flaw {
	switch via := s.Events[signals[0]].Via; {
	case s.Events[signals[0]].Is(ofDependency) && len(early) == 0:
		return NoFlaw
	case via == ViaGroup:
		return s.groupFlaw(start, ch.Obj, signals)
	case via != ViaMessage && via != ViaClose && via != viaSubtest, s.Has(ch.Obj, several):
		return NoFlaw
	}
	if len(s.waitsOn(ch)) > 2*MaxSiblings {
		return NoFlaw
	}
	joins := s.countedJoins(start, ch)
	have := s.total(joins, start, func(n Node) int {
		if s.Events[n].Via == ViaClose {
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
		need = s.withSiblings(start, ch.Obj, joins, need)
	}
	if need > have || need == many && have == 1 {
		return TooFewJoins
	}
	return NoFlaw
}

// countedJoins returns the events that each use up a signal on a channel.
func (s *Order) countedJoins(start Node, ch SyncKey) []Node {
	if ch.released {
		return slices.DeleteFunc(slices.Clone(s.Signals[ch.Obj]), func(n Node) bool { return !s.acquires(n) || s.precedes(n, start) })
	}
	return slices.DeleteFunc(slices.Clone(s.Joins[ch.Obj]), func(n Node) bool { return s.Events[n].Is(Presumed) || s.Owners[n] == start })
}

// signalsIfLast reports whether only some instances of the goroutine signal, as the last to finish might.
func (s *Order) signalsIfLast(start Node, signals []Node) bool {
	others := s.setOf(signals...).Lacks
	return s.Cycles(signals[0]) && s.LeadsTo(s.Loop(signals[0]), Is(s.Loop(signals[0])), others) ||
		!s.Cycles(signals[0]) && s.LeadsTo(s.Events[start].Body, s.IsOp(OpEnd), func(n Node) bool { return others(n) && !s.Events[n].Is(OnError) })
}

// repetitions returns how often n runs each time that peer does.
func (s *Order) repetitions(n, peer Node) int {
	product := 1
	for at := s.Events[n].Within; at != 0 && (peer == 0 || !s.Inside(peer, at)); at = s.Events[at].Within {
		if e := &s.Events[at]; e.Op == opLoop {
			if e.Count == 0 || product > 1<<30/int(e.Count) {
				return many
			}
			product *= int(e.Count)
		}
	}
	return product
}

// total sums the weights of some events, times how often they run for each start.
func (s *Order) total(nodes []Node, start Node, weight func(Node) int) int {
	sum := 0
	for _, n := range nodes {
		rounds, w := s.repetitions(n, start), weight(n)
		if rounds == many || w == many {
			return many
		}
		sum += rounds * w
	}
	return sum
}

// instances returns how many goroutines a start makes for each run of the joins.
// A loop that can skip the start makes an unknown number.
func (s *Order) instances(start Node, joins []Node) int {
	peer, n := joins[0], many
	for _, join := range joins {
		if rounds := s.repetitions(start, join); rounds != many && (n == many || rounds < n) {
			peer, n = join, rounds
		}
	}
	for at := start; n > 1 && at != 0 && !s.Inside(peer, at); at = s.Events[at].Within {
		if head := s.Loop(at); head != 0 && !s.Inside(peer, head) && s.LeadsTo(head, Is(head), func(m Node) bool { return m != at && s.Inside(m, head) }) {
			return many
		}
	}
	return n
}

// withSiblings adds the other goroutines that are sure to signal on o whenever this one is started.
func (s *Order) withSiblings(start Node, o Object, joins []Node, need int) int {
	if len(s.Signals[o]) > 2*MaxSiblings || s.Has(o, IsContext) {
		return need
	}
	var siblings []Node
	for _, signal := range s.Signals[o] {
		if sibling := s.Owners[signal]; sibling != start && sibling != 0 && s.Owners[sibling] == s.Owners[start] && s.Events[sibling].Kind == Go && s.IsPrompt(signal) {
			siblings = append(siblings, sibling)
		}
	}
	siblings = SortedSet(siblings)
	isJoin := func(n Node) bool { return slices.Contains(joins, n) }
	for _, sibling := range siblings {
		before := s.LeadsTo(sibling, Is(start), nil) && !s.Walk([]Node{s.Events[s.Owners[start]].Body}, s.avoiding(sibling)).Has(start)
		after := s.LeadsTo(start, Is(sibling), func(n Node) bool { return !isJoin(n) }) && !s.LeadsTo(start, isJoin, s.avoiding(sibling))
		if n := s.instances(sibling, joins); (before || after) && n != many && s.alwaysSignals(sibling, o) {
			need += n
		}
	}
	return need
}

// avoiding accepts every node but a start and the loops of constant length around it.
func (s *Order) avoiding(start Node) func(Node) bool {
	return func(n Node) bool { return n == 0 || !s.Inside(start, n) || n != start && s.Events[n].Count == 0 }
}

func (s *Order) alwaysSignals(start Node, o Object) bool {
	return !s.LeadsTo(s.Events[start].Body, s.IsOp(OpEnd), func(n Node) bool {
		e := &s.Events[n]
		return e.Op != OpSignal || s.Find(e.Obj) != o
	})
}

// groupFlaw checks that a WaitGroup counts the goroutine before anyone waits on it.
func (s *Order) groupFlaw(start Node, group Object, dones []Node) Flaw {
	if s.registersItself(start, group, dones) {
		return LateAdd
	}
	adds, waits := s.adds[group], s.Joins[group]
	if s.CallerVisible.Has(group) && len(adds) == 0 || s.Escaping.Has(group) || len(waits) == 0 {
		return NoFlaw
	}
	if len(adds) == 0 {
		return NoAdd
	}
	// An Add is late too if it is made by a goroutine that nothing counts.
	for parent := s.Owners[start]; parent != 0; parent = s.Owners[parent] {
		within := func(n Node) bool { return s.Inside(n, parent) }
		without := func(n Node) bool { return !within(n) }
		if !slices.ContainsFunc(adds, without) && !slices.ContainsFunc(waits, within) && len(s.signalsOf(parent)) == 0 && !slices.ContainsFunc(s.Members[parent], s.IsArbitrary) {
			return LateAdd
		}
	}
	if len(adds) > MaxSiblings || len(waits) > MaxSiblings {
		return NoFlaw
	}
	have := s.total(adds, waits[0], func(n Node) int {
		if s.Events[n].Count == 0 {
			return many
		}
		return int(s.Events[n].Count)
	})
	if have == many {
		return NoFlaw
	}
	if need := s.instances(start, waits); need != many && !s.Has(group, several) && s.withSiblings(start, group, waits, need) > have {
		return TooFewAdds
	}
	return NoFlaw
}

// registersItself reports whether the goroutine's only Done answers its own Add.
func (s *Order) registersItself(start Node, group Object, dones []Node) bool {
	adds := s.MembersWhere(start, func(n Node) bool { return s.Events[n].Op == opAdd && s.Find(s.Events[n].Obj) == group })
	if len(adds) == 0 {
		return false
	}
	isDone := s.setOf(dones...).Has
	if slices.ContainsFunc(dones, func(done Node) bool { return s.LeadsTo(done, func(n Node) bool { return n != done && isDone(n) }, nil) }) {
		return false
	}
	unadded := s.Walk([]Node{s.Events[start].Body}, s.setOf(adds...).Lacks)
	if slices.ContainsFunc(dones, unadded.Has) {
		return false
	}
	// The Add may be for a child, or be announced before anyone waits.
	announces := func(n Node) bool {
		return s.Events[n].Op == OpSignal && s.Events[n].Via != ViaStore && s.Events[n].Via != ViaOnce && !isDone(n)
	}
	return !slices.ContainsFunc(adds, func(add Node) bool {
		return s.LeadsTo(add, s.IsOp(OpStart), nil) || s.LeadsTo(add, func(n Node) bool { return s.ShutsDown(n) || announces(n) && s.LeadsTo(n, s.IsOp(OpWork), nil) }, nil)
	})
}
