package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Kind is a way to run a function on another goroutine.
type Kind uint8

const (
	Go      Kind = iota // a go statement, in any function that is called
	Timer               // time.AfterFunc or context.AfterFunc
	Queue               // a func sent on a channel
	Subtest             // t.Run of a func that calls t.Parallel
)

// A Run is a function of this package that is called or started.
type Run struct {
	Func *ssa.Function
	// Closure binds Func's free variables, or a method's receiver. It is nil
	// for a plain function, and may lie in any function of the package.
	Closure *ssa.MakeClosure
}

// declared replaces the wrapper of a method value by the method.
func (r Run) declared() Run {
	if ssaindex.IsMethodValue(r.Func) {
		for call := range ssaindex.Instructions[*ssa.Call](r.Func) {
			if method := call.Call.StaticCallee(); method != nil && method.Blocks != nil {
				r.Func = method
			}
		}
	}
	return r
}

// A Start is a goroutine that may outlive the instruction that leads to it.
type Start struct {
	Launch
	Kind Kind

	result *Result
	order  *Order
	node   Node
}

// A Launch is a [Start] without the means to ask about it, and costs nothing to get.
type Launch struct {
	Instr  ssa.Instruction // a go statement, a send, or a call at any depth
	Origin ssa.Instruction // the innermost such instruction in this package
	Runs   []Run           // the callee of the go statement, and the func values that the goroutine calls
}

// launches returns the function's goroutines that outlive the instructions which lead to them.
func (s *Order) launches() map[ssa.Instruction][]Launch {
	launches := map[ssa.Instruction][]Launch{}
	for _, n := range s.MembersWhere(0, s.IsOp(OpStart)) {
		if s.outlives(n) {
			instr := s.InstrAt(n)
			launches[instr] = append(launches[instr], Launch{instr, s.Leaf(n), s.Runs(n)})
		}
	}
	return launches
}

