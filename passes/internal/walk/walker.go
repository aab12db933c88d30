package walk

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A wait is a small loop, or a short cycle in a large one. Limits keep branchy
// numeric code from costing more than it is worth.
type limits struct{ paths, instructions, conditions, writes int }

var (
	plainLimits   = limits{paths: 32, instructions: 1000, conditions: 16, writes: 32}
	atomicLimits  = limits{paths: 256, instructions: 8000, conditions: 48, writes: 48}
	summaryLimits = limits{paths: 24, instructions: 800, conditions: 16, writes: 32}
)

// A walker searches depth first. A path visits a block once, so the values of
// its instructions can share one map with those of the paths before it.
type walker struct {
	*Function
	loop   *Loop // nil for the whole function
	values map[ssa.Value]*term.Term
	tuples map[ssa.Value][]*term.Term
	paths  []*Path
	spent  int
	lost   bool
	merges bool // it passes over the branches that only compute
}

// A next continues a path after an instruction that may have several outcomes.
type next func(p Path, results ...*term.Term)

// walk follows the paths from a block, which is the header of loop or, if that is nil,
// the entry. If they are too many, it tries again with less detail.
func (f *Function) walk(loop *Loop, from *ssa.BasicBlock) (w *walker) {
	for _, merges := range [...]bool{false, true} {
		w = &walker{Function: f, loop: loop, merges: merges, values: make(map[ssa.Value]*term.Term), tuples: make(map[ssa.Value][]*term.Term)}
		p := Path{Blocks: []*ssa.BasicBlock{from}}
		if loop != nil && loop == f.Body {
			for _, param := range f.SSA.Params {
				w.values[param] = f.Terms.Fresh(f.kind(param.Type()))
			}
			state := ssaindex.LoopState(f.SSA)
			p = p.writing(f.before(state), f.Terms.Zero(f.kind(pointee(state.Type()))))
		}
		if w.run(from, len(phis(from)), p); !w.lost {
			break
		}
	}
	return w
}

func (w *walker) value(v ssa.Value) *term.Term {
	if t, ok := w.values[v]; ok {
		return t
	}
	return w.before(v)
}

func (w *walker) valuesOf(operands []ssa.Value) []*term.Term {
	terms := make([]*term.Term, len(operands))
	for i, operand := range operands {
		terms[i] = w.value(operand)
	}
	return terms
}

func (w *walker) finish(p Path, end End) {
	p.End = end
	w.paths = append(w.paths, p.detached())
}

func (w *walker) yield(p Path, at ssa.Instruction, why string) {
	p.Stop, p.Why = at, why
	w.finish(p, Yields)
}

// doubt ends a path at something that may or may not let another goroutine run.
func (w *walker) doubt(p Path, at ssa.Instruction) {
	p.Doubt = true
	w.yield(p, at, "")
}

// spend charges for work, and reports whether the walk may go on.
func (w *walker) spend(instructions int, p Path) bool {
	w.spent += instructions
	most := plainLimits
	if w.loop == nil {
		most = summaryLimits
	} else if w.Terms.HasAtomics() {
		most = atomicLimits
	}
	w.lost = w.lost || len(w.paths) > most.paths || w.spent > most.instructions || len(p.Conditions) > most.conditions || len(p.Memory) > most.writes
	return !w.lost
}

// run follows a path from an instruction of a block.
func (w *walker) run(block *ssa.BasicBlock, from int, p Path) {
	for i := from; i < len(block.Instrs); i++ {
		instr := block.Instrs[i]
		if !w.spend(1, p) {
			return
		}
		if w.engine.Regime == Cooperative {
			if why := w.engine.Preempt.Hidden(instr); why != "" {
				w.yield(p, instr, why)
				return
			}
		}
		if w.diverts(block, i, &p) {
			return
		}
		p = w.execute(instr, p)
	}
}

func (w *walker) define(instr ssa.Instruction, results []*term.Term) {
	if v, ok := instr.(ssa.Value); ok && len(results) > 0 {
		w.values[v] = results[0]
		if _, isTuple := v.Type().(*types.Tuple); isTuple {
			w.tuples[v] = results
		}
	}
}

