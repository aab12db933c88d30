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
	scene  *scene
	node   node
}

// A Launch is a [Start] without the means to ask about it, and costs nothing to get.
type Launch struct {
	Instr  ssa.Instruction // a go statement, a send, or a call at any depth
	Origin ssa.Instruction // the innermost such instruction in this package
	Runs   []Run           // the callee of the go statement, and the func values that the goroutine calls
}

// launches returns the function's goroutines that outlive the instructions which lead to them.
func (s *scene) launches() map[ssa.Instruction][]Launch {
	launches := map[ssa.Instruction][]Launch{}
	for _, n := range s.membersWhere(0, s.isOp(opStart)) {
		if s.outlives(n) {
			instr := s.instrAt(n)
			launches[instr] = append(launches[instr], Launch{instr, s.leaf(n), s.runs(n)})
		}
	}
	return launches
}

// runs returns what a goroutine, and those that it starts, enter.
func (s *scene) runs(start node) []Run {
	var runs []Run
	for _, n := range s.members[start] {
		found := []Run{s.entered(n)}
		if s.events[n].Op == opStart && !s.comesBack(n) {
			found = s.runs(n)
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
func (s *scene) comesBack(start node) bool {
	e := &s.events[start]
	return e.Kind == Queue && slices.ContainsFunc(s.joins[s.find(s.args(e)[0])], func(n node) bool { return s.owners[n] == 0 })
}

// outlives reports whether a goroutine can still be running after the instruction that started it.
func (s *scene) outlives(start node) bool {
	switch e := &s.events[start]; e.Kind {
	case Subtest:
		return slices.ContainsFunc(s.members[start], s.isVia(viaSubtest))
	case Queue:
		// A func that only this goroutine can receive is merely kept for later.
		queue := s.find(s.args(e)[0])
		if s.comesBack(start) || !s.outside.has(queue) && !s.lost.has(queue) && !slices.ContainsFunc(s.joins[queue], func(n node) bool { return s.owners[n] != 0 }) {
			return false
		}
	}
	if _, direct := s.instrAt(start).(*ssa.Go); direct {
		return true
	}
	// Only a wait inside the same call can keep the goroutine from outliving it.
	if !s.waitsWithin(s.events[start].instr) {
		return s.leadsTo(start, s.runsCode, nil)
	}
	c, _ := s.coverAfter(start, s.membersWhere(start, func(n node) bool { return s.events[n].Op == opEnter || s.unresolved(n) }))
	if s.isAwaitedByCallee(start, c) {
		return false
	}
	p := s.pursue(start, c)
	return s.leadsTo(start, s.runsCode, func(n node) bool { return p.unjoined(n, false) })
}

// isAwaitedByCallee reports whether the call that starts a goroutine goes on to
// wait for it on some path. Its other paths are taken to be failures. A wait
// with a deadline counts if the caller looks at the result, or in a dependency,
// such as a test library's Eventually.
func (s *scene) isAwaitedByCallee(start node, c cover) bool {
	call, _ := s.instrAt(start).(*ssa.Call)
	checked := call != nil && len(*call.Referrers()) > 0 && resultFailure(call.Call.Signature()) != either
	return s.leadsTo(start, func(n node) bool {
		e := &s.events[n]
		proof, covered := c[channel{s.find(e.Obj), false}]
		if e.Op != opJoin || !covered || e.is(polling|presumed) || s.outside.has(s.find(e.Obj)) || !s.awaits(start, n, c) {
			return false
		}
		return !e.is(selected) || s.events[proof.signal].is(borrowed) || checked
	}, s.inCall)
}

// waitsWithin reports whether an instruction of the function leads to anything that can wait.
func (s *scene) waitsWithin(instr instrID) bool {
	if s.waiting == nil {
		s.waiting = map[instrID]bool{}
		for _, n := range s.members[0] {
			if e := &s.events[n]; e.Op == opJoin || e.Op == opIdle || s.acquires(n) || s.unresolved(n) {
				s.waiting[e.instr] = true
			}
		}
	}
	return s.waiting[instr]
}

func (s *scene) runsCode(n node) bool { return s.events[n].runsCode() }

// inCall reports whether a walk that began inside a call is still there at n.
func (s *scene) inCall(n node) bool { return !s.events[n].runsCode() }

// IsCertain reports whether the instruction starts the goroutine on every path that is not an error's.
func (st *Start) IsCertain() bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	s := st.scene
	entry := node(slices.IndexFunc(s.events, func(e event) bool { return e.instr == s.events[st.node].instr && !e.runsCode() }))
	return entry == st.node || !s.leadsTo(entry, func(n node) bool { return !s.inCall(n) }, func(n node) bool {
		return n != st.node && !s.events[n].is(onError) && s.events[n].Op != opDoomed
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
	s, mu := st.scene, &st.result.mu
	mu.Lock()
	defer mu.Unlock()
	stops := func(instr ssa.Instruction) bool {
		mu.Unlock() // visit may ask other questions
		defer mu.Lock()
		return !visit(instr)
	}
	p := s.pursue(st.node, st.coverUses(uses))
	seen := s.setOf()
	for work := slices.Clone(s.next(st.node)); len(work) > 0; work = work[1:] {
		n := work[0]
		if seen.has(n) {
			continue
		}
		seen.add(n)
		switch e := &s.events[n]; {
		case s.expanded(e), !p.unjoined(n, false), slices.ContainsFunc(s.span(n), stops):
		case e.Op != opNop && st.mayJoin(n):
			joins = append(joins, Join{Instr: s.instrAt(n)})
		case e.Op == opReturn && repeats && (e.Outcome == either || e.Outcome != resultFailure(s.fn.Signature)):
			work = append(work, 0)
		default:
			work = append(work, s.next(n)...)
		}
	}
	for _, join := range p.joins {
		joins = append(joins, Join{s.instrAt(join), !s.events[join].is(presumed) && !s.unresolved(join)})
	}
	return joins
}

// A Join is an instruction that waits for a goroutine, or may do.
type Join struct {
	Instr   ssa.Instruction
	Certain bool
}

// mayJoin reports whether n could wait for the goroutine by means that are out of sight.
func (st *Start) mayJoin(n node) bool {
	s, e := st.scene, &st.scene.events[n]
	if st.Kind == Subtest || st.Kind == Timer {
		return false
	}
	if e.Op == opOpaque || e.Op == opIdle || s.unresolved(n) {
		// Code that has been handed the object on which the goroutine signals.
		waits := e.is(blind|presumed) || e.Via == viaServer || e.Op == opCall && e.Name == 0
		// The caller may have put that object behind an operand too: run(&wg, &wg).
		aliases := e.Op == opCall && s.outside.has(s.find(e.Obj)) && (e.Args == 0 && e.Results == 0 || knowledge.GuessWait(s.prog.text(e.Name)))
		for ch, signals := range s.signalsOf(st.node) {
			if s.couldBeJoined(s.proofOf(signals)) && ((waits || aliases) && s.lost.has(ch.obj) || aliases && s.outside.has(ch.obj)) {
				return true
			}
		}
		return false
	}
	if e.Op != opJoin || e.Via == viaOnce || e.is(polling) || s.inherits(e.Obj, timer|osSignal|isContext) || s.precedes(n, st.node) {
		return false
	}
	o := s.find(e.Obj)
	if st.Kind == Queue { // the worker may signal for the func
		return s.outside.has(o) || s.lost.has(o) || slices.ContainsFunc(s.signals[o], func(signal node) bool { return s.owners[signal] != 0 && s.owners[signal] != st.node })
	}
	opaque, isBlind := s.opacity(st.node)
	return opaque && s.lost.has(o) || isBlind && s.outside.has(o)
}

// opacity reports whether a goroutine calls code that is out of sight, and whether that could do anything.
func (s *scene) opacity(start node) (opaque, blind bool) {
	for _, n := range s.members[start] {
		opaque = opaque || s.events[n].Op == opOpaque || s.unresolved(n)
		blind = blind || s.isBlind(n)
	}
	return opaque, blind
}

// coverUses returns the signals that follow all the uses.
func (st *Start) coverUses(uses []ssa.Instruction) cover {
	s := st.scene
	early, late := map[ssa.Instruction]bool{}, map[ssa.Instruction]bool{}
	for _, use := range uses {
		if t := s.prog.sceneOf(use.Parent()); t != nil {
			t.signalsAround(use, early, late)
		}
	}
	entersUse := func(n node) bool {
		run := s.entered(n).Func
		return run != nil && slices.ContainsFunc(uses, func(use ssa.Instruction) bool { return encloses(run, use.Parent()) })
	}
	c := cover{}
	for _, goroutine := range append([]node{st.node}, s.membersWhere(st.node, s.isOp(opStart))...) {
		entering := s.leadingTo(s.membersWhere(goroutine, entersUse), nil)
		for ch, signals := range s.signalsOf(goroutine) {
			if s.events[signals[0]].Via == viaOnce {
				continue // uses are known by their functions, which is too coarse for [scene.onceCovers]
			}
			before := filter(signals, func(n node) bool { return early[s.leaf(n)] || entering.has(n) })
			follows := len(before) < len(signals) || slices.ContainsFunc(before, func(n node) bool { return late[s.leaf(n)] })
			if follows && s.miscount(goroutine, ch, signals, before) == NoFlaw {
				c[ch] = s.proofOf(signals)
			}
		}
	}
	s.relay(st.node, c)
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
	isUse := func(n node) bool {
		e := &t.events[n]
		if deferred {
			return e.instr == id && e.is(deferredCall)
		}
		return e.runsCode() && e.instr <= id && id < e.instr+instrID(e.extra)
	}
	var places []node
	for n := range node(len(t.events)) {
		if isUse(n) {
			places = append(places, n)
		}
	}
	after := t.walk(places, nil)
	for n := range node(len(t.events)) {
		if e := &t.events[n]; (e.Op == opSignal || e.Op == opJoin) && t.owner(n) == 0 {
			early[t.leaf(n)] = early[t.leaf(n)] || t.leadsTo(n, isUse, nil)
			late[t.leaf(n)] = late[t.leaf(n)] || after.has(n)
		}
	}
}

// Holds reports whether the goroutine is handed what a value of the starting function refers to.
func (st *Start) Holds(v ssa.Value) bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	o := st.scene.values[v]
	return o != 0 && st.scene.holds(st.node).has(st.scene.find(o))
}
