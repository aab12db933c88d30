package unawaited

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/passes/conc"
)

// A workload is what a goroutine has to finish.
type workload struct {
	work      []conc.Node // outward effects on its way to a normal end
	starts    []conc.Node // the goroutines that it starts on that way
	rest      verdict     // why there is no work, if there is none
	onRequest bool        // it works because it is told to finish, so a server's end is no excuse
	opaque    bool        // it calls code that is out of sight
	arbitrary bool        // ... that could do anything
	unawaited conc.Node   // a signal after the work, on an object that nothing waits on
	releases  []conc.Node // where the function goes on because of the goroutine, which still works
}

func (s *judge) workload(start conc.Node) *workload {
	if s.workloads[start] == nil {
		s.workloads[start] = s.measure(start)
	}
	return s.workloads[start]
}

func (s *judge) measure(start conc.Node) *workload {
	ef := new(workload)
	ef.opaque, ef.arbitrary = s.Opacity(start)
	entry := []conc.Node{s.Events[start].Body}
	live := s.Walk(entry, s.proceeds)
	untold := s.Walk(entry, func(n conc.Node) bool { return s.proceeds(n) && !s.stops(n) && !s.drains(n) })
	ending := s.LeadingTo(s.MembersWhere(start, s.IsOp(conc.OpEnd)), func(n conc.Node) bool { return s.proceeds(n) && !s.stops(n) })
	finishes := func(n conc.Node) bool { return live.Has(n) && ending.Has(n) }
	ef.starts = s.MembersWhere(start, func(n conc.Node) bool { return s.Events[n].Op == conc.OpStart && finishes(n) })
	ef.work = s.MembersWhere(start, func(n conc.Node) bool { return s.IsOutward(n) && finishes(n) })
	if len(ef.work) == 0 && !ef.opaque && !s.isInternal(start) && !slices.ContainsFunc(s.Members[start], s.writesStream) {
		// A line in the log is work only where it is all that the goroutine is for.
		quiet := s.Walk(entry, func(n conc.Node) bool { return !s.announces(n) || s.Cycles(n) })
		ef.work = s.MembersWhere(start, func(n conc.Node) bool {
			e := &s.Events[n]
			return e.Is(conc.Logging) && (untold.Has(n) || e.Is(conc.Printed)) && quiet.Has(n) && finishes(n)
		})
	}
	ef.onRequest = slices.ContainsFunc(ef.work, untold.Lacks) || slices.ContainsFunc(ef.work, s.LeadingTo(s.MembersWhere(start, s.drains), nil).Has)
	if len(ef.work) == 0 || slices.ContainsFunc(ef.work, s.IsVia(conc.ViaServer)) {
		s.findReleases(start, ef)
	}
	s.findUnawaited(start, ef)
	// A callee that both starts the Shutdown and serves has been judged for it.
	judged := s.Events[start].Is(conc.Confined) && slices.ContainsFunc(ef.releases, func(n conc.Node) bool { return s.InstrAt(n) == s.InstrAt(start) })
	if judged || s.readsUser(start) {
		ef.work = nil
	}
	ef.rest = noWork
	if slices.ContainsFunc(s.Members[start], s.IsOutward) || !slices.ContainsFunc(s.Members[start], func(n conc.Node) bool { return s.Events[n].Op == conc.OpEnd && untold.Has(n) }) {
		ef.rest = daemon
	}
	return ef
}

// announces reports whether n is a signal, other than a store that no other goroutine polls.
func (s *judge) announces(n conc.Node) bool {
	e := &s.Events[n]
	isOthers := func(poll conc.Node) bool { return s.Owners[poll] != s.Owners[n] }
	return e.Op == conc.OpSignal && e.Via != conc.ViaOnce && (e.Via != conc.ViaStore || slices.ContainsFunc(s.Joins[s.Find(e.Obj)], isOthers))
}

func (s *judge) writesStream(n conc.Node) bool {
	e := &s.Events[n]
	return e.Op == conc.OpWork && !e.Is(conc.Logging) && !s.Has(e.Obj, conc.InMemory)
}

// readsUser reports whether a goroutine is handed standard input, which need never end.
func (s *judge) readsUser(start conc.Node) bool {
	for o := range s.Reach(s.Args(&s.Events[start])...).All() {
		if s.Has(o, conc.IsStdin) {
			return true
		}
	}
	return slices.ContainsFunc(s.Members[start], func(n conc.Node) bool {
		return slices.ContainsFunc(s.Args(&s.Events[n]), func(o conc.Object) bool { return s.Has(o, conc.IsStdin) })
	})
}

