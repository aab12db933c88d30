package stalls

import (
	"go/token"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A spot is where a value is used: in a block or, for an operand of a phi, on
// the edge from that block to next.
type spot struct{ block, next *ssa.BasicBlock }

func in(instr ssa.Instruction) spot { return spot{block: instr.Block()} }

// A guard is an edge that is taken only if some value is at most limit.
type guard struct {
	edge  spot
	test  *ssa.BinOp
	limit ssa.Value
}

// guarded lowers the size of v if every way to its use passes a comparison that limits it.
func (t *tracer) guarded(v ssa.Value, size Size, use spot) Size {
	if size.Kind == Bounded || v.Parent() != use.block.Parent() {
		return size
	}
	guards := t.guards(v)
	if t.steps += len(guards); t.steps > maxSteps {
		return exhausted
	}
	cut := map[spot]bool{}
	var lowered Size
	for _, g := range guards {
		if t.countsUpTo(g) {
			continue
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
	if len(cut) == 0 || t.reaches(from, use, cut) {
		return size
	}
	return lowered
}

// countsUpTo reports whether a guard is the exit of a loop whose counter has caught up with the value.
func (t *tracer) countsUpTo(g guard) bool {
	counter := g.limit
	if sum, ok := counter.(*ssa.BinOp); ok {
		counter = sum.X
	}
	phi, ok := counter.(*ssa.Phi)
	return ok && (phi.Block() == g.edge.block || slices.Contains(g.edge.block.Succs, phi.Block())) && t.moves(g.limit) != nil
}

// limit returns the size of a guard's limit, which the same comparison may guard in turn.
func (t *tracer) limit(g guard) Size {
	s, ok := t.limits[g]
	if !ok {
		t.limits[g] = Size{}
		s = t.size(g.limit, in(g.test))
		t.limits[g] = s
	}
	return s
}

// guards finds the comparisons of v, of its length, and of what differs from either by a constant.
func (t *tracer) guards(v ssa.Value) (found []guard) {
	for measure, use := range operations(t.aliases(v)) {
		found = append(found, guardsOf(use, measure)...)
	}
	return found
}

// operations yields each binary operation on a measure of the values: one of them, its
// length, what differs from either by a constant, or what is at least as large by max.
func operations(measures []ssa.Value) iter.Seq2[ssa.Value, *ssa.BinOp] {
	return func(yield func(ssa.Value, *ssa.BinOp) bool) {
		for i := 0; i < len(measures); i++ {
			users := measures[i].Referrers()
			if users == nil {
				continue
			}
			for _, user := range *users {
				switch user := user.(type) {
				case *ssa.Call:
					if name := builtin(user); name == "len" || name == "max" {
						measures = append(measures, user)
					}
				case *ssa.Convert:
					measures = append(measures, user)
				case *ssa.BinOp:
					if _, byConstant := user.Y.(*ssa.Const); byConstant && (user.Op == token.ADD || user.Op == token.SUB) {
						measures = append(measures, user)
					} else if !yield(measures[i], user) {
						return
					}
				}
			}
		}
	}
}

// isSquared reports whether n is multiplied by itself, or by a stride that is tested against it.
func isSquared(n ssa.Value) bool {
	sides := map[ssa.Value]bool{}
	var products []*ssa.BinOp
	for measure, op := range operations([]ssa.Value{n}) {
		sides[measure] = true
		switch op.Op {
		case token.MUL:
			products = append(products, op)
		case token.LSS, token.LEQ, token.GTR, token.GEQ:
			sides[op.X], sides[op.Y] = true, true
		}
	}
	return slices.ContainsFunc(products, func(op *ssa.BinOp) bool { return sides[op.X] && sides[op.Y] })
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
		}
	}
	return found
}

// reaches reports whether a path leads from a block to a use without taking an edge of cut.
func (x *index) reaches(from *ssa.BasicBlock, use spot, cut map[spot]bool) bool {
	if cut[use] {
		return false
	}
	seen := make([]bool, len(from.Parent().Blocks))
	for pending := []*ssa.BasicBlock{use.block}; len(pending) > 0; pending = pending[1:] {
		block := pending[0]
		if block == from {
			return true
		}
		for _, before := range block.Preds {
			if edge := (spot{before, block}); !seen[before.Index] && x.live[edge] && !cut[edge] {
				seen[before.Index] = true
				pending = append(pending, before)
			}
		}
	}
	return false
}

// repeats reports whether a block lies in a loop.
func (x *index) repeats(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(block.Preds, func(before *ssa.BasicBlock) bool {
		return x.reaches(block, spot{before, block}, nil)
	})
}
