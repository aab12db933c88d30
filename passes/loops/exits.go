package loops

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/ssaindex"
)

// exitsOf returns the channels of the cases, but for one, that can leave the loop.
// If byFlag is set, so can one that assigns a variable which the loop's exit tests read.
func (f *finder) exitsOf(cycle *walk.Loop, choice *ssa.Select, except int, byFlag bool) (exits []ssa.Value) {
	tested := testedBy(cycle)
	index := flow.Of(f.pass, cycle.Pos())
	setsFlag := func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(tested, func(v ssa.Value) bool {
			if phi, ok := v.(*ssa.Phi); ok {
				edge := slices.Index(phi.Block().Preds, block)
				return edge >= 0 && !is[*ssa.Phi](phi.Edges[edge])
			}
			flag, isHeld := index.HolderOf(v)
			return isHeld && slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
				store, ok := instr.(*ssa.Store)
				if !ok {
					return false
				}
				to, _ := index.HolderAt(store.Addr)
				return to == flag
			})
		})
	}
	for arm, state := range choice.States {
		body := ssaindex.CaseBody(choice, arm)
		if arm == except || body == nil {
			continue
		}
		// An empty case has no block of its own.
		within := func(block *ssa.BasicBlock) bool { return len(body.Preds) == 1 && body.Dominates(block) }
		if !cycle.Contains(body) || slices.ContainsFunc(cycle.Exits, within) ||
			byFlag && slices.ContainsFunc(cycle.Blocks(), func(block *ssa.BasicBlock) bool { return within(block) && setsFlag(block) }) {
			exits = append(exits, state.Chan)
		}
	}
	return exits
}

// testedBy returns the values of a loop from which its exit tests are computed.
func testedBy(cycle *walk.Loop) (values []ssa.Value) {
	add := func(v ssa.Value) {
		if instr, ok := v.(ssa.Instruction); ok && cycle.Contains(instr.Block()) && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	for _, block := range cycle.Exits {
		add(ssaindex.Condition(block))
		// if a && b { return }
		for test := block; len(test.Preds) == 1 && test.Comment == "cond.true"; {
			test = test.Preds[0]
			add(ssaindex.Condition(test))
		}
	}
	for i := 0; i < len(values); i++ {
		switch v := values[i].(type) {
		case *ssa.Phi, *ssa.BinOp, *ssa.UnOp:
			for _, operand := range v.(ssa.Instruction).Operands(nil) {
				add(*operand)
			}
		}
	}
	return values
}