// proceeds reports whether a goroutine gets past n on its way to a normal end.
func (s *judge) proceeds(n conc.Node) bool {
	e := &s.Events[n]
	switch {
	case s.Idles(n), e.Op == conc.OpFault:
		return false
	case e.Op != conc.OpJoin || e.Is(conc.Presumed) || e.Via != conc.ViaMessage && e.Via != conc.ViaClose:
		return true
	case e.Is(conc.Ranged) && s.listens(n):
		return false
	case s.Has(e.Obj, conc.Stopped) && s.Loop(n) == 0 && !e.Is(conc.Selected):
		return false // like a pending AfterFunc
	case e.Is(conc.Selected) && s.Loop(n) != 0 && !s.Inherits(e.Obj, conc.Expiring):
		// However a loop comes to be cancelled, its last flush is due.
		return s.Signalled(e.Obj, func(signal conc.Node) bool { return s.satisfies(signal, n) })
	case e.Is(conc.Selected) && s.Loop(n) == 0 && s.Inherits(e.Obj, conc.Expiring|conc.IsContext):
		return !s.isWatchdog(n)
	}
	return !s.Inherits(e.Obj, conc.OsSignal) && s.completes(n)
}

// isInternal reports whether another package starts a goroutine for its own ends, and not to run a func that it is given.
func (s *judge) isInternal(start conc.Node) bool {
	call, ok := s.Leaf(start).(*ssa.Call)
	return ok && !slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool {
		if converted, ok := arg.(*ssa.ChangeType); ok {
			arg = converted.X
		}
		_, isNamed := arg.(*ssa.Function)
		_, isLiteral := arg.(*ssa.MakeClosure)
		return premise.Is[*types.Signature](arg.Type()) && !isNamed && !isLiteral ||
			slices.ContainsFunc(s.Runs(start), func(run conc.Run) bool { return arg == run.Func || arg == run.Closure })
	})
}

// listens matches a range over the events of a library, which come for as long as its own goroutines run:
//
//	for event := range conn.Events() {
func (s *judge) listens(n conc.Node) bool {
	fed := false
	for _, signal := range s.Signals[s.Find(s.Events[n].Obj)] {
		if owner := s.Owners[signal]; s.Events[signal].Via == conc.ViaMessage {
			if fed = true; owner == 0 || !s.isInternal(owner) {
				return false
			}
		}
	}
	return fed
}

// isWatchdog reports whether an arm on a timer or a context is meant not to be
// chosen: the goroutine can also end with nothing done, and is not counted.
func (s *judge) isWatchdog(arm conc.Node) bool {
	members := s.Members[s.Owners[arm]]
	if slices.ContainsFunc(members, s.IsVia(conc.ViaGroup)) && s.Inherits(s.Events[arm].Obj, conc.Expiring) {
		return false
	}
	// Work is a side branch in a summary, so each arm is asked in turn.
	return slices.ContainsFunc(members, func(n conc.Node) bool {
		e := &s.Events[n]
		return e.Is(conc.Selected) && s.LeafID(n) == s.LeafID(arm) && !s.LeadsTo(n, s.IsOutward, nil)
	}) || s.Events[arm].Is(conc.Polling) || s.Inherits(s.Events[arm].Obj, conc.OsSignal)
}

// stops reports whether n is where a goroutine is told to give up what it was doing.
func (s *judge) stops(n conc.Node) bool {
	e := &s.Events[n]
	switch {
	case e.Op != conc.OpJoin || e.Is(conc.Ranged|conc.Presumed):
		return false
	case e.Via == conc.ViaStore:
		return true
	case e.Via != conc.ViaMessage && e.Via != conc.ViaClose:
		return false
	case s.Has(e.Obj, conc.IsContext), e.Is(conc.Selected) && s.Loop(n) != 0 && !s.Cycles(n):
		return true
	}
	// A channel that carries nothing and is closed from outside.
	return !s.Has(e.Obj, conc.Expiring) && !s.Signalled(e.Obj, func(signal conc.Node) bool {
		return s.Events[signal].Via == conc.ViaMessage || s.Owners[n] != 0 && s.Inside(signal, s.Owners[n])
	})
}

// drains reports whether n is the end of a queue.
func (s *judge) drains(n conc.Node) bool {
	return s.Events[n].Op == conc.OpJoin && s.Events[n].Via == conc.ViaClose && !s.Events[n].Is(conc.Presumed) && !s.stops(n)
}

// findReleases looks for work that a goroutine does after it has let the
// function go on, as Shutdown does when it makes Serve return.
func (s *judge) findReleases(start conc.Node, ef *workload) {
	outward := conc.Filter(s.MembersWhere(start, s.IsOutward), s.LeadingTo(s.MembersWhere(start, s.IsOp(conc.OpEnd)), s.proceeds).Has)
	if len(outward) == 0 {
		return
	}
	var work, releases []conc.Node
	for _, n := range s.Members[start] {
		e := &s.Events[n]
		shutdown := s.ShutsDown(n)
		if !shutdown && (e.Op != conc.OpSignal || e.Is(conc.OnError) || !e.Via.IsPlain() || s.Loop(n) != 0) {
			continue
		}
		after := s.Walk([]conc.Node{n}, func(m conc.Node) bool { return s.proceeds(m) && !s.stops(m) })
		late := conc.Filter(outward, after.Has)
		if len(late) == 0 {
			continue
		}
		freed := conc.Cover{{Obj: s.Find(e.Obj)}: {}}
		if shutdown {
			// The function may also be waiting for the context that the goroutine waited for.
			for _, gate := range s.MembersWhere(start, s.IsOp(conc.OpJoin)) {
				if s.Has(s.Events[gate].Obj, conc.IsContext) && s.LeadsTo(gate, conc.Is(n), nil) {
					freed[conc.SyncKey{Obj: s.Find(s.Events[gate].Obj)}] = conc.Witness{}
				}
			}
		}
		s.Relay(start, freed)
		waits := s.MembersWhere(0, func(m conc.Node) bool {
			return s.Awaits(start, m, freed) && !s.Events[m].Is(conc.Polling|conc.Presumed)
		})
		if len(waits) > 0 {
			work, releases = append(work, late...), append(releases, waits...)
		}
	}
	if len(releases) > 0 {
		ef.work, ef.releases, ef.onRequest = conc.SortedSet(work), releases, true
		ef.arbitrary = slices.ContainsFunc(ef.work, func(n conc.Node) bool { return s.LeadsTo(n, s.IsArbitrary, nil) })
	}
}

