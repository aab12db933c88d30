package unawaited

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/conc"
)

// A verdict is what becomes of a goroutine when a function that leads to it ends.
type verdict int

const (
	noWork         verdict = iota // it does nothing that shows outside the program
	daemon                        // it runs for as long as the program does, or until it is cancelled
	pending                       // it is a timer's func, which is usually meant never to run
	joined                        // every path to a successful end waits for it
	presumedJoined                // ... but for the paths on which a helper skips its wait, or by a poll of something else
	timesOut                      // the wait gives up after a time
	inFlight                      // the function serves, or waits for the user, before it ends
	mayServe                      // ... or so the name of a call that is out of sight suggests
	noEnd                         // the function has no successful end after the start
	unfollowed                    // it may signal, or be joined, in code that is out of sight
	abandoned                     // the function can end successfully while it has work to finish
)

// A goroutine is a start and its verdict.
type goroutine struct {
	Origin ssa.Instruction // the go statement, or the call of another package that leads to it
	Kind   conc.Kind
	Holder string // the function, in any package, that holds the go statement
	Runs   []conc.Run
	Nested bool // another goroutine starts it

	verdict  verdict
	work     []outwardEffect
	Shutdown bool              // its work is to drain a server whose Serve the function waits for
	Joins    []ssa.Instruction // on any path
	Opaque   bool              // it calls code that is out of sight
	Escapes  bool              // a caller could join it

	// Of an abandoned goroutine.
	Flaw     conc.Flaw
	Signal   ssa.Instruction   // the one that the flaw is about, if any
	Release  ssa.Instruction   // where the function goes on because of the goroutine, if it does
	Exit     ssa.Instruction   // a return of the function, or a call that exits
	Leaves   []ssa.Instruction // all the returns, and calls that exit, of the function that come without a join
	Untimely bool              // all would be well if its Add came earlier, or its signal later
}

// An outwardEffect is an outward effect.
type outwardEffect struct {
	Name   string            // such as "fmt.Println"
	Instrs []ssa.Instruction // the calls in this package that have the effect, or lead to it
}

// A judge works out the verdicts of the goroutines in one function.
type judge struct {
	*conc.Order
	workloads map[conc.Node]*workload
	unstuck   conc.NodeSet
}

// An exitSearch follows the function from a start to its successful ends.
type exitSearch struct {
	*conc.JoinSearch
	judge   *judge
	reached conc.NodeSet
}

// goroutinesIn returns what becomes of the wanted goroutines that a function
// leads to, if the program ends when it returns.
func goroutinesIn(s *conc.Order, wanted func(conc.Node) bool) (goroutines []goroutine) {
	j := &judge{Order: s, workloads: map[conc.Node]*workload{}}
	for _, n := range s.Nodes(conc.OpStart) {
		if kind := s.Events[n].Kind; (kind == conc.Go || kind == conc.Timer) && s.Events[s.Outermost(n)].Kind != conc.Queue && wanted(n) {
			goroutines = append(goroutines, j.judge(n))
		}
	}
	return goroutines
}

// judge works out a goroutine's verdict, as if the program ended with the function.
func (s *judge) judge(start conc.Node) goroutine {
	e, ef := &s.Events[start], s.workload(start)
	g := goroutine{Origin: s.Leaf(start), Kind: e.Kind, Holder: s.Holder(start), Runs: s.Runs(start), Nested: s.Owners[start] != 0, Opaque: ef.opaque}
	for _, n := range ef.work {
		g.work = append(g.work, outwardEffect{s.Effect(n), s.LeavesOf(n)})
		g.Shutdown = g.Shutdown || s.Events[n].Via == conc.ViaServer && len(ef.releases) > 0
	}
	c, flaw := s.CoverAfter(start, conc.Filter(ef.work, func(n conc.Node) bool { return s.Events[n].Op == conc.OpWork && !s.Events[n].Is(conc.Logging) }))
	if ef.unawaited != 0 { // the wait that was meant is missing, so one inside a library is no excuse
		maps.DeleteFunc(c, func(ch conc.SyncKey, _ conc.Witness) bool { return s.Escaping.Has(ch.Obj) })
	}
	p := &exitSearch{JoinSearch: s.SearchJoins(start, c), judge: s}
	exit, excuse := p.findExit(ef)
	for _, join := range p.Joins {
		g.Joins = append(g.Joins, s.LeavesOf(join)...)
	}
	g.Escapes = s.Escapes(c)
	switch {
	case e.Kind == conc.Timer:
		g.verdict = pending
	case len(ef.work) == 0 && (len(p.Joins) == 0 || exit != 0):
		g.verdict = ef.rest
	case exit == 0:
		g.verdict = excuse
	case s.running().Lacks(exit) || s.running().Lacks(s.Outermost(start)):
		g.verdict = noEnd
	case !s.parentsFinish(start):
		g.verdict = inFlight
	case ef.unawaited == 0 && (ef.arbitrary || s.signalIsLost(c)):
		g.verdict = unfollowed
	default:
		g.verdict, g.Exit, g.Leaves = abandoned, p.exitInstr(exit, ef), p.leaves()
		g.Flaw, g.Signal = s.explain(c, flaw)
		if ef.unawaited != 0 && g.Flaw <= conc.EarlySignal {
			g.Flaw, g.Signal, g.Joins, flaw = conc.NotJoined, s.Leaf(ef.unawaited), nil, conc.FlawedSignal{}
		}
		g.Untimely = s.isUntimely(start, flaw)
		if len(ef.releases) > 0 {
			g.Release = s.Leaf(ef.releases[0])
		}
	}
	return g
}

