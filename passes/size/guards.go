package size

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A spot is where a value is used: in a block or, for an operand of a φ-node, on
// the edge from that block to next.
type spot struct{ block, next *ssa.BasicBlock }

func in(instr ssa.Instruction) spot { return spot{block: instr.Block()} }

// A guard is an edge that is taken only if some value is at most limit. A comparison
// whose result is returned or kept has no edge.
type guard struct {
	edge  spot
	test  *ssa.BinOp
	limit ssa.Value
}

// guarded lowers the size of v if every path to its use passes a comparison that limits it:
//
//	for len(p) > chunk { ...; p = p[chunk:] }
//	use(p)
func (t *Tracer) guarded(v ssa.Value, size Size, use spot) Size {
	if size.Kind == Small || v.Parent() != use.block.Parent() {
		return size
	}
	guards := t.guards(v)
	if t.steps += len(guards); t.steps > maxSteps {
		return exhausted
	}
	cut := map[spot]bool{}
	var lowered Size
	for _, g := range guards {
		if g.edge.block == nil {
			continue
		}
		// After "for i := 0; i < len(p); i++", len(p) is at most i because i has caught up.
		if loop := t.flow.Program.Forest(v.Parent()).Left(g.edge.block, g.edge.next); loop != nil {
			if _, counts := t.counterOf(g.limit, loop); counts {
				continue
			}
		}
		if limit := t.limit(g); limit.limits() {
			cut[g.edge] = true
			lowered = lowered.or(limit.asLimit().after(g.test.Pos(), "this comparison limits it"))
		}
	}
	from := v.Parent().Blocks[0]
	if phi, ok := v.(*ssa.Phi); ok {
		from = phi.Block()
	}
	if len(cut) > 0 && !t.reaches(from, use, cut) {
		return lowered
	}
	if size.Kind >= Open {
		if call := t.vetter(v, use); call != nil {
			return Because(Unknown, call.Pos(), "this call may refuse a large one")
		}
	}
	return size
}

// limit returns the size of a guard's limit, which the same comparison may guard in turn.
func (t *Tracer) limit(g guard) Size {
	s, ok := t.limits[g]
	if !ok {
		t.limits[g] = Size{}
		s = t.size(g.limit, in(g.test))
		t.limits[g] = s
	}
	return s
}

// aliases returns v, and the other reads of the same variable or field in its function.
func (t *Tracer) aliases(v ssa.Value) []ssa.Value {
	all := []ssa.Value{v}
	if h, ok := t.flow.HolderOf(v); ok && !isElement(v) {
		for _, load := range t.flow.Loads(h) {
			if load != v && load.Parent() == v.Parent() {
				all = append(all, load)
			}
		}
	}
	return all
}

// guards finds the comparisons of a measure of v: itself, its length, what differs from
// either by a constant, and what is at least as large by max.
func (t *Tracer) guards(v ssa.Value) (found []guard) {
	for measures := t.aliases(v); len(measures) > 0; measures = measures[1:] {
		if measures[0].Referrers() == nil {
			continue
		}
		for _, user := range *measures[0].Referrers() {
			switch user := user.(type) {
			case *ssa.Call:
				if name := ssaindex.Builtin(&user.Call); name == "len" || name == "max" {
					measures = append(measures, user)
				}
			case *ssa.Convert:
				measures = append(measures, user)
			case *ssa.BinOp:
				if _, byConstant := user.Y.(*ssa.Const); byConstant && (user.Op == token.ADD || user.Op == token.SUB) {
					measures = append(measures, user)
				} else {
					found = append(found, guardsOf(user, measures[0])...)
				}
			}
		}
	}
	return found
}

func guardsOf(test *ssa.BinOp, measure ssa.Value) (found []guard) {
	var holds bool // the outcome of the test for which measure is the smaller
	switch test.Op {
	case token.EQL, token.NEQ:
		holds = test.Op == token.EQL
	case token.LSS, token.LEQ:
		holds = test.X == measure
	case token.GTR, token.GEQ:
		holds = test.Y == measure
	default:
		return nil
	}
	limit := test.X
	if limit == measure {
		limit = test.Y
	}
	for _, user := range *test.Referrers() {
		if branch, ok := user.(*ssa.If); ok {
			next := branch.Block().Succs[1]
			if holds {
				next = branch.Block().Succs[0]
			}
			found = append(found, guard{spot{branch.Block(), next}, test, limit})
		} else {
			found = append(found, guard{test: test, limit: limit})
		}
	}
	return found
}

// reaches reports whether a path leads from a block to a use without taking an edge of cut.
func (t *Tracer) reaches(from *ssa.BasicBlock, use spot, cut map[spot]bool) bool {
	seen, pending := make([]bool, len(from.Parent().Blocks)), []*ssa.BasicBlock{use.block}
	for i := 0; i < len(pending) && pending[i] != from; i++ {
		for _, before := range pending[i].Preds {
			if !seen[before.Index] && t.flow.Taken(before, pending[i]) && !cut[spot{before, pending[i]}] {
				seen[before.Index], pending = true, append(pending, before)
			}
		}
	}
	return !cut[use] && slices.Contains(pending, from)
}