// findUnawaited looks for a last signal that nothing hears. What the goroutine
// does on its way to a normal end is then work, even if it is out of sight.
func (s *judge) findUnawaited(start conc.Node, ef *workload) {
	signals := s.MembersWhere(start, func(n conc.Node) bool {
		e := &s.Events[n]
		return e.Op == conc.OpSignal && s.Has(e.Obj, conc.Unawaited) && !e.Is(conc.OnError|conc.Selected) && s.Loop(n) == 0
	})
	if len(signals) == 0 {
		return
	}
	// Whatever it waits for is expected to come, unless it is the end of the program.
	passes := func(n conc.Node) bool {
		return !s.Idles(n) && (s.Events[n].Op != conc.OpJoin || !s.Inherits(s.Events[n].Obj, conc.OsSignal))
	}
	live := s.Walk([]conc.Node{s.Events[start].Body}, passes)
	ending := s.LeadingTo(signals, func(n conc.Node) bool { return passes(n) && !s.stops(n) })
	work := s.MembersWhere(start, func(n conc.Node) bool {
		e := &s.Events[n]
		acts := e.Op == conc.OpWork && !e.Is(conc.Messaging) && !s.Has(e.Obj, conc.InMemory) || e.Op == conc.OpOpaque || s.Unresolved(n)
		return acts && !e.Is(conc.OnError) && live.Has(n) && ending.Has(n)
	})
	if len(ef.work) == 0 {
		ef.work = work
	}
	if slices.ContainsFunc(ef.work, ending.Has) {
		ef.unawaited = signals[0]
	}
}

// waitsForShutdown reports whether a WaitGroup counts a goroutine that is done only once a server stops or the user interrupts.
func (s *judge) waitsForShutdown(group conc.Object) bool {
	isDone := map[conc.Node]bool{}
	for _, done := range s.Signals[s.Find(group)] {
		if goroutine := s.Owners[done]; goroutine != 0 && !s.Events[done].Is(conc.OnError) {
			isDone[goroutine] = isDone[goroutine] || s.Promptly(goroutine).Has(done)
		}
	}
	return slices.Contains(slices.Collect(maps.Values(isDone)), false)
}

// isStuck reports whether n is a send of the function's own that nothing can
// be there to receive. The program deadlocks, and no work is lost at an exit.
func (s *judge) isStuck(n conc.Node) bool {
	e := &s.Events[n]
	o := s.Find(e.Obj)
	if e.Op != conc.OpSignal || e.Via != conc.ViaMessage || e.Is(conc.Selected|conc.Serialized) || !s.Has(o, conc.Unbuffered) || s.Escaping.Has(o) || s.CallerVisible.Has(o) || len(s.Joins[o]) > conc.MaxSiblings {
		return false
	}
	return !slices.ContainsFunc(s.Joins[o], func(join conc.Node) bool {
		return s.Owners[join] == 0 || s.LeadsTo(s.Outermost(s.Owners[join]), conc.Is(n), nil)
	})
}

// running returns the function's own events that no stuck send keeps from running.
func (s *judge) running() conc.NodeSet {
	if s.unstuck == nil {
		s.unstuck = s.Walk([]conc.Node{0}, func(n conc.Node) bool { return !s.isStuck(n) })
	}
	return s.unstuck
}

// completes reports whether a wait is satisfied in the ordinary course of things.
func (s *judge) completes(join conc.Node) bool {
	e := &s.Events[join]
	switch {
	case e.Via == conc.ViaGroup:
		return !s.waitsForShutdown(e.Obj)
	case e.Via != conc.ViaMessage && e.Via != conc.ViaClose:
		return true
	case s.Inherits(e.Obj, conc.Expiring):
		return e.Via == conc.ViaMessage
	}
	return s.Signalled(e.Obj, func(signal conc.Node) bool { return s.satisfies(signal, join) && s.IsPrompt(signal) })
}

func (s *judge) satisfies(signal, join conc.Node) bool {
	if s.Has(s.Events[join].Obj, conc.IsContext) && s.Owners[signal] == s.Owners[join] {
		return false // the usual deferred cancel
	}
	return s.Events[join].Via != conc.ViaClose || s.Events[signal].Via == conc.ViaClose
}
