package bytecode

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// edge adds the edge to a block's nth successor.
func (c *compiler) edge(from *ssa.BasicBlock, nth int) int {
	to := from.Succs[nth]
	edge := Edge{Back: to.Dominates(from), Fails: fails(to), Futile: len(from.Succs) > 1 && (c.ends(to) || nth == 1 && c.exhausts(from))}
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

// ends reports whether a block does little but end the process.
func (c *compiler) ends(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
		call, isCall := instr.(*ssa.Call)
		_, panics := instr.(*ssa.Panic)
		return panics || isCall && c.callHalts(&call.Call)
	}) && !slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool { return synchronises(instr) || c.launch(instr) > 0 })
}

// exhausts matches the last test of a switch over all the constants of a type, on a value that the package has made:
//
//	ep, err := parse(text)
//	switch ep.Protocol { case HTTP: ...; case GRPC: ...; default: ... }
func (c *compiler) exhausts(last *ssa.BasicBlock) bool {
	tested, _, _ := ssaindex.Guard{Cond: ssaindex.Condition(last), Holds: true}.Equality()
	if tested == nil || !c.isOwnResult(tested, maxSelectors) {
		return false
	}
	enum, ok := types.Unalias(tested.Type()).(*types.Named)
	if !ok || enum.Obj().Pkg() != c.pass.Pkg {
		return false
	}
	var cases []constant.Value
	for _, guard := range append(slices.Collect(ssaindex.Guards(last)), ssaindex.Guard{Cond: ssaindex.Condition(last)}) {
		if x, y, _ := (ssaindex.Guard{Cond: guard.Cond, Holds: !guard.Holds}).Equality(); x == tested {
			if k, ok := y.(*ssa.Const); ok && k.Value != nil {
				cases = append(cases, k.Value)
			}
		}
	}
	scope := c.pass.Pkg.Scope()
	return len(cases) > 1 && !slices.ContainsFunc(scope.Names(), func(name string) bool {
		k, ok := scope.Lookup(name).(*types.Const)
		return ok && k.Type() == enum && !slices.ContainsFunc(cases, func(v constant.Value) bool { return constant.Compare(v, token.EQL, k.Val()) })
	})
}

const maxSelectors = 8

// isOwnResult reports whether v is what a function of the package has returned, or a field of that.
func (c *compiler) isOwnResult(v ssa.Value, depth int) bool {
	if depth--; depth < 0 {
		return false
	}
	switch v := v.(type) {
	case *ssa.Call:
		return c.program.Body(v.Call.Value) != nil
	case *ssa.Extract:
		return c.isOwnResult(v.Tuple, depth)
	case *ssa.Field, *ssa.FieldAddr:
		base, _ := ssaindex.FieldOf(v)
		return c.isOwnResult(base, depth)
	case *ssa.UnOp:
		return v.Op == token.MUL && c.isOwnResult(v.X, depth)
	case *ssa.Alloc:
		return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
			store, ok := user.(*ssa.Store)
			return ok && store.Addr == v && c.isOwnResult(store.Val, depth)
		})
	}
	return false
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
