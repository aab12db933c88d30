package walk

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
)

// merge takes both sides of a branch at once, if they meet again and only compute
// on the way. What they assign is then unknown. It reports whether it could.
//
//	if verbose { level = 2 }
//
// A branch on what other goroutines publish is kept, as it may be what ends a wait.
func (w *walker) merge(from *ssa.BasicBlock, test *term.Term, p Path) bool {
	if test.Op == term.Const || slices.ContainsFunc(test.Parts(term.Load), func(load *term.Term) bool { return load.X.IsAtomic() }) {
		return false
	}
	for _, join := range from.Dominees() {
		region, ok := w.between(from, join)
		if !ok {
			continue
		}
		for _, block := range region {
			for _, instr := range block.Instrs {
				switch instr := instr.(type) {
				case *ssa.Store:
					p = p.writing(w.value(instr.Addr), w.Terms.Fresh(w.kind(instr.Val.Type())))
				case ssa.Value:
					w.define(instr.(ssa.Instruction), w.evaluate(instr, p.Memory))
				}
			}
		}
		for _, phi := range phis(join) {
			w.values[phi] = w.Terms.Fresh(w.kind(phi.Type()))
		}
		p.Blocks = append(p.Blocks, join)
		w.run(join, len(phis(join)), p)
		return true
	}
	return false
}

// between returns the blocks on the way from one block to another, dominators first,
// if every path gets there with no loop, no call and nothing that can give way.
func (w *walker) between(from, join *ssa.BasicBlock) (region []*ssa.BasicBlock, ok bool) {
	loop := w.forest.Innermost(from)
	isPlain := func(block *ssa.BasicBlock) bool {
		return w.forest.Innermost(block) == loop && (loop == nil || loop.Header != block) && from.Dominates(block)
	}
	if len(join.Preds) < 2 || !isPlain(join) {
		return nil, false
	}
	for pending := slices.Clone(from.Succs); len(pending) > 0; pending = pending[1:] {
		if block := pending[0]; block != join && !slices.Contains(region, block) {
			if !isPlain(block) || slices.ContainsFunc(block.Instrs, w.acts) {
				return nil, false
			}
			region, pending = append(region, block), append(pending, block.Succs...)
		}
	}
	return region, true
}

// acts reports whether an instruction does more than compute, load, store and branch.
func (w *walker) acts(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case *ssa.If, *ssa.Jump, *ssa.Phi, *ssa.Store, *ssa.BinOp, *ssa.Convert, *ssa.ChangeType,
		*ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Slice, *ssa.Extract:
		return w.engine.Regime == Cooperative && w.engine.Preempt.Hidden(instr) != ""
	}
	return true
}
