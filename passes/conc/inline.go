package conc

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

const (
	// maxExpansions is how deep calls through func values are followed from one function.
	maxExpansions = 24
	// maxTargets is the most that one such call is expanded to.
	maxTargets = 24
	// A trace may grow to this many events, and so many for each instruction
	// of its own function. Callees that would add more are opaque.
	baseEvents, eventsPerInstruction = 4000, 12
)

// inline splices a callee's summary in at the current tails.
func (b *builder) inline(s *summary, c callSite, self Object) {
	args := make([]Object, len(s.Params))
	for i, param := range s.Params {
		if param != 0 && i < len(c.args) {
			args[i] = b.object(c.args[i])
		}
	}
	first := Node(len(b.Events))
	returns := b.splice(s, roots{self, args, b.resultsOf(c)})
	for n, last := first, Node(len(b.Events)); n < last; n++ {
		if e := b.Events[n]; e.Op == OpExit && e.Count > 0 { // the status is an argument
			b.erase(n)
			b.moveTo(n)
			b.exit(c.args[e.Count-1])
		}
	}
	for _, r := range returns {
		if len(returns) > 1 && r.outcome != Either && r.outcome == resultFailure(c.Signature()) {
			b.Events[r.node].Flags |= OnError
		}
	}
	b.moveTo()
	b.tails = returns
	if c.value != nil && len(returns) == 1 {
		if b.uniform == nil {
			b.uniform = map[*ssa.Call]outcome{}
		}
		if returns[0].outcome != Either {
			b.uniform[c.value] = returns[0].outcome
		}
	}
	if c.value != nil && len(returns) > 1 {
		b.subject = c.value
		return
	}
	for i := range b.tails {
		b.tails[i].outcome = Either
	}
}

// splice copies a summary into the trace, after the current tails, and returns where it ends.
func (b *builder) splice(s *summary, call roots) []tail {
	if len(b.Events) > b.capacity && len(s.Events) > 3 {
		for _, o := range call.all() {
			b.mark(o, escaped|unknown)
		}
		if s.mayBlock() {
			b.emit(event{Op: opIdle, Flags: Presumed})
		}
		return []tail{{node: b.emit(event{Op: OpOpaque, Flags: arbitrary})}}
	}
	rename := b.importCells(s, call)
	before := b.emit(event{})
	if len(s.Events) == 2 && s.Events[1].Op == OpReturn {
		return []tail{{before, s.Events[1].Outcome}}
	}
	base := Node(len(b.Events))
	b.connect(before, base)
	b.largest = max(b.largest, len(s.Events))
	var returns []tail
	here := b.instrPool.put(b.id)
	for i := range s.Events {
		e := b.adopt(s, s.Events[i], rename, base)
		e.instr, e.leaves = b.id, cmp.Or(e.leaves, here)
		if e.Op == OpStart {
			e.Body += base
		}
		if e.Within == 0 {
			e.Within = b.within
		} else {
			e.Within += base
		}
		if e.Op == OpReturn {
			returns = append(returns, tail{base + Node(i), e.Outcome})
			b.erase(base + Node(i))
		}
	}
	if b.flags&OnError != 0 {
		b.markOnError(base)
	}
	return returns
}

// allowance is the size that a summary may need without being to blame for it:
// that of the function's own events and of its largest callee. So a helper
// around a large function is never the one that is too large.
func (b *builder) allowance() int { return b.own + b.largest + 2 }

// markOnError marks the current goroutine's events from a node on as handling an error.
func (b *builder) markOnError(first Node) {
	for n := first; int(n) < len(b.Events); n++ {
		if b.owner(n) == b.owner(first) {
			b.Events[n].Flags |= OnError
			if b.Events[n].Op == OpWork {
				b.erase(n)
			}
		}
	}
}

// importCells adds a summary's cells to the heap, and merges its roots with a call's.
func (b *builder) importCells(s *summary, call roots) func(Object) Object {
	base := Object(len(b.cells) - 1)
	rename := func(o Object) Object {
		if o == 0 {
			return 0
		}
		return base + o
	}
	shift := func(l link) link {
		if l == 0 {
			return 0
		}
		return l + link(len(b.edges))
	}
	for _, c := range s.cells[1:] {
		b.cells = append(b.cells, cell{Parent: base + c.Parent, Traits: c.Traits, Parts: shift(c.Parts), Targets: shift(c.Targets)})
	}
	first := link(len(b.edges))
	for _, e := range s.edges {
		if e.Next != 0 {
			e.Next += first
		}
		b.edges = append(b.edges, e)
	}
	for _, c := range b.cells[base+1:] {
		for at := c.Parts; at != 0; at = b.edges[at-1].Next {
			b.edges[at-1].To += int32(base)
		}
	}
	for _, c := range s.cells {
		if c.Global != 0 {
			b.unify(base+c.Parent, b.global(c.Global))
		}
	}
	b.unify(rename(s.Self), call.Self)
	for i, param := range s.Params[:min(len(s.Params), len(call.Params))] {
		b.unify(rename(param), call.Params[i])
	}
	for i, result := range s.Results[:min(len(s.Results), len(call.Results))] {
		b.unify(rename(result), call.Results[i])
	}
	return rename
}

