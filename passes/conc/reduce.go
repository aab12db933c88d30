package conc

import "slices"

// A budget bounds a summary, so that the cost of a call chain stays linear.
type budget struct{ events, cells, calls int }

var (
	localBudget = budget{events: 600, cells: 400, calls: 24}
	factBudget  = budget{events: 160, cells: 120, calls: 8}
)

// maxAllowance is the most events that a summary keeps rather than lose its goroutines.
const maxAllowance = 3000

// findJoined finds the goroutines that the function always joins.
func (s *Order) findJoined() {
	if s.joinedStarts != nil {
		return
	}
	s.joinedStarts = s.setOf()
	starts := s.MembersWhere(0, s.IsOp(OpStart))
	if len(starts) > maxAllowance/4 {
		return // they would not fit anyway
	}
	for _, start := range starts {
		if !s.Events[start].Is(stoppable) && s.alwaysJoined(start) {
			s.joinedStarts.add(start)
		}
	}
}

// serializeJoined takes out of the trace the goroutines that callers need not know as such. That ends the order.
func (s *Order) serializeJoined() {
	starts := s.MembersWhere(0, s.IsOp(OpStart))
	for _, start := range starts {
		if slices.ContainsFunc(s.Members[start], s.ShutsDown) {
			if c, _ := s.CoverAfter(start, nil); !s.Escapes(c) {
				s.Events[start].Flags |= Confined
			}
		}
	}
	for _, start := range starts {
		if s.Events[start].Is(stoppable) {
			s.erase(start) // callers cannot tell whether it is still pending
		} else if s.joinedStarts.Has(start) {
			s.serialize(start, s.Members[start])
		}
	}
}

// serialize turns a goroutine that is always joined into a call.
func (t *trace) serialize(start Node, members []Node) {
	next, body := t.Events[start].Next, t.Events[start].Body
	t.erase(start)
	ends := slices.ContainsFunc(members, t.IsOp(OpEnd))
	for _, n := range members {
		switch t.Events[n].Op {
		case OpEnd:
			t.erase(n)
			t.Events[n].Next = next
		case OpExit:
			t.erase(n)
		case OpSignal:
			t.Events[n].Flags |= Serialized
		}
	}
	if t.redirect(start, body); !ends {
		t.Events[start].Next = t.nodePool.with(next, body)
	}
}

// summarize reduces the trace, which it changes, giving up detail until the result fits.
func (t *trace) summarize(limit budget, allowance int) *summary {
	outside := t.external()
	// A caller that supplies the target of a call supplies its results too: _, release := borrow().
	for _, n := range t.Nodes(OpCall) {
		if e := &t.Events[n]; e.Name == 0 && outside.Has(t.Find(e.Obj)) && slices.ContainsFunc(t.results(e), func(o Object) bool { return o != 0 }) {
			outside.addAll(t.Reach(t.results(e)...))
		}
	}
	calls := slices.DeleteFunc(t.Nodes(OpCall), func(n Node) bool {
		if t.Events[n].Obj != 0 && outside.Has(t.Find(t.Events[n].Obj)) {
			return false
		}
		t.giveUp(n)
		return true
	})
	steps := []func(){
		func() {
			if len(calls) > limit.calls {
				t.giveUpWhere(func(e *event) bool {
					return e.Op == OpCall && e.Name != 0 && (len(calls) > 4*limit.calls || !t.mayCoordinate(e))
				})
			}
		},
		func() {
			t.giveUpWhere(func(e *event) bool {
				return e.Op == OpCall && e.Name != 0 || e.Op == opEnter || e.Op == OpSignal && e.Via == ViaStore || e.Via == ViaOnce
			})
		},
		func() { t.giveUpWhere(func(e *event) bool { return e.Op == OpCall }) },
		t.dropRepeatedStarts,
		func() {
			if len(t.Nodes(OpStart)) > 0 {
				limit.events = max(limit.events, min(allowance, maxAllowance))
			}
		},
		t.flatten,
	}
	for i, step := range steps {
		step()
		t.simplify(outside)
		if events := t.compress(limit.events); events != nil || i == len(steps)-1 {
			return t.withCells(events, limit.cells)
		}
	}
	return nil
}

// mayCoordinate reports whether an interface call is of the plain kind by
// which things are started and stopped, with no results but an error.
func (t *trace) mayCoordinate(call *event) bool {
	return len(t.results(call)) <= 1 && len(t.Args(call)) <= 1
}

