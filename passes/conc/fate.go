package conc

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Fate is what becomes of a goroutine when a function that leads to it ends.
type Fate int

const (
	NoWork     Fate = iota // it does nothing that shows outside the program
	Daemon                 // it runs for as long as the program does, or until it is cancelled
	Pending                // it is a timer's func, which is usually meant never to run
	Joined                 // every path to a successful end waits for it
	Presumed               // ... but for the paths on which a helper skips its wait, or by a poll of something else
	Graced                 // the wait gives up after a time
	InFlight               // the function serves, or waits for the user, before it ends
	MayServe               // ... or so the name of a call that is out of sight suggests
	NoEnd                  // the function has no successful end after the start
	Unfollowed             // it may signal, or be joined, in code that is out of sight
	Abandoned              // the function can end successfully while it has work to finish
)

// A Flaw is the reason why a goroutine is abandoned.
type Flaw int

const (
	NoFlaw      Flaw = iota
	NoSignal         // it never says that it has finished
	NotJoined        // it does, but some path does not wait for that
	EarlySignal      // work follows the signal that is waited for
	TooFewJoins      // fewer receives than goroutines
	TooFewAdds       // the WaitGroup counts fewer goroutines than are started
	NoAdd            // the WaitGroup does not count it
	LateAdd          // ... not until it, or an uncounted parent, runs
)

// A Goroutine is a start and its fate.
type Goroutine struct {
	Origin ssa.Instruction // the go statement, or the call of another package that leads to it
	Kind   Kind
	Holder string // the function, in any package, that holds the go statement
	Runs   []Run
	Nested bool // another goroutine starts it

	Fate     Fate
	Work     []Work
	Shutdown bool              // its work is to drain a server whose Serve the function waits for
	Joins    []ssa.Instruction // on any path
	Opaque   bool              // it calls code that is out of sight
	Escapes  bool              // a caller could join it

	// Of an abandoned goroutine.
	Flaw     Flaw
	Signal   ssa.Instruction   // the one that the flaw is about, if any
	Release  ssa.Instruction   // where the function goes on because of the goroutine, if it does
	Exit     ssa.Instruction   // a return of the function, or a call that exits
	Leaves   []ssa.Instruction // all the returns, and calls that exit, of the function that come without a join
	Untimely bool              // all would be well if its Add came earlier, or its signal later
}

// A Work is an outward effect.
type Work struct {
	Name   string            // such as "fmt.Println"
	Instrs []ssa.Instruction // the calls in this package that have the effect, or lead to it
}

// judge works out a goroutine's fate, as if the program ended with the function.
func (s *scene) judge(start node) Goroutine {
	e, ef := &s.events[start], s.effort(start)
	g := Goroutine{Origin: s.leaf(start), Kind: e.Kind, Holder: s.prog.text(e.Name), Runs: s.runs(start), Nested: s.owners[start] != 0, Opaque: ef.opaque}
	for _, n := range ef.work {
		g.Work = append(g.Work, Work{s.effect(n), s.leavesOf(n)})
		g.Shutdown = g.Shutdown || s.events[n].Via == viaServer && len(ef.releases) > 0
	}
	c, flaw := s.coverAfter(start, filter(ef.work, func(n node) bool { return s.events[n].Op == opWork && !s.events[n].is(logging) }))
	if ef.unheard != 0 { // the wait that was meant is missing, so one inside a library is no excuse
		maps.DeleteFunc(c, func(ch channel, _ proof) bool { return s.lost.has(ch.obj) })
	}
	p := s.pursue(start, c)
	exit, excuse := p.findExit(ef)
	for _, join := range p.joins {
		g.Joins = append(g.Joins, s.leavesOf(join)...)
	}
	for ch, proof := range c {
		g.Escapes = g.Escapes || s.outside.has(ch.obj) && s.couldBeJoined(proof)
	}
	switch {
	case e.Kind == Timer:
		g.Fate = Pending
	case len(ef.work) == 0 && (len(p.joins) == 0 || exit != 0):
		g.Fate = ef.rest
	case exit == 0:
		g.Fate = excuse
	case s.running().lacks(exit) || s.running().lacks(s.outermost(start)):
		g.Fate = NoEnd
	case !s.parentsFinish(start):
		g.Fate = InFlight
	case ef.unheard == 0 && (ef.blind || s.signalIsLost(c)):
		g.Fate = Unfollowed
	default:
		g.Fate, g.Exit, g.Leaves = Abandoned, p.exitInstr(exit, ef), p.leaves()
		g.Flaw, g.Signal = s.explain(c, flaw)
		if ef.unheard != 0 && g.Flaw <= EarlySignal {
			g.Flaw, g.Signal, g.Joins, flaw = NotJoined, s.leaf(ef.unheard), nil, noFlaw
		}
		g.Untimely = s.isUntimely(start, flaw)
		if len(ef.releases) > 0 {
			g.Release = s.leaf(ef.releases[0])
		}
	}
	return g
}

