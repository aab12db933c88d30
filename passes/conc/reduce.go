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

// findSettled finds the goroutines that the function always joins.
func (s *scene) findSettled() {
	if s.settles != nil {
		return
	}
	s.settles = s.setOf()
	starts := s.membersWhere(0, s.isOp(opStart))
	if len(starts) > maxAllowance/4 {
		return // they would not fit anyway
	}
	for _, start := range starts {
		if !s.events[start].is(stoppable) && s.settled(start) {
			s.settles.add(start)
		}
	}
}

// settle takes out of the trace the goroutines that callers need not know as such. That ends the scene.
func (s *scene) settle() {
	starts := s.membersWhere(0, s.isOp(opStart))
	for _, start := range filter(starts, s.isFinalShutdown) {
		for _, n := range s.membersWhere(start, s.isOp(opWork)) {
			s.erase(n)
		}
	}
	for _, start := range starts {
		if s.events[start].is(stoppable) {
			s.erase(start) // callers cannot tell whether it is still pending
		} else if s.settles.has(start) {
			s.serialize(start, s.members[start])
		}
	}
}

// isFinalShutdown reports whether a goroutine's drain is abandoned here for good, so that callers need not repeat it.
func (s *scene) isFinalShutdown(start node) bool {
	if !slices.ContainsFunc(s.members[start], s.shutsDown) {
		return false
	}
	g := s.judge(start)
	return g.Shutdown && g.Fate == Abandoned && !g.Escapes
}

// serialize turns a goroutine that is always joined into a call.
func (t *trace) serialize(start node, members []node) {
	next, body := t.events[start].Next, t.events[start].Body
	t.erase(start)
	ends := slices.ContainsFunc(members, t.isOp(opEnd))
	for _, n := range members {
		switch t.events[n].Op {
		case opEnd:
			t.erase(n)
			t.events[n].Next = next
		case opExit:
			t.erase(n)
		case opSignal:
			t.events[n].Flags |= alongside
		}
	}
	if t.redirect(start, body); !ends {
		t.events[start].Next = t.nodePool.with(next, body)
	}
}

