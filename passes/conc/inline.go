package conc

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

const (
	// maxExpansions is how deep calls through func values are followed from one function.
	maxExpansions = 6
	// maxTargets is the most that one such call is expanded to.
	maxTargets = 24
	// A trace may grow to this many events, and so many for each instruction
	// of its own function. Callees that would add more are opaque.
	baseEvents, eventsPerInstruction = 4000, 12
)

// inline splices a callee's summary in at the current tails.
func (b *builder) inline(s *summary, c callSite, self object) {
	args := make([]object, len(s.Roots.Params))
	for i, param := range s.Roots.Params {
		if param != 0 && i < len(c.args) {
			args[i] = b.object(c.args[i])
		}
	}
	first := node(len(b.events))
	returns := b.splice(s, roots{self, args, b.resultsOf(c)})
	for n, last := first, node(len(b.events)); n < last; n++ {
		if e := b.events[n]; e.Op == opExit && e.Count > 0 { // the status is an argument
			b.erase(n)
			b.moveTo(n)
			b.exit(c.args[e.Count-1])
		}
	}
	b.moveTo()
	b.tails = returns
	if c.value != nil && len(returns) == 1 {
		if b.uniform == nil {
			b.uniform = map[*ssa.Call]outcome{}
		}
		if returns[0].outcome != either {
			b.uniform[c.value] = returns[0].outcome
		}
	}
	if c.value != nil && len(returns) > 1 {
		b.subject = c.value
		return
	}
	for i := range b.tails {
		b.tails[i].outcome = either
	}
}

// splice copies a summary into the trace, after the current tails, and returns where it ends.
func (b *builder) splice(s *summary, call roots) []tail {
	if len(b.events) > b.capacity && len(s.Events) > 3 {
		for _, o := range call.all() {
			b.mark(o, escaped|unknown)
		}
		return []tail{{node: b.emit(event{Op: opOpaque, Flags: blind})}}
	}
	rename := b.importCells(s, call)
	before := b.emit(event{})
	if len(s.Events) == 2 && s.Events[1].Op == opReturn {
		return []tail{{before, s.Events[1].Outcome}}
	}
	base := node(len(b.events))
	b.connect(before, base)
	var returns []tail
	here := []ssa.Instruction{b.instr}
	for i, e := range s.Events {
		e = e.renamed(rename)
		e.instr, e.Next = b.instr, slices.Clone(e.Next)
		for j := range e.Next {
			e.Next[j] += base
		}
		if e.Op == opStart {
			e.Body += base
		}
		if e.Within == 0 {
			e.Within = b.within
		} else {
			e.Within += base
		}
		if e.leaves == nil {
			e.leaves = here
		}
		b.add(e)
		if e.Op == opReturn {
			returns = append(returns, tail{base + node(i), e.Outcome})
			b.erase(base + node(i))
		}
	}
	if b.flags&onError != 0 {
		b.markOnError(base)
	}
	return returns
}

// markOnError marks the current goroutine's events from a node on as handling an error.
func (b *builder) markOnError(first node) {
	for n := first; int(n) < len(b.events); n++ {
		if b.owner(n) == b.owner(first) {
			b.events[n].Flags |= onError
			if b.events[n].Op == opWork {
				b.erase(n)
			}
		}
	}
}

// importCells adds a summary's cells to the heap, and merges its roots with a call's.
func (b *builder) importCells(s *summary, call roots) func(object) object {
	base := object(len(b.cells) - 1)
	rename := func(o object) object {
		if o == 0 {
			return 0
		}
		return base + o
	}
	for i := 1; i < len(s.Cells); i++ {
		c := &b.cells[b.fresh(s.Cells[i].Traits)]
		c.Targets, c.Edges = slices.Clip(s.Cells[i].Targets), slices.Clone(s.Cells[i].Edges)
		for j := range c.Edges {
			c.Edges[j].To += base
		}
	}
	for i, c := range s.Cells {
		if c.Global != "" {
			b.unify(base+object(i), b.global(c.Global))
		}
	}
	b.unify(rename(s.Roots.Self), call.Self)
	for i, param := range s.Roots.Params[:min(len(s.Roots.Params), len(call.Params))] {
		b.unify(rename(param), call.Params[i])
	}
	for i, result := range s.Roots.Results[:min(len(s.Roots.Results), len(call.Results))] {
		b.unify(rename(result), call.Results[i])
	}
	return rename
}