// parentsFinish reports whether each goroutine above a start makes it on its way to a normal end.
func (s *scene) parentsFinish(start node) bool {
	for ; s.owners[start] != 0; start = s.owners[start] {
		parent := s.owners[start]
		if ef := s.effort(parent); s.events[parent].Kind != Go || ef.blind || !slices.Contains(ef.starts, start) {
			return false
		}
	}
	return true
}

// couldBeJoined reports whether a signal is one that somebody is meant to wait for.
func (s *scene) couldBeJoined(p proof) bool {
	e := &s.events[p.signal]
	return !p.onlyError && (e.Op == opSignal && e.Via.isPlain() || e.Op == opJoin && !e.is(selected))
}

// signalIsLost reports whether code out of sight could wait for a covering signal.
// Whoever has the other end of a pipe is taken to read it to the end.
func (s *scene) signalIsLost(c cover) bool {
	for ch, proof := range c {
		if s.lost.has(ch.obj) && s.couldBeJoined(proof) || s.has(ch.obj, pipeEnd) {
			return true
		}
	}
	return false
}

func (s *scene) explain(c cover, f flaw) (Flaw, ssa.Instruction) {
	var unheard ssa.Instruction
	for _, ch := range c.sorted() {
		if proof := c[ch]; s.couldBeJoined(proof) && !s.has(ch.obj, isContext) {
			if len(s.joins[ch.obj]) > 0 && f.kind == NoFlaw {
				return NotJoined, s.leaf(proof.signal)
			}
			if unheard == nil {
				unheard = s.leaf(proof.signal)
			}
		}
	}
	switch {
	case f.kind != NoFlaw:
		return f.kind, s.leaf(f.signal)
	case unheard != nil:
		return NotJoined, unheard
	}
	return NoSignal, nil
}

func (p *pursuit) succeeds(n node) bool {
	e := &p.events[n]
	return e.Op == opExit || e.Op == opReturn && (e.Outcome == either || e.Outcome != resultFailure(p.fn.Signature))
}

// findExit returns a successful end that is reached without a join, or else why there is none.
func (p *pursuit) findExit(ef *effort) (exit node, excuse Fate) {
	excuse = NoEnd
	through := func(n node) bool {
		if p.succeeds(n) && (exit == 0 || n < exit) {
			exit = n
		}
		fate := p.excuses(n, ef)
		if fate != Abandoned && fate != NoEnd && (excuse == NoEnd || excuse == Joined || excuse == Presumed && fate != Joined) {
			excuse = fate
		}
		return fate == Abandoned
	}
	from := p.from()
	if len(ef.releases) > 0 {
		// Only what follows the release matters: until then the goroutine just waits.
		reached, _ := p.follow(from, nil, func(n node) bool { return p.unjoined(n, true) && p.events[n].Op != opDoomed })
		from = slices.DeleteFunc(slices.Clone(ef.releases), func(n node) bool { return !reached.has(n) })
	}
	p.reached, _ = p.follow(from, nil, through)
	return exit, excuse
}