// parentsFinish reports whether each goroutine above a start makes it on its way to a normal end.
func (s *judge) parentsFinish(start conc.Node) bool {
	for ; s.Owners[start] != 0; start = s.Owners[start] {
		parent := s.Owners[start]
		if ef := s.workload(parent); s.Events[parent].Kind != conc.Go || ef.arbitrary || !slices.Contains(ef.starts, start) {
			return false
		}
	}
	return true
}

// signalIsLost reports whether code out of sight could wait for a covering signal.
// Whoever has the other end of a pipe is taken to read it to the end.
func (s *judge) signalIsLost(c conc.Cover) bool {
	for ch, proof := range c {
		if s.Escaping.Has(ch.Obj) && s.CouldBeJoined(proof) || s.Has(ch.Obj, conc.PipeEnd) {
			return true
		}
	}
	return false
}

func (s *judge) explain(c conc.Cover, f conc.FlawedSignal) (conc.Flaw, ssa.Instruction) {
	var unheard ssa.Instruction
	for _, ch := range c.Sorted() {
		if proof := c[ch]; s.CouldBeJoined(proof) && !s.Has(ch.Obj, conc.IsContext) {
			if len(s.Joins[ch.Obj]) > 0 && f.Kind == conc.NoFlaw {
				return conc.NotJoined, s.Leaf(proof.Signal)
			}
			if unheard == nil {
				unheard = s.Leaf(proof.Signal)
			}
		}
	}
	switch {
	case f.Kind != conc.NoFlaw:
		return f.Kind, s.Leaf(f.Signal)
	case unheard != nil:
		return conc.NotJoined, unheard
	}
	return conc.NoSignal, nil
}

func (p *exitSearch) succeeds(n conc.Node) bool {
	e := &p.Events[n]
	return e.Op == conc.OpExit || e.Op == conc.OpReturn && (e.Outcome == conc.Either || e.Outcome != p.Failure())
}

// findExit returns a successful end that is reached without a join, or else why there is none.
func (p *exitSearch) findExit(ef *workload) (exit conc.Node, excuse verdict) {
	excuse = noEnd
	through := func(n conc.Node) bool {
		if p.succeeds(n) && (exit == 0 || n < exit) {
			exit = n
		}
		fate := p.verdictAt(n, ef)
		if fate != abandoned && fate != noEnd && (excuse == noEnd || excuse == joined || excuse == presumedJoined && fate != joined) {
			excuse = fate
		}
		return fate == abandoned
	}
	from := p.From()
	if len(ef.releases) > 0 {
		// Only what follows the release matters: until then the goroutine just waits.
		reached, _ := p.Follow(from, nil, func(n conc.Node) bool { return p.Unjoined(n, true) && p.Events[n].Op != conc.OpFailing })
		from = slices.DeleteFunc(slices.Clone(ef.releases), func(n conc.Node) bool { return !reached.Has(n) })
	}
	p.reached, _ = p.Follow(from, nil, through)
	return exit, excuse
}

