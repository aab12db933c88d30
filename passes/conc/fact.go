package conc

import (
	"go/types"
	"slices"
	"strings"
)

// A fact is the summary of an exported function. It holds the summaries of the
// closures and methods that the function hands out, and nothing of its package's SSA.
// Its labels and targets are indexes into its own tables.
type fact struct {
	Events  []event
	Cells   []cell
	Edges   []edge
	Roots   roots
	Nodes   pool[Node]
	Objects pool[Object]
	Applied pool[label]
	Labels  []string
	Targets []factTarget
}

type factTarget struct {
	Key, Name string
	Methods   []factMethod
}

type factMethod struct {
	Name     string
	Receiver []string
	Body     *fact
}

func (*fact) AFact() {}

// String lists the kinds of events, for tests and debugging.
func (f *fact) String() string {
	names := map[op]string{OpWork: "works", OpStart: "starts", opAdd: "adds", OpSignal: "signals", OpJoin: "joins", OpCall: "calls", opIdle: "idles", OpExit: "exits"}
	var words []string
	for _, e := range f.Events {
		if word := names[e.Op]; word != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return "conc(" + strings.Join(words, " ") + ")"
}

// maxFactDepth is how deep a fact nests the summaries of its targets.
const maxFactDepth = 2

func (p *program) exportFacts() {
	for _, fn := range p.code.NonTest {
		obj, ok := fn.Object().(*types.Func)
		if !ok || !obj.Exported() {
			continue
		}
		p.log.Run(fn.Pos(), func() {
			s := p.summaryOf(fn)
			// Importers take a function without a fact to do nothing if it is
			// handed nothing of interest, and to be out of sight otherwise.
			if s != nothing || p.handlesTracked(obj) {
				p.pass.ExportObjectFact(obj, p.portable(s, 0))
			}
		})
	}
}

func (g *graph) trivial() bool {
	return len(g.cells) == 1 && len(g.Events) == 2 && g.Events[1].Op == OpReturn && g.Events[1].Outcome == Either
}

func (g *graph) size() int { return len(g.Events) + len(g.cells) }

// size is roughly the number of records in a fact, with those of its targets.
func (f *fact) size() int {
	size := len(f.Events) + len(f.Cells) - 1
	for _, t := range f.Targets {
		size += t.size()
	}
	return size
}

func (t factTarget) size() (size int) {
	for _, m := range t.Methods {
		size += m.Body.size()
	}
	return size
}

type portableKey struct {
	summary *summary
	depth   int
}

// portable returns a summary in a form that is small and refers to nothing outside itself.
func (p *program) portable(s *summary, depth int) *fact {
	key := portableKey{s, depth}
	if f := p.portables[key]; f != nil {
		return f
	}
	t := p.newTrace(s)
	for n := range Node(len(t.Events)) {
		// What a dependency does on its own account is not the user's to wait for.
		if e := &t.Events[n]; e.Op == opEnter || p.foreign && (e.Op == OpWork || e.Op == OpExit) {
			t.erase(n)
		} else if p.foreign && e.Op == OpSignal && t.owner(n) != 0 {
			e.Flags |= ofDependency
		}
	}
	reduced := t.summarize(factBudget, len(s.Events))
	p.traces.give(t)
	f := p.pack(reduced, depth)
	if depth > 0 || s == nothing {
		p.portables[key] = f
	}
	return f
}

func (p *program) pack(s *summary, depth int) *fact {
	var g graph
	g.copyFrom(s)
	f := &fact{Events: g.Events, Cells: g.cells, Roots: g.roots, Nodes: g.nodePool, Objects: g.objectPool, Applied: g.labelPool}
	g.edges = nil
	room := 2*factBudget.events - len(f.Events)
	for o := range f.Cells {
		c := &f.Cells[o]
		parts, ids := c.Parts, c.Targets
		c.Parts, c.Targets = 0, 0
		for l, to := range s.chain(parts) {
			g.push(&c.Parts, l, to)
		}
		targets, size, ok := p.packTargets(s, ids, depth, room)
		if room -= size; !ok {
			c.Traits |= unknown
		}
		for _, t := range targets {
			g.push(&c.Targets, 0, int32(len(f.Targets)))
			f.Targets = append(f.Targets, t)
		}
	}
	labels := newInterner[string, label]("")
	g.relabel(func(l label) label { return labels.number(p.text(l)) })
	for i := range f.Events {
		f.Events[i].leaves = 0
	}
	f.Edges, f.Labels = g.edges, labels.values
	return f
}

// packTargets fails if the targets cannot all be described in the room that is left.
func (p *program) packTargets(s *summary, ids link, depth, room int) (packed []factTarget, size int, ok bool) {
	methods := 0
	for _, id := range s.chain(ids) {
		t := p.targets[id]
		if methods += len(t.methods); depth >= maxFactDepth || methods > maxTargets {
			return nil, 0, false
		}
		out := factTarget{Key: p.text(t.key), Name: p.text(t.name)}
		for _, m := range t.methods {
			var path []string
			for _, l := range m.receiver {
				path = append(path, p.text(l))
			}
			out.Methods = append(out.Methods, factMethod{p.text(m.name), path, p.portable(p.bodyOf(&m), depth+1)})
		}
		if packed, size = append(packed, out), size+out.size(); size > room {
			return nil, 0, false
		}
	}
	return packed, size, true
}

// unpack restates a fact in the terms of this package.
func (p *program) unpack(f *fact) *summary {
	s := new(summary)
	s.copyFrom(&graph{heap: heap{cells: f.Cells, edges: f.Edges}, roots: f.Roots, Events: f.Events, nodePool: f.Nodes, objectPool: f.Objects, labelPool: f.Applied})
	if s.trivial() {
		return nothing
	}
	s.relabel(func(l label) label { return p.label(f.Labels[l]) })
	for _, c := range s.cells {
		for at := c.Targets; at != 0; at = s.edges[at-1].Next {
			e := &s.edges[at-1]
			packed := f.Targets[e.To]
			t := p.newTarget(p.label(packed.Key), p.label(packed.Name))
			for _, m := range packed.Methods {
				var path []label
				for _, text := range m.Receiver {
					path = append(path, p.label(text))
				}
				t.methods = append(t.methods, method{name: p.label(m.Name), receiver: path, body: p.unpack(m.Body)})
			}
			e.Label, e.To = t.key, int32(t.id)
		}
	}
	return s
}

// relabel maps the labels of a summary, in which no two events share a list.
func (g *graph) relabel(to func(label) label) {
	for i := range g.Events {
		e := &g.Events[i]
		e.Name = to(e.Name)
		for j, l := range g.labelPool.get(e.Applied) {
			g.labelPool[int(e.Applied)+j] = to(l)
		}
	}
	for i := range g.cells {
		g.cells[i].Global = to(g.cells[i].Global)
	}
	for i := range g.edges {
		g.edges[i].Label = to(g.edges[i].Label)
	}
}
