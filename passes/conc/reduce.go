package conc

import "slices"

// A budget bounds a summary, so that the cost of a call chain stays linear.
type budget struct{ events, cells, calls int }

var (
	localBudget = budget{events: 600, cells: 400, calls: 24}
	factBudget  = budget{events: 160, cells: 120, calls: 8}
)

// clone returns a trace that reducing t leaves alone.
func (t *trace) clone() *trace {
	c := *t
	c.events, c.cells, c.parent = slices.Clone(t.events), slices.Clone(t.cells), slices.Clone(t.parent)
	for i := range c.cells {
		c.cells[i].Edges = slices.Clip(c.cells[i].Edges)
	}
	return &c
}

// trace returns a summary in the form in which it can be reduced further.
func (s *summary) trace() *trace {
	t := &trace{roots: s.Roots, events: slices.Clone(s.Events)}
	t.cells = append([]cell{{}}, s.Cells[min(1, len(s.Cells)):]...)
	for i := range t.cells {
		t.parent = append(t.parent, object(i))
	}
	return t
}

// settle takes out of t, a copy of the scene's trace, the goroutines that callers need not know as such.
func (s *scene) settle(t *trace) {
	starts := s.membersWhere(0, s.isOp(opStart))
	if len(starts) > localBudget.events/4 {
		return // they would not fit anyway
	}
	for _, start := range starts {
		s.settles[start] = !s.events[start].is(stoppable) && s.settled(start)
		if s.isFinalShutdown(start) {
			for _, n := range s.membersWhere(start, s.isOp(opWork)) {
				t.erase(n)
			}
		}
		if s.events[start].is(stoppable) {
			t.erase(start) // callers cannot tell whether it is still pending
		} else if s.settles[start] {
			t.serialize(start, s.members[start])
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
	t.events[start].Next = []node{body}
	if !ends {
		t.events[start].Next = append(t.events[start].Next, next...)
	}
}

// summarize reduces the trace, which it changes, giving up detail until the result fits.
func (t *trace) summarize(limit budget, spare *spares) *summary {
	outside := t.external()
	calls := slices.DeleteFunc(t.nodes(opCall), func(n node) bool {
		if t.events[n].Obj != 0 && outside[t.find(t.events[n].Obj)] {
			return false
		}
		t.giveUp(n)
		return true
	})
	steps := []func(){
		func() {
			if len(calls) > limit.calls {
				t.giveUpWhere(func(e *event) bool {
					return e.Op == opCall && e.Name != "" && (len(calls) > 4*limit.calls || !t.mayCoordinate(e))
				})
			}
		},
		func() {
			t.giveUpWhere(func(e *event) bool {
				return e.Op == opCall && e.Name != "" || e.Op == opEnter || e.Op == opSignal && e.Via == viaStore || e.Via == viaOnce
			})
		},
		func() { t.giveUpWhere(func(e *event) bool { return e.Op == opCall }) },
		t.flatten,
	}
	for i, step := range steps {
		step()
		t.simplify(outside)
		if events := t.compress(limit.events, spare); events != nil || i == len(steps)-1 {
			return t.withCells(events, limit.cells)
		}
	}
	return nil
}

// mayCoordinate reports whether an interface call is of the plain kind by
// which things are started and stopped, with no results but an error.
func (t *trace) mayCoordinate(call *event) bool { return len(call.Results) <= 1 && len(call.Args) <= 1 }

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
		t.events[n].Next = nil
	default:
		for _, o := range e.Args {
			if !t.has(o, isContext) {
				t.mark(o, escaped)
			}
		}
		for _, o := range e.Results {
			t.mark(o, unknown)
		}
		t.events[n].Op, t.events[n].leaves = opOpaque, e.leaves
		if e.Name == "" {
			t.events[n].Flags |= blind
		} else {
			t.mark(e.Obj, escaped)
		}
		if e.Via == viaServer {
			t.insertBefore(n, event{Op: opIdle, Flags: presumed, leaves: e.leaves})
		}
	}
}

// flatten leaves of a function only that it may do anything.
func (t *trace) flatten() {
	flat := []event{{Next: []node{1}}, {Op: opOpaque, Flags: blind}}
	then := func(e event) {
		flat[len(flat)-1].Next = []node{node(len(flat))}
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
	t.events = flat
}

// simplify erases the events that can make no difference to a caller.
func (t *trace) simplify(outside objectSet) {
	t.dropInertGoroutines(outside)
	t.prune()
	var handed []object
	for _, start := range t.nodes(opStart) {
		handed = append(handed, t.events[start].Args...)
	}
	shared, signalled, tokens := t.reach(handed...), objectSet{}, objectSet{}
	ordered := false // does it matter which way the function returns?
	for i := range t.events {
		e := &t.events[i]
		if e.Op == opStart {
			tokens[t.find(e.Obj)] = true
		}
		if e.Op == opSignal {
			signalled[t.find(e.Obj)] = true
		}
		if e.Op > opLoop && t.owner(node(i)) != 0 {
			shared[t.find(e.Obj)] = true
		}
	}
	for i := range t.events {
		e := &t.events[i]
		o := t.find(e.Obj)
		if t.isInert(e, !outside[o] && !shared[o], signalled[o], outside[o]) {
			t.erase(node(i))
		}
		ordered = ordered || e.Op == opStart || e.Op == opJoin && e.Via != viaOnce || e.Op == opCall || e.Op == opSignal && e.Via.isPlain()
	}
	for i := range t.events {
		switch e := &t.events[i]; e.Op {
		case opGuard:
			if e.Args = slices.DeleteFunc(slices.Clone(e.Args), func(o object) bool { return !tokens[t.find(o)] }); len(e.Args) == 0 {
				t.erase(node(i))
			}
		case opDoomed:
			if !ordered && !e.is(sticky) {
				t.erase(node(i))
			}
		case opWork:
			if !outside[t.find(e.Obj)] && e.Via != viaServer {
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
		return t.has(e.Obj, inMemory|pipeEnd|readFrom)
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
		a.works = a.works || e.Op == opWork
		a.ends = a.ends || e.Op == opEnd
		a.reaches = a.reaches || e.Op == opCall || e.Op == opStart || e.Op == opIdle && e.Via == viaServer ||
			e.Op == opSignal && e.Via != viaEOF && e.Via != viaOnce || e.Op == opJoin && e.is(carrying)
		of[goroutine] = a
	}
	for _, start := range t.nodes(opStart) {
		if a := of[start]; a.reaches || a.works && a.ends {
			continue
		}
		holds := false
		for o := range t.reach(t.events[start].Args...) {
			holds = holds || outside[o]
		}
		if !holds || t.events[start].Kind == Subtest {
			t.erase(start)
		}
	}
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
			t.events[n].Next = []node{kept}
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
	outside, skipped := t.external(), map[object]bool{}
	isSkipped := func(o object) bool {
		if _, known := skipped[o]; !known {
			skipped[o] = outside[o] && t.leadsTo(0, t.isOp(opReturn), func(n node) bool { return t.events[n].Op != opJoin || t.find(t.events[n].Obj) != o })
		}
		return skipped[o]
	}
	t.mergeReturns(true)
	for _, ret := range t.nodes(opReturn) {
		t.presumeJoins(0, ret, isSkipped)
	}
}