// Runs returns what a goroutine, and those that it starts, enter.
func (s *Order) Runs(start Node) []Run {
	var runs []Run
	for _, n := range s.Members[start] {
		found := []Run{s.entered(n)}
		if s.Events[n].Op == OpStart && !s.comesBack(n) {
			found = s.Runs(n)
		}
		for _, run := range found {
			if run.Func != nil && !ssaindex.IsLoopBody(run.Func) && !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// comesBack reports whether a start sends a func to the function's own goroutine, as to an event loop.
func (s *Order) comesBack(start Node) bool {
	e := &s.Events[start]
	return e.Kind == Queue && slices.ContainsFunc(s.Joins[s.Find(s.Args(e)[0])], func(n Node) bool { return s.Owners[n] == 0 })
}

// outlives reports whether a goroutine can still be running after the instruction that started it.
func (s *Order) outlives(start Node) bool {
	switch e := &s.Events[start]; e.Kind {
	case Subtest:
		return slices.ContainsFunc(s.Members[start], s.IsVia(viaSubtest))
	case Queue:
		// A func that only this goroutine can receive is merely kept for later.
		queue := s.Find(s.Args(e)[0])
		if s.comesBack(start) || !s.CallerVisible.Has(queue) && !s.Escaping.Has(queue) && !slices.ContainsFunc(s.Joins[queue], func(n Node) bool { return s.Owners[n] != 0 }) {
			return false
		}
	}
	if _, direct := s.InstrAt(start).(*ssa.Go); direct {
		return true
	}
	// Only a wait inside the same call can keep the goroutine from outliving it.
	if !s.waitsWithin(s.Events[start].instr) {
		return s.LeadsTo(start, s.runsCode, nil)
	}
	c, _ := s.CoverAfter(start, s.MembersWhere(start, func(n Node) bool { return s.Events[n].Op == opEnter || s.Unresolved(n) }))
	if s.isAwaitedByCallee(start, c) {
		return false
	}
	p := s.SearchJoins(start, c)
	return s.LeadsTo(start, s.runsCode, func(n Node) bool { return p.Unjoined(n, false) })
}

// isAwaitedByCallee reports whether the call that starts a goroutine goes on to
// wait for it on some path. Its other paths are taken to be failures. A wait
// with a deadline counts if the caller looks at the result, or in a dependency,
// such as a test library's Eventually.
func (s *Order) isAwaitedByCallee(start Node, c Cover) bool {
	call, _ := s.InstrAt(start).(*ssa.Call)
	checked := call != nil && len(*call.Referrers()) > 0 && resultFailure(call.Call.Signature()) != Either
	return s.LeadsTo(start, func(n Node) bool {
		e := &s.Events[n]
		proof, covered := c[SyncKey{s.Find(e.Obj), false}]
		if e.Op != OpJoin || !covered || e.Is(Polling|Presumed) || s.CallerVisible.Has(s.Find(e.Obj)) || !s.Awaits(start, n, c) {
			return false
		}
		return !e.Is(Selected) || s.Events[proof.Signal].Is(ofDependency) || checked
	}, s.inCall)
}

// waitsWithin reports whether an instruction of the function leads to anything that can wait.
func (s *Order) waitsWithin(instr instrID) bool {
	if s.waiting == nil {
		s.waiting = map[instrID]bool{}
		for _, n := range s.Members[0] {
			if e := &s.Events[n]; e.Op == OpJoin || e.Op == opIdle || s.acquires(n) || s.Unresolved(n) {
				s.waiting[e.instr] = true
			}
		}
	}
	return s.waiting[instr]
}

func (s *Order) runsCode(n Node) bool { return s.Events[n].runsCode() }

// inCall reports whether a walk that began inside a call is still there at n.
func (s *Order) inCall(n Node) bool { return !s.Events[n].runsCode() }

// IsCertain reports whether the instruction starts the goroutine on every path that is not an error's.
func (st *Start) IsCertain() bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	s := st.order
	entry := Node(slices.IndexFunc(s.Events, func(e event) bool { return e.instr == s.Events[st.node].instr && !e.runsCode() }))
	return entry == st.node || !s.LeadsTo(entry, func(n Node) bool { return !s.inCall(n) }, func(n Node) bool {
		return n != st.node && !s.Events[n].Is(OnError) && s.Events[n].Op != OpFailing
	})
}

// Unjoined visits the instructions of the starting function that can run after
// the start and before the goroutine is past the given uses, which are
// instructions that it runs. A path ends at a join, at a call that never
// returns, or where visit returns false. It returns the joins that ended paths.
//
// A use inside a callee should be given with the call that leads to it. If the
// function is a callback that repeats, the path goes on from a return to the entry.
func (st *Start) Unjoined(uses []ssa.Instruction, repeats bool, visit func(ssa.Instruction) bool) (joins []Join) {
	s, mu := st.order, &st.result.mu
	mu.Lock()
	defer mu.Unlock()
	stops := func(instr ssa.Instruction) bool {
		mu.Unlock() // visit may ask other questions
		defer mu.Lock()
		return !visit(instr)
	}
	p := s.SearchJoins(st.node, st.coverUses(uses))
	seen := s.setOf()
	for work := slices.Clone(s.next(st.node)); len(work) > 0; work = work[1:] {
		n := work[0]
		if seen.Has(n) {
			continue
		}
		seen.add(n)
		switch e := &s.Events[n]; {
		case s.expanded(e), !p.Unjoined(n, false), slices.ContainsFunc(s.span(n), stops):
		case e.Op != OpNop && st.mayJoin(n):
			joins = append(joins, Join{Instr: s.InstrAt(n)})
		case e.Op == OpReturn && repeats && (e.Outcome == Either || e.Outcome != s.Failure()):
			work = append(work, 0)
		default:
			work = append(work, s.next(n)...)
		}
	}
	for _, join := range p.Joins {
		joins = append(joins, Join{s.InstrAt(join), !s.Events[join].Is(Presumed) && !s.Unresolved(join)})
	}
	return joins
}

// A Join is an instruction that waits for a goroutine, or may do.
type Join struct {
	Instr   ssa.Instruction
	Certain bool
}

// mayJoin reports whether n could wait for the goroutine by means that are out of sight.
func (st *Start) mayJoin(n Node) bool {
	s, e := st.order, &st.order.Events[n]
	if st.Kind == Subtest || st.Kind == Timer {
		return false
	}
	if e.Op == OpOpaque || e.Op == opIdle || s.Unresolved(n) {
		// Code that has been handed the object on which the goroutine signals.
		waits := e.Is(arbitrary|Presumed) || e.Via == ViaServer || e.Op == OpCall && e.Name == 0
		// The caller may have put that object behind an operand too: run(&wg, &wg).
		aliases := e.Op == OpCall && s.CallerVisible.Has(s.Find(e.Obj)) && (e.Args == 0 && e.Results == 0 || knowledge.GuessWait(s.prog.text(e.Name)))
		for ch, signals := range s.signalsOf(st.node) {
			if s.CouldBeJoined(s.witnessOf(signals)) && ((waits || aliases) && s.Escaping.Has(ch.Obj) || aliases && s.CallerVisible.Has(ch.Obj)) {
				return true
			}
		}
		return false
	}
	if e.Op != OpJoin || e.Via == ViaOnce || e.Is(Polling) || s.Inherits(e.Obj, Expiring|OsSignal|IsContext) || s.precedes(n, st.node) {
		return false
	}
	o := s.Find(e.Obj)
	if st.Kind == Queue { // the worker may signal for the func
		return s.CallerVisible.Has(o) || s.Escaping.Has(o) || slices.ContainsFunc(s.Signals[o], func(signal Node) bool { return s.Owners[signal] != 0 && s.Owners[signal] != st.node })
	}
	opaque, arbitrary := s.Opacity(st.node)
	return opaque && s.Escaping.Has(o) || arbitrary && s.CallerVisible.Has(o)
}

// Opacity reports whether a goroutine calls code that is out of sight, and whether that could do anything.
func (s *Order) Opacity(start Node) (opaque, arbitrary bool) {
	for _, n := range s.Members[start] {
		opaque = opaque || s.Events[n].Op == OpOpaque || s.Unresolved(n)
		arbitrary = arbitrary || s.IsArbitrary(n)
	}
	return opaque, arbitrary
}

// coverUses returns the signals that follow all the uses.
func (st *Start) coverUses(uses []ssa.Instruction) Cover {
	s := st.order
	early, late := map[ssa.Instruction]bool{}, map[ssa.Instruction]bool{}
	for _, use := range uses {
		if t := s.prog.orderOf(use.Parent()); t != nil {
			t.signalsAround(use, early, late)
		}
	}
	entersUse := func(n Node) bool {
		run := s.entered(n).Func
		return run != nil && slices.ContainsFunc(uses, func(use ssa.Instruction) bool { return encloses(run, use.Parent()) })
	}
	c := Cover{}
	for _, goroutine := range append([]Node{st.node}, s.MembersWhere(st.node, s.IsOp(OpStart))...) {
		entering := s.LeadingTo(s.MembersWhere(goroutine, entersUse), nil)
		for ch, signals := range s.signalsOf(goroutine) {
			if s.Events[signals[0]].Via == ViaOnce {
				continue // uses are known by their functions, which is too coarse for [Order.onceCovers]
			}
			before := Filter(signals, func(n Node) bool { return early[s.Leaf(n)] || entering.Has(n) })
			follows := len(before) < len(signals) || slices.ContainsFunc(before, func(n Node) bool { return late[s.Leaf(n)] })
			if follows && s.Miscount(goroutine, ch, signals, before) == NoFlaw {
				c[ch] = s.witnessOf(signals)
			}
		}
	}
	s.Relay(st.node, c)
	return c
}

func encloses(outer, fn *ssa.Function) bool {
	for fn != nil && fn != outer {
		fn = fn.Parent()
	}
	return fn == outer
}

// signalsAround records the function's signals that can come before and after an instruction.
func (t *trace) signalsAround(use ssa.Instruction, early, late map[ssa.Instruction]bool) {
	_, deferred := use.(*ssa.Defer)
	id := t.prog.idOf(use)
	isUse := func(n Node) bool {
		e := &t.Events[n]
		if deferred {
			return e.instr == id && e.Is(deferredCall)
		}
		return e.runsCode() && e.instr <= id && id < e.instr+instrID(e.extra)
	}
	var places []Node
	for n := range Node(len(t.Events)) {
		if isUse(n) {
			places = append(places, n)
		}
	}
	after := t.Walk(places, nil)
	for n := range Node(len(t.Events)) {
		if e := &t.Events[n]; (e.Op == OpSignal || e.Op == OpJoin) && t.owner(n) == 0 {
			early[t.Leaf(n)] = early[t.Leaf(n)] || t.LeadsTo(n, isUse, nil)
			late[t.Leaf(n)] = late[t.Leaf(n)] || after.Has(n)
		}
	}
}

// Holds reports whether the goroutine is handed what a value of the starting function refers to.
func (st *Start) Holds(v ssa.Value) bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	o := st.order.values[v]
	return o != 0 && st.order.holds(st.node).Has(st.order.Find(o))
}