// diverts follows the ith instruction of a block if that need not have exactly one way on, and reports whether it did.
func (w *walker) diverts(block *ssa.BasicBlock, i int, p *Path) bool {
	then := func() next {
		return func(p Path, results ...*term.Term) {
			w.define(block.Instrs[i], results)
			w.run(block, i+1, p)
		}
	}
	switch instr := block.Instrs[i].(type) {
	case *ssa.Jump:
		w.follow(block, block.Succs[0], *p)
	case *ssa.If:
		w.branch(instr, *p)
	case *ssa.Return:
		if p.Results = w.valuesOf(instr.Results); w.loop != nil && w.loop == w.Body {
			p.Next = map[*term.Term]*term.Term{}
			w.finish(*p, Repeats) // the other returns are outside the loop
		} else {
			w.finish(*p, Leaves)
		}
	case *ssa.FieldAddr:
		if !w.value(instr.X).IsZero() {
			return false
		}
		w.finish(*p, Panics)
	case *ssa.Panic:
		w.finish(*p, Panics)
	case *ssa.Call:
		w.call(instr, *p, then())
	case *ssa.RunDefers:
		w.runDeferred(*p, then())
	case *ssa.Select:
		w.choose(instr, *p, then())
	case *ssa.Send:
		w.yield(*p, instr, "a send may block")
	case *ssa.UnOp:
		if instr.Op != token.ARROW {
			return false
		}
		w.receive(instr, *p, then())
	default:
		return false
	}
	return true
}

func (w *walker) runDeferred(p Path, then next) {
	if len(p.deferred) == 0 {
		then(p)
		return
	}
	last := p.deferred[len(p.deferred)-1]
	p.deferred = p.deferred[:len(p.deferred)-1]
	w.call(last, p, func(p Path, _ ...*term.Term) { w.runDeferred(p, then) })
}

func (w *walker) branch(instr *ssa.If, p Path) {
	block, test := instr.Block(), w.value(instr.Cond)
	if w.merges && w.merge(block, test, p) {
		return
	}
	for i, test := range [...]*term.Term{test, w.Terms.Not(test)} {
		role := Gate
		if w.loop != nil && !w.loop.Contains(block.Succs[1-i]) {
			role = Exit
		}
		if p, ok := p.assuming(w.Terms, role, instr, test); !ok {
			continue
		} else if role == Gate && w.lacksHook(ssaindex.Branch(instr, block.Succs[i])) {
			w.doubt(p, instr)
		} else {
			w.follow(block, block.Succs[i], p)
		}
	}
}

// lacksHook matches the edge that skips a func or an interface which the package never leaves unset:
//
//	if w.backoff != nil { w.backoff.Pause() }
func (w *walker) lacksHook(guard ssaindex.Guard) bool {
	hook, other, ok := guard.Equality()
	if !ok || w.engine.Closes == nil || !w.value(other).IsZero() || w.value(hook).Op == term.Const || isError(hook.Type()) {
		return false
	}
	if _, isFunc := hook.Type().Underlying().(*types.Signature); !isFunc && !types.IsInterface(hook.Type()) {
		return false
	}
	index := w.closes().Flow
	origins := index.Origins(hook)
	return len(origins.Holders)+len(origins.Params) > 0 && !index.MayBeZero(origins) && !slices.ContainsFunc(origins.Values, func(v ssa.Value) bool {
		_, isNil := v.(*ssa.Const)
		return isNil
	})
}

// follow takes an edge of the graph.
func (w *walker) follow(from, to *ssa.BasicBlock, p Path) {
	if w.loop != nil && !w.loop.Contains(to) {
		w.finish(p, Leaves)
		return
	}
	nodes, edge := phis(to), slices.Index(to.Preds, from)
	incoming := make([]*term.Term, len(nodes))
	for i, phi := range nodes {
		incoming[i] = w.value(phi.Edges[edge])
	}
	inner := w.loops[w.forest.Innermost(to)]
	switch isHeader := inner != nil && inner.Header == to; {
	case isHeader && inner == w.loop:
		p.Next = make(map[*term.Term]*term.Term, len(nodes))
		for i, phi := range nodes {
			p.Next[w.before(phi)] = incoming[i]
		}
		w.finish(p, Repeats)
		return
	case isHeader && inner.Contains(from):
		return // only the last round of an inner loop is followed
	case isHeader:
		var ok bool
		if p, ok = w.skipRounds(inner, incoming, p); !ok {
			return
		}
	case slices.Contains(p.Blocks, to):
		w.lost = true // a cycle with two ways in
		return
	}
	for i, phi := range nodes {
		w.values[phi] = incoming[i]
	}
	p.Blocks = append(p.Blocks, to)
	w.run(to, len(nodes), p)
}