func (t *trace) giveUpWhere(test func(*event) bool) {
	for n := range t.Events {
		if test(&t.Events[n]) {
			t.giveUp(Node(n))
		}
	}
}

// giveUp replaces an event by its loss: what it concerns may now be touched out of sight.
func (t *trace) giveUp(n Node) {
	e := t.Events[n]
	t.erase(n)
	switch {
	case e.Op != OpCall:
		t.mark(e.Obj, escaped)
	case t.expanded(&e):
		t.Events[n].Next = 0
	default:
		for _, o := range t.Args(&e) {
			if !t.Has(o, IsContext) {
				t.mark(o, escaped)
			}
		}
		for _, o := range t.results(&e) {
			t.mark(o, unknown)
		}
		t.Events[n].Op, t.Events[n].leaves = OpOpaque, e.leaves
		if e.Name == 0 {
			t.Events[n].Flags |= arbitrary
		} else {
			t.mark(e.Obj, escaped)
		}
		if e.Via == ViaServer {
			t.insertBefore(n, event{Op: opIdle, Flags: Presumed, leaves: e.leaves})
		}
	}
}

// dropRepeatedStarts keeps one of the starts that come from the same go
// statement and use the same objects, as those do that recursion unrolls.
func (t *trace) dropRepeatedStarts() {
	outside, used := t.external(), map[Node][]Object{}
	for n := range Node(len(t.Events)) {
		if e := &t.Events[n]; e.Op > OpStart && e.Within != 0 && outside.Has(t.Find(e.Obj)) {
			used[t.owner(n)] = append(used[t.owner(n)], t.Find(e.Obj))
		}
	}
	type key struct {
		holder  label
		leaf    instrID
		owner   Node
		objects string
	}
	seen := map[key]bool{}
	for _, start := range t.Nodes(OpStart) {
		k := key{t.Events[start].Name, t.LeafID(start), t.owner(start), encode(used[start])}
		if seen[k] {
			t.erase(start)
		}
		seen[k] = true
	}
}

// flatten leaves of a function only that it may do anything.
func (t *trace) flatten() {
	flat := []event{{Next: t.nodePool.put(1)}, {Op: OpOpaque, Flags: arbitrary}}
	then := func(e event) {
		flat[len(flat)-1].Next = t.nodePool.put(Node(len(flat)))
		flat = append(flat, e)
	}
	for _, e := range t.Events {
		if e.Op == OpSignal || e.Op == OpJoin || e.Op == opAdd {
			t.mark(e.Obj, escaped)
		}
	}
	if t.mayBlock() {
		then(event{Op: opIdle, Flags: Presumed})
	}
	if len(t.Nodes(OpReturn)) > 0 {
		then(event{Op: OpReturn})
	}
	t.Events = append(t.Events[:0], flat...)
}

// mayBlock reports whether a function idles or waits in a loop, as one that serves does.
func (g *graph) mayBlock() bool {
	return slices.ContainsFunc(g.Events, func(e event) bool {
		return e.Op == opIdle || e.Op == OpJoin && e.Within != 0 && g.Events[e.Within].Op == opLoop
	})
}

// simplify erases the events that can make no difference to a caller.
func (t *trace) simplify(outside objectSet) {
	t.dropInertGoroutines(outside)
	t.prune()
	shared, signalled, tokens := t.Reach(t.handed()...), t.noObjects(), t.noObjects()
	ordered := false // does it matter which way the function returns?
	for i := range t.Events {
		e := &t.Events[i]
		if e.Op == OpStart {
			tokens.add(t.Find(e.Obj))
		}
		if e.Op == OpSignal {
			signalled.add(t.Find(e.Obj))
		}
		if e.Op > opLoop && t.owner(Node(i)) != 0 {
			shared.add(t.Find(e.Obj))
		}
	}
	for i := range t.Events {
		e := &t.Events[i]
		o := t.Find(e.Obj)
		if t.isInert(e, !outside.Has(o) && !shared.Has(o), signalled.Has(o), outside.Has(o)) {
			t.erase(Node(i))
		}
		ordered = ordered || e.Op == OpStart || e.Op == OpJoin && e.Via != ViaOnce || e.Op == OpCall || e.Op == OpSignal && e.Via.IsPlain()
	}
	for i := range t.Events {
		switch e := &t.Events[i]; e.Op {
		case opGuard:
			if e.Args = t.objectPool.put(slices.DeleteFunc(slices.Clone(t.Args(e)), func(o Object) bool { return tokens.Lacks(t.Find(o)) })...); e.Args == 0 {
				t.erase(Node(i))
			}
		case OpFailing:
			if !ordered && !e.Is(permanent) {
				t.erase(Node(i))
			}
		case OpWork:
			if t.Has(e.Obj, PipeEnd|readFrom) {
				e.Flags, e.Obj = e.Flags|Messaging, 0
			} else if !outside.Has(t.Find(e.Obj)) && e.Via != ViaServer {
				e.Obj = 0
			}
		}
	}
	t.mergeReturns(ordered)
}

