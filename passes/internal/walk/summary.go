package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
)

// A Summary lists the paths through a function in terms of its parameters.
type Summary struct {
	Terms term.Portable
	Paths []Outline
}

// An Outline is a [Path] as a caller sees it.
type Outline struct {
	End                          End
	Tests                        []term.Ref
	Writes                       []Store
	Results                      []term.Ref
	Works, Records, Locks, Doubt bool
}

// A Store is a [term.Write] of an outline.
type Store struct {
	Address, Value term.Ref
	Allocates      bool
}

const (
	maxSummaryTerms = 200 // facts should be small
	maxCallDepth    = 64
)

// Summary returns that of a function, or nil if it has no body, has too many paths or
// is being summarised already.
func (e *Engine) Summary(fn *ssa.Function) *Summary {
	if summary, known := e.summaries[fn]; known || fn == nil || fn.Blocks == nil || e.depth >= maxCallDepth {
		return summary
	}
	if e.summaries == nil {
		e.summaries = map[*ssa.Function]*Summary{}
	}
	e.summaries[fn] = nil
	if e.depth == len(e.tables) {
		e.tables = append(e.tables, term.NewTable())
	}
	f := e.newFunction(fn, e.tables[e.depth])
	e.depth++
	defer func() {
		e.depth--
		f.Terms.Reset()
	}()
	w := f.walk(nil, fn.Blocks[0])
	if w.lost {
		return nil
	}
	var exporter term.Exporter
	summary := new(Summary)
	for _, p := range w.paths {
		summary.Paths = append(summary.Paths, f.outline(p, &exporter))
	}
	if summary.Terms = exporter.Nodes; len(summary.Terms) <= maxSummaryTerms {
		e.summaries[fn] = summary
	}
	return e.summaries[fn]
}

func (f *Function) outline(p *Path, exporter *term.Exporter) Outline {
	outline := Outline{End: p.End, Doubt: p.Doubt}
	for _, c := range p.Conditions {
		outline.Tests = append(outline.Tests, exporter.Export(c.Term))
	}
	if p.End != Leaves {
		return outline
	}
	for _, write := range p.Memory {
		if root := write.Address.Root(); root.Op != term.Variable || term.Scope(root.Int) != term.Private {
			outline.Writes = append(outline.Writes, Store{exporter.Export(write.Address), exporter.Export(write.Value), write.Allocates})
		}
	}
	for _, result := range p.Results {
		outline.Results = append(outline.Results, exporter.Export(result))
	}
	for _, step := range p.Steps {
		outline.Works, outline.Records, outline.Locks = outline.Works || step.Works, outline.Records || step.Records, outline.Locks || step.Locks
	}
	return outline
}

// apply continues a path through each way of a summarised callee.
func (w *walker) apply(summary *Summary, args []*term.Term, step Step, p Path, then next) {
	terms := w.Terms.Import(summary.Terms, args, p.Memory)
	lookup := func(refs []term.Ref) []*term.Term {
		list := make([]*term.Term, len(refs))
		for i, ref := range refs {
			list[i] = terms[ref]
		}
		return list
	}
	// A path ends where a channel is ready, but that is no slow path.
	role := Incidental
	if summary.returns() > 1 || slices.ContainsFunc(summary.Terms, func(node term.Node) bool { return node.Name == ChannelState || node.Name == StreamState }) {
		role = Gate
	}
	for _, outline := range summary.Paths {
		tests, results := lookup(outline.Tests), lookup(outline.Results)
		p, ok := p.assuming(w.Terms, role, step.Instr, tests...)
		switch {
		case !ok || !w.spend(len(outline.Tests)+len(outline.Writes), p):
		case outline.End == Yields:
			p.Doubt = outline.Doubt
			w.yield(p, step.Instr, "")
		case outline.End == Panics:
			w.finish(p, Panics)
		default:
			for _, write := range outline.Writes {
				p = p.writing(terms[write.Address], terms[write.Value])
				p.Memory[len(p.Memory)-1].Allocates = write.Allocates
			}
			step.Terms, step.Works, step.Records, step.Locks = extend(tests, results...), outline.Works, outline.Records, outline.Locks
			then(p.after(step), results...)
		}
	}
}

func (s *Summary) returns() int {
	count := 0
	for _, outline := range s.Paths {
		if outline.End == Leaves {
			count++
		}
	}
	return count
}

// Returns reports whether any path gets through the function without yielding.
func (s *Summary) Returns() bool { return s.returns() > 0 }
