package conc

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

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
	if strings.HasPrefix(r.Func.Synthetic, "bound method") {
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
	Instr  ssa.Instruction // a go statement, a send, or a call at any depth
	Origin ssa.Instruction // the innermost such instruction in this package
	Kind   Kind
	Runs   []Run // the callee of the go statement, and the func values that the goroutine calls

	result *Result
	scene  *scene
	node   node
}

// runs returns what a goroutine, and those that it starts, enter.
func (s *scene) runs(start node) []Run {
	var runs []Run
	for _, n := range s.members[start] {
		found := []Run{s.events[n].run}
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
	return e.Kind == Queue && slices.ContainsFunc(s.joins[s.find(e.Args[0])], func(n node) bool { return s.owners[n] == 0 })
}

// outlives reports whether a goroutine can still be running after the instruction that started it.
func (s *scene) outlives(start node) bool {
	switch e := &s.events[start]; e.Kind {
	case Subtest:
		return slices.ContainsFunc(s.members[start], s.isVia(viaSubtest))
	case Queue:
		// A func that only this goroutine can receive is merely kept for later.
		queue := s.find(e.Args[0])
		if s.comesBack(start) || !s.outside[queue] && !s.lost[queue] && !slices.ContainsFunc(s.joins[queue], func(n node) bool { return s.owners[n] != 0 }) {
			return false
		}
	}
	if _, direct := s.events[start].instr.(*ssa.Go); direct {
		return true
	}
	c, _ := s.coverAfter(start, s.membersWhere(start, func(n node) bool { return s.events[n].Op == opEnter || s.unresolved(n) }))
	if s.isAwaitedByCallee(start, c) {
		return false
	}
	p := s.pursue(start, c)
	return s.leadsTo(start, func(n node) bool { return len(s.events[n].span) > 0 }, func(n node) bool { return p.unjoined(n, false) })
}

// isAwaitedByCallee reports whether the call that starts a goroutine goes on to
// wait for it on some path. Its other paths are taken to be failures. A wait
// with a deadline counts if the caller looks at the result, or in a dependency,
// such as a test library's Eventually.
func (s *scene) isAwaitedByCallee(start node, c cover) bool {
	call, _ := s.events[start].instr.(*ssa.Call)
	checked := call != nil && len(*call.Referrers()) > 0 && resultFailure(call.Call.Signature()) != either
	return s.leadsTo(start, func(n node) bool {
		e := &s.events[n]
		proof, covered := c[channel{s.find(e.Obj), false}]
		if e.Op != opJoin || !covered || e.is(polling|presumed) || s.outside[s.find(e.Obj)] || !s.awaits(start, n, c) {
			return false
		}
		return !e.is(selected) || s.events[proof.signal].is(borrowed) || checked
	}, s.inCall)
}

// inCall reports whether a walk that began inside a call is still there at n.
func (s *scene) inCall(n node) bool { return len(s.events[n].span) == 0 }

// IsCertain reports whether the instruction starts the goroutine on every path that is not an error's.
func (st *Start) IsCertain() bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	s := st.scene
	entry := node(slices.IndexFunc(s.events, func(e event) bool { return e.instr == st.Instr }))
	return entry == st.node || !s.leadsTo(entry, func(n node) bool { return !s.inCall(n) }, func(n node) bool {
		return n != st.node && !s.events[n].is(onError) && s.events[n].Op != opDoomed
	})
}