// expandCalls splices in the targets of calls through func values and
// interfaces, until no call has a new one.
func (b *builder) expandCalls() {
	// What each call is nested in, so that recursion is expanded only once.
	nesting := map[Node]*frame{}
	for changed := true; changed; {
		changed = false
		for n := Node(0); int(n) < len(b.Events); n++ {
			if b.Events[n].Op != OpCall {
				continue
			}
			targets := b.newTargets(&b.Events[n])
			if len(targets) == 0 {
				continue
			}
			if f := nesting[n]; f != nil && f.depth >= maxExpansions || len(b.Events) > b.capacity || len(targets)+len(b.labelPool.get(b.Events[n].Applied)) > maxTargets {
				b.mark(b.Events[n].Obj, unknown)
				continue
			}
			b.expand(n, targets, nesting)
			changed = true
		}
	}
}

func (b *builder) newTargets(call *event) []callee {
	applied := b.labelPool.get(call.Applied)
	return slices.DeleteFunc(b.callees(call.Obj, call.Name), func(c callee) bool { return slices.Contains(applied, c.target) })
}

// A frame is a target and a method whose expansion a call lies in.
type frame struct {
	target, method label
	depth          int
	outer          *frame
}

func (f *frame) holds(c callee) bool {
	return f != nil && (f.target == c.target && f.method == c.name || f.outer.holds(c))
}

// expand puts the targets beside a call, as alternatives to it.
func (b *builder) expand(fork Node, targets []callee, nesting map[Node]*frame) {
	call, around := b.Events[fork], nesting[fork]
	kept := b.insertBefore(fork, event{})
	nesting[kept] = around
	b.within, b.id, b.instr, b.flags = call.Within, call.instr, b.InstrAt(fork), call.Flags&OnError
	after := b.place(event{Next: call.Next})
	first := Node(len(b.Events))
	for _, c := range targets {
		b.Events[kept].Applied = b.labelPool.with(b.Events[kept].Applied, c.target)
		b.moveTo(fork)
		if !around.holds(c) {
			from, inner := Node(len(b.Events)), &frame{c.target, c.name, 1, around}
			if around != nil {
				inner.depth += around.depth
			}
			b.callTarget(c, &call)
			for n := from; int(n) < len(b.Events); n++ {
				if b.Events[n].Op == OpCall {
					nesting[n] = inner
				}
			}
		}
		b.jump(after)
	}
	if len(b.labelPool.get(b.Events[kept].Applied)) > 1 {
		b.presumeJoins(first, []Node{after}, func(Object) bool { return true }) // which target runs usually goes with which was started
	}
}

func (b *builder) callTarget(c callee, call *event) {
	actual := roots{call.Obj, b.Args(call), b.results(call)}
	if c.name != 0 {
		actual = roots{0, append([]Object{b.part(call.Obj, c.receiver...)}, actual.Params...), actual.Results}
	}
	s := c.body
	if s == nil {
		s = b.prog.summaryOf(c.run.Func)
		b.enter(c.run.declared())
	}
	first := Node(len(b.Events))
	returns := b.splice(s, actual)
	for n := first; int(n) < len(b.Events); n++ {
		e := &b.Events[n]
		if c.body != nil && e.Op != OpNop && call.leaves != 0 {
			e.leaves = call.leaves
		}
		if e.Op == OpExit && e.Count > 0 {
			b.erase(n) // its status is out of sight
		}
	}
	b.moveTo()
	for _, r := range returns {
		// What is done with the result is out of sight too, so a failure is presumed to be acted on.
		if r.outcome == nonZero && len(returns) > 1 {
			failing := b.place(event{Op: OpFailing})
			b.connect(r.node, failing)
			r.node = failing
		}
		b.tails = append(b.tails, tail{node: r.node})
	}
}

// presumeJoins treats the joins among the events from first on as made on
// every path to ends. A helper that skips its wait nearly always does so because
// nothing was started or all has ended, which its own body does not show.
func (t *trace) presumeJoins(first Node, ends []Node, needed func(Object) bool) {
	own := t.noObjects() // what the helper's own goroutines signal is its own business
	var joins []Node
	for n := first; int(n) < len(t.Events) && len(ends) > 0; n++ {
		switch e := &t.Events[n]; {
		case e.Op == OpSignal && t.owner(n) != t.owner(ends[0]):
			own.add(t.Find(e.Obj))
		case e.Op == OpJoin && e.Via != ViaOnce && !e.Is(Polling|Ranged) && !t.Has(e.Obj, Expiring|OsSignal|IsContext) && t.owner(n) == t.owner(ends[0]):
			joins = append(joins, n)
		}
	}
	for _, n := range joins {
		join := t.Events[n]
		if o := t.Find(join.Obj); own.Lacks(o) {
			if own.add(o); needed(o) {
				for i, end := range ends {
					ends[i] = t.insertBefore(end, event{Op: OpJoin, Via: join.Via, Obj: o, Flags: Presumed | join.Flags&Selected, leaves: join.leaves})
				}
			}
		}
	}
}
