package conc

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// addGuards marks the branches that may ask whether a start took place, as in
// "if verbose { go ... }; if verbose { wait }" or "if done != nil { <-done }".
// The path that starts the goroutine and then skips the wait does not exist.
func (b *builder) addGuards() {
	starts := slices.DeleteFunc(b.nodes(opStart), func(n node) bool { return b.owner(n) != 0 })
	if len(starts) == 0 {
		return
	}
	testers := map[object][]*ssa.BasicBlock{}
	for _, block := range b.fn.Blocks {
		if _, ok := b.branches[block]; ok && !slices.ContainsFunc(block.Succs, func(succ *ssa.BasicBlock) bool { return b.loops.left(block, succ) != nil }) {
			for _, o := range b.variablesOf(ssaindex.Condition(block)) {
				testers[b.find(o)] = append(testers[b.find(o)], block)
			}
		}
	}
	signalled := map[node][]object{}
	for _, n := range b.nodes(opSignal) {
		signalled[b.owner(n)] = append(signalled[b.owner(n)], b.find(b.events[n].Obj))
	}
	holders, outside := b.holders(), b.external()
	for _, start := range starts {
		for _, tester := range b.correlated(start, testers, holders, outside, signalled[start]) {
			guard := &b.events[b.branches[tester]]
			if token := b.events[start].Obj; len(guard.Args) == 0 || guard.Args[len(guard.Args)-1] != token {
				guard.Op, guard.Args = opGuard, append(guard.Args, token)
			}
		}
	}
}

// holders maps each cell to those that it is a part of.
func (h *heap) holders() map[object][]object {
	holders := map[object][]object{}
	for o := range h.cells {
		for _, e := range h.cells[o].Edges {
			holders[h.find(e.To)] = append(holders[h.find(e.To)], object(o))
		}
	}
	return holders
}

// correlated returns the branches whose condition goes with a start, and adds to its Conds.
func (b *builder) correlated(start node, testers map[object][]*ssa.BasicBlock, holders map[object][]object, outside objectSet, signalled []object) []*ssa.BasicBlock {
	e := &b.events[start]
	block := e.instr.Block()
	var found []*ssa.BasicBlock
	ask := func(variables []object, accept func(*ssa.BasicBlock) bool) {
		variables = renameAll(variables, b.find)
		slices.Sort(variables)
		for _, o := range slices.Compact(variables) {
			for _, tester := range testers[b.find(o)] {
				if accept == nil || accept(tester) {
					found = append(found, tester)
				}
			}
		}
	}
	ask(e.Conds, nil)

	// The object that is signalled, or one that holds it, is tested for nil.
	for seen, work := (objectSet{}), slices.Clone(signalled); len(work) > 0; work = work[1:] {
		if o := work[0]; !seen[o] {
			seen[o] = true
			ask(work[:1], func(tester *ssa.BasicBlock) bool { return b.prog.tracked(edgeTest(tester, 0).value.Type()) })
			work = append(work, holders[o]...)
		}
	}

	recorded := b.recordedAt(e.instr)
	l := b.loops[block.Index]
	ask(recorded, func(tester *ssa.BasicBlock) bool {
		return l == nil || !b.loops.holds(l, tester) || !block.Dominates(tester)
	})
	conds := slices.Concat(recorded, e.Conds)

	// The start and the wait depend on the same condition.
	for at, depth, hops := block, 0, 0; at != nil && depth < maxConditions && hops < 16*maxConditions; at, hops = at.Idom(), hops+1 {
		decider := at.Idom()
		if decider == nil || len(at.Preds) != 1 && at.Comment != "rangeint.body" || ssaindex.Condition(decider) == nil || b.entryTests[at.Index].outcome == zero && isError(b.entryTests[at.Index].value.Type()) {
			continue
		}
		depth++
		variables := b.variablesOf(ssaindex.Condition(decider))
		ask(variables, func(tester *ssa.BasicBlock) bool { return tester != decider && !at.Dominates(tester) })
		conds = append(conds, variables...)
	}
	e.Conds = nil
	for _, o := range conds {
		// Only what outlives the function can be tested by a caller.
		if o = b.find(o); outside[o] && len(e.Conds) < maxConds && !slices.Contains(e.Conds, o) {
			e.Conds = append(e.Conds, o)
		}
	}
	return found
}

const (
	maxConditions = 4  // of those around a start, innermost first
	maxConds      = 16 // variables that a start passes on to callers
	maxOperands   = 32 // of one condition, and instructions on either side of a start
)

// recordedAt returns the variables that are assigned along with an instruction, such as a count or a flag.
func (b *builder) recordedAt(instr ssa.Instruction) []object {
	var variables []object
	block := instr.Block()
	if call, ok := instr.(*ssa.Call); ok {
		for i := range call.Call.Signature().Results().Len() {
			if !isError(call.Call.Signature().Results().At(i).Type()) {
				variables = append(variables, b.result(call, i))
			}
		}
	}
	at := slices.Index(block.Instrs, instr)
	for _, near := range block.Instrs[max(0, at-maxOperands):min(len(block.Instrs), at+maxOperands)] {
		store, ok := near.(*ssa.Store)
		if !ok {
			continue
		}
		if _, isConst := store.Val.(*ssa.Const); isConst || b.loops[block.Index] != nil {
			if local, ok := store.Addr.(*ssa.Alloc); !ok || local.Block() != block {
				variables = append(variables, b.object(store.Addr))
			}
		}
	}
	for _, succ := range block.Succs {
		for _, first := range succ.Instrs {
			phi, ok := first.(*ssa.Phi)
			if !ok {
				break
			}
			if phi.Edges[slices.Index(succ.Preds, block)] != phi {
				variables = append(variables, b.object(phi))
			}
		}
	}
	return variables
}

// variablesOf returns the cells of what a condition reads.
func (b *builder) variablesOf(cond ssa.Value) []object {
	var found []object
	for work, i := []ssa.Value{cond}, 0; i < min(len(work), maxOperands); i++ {
		if isError(work[i].Type()) {
			continue
		}
		switch v := work[i].(type) {
		case *ssa.Const, *ssa.Function, *ssa.Builtin:
		case *ssa.BinOp:
			work = append(work, v.X, v.Y)
		case *ssa.Convert:
			work = append(work, v.X)
		case *ssa.UnOp:
			if v.Op == token.MUL {
				found = append(found, b.object(v.X), b.object(v))
			} else {
				work = append(work, v.X)
			}
		case *ssa.Phi:
			found, work = append(found, b.object(v)), append(work, v.Edges[:min(len(v.Edges), maxOperands)]...)
		case *ssa.Call: // len(jobs), or cfg.Enabled()
			found, work = append(found, b.object(v)), append(work, ssaindex.Operands(&v.Call)...)
		default:
			found = append(found, b.object(v))
		}
	}
	return found
}
