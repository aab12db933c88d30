package conc

import (
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// addGuards marks the branches that may ask whether a start took place, as in
// "if verbose { go ... }; if verbose { wait }" or "if done != nil { <-done }".
// The path that starts the goroutine and then skips the wait does not exist.
func (b *builder) addGuards() {
	starts := slices.DeleteFunc(b.Nodes(OpStart), func(n Node) bool { return b.owner(n) != 0 })
	if len(starts) == 0 {
		return
	}
	testers := map[Object][]*ssa.BasicBlock{}
	for _, block := range b.fn.Blocks {
		if _, ok := b.branches[block]; ok && !slices.ContainsFunc(block.Succs, func(succ *ssa.BasicBlock) bool { return b.left(block, succ) != nil }) {
			for _, o := range b.variablesOf(ssaindex.Condition(block)) {
				testers[b.Find(o)] = append(testers[b.Find(o)], block)
			}
		}
	}
	signalled := map[Node][]Object{}
	for _, n := range b.Nodes(OpSignal) {
		signalled[b.owner(n)] = append(signalled[b.owner(n)], b.Find(b.Events[n].Obj))
	}
	outside, triggers := b.external(), b.triggers()
	var holders inverse[Object]
	if len(testers) > 0 {
		holders = b.holders(b.Reach(slices.Collect(maps.Keys(testers))...))
	}
	tokens := map[*ssa.BasicBlock][]Object{}
	for _, start := range starts {
		found := b.correlated(start, testers, holders, outside, signalled[start])
		for _, o := range triggers[start] {
			found = append(found, testers[o]...)
		}
		for _, tester := range found {
			if own := tokens[tester]; len(own) == 0 || own[len(own)-1] != b.Events[start].Obj {
				tokens[tester] = append(own, b.Events[start].Obj)
			}
		}
	}
	for _, tester := range b.fn.Blocks {
		if len(tokens[tester]) > 0 {
			guard := &b.Events[b.branches[tester]]
			guard.Op, guard.Args = opGuard, b.objectPool.put(tokens[tester]...)
		}
	}
}

// triggers returns, for each goroutine that waits to be told to stop, the
// objects which show that it has been. Until then there is nothing to wait for:
//
//	go func() { <-ctx.Done(); stopping.Store(true); drain(); close(done) }()
//	...
//	if ctx.Err() != nil { // or stopping.Load()
//		<-done
//	}
func (t *trace) triggers() map[Node][]Object {
	triggers := map[Node][]Object{}
	for _, n := range t.Nodes(OpJoin) {
		if e, start := &t.Events[n], t.owner(n); start != 0 && e.Via == ViaMessage && t.Loop(n) == 0 && (t.Has(e.Obj, IsContext) || !t.Has(e.Obj, Expiring)) {
			triggers[start] = append(triggers[start], t.Lineage(e.Obj)...)
		}
	}
	for _, n := range t.Nodes(OpSignal) {
		if e, start := &t.Events[n], t.owner(n); triggers[start] != nil && (e.Via == ViaStore || e.Via == ViaClose && t.LeadsTo(n, t.IsOp(OpWork), nil)) {
			triggers[start] = append(triggers[start], t.Find(e.Obj))
		}
	}
	return triggers
}

// correlated returns the branches whose condition goes with a start, and adds to its Results.
func (b *builder) correlated(start Node, testers map[Object][]*ssa.BasicBlock, holders inverse[Object], outside objectSet, signalled []Object) []*ssa.BasicBlock {
	e := &b.Events[start]
	block := b.InstrAt(start).Block()
	var found []*ssa.BasicBlock
	ask := func(variables []Object, accept func(*ssa.BasicBlock) bool) {
		variables = renameAll(variables, b.Find)
		slices.Sort(variables)
		for _, o := range slices.Compact(variables) {
			for _, tester := range testers[b.Find(o)] {
				if accept == nil || accept(tester) {
					found = append(found, tester)
				}
			}
		}
	}
	ask(b.results(e), nil)

	// The object that is signalled, or one that holds it, is tested for nil.
	if len(testers) > 0 {
		ask(slices.Collect(holders.closure(signalled).All()), func(tester *ssa.BasicBlock) bool { return b.prog.tracked(edgeTest(tester, 0).value.Type()) })
	}

	recorded := b.recordedAt(b.InstrAt(start))
	l := b.loopAt(block)
	ask(recorded, func(tester *ssa.BasicBlock) bool {
		return l == nil || !l.Contains(tester) || !block.Dominates(tester)
	})
	conds := slices.Concat(recorded, b.results(e))

	// The start and the wait depend on the same condition.
	for at, depth, hops := block, 0, 0; at != nil && depth < maxConditions && hops < 16*maxConditions; at, hops = at.Idom(), hops+1 {
		decider := at.Idom()
		if decider == nil || len(at.Preds) != 1 && ssaindex.RoleOf(at) != ssaindex.RangeIntBody || ssaindex.Condition(decider) == nil || b.entryTests[at.Index].outcome == zero && isError(b.entryTests[at.Index].value.Type()) {
			continue
		}
		depth++
		variables := b.variablesOf(ssaindex.Condition(decider))
		ask(variables, func(tester *ssa.BasicBlock) bool { return tester != decider && !at.Dominates(tester) })
		conds = append(conds, variables...)
	}
	var passed []Object
	for _, o := range conds {
		// Only what outlives the function can be tested by a caller.
		if o = b.Find(o); outside.Has(o) && len(passed) < maxConds && !slices.Contains(passed, o) {
			passed = append(passed, o)
		}
	}
	e.Results = b.objectPool.put(passed...)
	return found
}

const (
	maxConditions = 4  // of those around a start, innermost first
	maxConds      = 16 // variables that a start passes on to callers
	maxOperands   = 32 // of one condition, and instructions on either side of a start
)

// recordedAt returns the variables that are assigned along with an instruction, such as a count or a flag.
func (b *builder) recordedAt(instr ssa.Instruction) []Object {
	var variables []Object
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
		if _, isConst := store.Val.(*ssa.Const); isConst || b.loopAt(block) != nil {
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
func (b *builder) variablesOf(cond ssa.Value) []Object {
	var found []Object
	for work, i := []ssa.Value{cond}, 0; i < min(len(work), maxOperands); i++ {
		if call, ok := work[i].(*ssa.Call); ok && knowledge.Of(ssaindex.Callee(&call.Call)).Conduct == knowledge.ReadsContext {
			found = append(found, b.object(ssaindex.Operands(&call.Call)[0]))
		}
		if isError(work[i].Type()) {
			continue
		}
		if sel, arm := ssaindex.ArmTest(work[i]); sel != nil && !sel.Blocking {
			found = append(found, b.object(sel.States[arm].Chan))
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
