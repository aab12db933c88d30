package conc

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
)

// A goroutine that ends by signalling on a WaitGroup or channel of its starter
// is meant to be waited for. If nothing at all waits on that object, the wait
// was forgotten, and less evidence of work will do.

// markUnheard marks the function's own WaitGroups and channels on which nothing
// waits.
func (s *scene) markUnheard() {
	for v, o := range s.values {
		_, isChannel := v.(*ssa.MakeChan)
		_, isVariable := v.(*ssa.Alloc)
		if !isChannel && (!isVariable || knowledge.TypeName(v.Type()) != "sync.WaitGroup") {
			continue
		}
		if o = s.find(o); s.isUnheard(o) && !s.outside.has(o) {
			s.mark(o, unheard)
		}
	}
	if !IsMain(s.fn) {
		return
	}
	// Nothing that main does not lead to can wait on a global in time.
	for name, o := range s.globals {
		if o = s.find(o); strings.HasPrefix(s.prog.text(name), s.fn.Pkg.Pkg.Path()+".") && len(s.adds[o]) > 0 && s.isUnheard(o) {
			s.mark(o, unheard)
		}
	}
}

func (s *scene) isUnheard(o object) bool {
	return len(s.signals[o]) > 0 && len(s.joins[o]) == 0 && !s.lost.has(o)
}

// findUnheard looks for a last signal that nothing hears. What the goroutine
// does on its way to a normal end is then work, even if it is out of sight.
func (s *scene) findUnheard(start node, ef *effort) {
	signals := s.membersWhere(start, func(n node) bool {
		e := &s.events[n]
		return e.Op == opSignal && s.has(e.Obj, unheard) && !e.is(onError|selected) && s.loop(n) == 0
	})
	if len(signals) == 0 {
		return
	}
	// Whatever it waits for is expected to come, unless it is the end of the program.
	passes := func(n node) bool {
		return !s.idles(n) && (s.events[n].Op != opJoin || !s.inherits(s.events[n].Obj, osSignal))
	}
	live := s.walk([]node{s.events[start].Body}, passes)
	ending := s.leadingTo(signals, func(n node) bool { return passes(n) && !s.stops(n) })
	work := s.membersWhere(start, func(n node) bool {
		e := &s.events[n]
		acts := e.Op == opWork && !e.is(messaging) && !s.has(e.Obj, inMemory) || e.Op == opOpaque || s.unresolved(n)
		return acts && !e.is(onError) && live.has(n) && ending.has(n)
	})
	if len(ef.work) == 0 {
		ef.work = work
	}
	if slices.ContainsFunc(ef.work, ending.has) {
		ef.unheard = signals[0]
	}
}
