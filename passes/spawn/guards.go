package spawn

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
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
			for _, o := range b.variablesOf(condition(block), 0) {
				testers[b.find(o)] = append(testers[b.find(o)], block)
			}
		}
	}
	signalled := map[node][]object{}
	for _, n := range b.nodes(opSignal) {
		signalled[b.owner(n)] = append(signalled[b.owner(n)], b.find(b.events[n].Obj))
	}
	holders := b.holders()
	for _, start := range starts {
		for _, tester := range b.correlated(start, testers, holders, signalled[start]) {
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
func (b *builder) correlated(start node, testers map[object][]*ssa.BasicBlock, holders map[object][]object, signalled []object) []*ssa.BasicBlock {
	e := &b.events[start]
	block := e.instr.Block()
	var found []*ssa.BasicBlock
	ask := func(variables []object, accept func(*ssa.BasicBlock) bool) {
		for _, o := range variables {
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
	e.Conds = append(e.Conds, recorded...)

	// The start and the wait depend on the same condition.
	for at, depth := block, 0; at != nil && depth < maxConditions; at = at.Idom() {
		decider := at.Idom()
		if decider == nil || len(at.Preds) != 1 && at.Comment != "rangeint.body" || condition(decider) == nil || b.entryTests[at.Index].outcome == zero && isError(b.entryTests[at.Index].value.Type()) {
			continue
		}
		depth++
		variables := b.variablesOf(condition(decider), 0)
		ask(variables, func(tester *ssa.BasicBlock) bool { return tester != decider && !at.Dominates(tester) })
		e.Conds = append(e.Conds, variables...)
	}
	return found
}

// maxConditions is how many of the conditions around a start are considered, innermost first.
const maxConditions = 4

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
	for store := range instructionsIn[*ssa.Store]([]*ssa.BasicBlock{block}) {
		if _, isConst := store.Val.(*ssa.Const); isConst || b.loops[block.Index] != nil {
			if local, ok := store.Addr.(*ssa.Alloc); !ok || local.Block() != block {
				variables = append(variables, b.object(store.Addr))
			}
		}
	}
	for _, succ := range block.Succs {
		for phi := range instructionsIn[*ssa.Phi]([]*ssa.BasicBlock{succ}) {
			if phi.Edges[slices.Index(succ.Preds, block)] != phi {
				variables = append(variables, b.object(phi))
			}
		}
	}
	return variables
}

// variablesOf returns the cells of what a condition reads.
func (b *builder) variablesOf(v ssa.Value, depth int) []object {
	if v == nil || depth > 4 || isError(v.Type()) {
		return nil
	}
	var operands []ssa.Value
	var found []object
	switch v := v.(type) {
	case *ssa.Const, *ssa.Function, *ssa.Builtin:
	case *ssa.BinOp:
		operands = []ssa.Value{v.X, v.Y}
	case *ssa.Convert:
		operands = []ssa.Value{v.X}
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return []object{b.object(v.X), b.object(v)}
		}
		operands = []ssa.Value{v.X}
	case *ssa.Phi:
		found, operands = []object{b.object(v)}, v.Edges
	case *ssa.Call: // len(jobs), or cfg.Enabled()
		found, operands = []object{b.object(v)}, arguments(&v.Call)
	default:
		found = []object{b.object(v)}
	}
	for _, operand := range operands {
		found = append(found, b.variablesOf(operand, depth+1)...)
	}
	return slices.DeleteFunc(found, func(o object) bool { return o == 0 })
}