// Unjoined visits the instructions of the starting function that can run after
// the start and before the goroutine is past the given uses, which are
// instructions that it runs. A path ends at a join, at a call that never
// returns, or where visit returns false. It returns the joins that ended paths.
//
// A use inside a callee should be given with the call that leads to it.
func (st *Start) Unjoined(uses []ssa.Instruction, visit func(ssa.Instruction) bool) (joins []ssa.Instruction) {
	s := st.scene
	st.result.mu.Lock()
	p := s.pursue(st.node, st.coverUses(uses))
	st.result.mu.Unlock()

	// The lock is not held while visit runs, since that may ask other questions.
	unjoined := func(n node) bool {
		st.result.mu.Lock()
		defer st.result.mu.Unlock()
		return p.unjoined(n, false) && !st.mayJoin(n)
	}
	seen := s.setOf()
	for work := slices.Clone(s.events[st.node].Next); len(work) > 0; work = work[1:] {
		n := work[0]
		if seen.has(n) {
			continue
		}
		seen.add(n)
		e := &s.events[n]
		if len(e.Applied) > 0 && !st.resumes(n) || e.Op != opNop && !unjoined(n) || slices.ContainsFunc(e.span, func(instr ssa.Instruction) bool { return !visit(instr) }) {
			continue
		}
		work = append(work, e.Next...)
		if e.Op == opReturn && e.Outcome != zero && ssaindex.IsLoopBody(s.fn) {
			work = append(work, 0) // the next round
		}
	}
	for _, join := range p.joins {
		joins = append(joins, s.events[join].instr)
	}
	return joins
}

func (st *Start) resumes(call node) bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	return st.scene.unresolved(call)
}

// mayJoin reports whether n could wait for the goroutine by means that are out of sight.
func (st *Start) mayJoin(n node) bool {
	s, e := st.scene, &st.scene.events[n]
	if st.Kind == Subtest || st.Kind == Timer {
		return false
	}
	if e.Op == opOpaque || e.Op == opIdle || s.unresolved(n) {
		// Code that has been handed the object on which the goroutine signals.
		waits := e.is(blind|presumed) || e.Via == viaServer || e.Op == opCall && e.Name == ""
		for ch, signals := range s.signalsOf(st.node) {
			if waits && s.couldBeJoined(s.proofOf(signals)) && s.lost[ch.obj] {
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
		return s.outside[o] || s.lost[o] || slices.ContainsFunc(s.signals[o], func(signal node) bool { return s.owners[signal] != 0 && s.owners[signal] != st.node })
	}
	ef := s.effort(st.node)
	return ef.opaque && s.lost[o] || ef.blind && s.outside[o]
}

// coverUses returns the signals that follow all the uses.
func (st *Start) coverUses(uses []ssa.Instruction) cover {
	s := st.scene
	early, late := map[ssa.Instruction]bool{}, map[ssa.Instruction]bool{}
	for _, use := range uses {
		if t := st.result.prog.traceOf(use.Parent()); t != nil {
			t.signalsAround(use, early, late)
		}
	}
	entersUse := func(n node) bool {
		run := s.events[n].run.Func
		return run != nil && slices.ContainsFunc(uses, func(use ssa.Instruction) bool { return encloses(run, use.Parent()) })
	}
	c := cover{}
	for _, goroutine := range append([]node{st.node}, s.membersWhere(st.node, s.isOp(opStart))...) {
		entering := s.leadingTo(s.membersWhere(goroutine, entersUse), nil)
		for ch, signals := range s.signalsOf(goroutine) {
			if s.events[signals[0]].Via == viaOnce {
				continue // uses are known by their functions, which is too coarse for [scene.onceCovers]
			}
			before := filter(signals, func(n node) bool { return early[s.events[n].leaf()] || entering.has(n) })
			follows := len(before) < len(signals) || slices.ContainsFunc(before, func(n node) bool { return late[s.events[n].leaf()] })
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
	isUse := func(n node) bool {
		e := &t.events[n]
		if deferred {
			return e.instr == use && e.is(deferredCall)
		}
		return slices.Contains(e.span, use)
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
			early[e.leaf()] = early[e.leaf()] || t.leadsTo(n, isUse, nil)
			late[e.leaf()] = late[e.leaf()] || after.has(n)
		}
	}
}

// Holds reports whether the goroutine is handed what a value of the starting function refers to.
func (st *Start) Holds(v ssa.Value) bool {
	st.result.mu.Lock()
	defer st.result.mu.Unlock()
	o := st.scene.values[v]
	return o != 0 && st.scene.holds(st.node)[st.scene.find(o)]
}