// excuses returns the fate that n seals for the paths through it, or Abandoned if they go on.
func (p *pursuit) excuses(n node, ef *effort) Fate {
	e := &p.events[n]
	switch {
	case e.Op == opNop:
	case !p.unjoined(n, true):
		if p.events[p.joinAt(n)].is(presumed) {
			return Presumed
		}
		return Joined
	case slices.Contains(ef.releases, n):
	case e.Op == opDoomed:
		return NoEnd
	case p.idles(n):
		if guessed := e.Op == opCall || e.is(presumed); guessed && (!ef.told || ef.opaque) {
			return MayServe
		} else if !ef.told {
			return InFlight
		}
	case e.Op == opJoin && e.Via != viaOnce:
		return p.excusesByWait(n, ef)
	}
	return Abandoned
}

// excusesByWait judges a wait for something other than the goroutine.
func (p *pursuit) excusesByWait(n node, ef *effort) Fate {
	e := &p.events[n]
	lost := slices.ContainsFunc(p.lineage(e.Obj), func(o object) bool { return p.lost.has(o) || p.outside.has(o) && len(p.signals[o]) == 0 })
	switch {
	case p.isGrace(n, lost):
		return Graced
	case lost && ef.unheard != 0 && !p.inherits(e.Obj, osSignal|isContext):
		return Abandoned
	case lost && ef.opaque && !p.inherits(e.Obj, timer):
		return Unfollowed
	case p.comes(n) || e.is(presumed):
		return Abandoned
	case !lost && !p.inherits(e.Obj, osSignal) && !p.signalled(e.Obj, func(signal node) bool { return p.satisfies(signal, n) }):
		return NoEnd
	case !ef.told:
		return InFlight
	}
	return Abandoned
}

// isGrace reports whether n is the arm on which a select gives up waiting for the goroutine.
func (p *pursuit) isGrace(n node, lost bool) bool {
	e := &p.events[n]
	if !e.is(selected) || e.is(polling) || !lost && !p.inherits(e.Obj, timer|osSignal|isContext) && p.comes(n) {
		return false
	}
	return slices.ContainsFunc(p.args(e), func(other object) bool {
		return slices.ContainsFunc(p.lineage(other), func(o object) bool {
			proof, ok := p.cover[channel{o, false}]
			return ok && !proof.onlyError
		})
	})
}

// exitInstr returns the instruction by which an unjoined path comes to an exit.
func (p *pursuit) exitInstr(exit node, ef *effort) ssa.Instruction {
	if p.events[exit].Op == opExit {
		return p.leaf(exit)
	}
	for n := range p.reached.all() {
		if ret := p.returnAt(n); ret != nil {
			if _, found := p.follow(p.landmarksAfter(n), is(exit), func(m node) bool { return p.excuses(m, ef) == Abandoned }); found {
				return ret
			}
		}
	}
	return nil
}

// leaves returns the function's own returns and exits that the pursuit came to.
func (p *pursuit) leaves() []ssa.Instruction {
	var leaves []ssa.Instruction
	for n := range p.reached.all() {
		if ret := p.returnAt(n); ret != nil && !slices.Contains(leaves, ssa.Instruction(ret)) {
			leaves = append(leaves, ret)
		} else if p.events[n].Op == opExit {
			leaves = append(leaves, p.instrAt(n))
		}
	}
	return leaves
}

// isUntimely reports whether every path would join the goroutine but for a late Add or an early signal.
func (s *scene) isUntimely(start node, f flaw) bool {
	ch := channel{s.find(s.events[f.signal].Obj), false}
	if f.kind != LateAdd && (f.kind != EarlySignal || s.miscount(start, ch, []node{f.signal}, nil) != NoFlaw) {
		return false
	}
	c := cover{ch: {signal: f.signal}}
	s.relay(start, c)
	exit, _ := s.pursue(start, c).findExit(&effort{told: true})
	return exit == 0
}