// verdictAt returns the verdict that n seals for the paths through it, or abandoned if they go on.
func (p *exitSearch) verdictAt(n conc.Node, ef *workload) verdict {
	e := &p.Events[n]
	switch {
	case e.Op == conc.OpNop:
	case !p.Unjoined(n, true):
		if p.Events[p.JoinAt(n)].Is(conc.Presumed) {
			return presumedJoined
		}
		return joined
	case slices.Contains(ef.releases, n):
	case e.Op == conc.OpFailing:
		return noEnd
	case p.Idles(n):
		if guessed := e.Op == conc.OpCall || e.Is(conc.Presumed); guessed && (!ef.onRequest || ef.opaque) {
			return mayServe
		} else if !ef.onRequest {
			return inFlight
		}
	case e.Op == conc.OpJoin && e.Via != conc.ViaOnce:
		return p.verdictAtWait(n, ef)
	}
	return abandoned
}

// verdictAtWait judges a wait for something other than the goroutine.
func (p *exitSearch) verdictAtWait(n conc.Node, ef *workload) verdict {
	e := &p.Events[n]
	lost := slices.ContainsFunc(p.Lineage(e.Obj), func(o conc.Object) bool { return p.Escaping.Has(o) || p.CallerVisible.Has(o) && len(p.Signals[o]) == 0 })
	switch {
	case p.givesUp(n, lost):
		return timesOut
	case lost && ef.unawaited != 0 && !p.Inherits(e.Obj, conc.OsSignal|conc.IsContext):
		return abandoned
	case lost && ef.opaque && !p.Inherits(e.Obj, conc.Expiring):
		return unfollowed
	case p.judge.completes(n) || e.Is(conc.Presumed):
		return abandoned
	case !lost && !p.Inherits(e.Obj, conc.OsSignal) && !p.Signalled(e.Obj, func(signal conc.Node) bool { return p.judge.satisfies(signal, n) }):
		return noEnd
	case !ef.onRequest:
		return inFlight
	}
	return abandoned
}

// givesUp reports whether n is the arm on which a select gives up waiting for the goroutine.
func (p *exitSearch) givesUp(n conc.Node, lost bool) bool {
	e := &p.Events[n]
	if !e.Is(conc.Selected) || e.Is(conc.Polling) || !lost && !p.Inherits(e.Obj, conc.Expiring|conc.OsSignal|conc.IsContext) && p.judge.completes(n) {
		return false
	}
	return slices.ContainsFunc(p.Args(e), func(other conc.Object) bool {
		return slices.ContainsFunc(p.Lineage(other), func(o conc.Object) bool {
			proof, ok := p.Cover[conc.SyncKey{Obj: o}]
			return ok && !proof.OnlyError
		})
	})
}

// exitInstr returns the instruction by which an unjoined path comes to an exit.
func (p *exitSearch) exitInstr(exit conc.Node, ef *workload) ssa.Instruction {
	if p.Events[exit].Op == conc.OpExit {
		return p.Leaf(exit)
	}
	for n := range p.reached.All() {
		if ret := p.ReturnAt(n); ret != nil {
			if _, found := p.Follow(p.CheckpointsAfter(n), conc.Is(exit), func(m conc.Node) bool { return p.verdictAt(m, ef) == abandoned }); found {
				return ret
			}
		}
	}
	return nil
}

// leaves returns the function's own returns and exits that the search came to.
func (p *exitSearch) leaves() []ssa.Instruction {
	var leaves []ssa.Instruction
	for n := range p.reached.All() {
		if ret := p.ReturnAt(n); ret != nil && !slices.Contains(leaves, ssa.Instruction(ret)) {
			leaves = append(leaves, ret)
		} else if p.Events[n].Op == conc.OpExit {
			leaves = append(leaves, p.InstrAt(n))
		}
	}
	return leaves
}

// isUntimely reports whether every path would join the goroutine but for a late Add or an early signal.
func (s *judge) isUntimely(start conc.Node, f conc.FlawedSignal) bool {
	ch := conc.SyncKey{Obj: s.Find(s.Events[f.Signal].Obj)}
	if f.Kind != conc.LateAdd && (f.Kind != conc.EarlySignal || s.Miscount(start, ch, []conc.Node{f.Signal}, nil) != conc.NoFlaw) {
		return false
	}
	c := conc.Cover{ch: {Signal: f.Signal}}
	s.Relay(start, c)
	exit, _ := (&exitSearch{JoinSearch: s.SearchJoins(start, c), judge: s}).findExit(&workload{onRequest: true})
	return exit == 0
}