// summarize reduces the trace, which it changes, giving up detail until the result fits.
func (t *trace) summarize(limit budget, allowance int) *summary {
	outside := t.external()
	// A caller that supplies the target of a call supplies its results too: _, release := borrow().
	for _, n := range t.nodes(opCall) {
		if e := &t.events[n]; e.Name == 0 && outside.has(t.find(e.Obj)) && slices.ContainsFunc(t.results(e), func(o object) bool { return o != 0 }) {
			outside.addAll(t.reach(t.results(e)...))
		}
	}
	calls := slices.DeleteFunc(t.nodes(opCall), func(n node) bool {
		if t.events[n].Obj != 0 && outside.has(t.find(t.events[n].Obj)) {
			return false
		}
		t.giveUp(n)
		return true
	})
	steps := []func(){
		func() {
			if len(calls) > limit.calls {
				t.giveUpWhere(func(e *event) bool {
					return e.Op == opCall && e.Name != 0 && (len(calls) > 4*limit.calls || !t.mayCoordinate(e))
				})
			}
		},
		func() {
			t.giveUpWhere(func(e *event) bool {
				return e.Op == opCall && e.Name != 0 || e.Op == opEnter || e.Op == opSignal && e.Via == viaStore || e.Via == viaOnce
			})
		},
		func() { t.giveUpWhere(func(e *event) bool { return e.Op == opCall }) },
		t.dropRepeatedStarts,
		func() {
			if len(t.nodes(opStart)) > 0 {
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
	return len(t.results(call)) <= 1 && len(t.args(call)) <= 1
}

func (t *trace) giveUpWhere(test func(*event) bool) {
	for n := range t.events {
		if test(&t.events[n]) {
			t.giveUp(node(n))
		}
	}
}

// giveUp replaces an event by its loss: what it concerns may now be touched out of sight.
func (t *trace) giveUp(n node) {
	e := t.events[n]
	t.erase(n)
	switch {
	case e.Op != opCall:
		t.mark(e.Obj, escaped)
	case t.expanded(&e):
		t.events[n].Next = 0
	default:
		for _, o := range t.args(&e) {
			if !t.has(o, isContext) {
				t.mark(o, escaped)
			}
		}
		for _, o := range t.results(&e) {
			t.mark(o, unknown)
		}
		t.events[n].Op, t.events[n].leaves = opOpaque, e.leaves
		if e.Name == 0 {
			t.events[n].Flags |= blind
		} else {
			t.mark(e.Obj, escaped)
		}
		if e.Via == viaServer {
			t.insertBefore(n, event{Op: opIdle, Flags: presumed, leaves: e.leaves})
		}
	}
}

// dropRepeatedStarts keeps one of the starts that come from the same go
// statement and use the same objects, as those do that recursion unrolls.
func (t *trace) dropRepeatedStarts() {
	outside, used := t.external(), map[node][]object{}
	for n := range node(len(t.events)) {
		if e := &t.events[n]; e.Op > opStart && e.Within != 0 && outside.has(t.find(e.Obj)) {
			used[t.owner(n)] = append(used[t.owner(n)], t.find(e.Obj))
		}
	}
	type key struct {
		holder  label
		leaf    instrID
		owner   node
		objects string
	}
	seen := map[key]bool{}
	for _, start := range t.nodes(opStart) {
		k := key{t.events[start].Name, t.leafID(start), t.owner(start), encode(used[start])}
		if seen[k] {
			t.erase(start)
		}
		seen[k] = true
	}
}

// flatten leaves of a function only that it may do anything.
func (t *trace) flatten() {
	flat := []event{{Next: t.nodePool.put(1)}, {Op: opOpaque, Flags: blind}}
	then := func(e event) {
		flat[len(flat)-1].Next = t.nodePool.put(node(len(flat)))
		flat = append(flat, e)
	}
	for _, e := range t.events {
		if e.Op == opSignal || e.Op == opJoin || e.Op == opAdd {
			t.mark(e.Obj, escaped)
		}
	}
	if len(t.nodes(opIdle)) > 0 {
		then(event{Op: opIdle, Flags: presumed})
	}
	if len(t.nodes(opReturn)) > 0 {
		then(event{Op: opReturn})
	}
	t.events = append(t.events[:0], flat...)
}

// simplify erases the events that can make no difference to a caller.
func (t *trace) simplify(outside objectSet) {
	t.dropInertGoroutines(outside)
	t.prune()
	shared, signalled, tokens := t.reach(t.handed()...), t.noObjects(), t.noObjects()
	ordered := false // does it matter which way the function returns?
	for i := range t.events {
		e := &t.events[i]
		if e.Op == opStart {
			tokens.add(t.find(e.Obj))
		}
		if e.Op == opSignal {
			signalled.add(t.find(e.Obj))
		}
		if e.Op > opLoop && t.owner(node(i)) != 0 {
			shared.add(t.find(e.Obj))
		}
	}
	for i := range t.events {
		e := &t.events[i]
		o := t.find(e.Obj)
		if t.isInert(e, !outside.has(o) && !shared.has(o), signalled.has(o), outside.has(o)) {
			t.erase(node(i))
		}
		ordered = ordered || e.Op == opStart || e.Op == opJoin && e.Via != viaOnce || e.Op == opCall || e.Op == opSignal && e.Via.isPlain()
	}
	for i := range t.events {
		switch e := &t.events[i]; e.Op {
		case opGuard:
			if e.Args = t.objectPool.put(slices.DeleteFunc(slices.Clone(t.args(e)), func(o object) bool { return tokens.lacks(t.find(o)) })...); e.Args == 0 {
				t.erase(node(i))
			}
		case opDoomed:
			if !ordered && !e.is(sticky) {
				t.erase(node(i))
			}
		case opWork:
			if t.has(e.Obj, pipeEnd|readFrom) {
				e.Flags, e.Obj = e.Flags|messaging, 0
			} else if !outside.has(t.find(e.Obj)) && e.Via != viaServer {
				e.Obj = 0
			}
		}
	}
	t.mergeReturns(ordered)
}

// isInert reports whether an event is over and done with inside the function.
func (t *trace) isInert(e *event, private, signalled, outside bool) bool {
	switch e.Op {
	case opWork:
		return t.has(e.Obj, inMemory)
	case opAdd:
		return private
	case opSignal:
		return private || e.Via == viaEOF && !outside && !t.has(e.Obj, pipeEnd)
	case opJoin:
		if t.has(e.Obj, isContext) || e.Obj == 0 {
			return false
		}
		if t.has(e.Obj, timer) {
			return e.Via == viaMessage && !e.is(selected) && !outside && !t.has(e.Obj, stopped)
		}
		return private && (signalled || e.Via != viaMessage && e.Via != viaClose)
	}
	return false
}

// dropInertGoroutines empties the goroutines that can neither work to an end
// nor signal, and erases those that also hold nothing of the caller's.
func (t *trace) dropInertGoroutines(outside objectSet) {
	type activity struct{ works, ends, reaches bool }
	of := map[node]activity{}
	for i := range t.events {
		e := &t.events[i]
		if e.Op == opNop || e.Within == 0 {
			continue
		}
		goroutine := t.owner(node(i))
		a := of[goroutine]
		a.works = a.works || e.Op == opWork && !e.is(messaging) && !t.has(e.Obj, pipeEnd|readFrom)
		a.ends = a.ends || e.Op == opEnd
		a.reaches = a.reaches || e.Op == opCall || e.Op == opStart || e.Op == opIdle && e.Via == viaServer ||
			e.Op == opSignal && e.Via != viaEOF && e.Via != viaOnce || e.Op == opJoin && e.is(carrying)
		of[goroutine] = a
	}
	var holding objectSet
	for _, start := range t.nodes(opStart) {
		if a := of[start]; a.reaches || a.works && a.ends {
			continue
		}
		if holding == nil {
			holding = t.holders(t.reach(t.handed()...)).closure(slices.Collect(outside.all()))
		}
		if e := &t.events[start]; e.Kind == Subtest || !slices.ContainsFunc(t.args(e), func(o object) bool { return holding.has(t.find(o)) }) {
			t.erase(start)
		}
	}
}

// handed returns what the goroutines are given.
func (t *trace) handed() (objects []object) {
	for _, start := range t.nodes(opStart) {
		objects = append(objects, t.args(&t.events[start])...)
	}
	return objects
}

// mergeReturns leaves one return for each outcome, or a single one if the outcome is of no interest.
func (t *trace) mergeReturns(byOutcome bool) {
	returns := t.nodes(opReturn)
	if !byOutcome && slices.ContainsFunc(returns, func(n node) bool { return t.events[n].Outcome != nonZero }) {
		for _, n := range returns {
			t.events[n].Outcome = either
		}
	}
	first := map[outcome]node{}
	for _, n := range returns {
		if kept, ok := first[t.events[n].Outcome]; ok {
			t.erase(n)
			t.redirect(n, kept)
		} else {
			first[t.events[n].Outcome] = n
		}
	}
}

// presumeOwnJoins applies [trace.presumeJoins] to the joins that some path to a return skips.
func (t *trace) presumeOwnJoins() {
	joins := slices.DeleteFunc(t.nodes(opJoin), func(n node) bool { return t.owner(n) != 0 })
	if len(joins) == 0 || len(joins) > localBudget.events {
		return
	}
	t.mergeReturns(true)
	outside := t.external()
	t.presumeJoins(0, t.nodes(opReturn), func(o object) bool {
		return outside.has(o) && t.leadsTo(0, t.isOp(opReturn), func(n node) bool { return t.events[n].Op != opJoin || t.find(t.events[n].Obj) != o })
	})
}
