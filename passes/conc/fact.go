package conc

import (
	"go/types"
	"slices"
	"strings"
)

// A fact is the summary of an exported function. It holds the summaries of the
// closures and methods that the function hands out, and nothing of its package's SSA.
type fact summary

func (*fact) AFact() {}

// String lists the kinds of events, for tests and debugging.
func (f *fact) String() string {
	names := map[op]string{opWork: "works", opStart: "starts", opAdd: "adds", opSignal: "signals", opJoin: "joins", opCall: "calls", opIdle: "idles", opExit: "exits"}
	var words []string
	for _, e := range f.Events {
		if word := names[e.Op]; word != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return "spawn(" + strings.Join(words, " ") + ")"
}

// maxFactDepth is how deep a fact nests the summaries of its targets.
const maxFactDepth = 2

func (p *program) exportFacts() {
	for _, fn := range p.funcs {
		obj, ok := fn.Object().(*types.Func)
		if !ok || !obj.Exported() || isTest(p.pass, fn) {
			continue
		}
		p.log.Run(fn.Pos(), func() {
			s := p.portable(p.summaryOf(fn), 0)
			// Importers take a function without a fact to do nothing if it is
			// handed nothing of interest, and to be out of sight otherwise.
			if !s.trivial() || p.handlesTracked(obj) {
				p.pass.ExportObjectFact(obj, (*fact)(s))
			}
		})
	}
}

func (s *summary) trivial() bool {
	return len(s.Cells) == 0 && len(s.Events) == 2 && s.Events[1].Op == opReturn && s.Events[1].Outcome == either
}

// size is roughly the number of records in a summary, with those of its targets.
func (s *summary) size() int {
	size := len(s.Events) + len(s.Cells)
	for _, c := range s.Cells {
		for _, t := range c.Targets {
			if t.Body != nil {
				size += t.Body.size()
			}
		}
	}
	return size
}

// portable returns a summary that fits in a fact and refers to nothing outside itself.
func (p *program) portable(s *summary, depth int) *summary {
	if s.trivial() {
		return nothing
	}
	t := s.trace()
	for n := range t.events {
		// What a dependency does on its own account is not the user's to wait for.
		if e := &t.events[n]; e.Op == opEnter || p.foreign && (e.Op == opWork || e.Op == opExit) {
			t.erase(node(n))
		} else if p.foreign && e.Op == opSignal && t.owner(node(n)) != 0 {
			e.Flags |= borrowed
		}
	}
	s = t.summarize(factBudget, &p.spare)
	for i := range s.Events {
		s.Events[i].leaves = nil
	}
	room := 2*factBudget.events - len(s.Events)
	for i := range s.Cells {
		c := &s.Cells[i]
		if len(c.Targets) == 0 {
			continue
		}
		targets, size := p.portableTargets(c.Targets, depth, room)
		if c.Targets, room = targets, room-size; targets == nil {
			c.Traits |= unknown
		}
	}
	return s
}

// portableTargets returns nil if the targets cannot all be described in the room that is left.
func (p *program) portableTargets(targets []target, depth, room int) (portable []target, size int) {
	if depth >= maxFactDepth || len(targets) > maxTargets {
		return nil, 0
	}
	for _, t := range targets {
		s := p.summaryOfTarget(t)
		if s == nil {
			return nil, 0
		}
		key := portableKey{s, depth + 1}
		if p.portables[key] == nil {
			p.portables[key] = p.portable(s, depth+1)
		}
		if size += p.portables[key].size(); size > room {
			return nil, 0
		}
		portable = append(portable, target{Name: t.Name, Method: t.Method, Receiver: t.Receiver, Body: p.portables[key]})
	}
	return portable, size
}

type portableKey struct {
	summary *summary
	depth   int
}