// expandCalls splices in the targets of calls through func values and
// interfaces, until no call has a new one.
func (b *builder) expandCalls() {
	// What each call is nested in, so that recursion is expanded only once.
	nesting := map[node][]string{}
	for changed := true; changed; {
		changed = false
		for n := node(0); int(n) < len(b.events); n++ {
			if b.events[n].Op != opCall {
				continue
			}
			targets := b.newTargets(&b.events[n])
			if len(targets) == 0 {
				continue
			}
			if len(nesting[n]) >= maxExpansions || len(b.events) > b.capacity || len(targets)+len(b.events[n].Applied) > maxTargets {
				b.mark(b.events[n].Obj, unknown)
				continue
			}
			b.expand(n, targets, nesting)
			changed = true
		}
	}
}

func (b *builder) newTargets(call *event) []target {
	var targets []target
	for _, t := range b.cell(call.Obj).Targets {
		if t.Method == call.Name && !slices.Contains(call.Applied, t.Name) {
			targets = append(targets, t)
		}
	}
	return targets
}

// expand puts the targets beside a call, as alternatives to it.
func (b *builder) expand(fork node, targets []target, nesting map[node][]string) {
	call := b.events[fork]
	kept := b.insertBefore(fork, event{})
	nesting[kept] = nesting[fork]
	b.within, b.instr, b.flags = call.Within, call.instr, call.Flags&onError
	after := b.place(event{Next: call.Next})
	first := node(len(b.events))
	for _, t := range targets {
		b.events[kept].Applied = append(slices.Clip(b.events[kept].Applied), t.Name)
		b.moveTo(fork)
		if !slices.Contains(nesting[fork], t.Name+t.Method) {
			from := node(len(b.events))
			b.callTarget(t, call)
			for n := from; int(n) < len(b.events); n++ {
				if b.events[n].Op == opCall {
					nesting[n] = append(slices.Clip(nesting[fork]), t.Name+t.Method)
				}
			}
		}
		b.jump(after)
	}
	if len(b.events[kept].Applied) > 1 {
		b.presumeJoins(first, after, func(object) bool { return true }) // which target runs usually goes with which was started
	}
}

func (b *builder) callTarget(t target, call event) {
	actual := roots{call.Obj, call.Args, call.Results}
	if t.Method != "" {
		actual = roots{0, append([]object{b.part(call.Obj, t.Receiver...)}, call.Args...), call.Results}
	}
	s := b.prog.summaryOfTarget(t)
	if s == nil {
		b.mark(call.Obj, unknown)
		return
	}
	if run := b.prog.runOf(t); run.Func != nil {
		b.enter(run)
	}
	first := node(len(b.events))
	returns := b.splice(s, actual)
	for n := first; int(n) < len(b.events); n++ {
		e := &b.events[n]
		if t.Body != nil && e.Op != opNop && len(call.leaves) > 0 {
			e.leaves = call.leaves
		}
		if e.Op == opExit && e.Count > 0 {
			b.erase(n) // its status is out of sight
		}
	}
	b.moveTo()
	for _, r := range returns {
		// What is done with the result is out of sight too, so a failure is presumed to be acted on.
		if r.outcome == nonZero && len(returns) > 1 {
			doomed := b.place(event{Op: opDoomed})
			b.connect(r.node, doomed)
			r.node = doomed
		}
		b.tails = append(b.tails, tail{node: r.node})
	}
}

// presumeJoins treats the joins among the events from first on as made on
// every path to end. A helper that skips its wait nearly always does so because
// nothing was started or all has ended, which its own body does not show.
func (t *trace) presumeJoins(first, end node, needed func(object) bool) {
	own := objectSet{} // what the helper's own goroutines signal is its own business
	var joins []event
	for n := first; int(n) < len(t.events); n++ {
		switch e := t.events[n]; {
		case t.owner(n) != t.owner(end):
			if e.Op == opSignal {
				own[t.find(e.Obj)] = true
			}
		case e.Op == opJoin && e.Via != viaOnce && !e.is(polling|ranged) && !t.has(e.Obj, timer|osSignal|isContext):
			joins = append(joins, e)
		}
	}
	for _, join := range joins {
		if o := t.find(join.Obj); !own[o] && needed(o) {
			own[o] = true
			end = t.insertBefore(end, event{Op: opJoin, Via: join.Via, Obj: o, Flags: presumed | join.Flags&selected, leaves: join.leaves})
		}
	}
}