// isInert reports whether an event is over and done with inside the function.
func (t *trace) isInert(e *event, private, signalled, outside bool) bool {
	switch e.Op {
	case OpWork:
		return t.Has(e.Obj, InMemory)
	case opAdd:
		return private
	case OpSignal:
		return private || e.Via == viaEOF && !outside && !t.Has(e.Obj, PipeEnd)
	case OpJoin:
		if t.Has(e.Obj, IsContext) || e.Obj == 0 {
			return false
		}
		if t.Has(e.Obj, Expiring) {
			return e.Via == ViaMessage && !e.Is(Selected) && !outside && !t.Has(e.Obj, Stopped)
		}
		return private && (signalled || e.Via != ViaMessage && e.Via != ViaClose)
	}
	return false
}

// dropInertGoroutines empties the goroutines that can neither work to an end
// nor signal, and erases those that also hold nothing of the caller's.
func (t *trace) dropInertGoroutines(outside objectSet) {
	type activity struct{ works, ends, reaches bool }
	of := map[Node]activity{}
	for i := range t.Events {
		e := &t.Events[i]
		if e.Op == OpNop || e.Within == 0 {
			continue
		}
		goroutine := t.owner(Node(i))
		a := of[goroutine]
		a.works = a.works || e.Op == OpWork && !e.Is(Messaging) && !t.Has(e.Obj, PipeEnd|readFrom)
		a.ends = a.ends || e.Op == OpEnd
		a.reaches = a.reaches || e.Op == OpCall || e.Op == OpStart || e.Op == opIdle && e.Via == ViaServer ||
			e.Op == OpSignal && e.Via != viaEOF && e.Via != ViaOnce || e.Op == OpJoin && e.Is(carrying)
		of[goroutine] = a
	}
	var holding objectSet
	for _, start := range t.Nodes(OpStart) {
		if a := of[start]; a.reaches || a.works && a.ends {
			continue
		}
		if holding == nil {
			holding = t.holders(t.Reach(t.handed()...)).closure(slices.Collect(outside.All()))
		}
		if e := &t.Events[start]; e.Kind == Subtest || !slices.ContainsFunc(t.Args(e), func(o Object) bool { return holding.Has(t.Find(o)) }) {
			t.erase(start)
		}
	}
}

// handed returns what the goroutines are given.
func (t *trace) handed() (objects []Object) {
	for _, start := range t.Nodes(OpStart) {
		objects = append(objects, t.Args(&t.Events[start])...)
	}
	return objects
}

// mergeReturns leaves one return for each outcome, or a single one if the outcome is of no interest.
func (t *trace) mergeReturns(byOutcome bool) {
	returns := t.Nodes(OpReturn)
	if !byOutcome && slices.ContainsFunc(returns, func(n Node) bool { return t.Events[n].Outcome != nonZero }) {
		for _, n := range returns {
			t.Events[n].Outcome = Either
		}
	}
	first := map[outcome]Node{}
	for _, n := range returns {
		if kept, ok := first[t.Events[n].Outcome]; ok {
			t.erase(n)
			t.redirect(n, kept)
		} else {
			first[t.Events[n].Outcome] = n
		}
	}
}

// presumeOwnJoins applies [trace.presumeJoins] to the joins that some path to a return skips.
func (t *trace) presumeOwnJoins() {
	joins := slices.DeleteFunc(t.Nodes(OpJoin), func(n Node) bool { return t.owner(n) != 0 })
	if len(joins) == 0 || len(joins) > localBudget.events {
		return
	}
	t.mergeReturns(true)
	outside := t.external()
	t.presumeJoins(0, t.Nodes(OpReturn), func(o Object) bool {
		return outside.Has(o) && t.LeadsTo(0, t.IsOp(OpReturn), func(n Node) bool { return t.Events[n].Op != OpJoin || t.Find(t.Events[n].Obj) != o })
	})
}
