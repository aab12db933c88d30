package bytecode

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// edge adds the edge to a block's nth successor.
func (c *compiler) edge(from *ssa.BasicBlock, nth int) int {
	to := from.Succs[nth]
	edge := Edge{Back: to.Dominates(from), Fails: fails(to)}
	if len(from.Succs) > 1 && c.repeats(from) {
		edge.Exits = c.program.Forest(from.Parent()).Left(from, to) != nil
	}
	pred := slices.Index(to.Preds, from)
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			edge.Moves = append(edge.Moves, c.operand(phi), c.operand(phi.Edges[pred]))
		}
	}
	c.code.Edges, c.edges = append(c.code.Edges, edge), append(c.edges, blockEdge{from, to})
	return len(c.edges) - 1
}

func fails(block *ssa.BasicBlock) bool {
	exit, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return)
	return ok && ssaindex.Fails(exit)
}

func (c *compiler) repeats(block *ssa.BasicBlock) bool { return c.program.Innermost(block) != nil }

// counts matches the tests that decide how often a loop goes round:
//
//	for i := 0; i < n; i++
//	for range n
func (c *compiler) counts(branch *ssa.If) bool {
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || test.Op == token.EQL || !isInteger(test.X.Type()) {
		return false
	}
	return ssaindex.RoleOf(branch.Block().Succs[0]) == ssaindex.RangeIntBody || c.heads(branch.Block())
}

// heads reports whether a block is the condition of a loop.
func (c *compiler) heads(block *ssa.BasicBlock) bool {
	loop := c.program.Innermost(block)
	return loop != nil && loop.Header == block && ssaindex.RoleOf(block) != ssaindex.ForBody && !ssaindex.IsLoopBody(block.Parent())
}

// link completes the edges, once the blocks have their places.
func (c *compiler) link(fn *ssa.Function, starts []int32) {
	launches := make([]bool, len(fn.Blocks))
	var mark func(*ssa.BasicBlock)
	mark = func(block *ssa.BasicBlock) {
		if !launches[block.Index] {
			launches[block.Index] = true
			for _, pred := range block.Preds {
				mark(pred)
			}
		}
	}
	for _, block := range fn.Blocks {
		if c.code.Traits.Launch > 0 && slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool { return c.launch(instr) > 0 }) {
			mark(block)
		}
	}
	// The longest way on from each block, in blocks. Going round a loop counts as long.
	ahead := make([]int, len(fn.Blocks))
	var measure func(*ssa.BasicBlock) int
	measure = func(block *ssa.BasicBlock) int {
		if ahead[block.Index] == 0 {
			ahead[block.Index] = len(fn.Blocks)
			longest := 0
			for _, next := range block.Succs {
				longest = max(longest, measure(next))
			}
			ahead[block.Index] = longest + 1
		}
		return ahead[block.Index]
	}
	measure(fn.Blocks[0])
	for i, e := range c.edges {
		edge := &c.code.Edges[i]
		edge.To, edge.Launches = starts[e.to.Index], launches[e.to.Index]
		edge.Main = !slices.ContainsFunc(e.from.Succs, func(other *ssa.BasicBlock) bool { return ahead[other.Index] > ahead[e.to.Index]+1 })
	}
}
