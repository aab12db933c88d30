package loopcapture

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A loop holds what the instructions of a cycle change.
type loop struct {
	*loops
	blocks  map[*ssa.BasicBlock]bool
	changes map[ssa.Instruction][]access.Access // the accesses that may be writes
	byRoot  map[ssa.Value][]access.Access
	renamed map[access.Key]bool // the arrays that it stores, or merges in a φ-node
	hazards map[ssa.Value]int   // the findings so far, by root
	refills bool                // it writes the contents of some slice
}

// loops finds the loops of one function as they are needed.
type loops struct {
	program *ssaindex.Program
	storage *access.Result
	cycles  []*ssaindex.Cycle
	known   map[*ssaindex.Cycle]*loop

	// Of a function that is itself the body of a loop elsewhere.
	caller   *ssa.Call       // the call that repeats it
	callback bool            // it is a literal, and not the body of a range statement
	lent     []access.Access // the caller's writes to what it lends the parameters
}

// findLoops returns nil if nothing in fn repeats.
func (c *checker) findLoops(fn *ssa.Function) *loops {
	l := &loops{program: ssaindex.Of(c.pass).Program(), storage: c.storage, caller: c.repeater(fn)}
	if l.caller == nil && !ssaindex.HasLoop(fn) {
		return nil
	}
	if l.caller != nil {
		l.callback, l.lent = !ssaindex.IsLoopBody(fn), c.storage.Refills(l.caller, fn)
	}
	l.cycles, l.known = ssaindex.CyclesBy(fn, l.successors), map[*ssaindex.Cycle]*loop{}
	return l
}

// repeater returns the call that runs a literal over and over, or nil:
//
//	filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error { ... })
func (c *checker) repeater(fn *ssa.Function) *ssa.Call {
	if fn.Parent() == nil || !slices.ContainsFunc(fn.Blocks, mayHandOver) {
		return nil
	}
	for _, passed := range c.funcOperands(fn.Parent())[fn] {
		if call := passed.Instr.(*ssa.Call); ssaindex.IsLoopBody(fn) || c.spawn.Repeats(&call.Call, passed.Index) {
			return call
		}
	}
	return nil
}

// funcOperands returns where the calls of outer are given each function.
func (c *checker) funcOperands(outer *ssa.Function) map[*ssa.Function][]access.Operand {
	if c.passed[outer] == nil {
		passed := map[*ssa.Function][]access.Operand{}
		for call := range ssaindex.Instructions[*ssa.Call](outer) {
			for i, operand := range ssaindex.Operands(&call.Call) {
				if _, isFunc := operand.Type().Underlying().(*types.Signature); isFunc {
					fn := ssaindex.Of(c.pass).Program().Body(c.storage.Of(operand).Root)
					passed[fn] = append(passed[fn], access.Operand{Instr: call, Index: i, Value: operand})
				}
			}
		}
		c.passed[outer] = passed
	}
	return c.passed[outer]
}

// successors returns the blocks that can run next. A callback runs again unless it fails.
func (l *loops) successors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return)
	if !ok || !l.callback {
		return ssaindex.Successors(block)
	}
	if n := len(ret.Results); n > 0 {
		again, isBool := ssaindex.Bool(ret.Results[n-1])
		_, isConst := ret.Results[n-1].(*ssa.Const)
		_, loaded := ret.Results[n-1].(*ssa.UnOp) // a result, after the deferred calls
		if isBool && !again || !isConst && !(loaded && block.Parent().Recover != nil) {
			return nil
		}
	}
	return block.Parent().Blocks[:1]
}

// around returns the loop that block is a part of, or else the last one on the
// way to it: a block that ends in break belongs to no cycle.
func (l *loops) around(block *ssa.BasicBlock) *loop {
	for ; block != nil; block = block.Idom() {
		if cycle := l.cycles[block.Index]; cycle != nil {
			if l.known[cycle] == nil {
				l.known[cycle] = l.scan(cycle)
			}
			return l.known[cycle]
		}
	}
	return &loop{loops: l}
}

func (l *loops) scan(cycle *ssaindex.Cycle) *loop {
	found := &loop{
		loops:   l,
		blocks:  map[*ssa.BasicBlock]bool{},
		changes: map[ssa.Instruction][]access.Access{},
		byRoot:  map[ssa.Value][]access.Access{},
		hazards: map[ssa.Value]int{},
		renamed: map[access.Key]bool{},
	}
	for _, block := range cycle.Blocks {
		found.blocks[block] = true
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Defer:
				continue
			case *ssa.Phi:
				for _, edge := range instr.Edges {
					found.rename(l.storage.Of(edge))
				}
			case *ssa.Return:
				found.changes[instr] = l.lent
			default:
				found.changes[instr] = l.storage.Changes(instr)
			}
			for _, change := range found.changes[instr] {
				found.byRoot[change.Place.Root] = append(found.byRoot[change.Place.Root], change)
				if change.Stored != nil {
					found.rename(*change.Stored)
				}
				found.refills = found.refills || isLoopWrite(change) && change.Is(access.Contents)
			}
		}
	}
	return found
}

func (l *loop) rename(slice access.Place) {
	array, _ := slice.Array()
	l.renamed[array.Key()] = true
}

// mayReach reports whether the loop changes some memory, or gives it another name. It spares most uses a search.
func (l *loop) mayReach(memory access.Place) bool {
	return l.renamed[memory.Key()] || slices.ContainsFunc(l.byRoot[memory.Root], func(change access.Access) bool {
		written, _ := change.Place.Array()
		return !change.Is(access.Async) && written.Overlaps(memory)
	})
}

// isLoopWrite reports whether the loop itself makes a write that can repeat.
func isLoopWrite(use access.Access) bool {
	return use.Is(access.Write|access.Append) && !use.Is(access.Async|access.Callback|access.Lazy)
}

// mayHandOver reports whether a block has anything that could start a goroutine or reach one.
func mayHandOver(block *ssa.BasicBlock) bool {
	return slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
		switch instr.(type) {
		case ssa.CallInstruction, *ssa.Send, *ssa.Select:
			return true
		}
		return false
	})
}

// handOvers returns what an instruction sends, itself or in a helper. Whoever
// receives a pointer or a slice is a goroutine too, if not one that the loop started.
func (l *loops) handOvers(instr ssa.Instruction) (uses []access.Access) {
	for _, value := range access.Sends(instr) {
		uses = append(uses, l.storage.Received(value)...)
	}
	if call, ok := instr.(*ssa.Call); ok && ssaindex.Builtin(&call.Call) == "" && !isWriteMethod(ssaindex.Callee(&call.Call)) && slices.ContainsFunc(call.Call.Args, isBuffer) {
		for _, use := range l.storage.Accesses(call) {
			// What a helper sends of its own receiver is that object's business.
			if use.Is(access.Sent) && !use.Is(access.Callback) && use.Handed.Instr == instr && isBuffer(use.Handed.Value) && use.Place.Depth() == l.storage.Of(use.Handed.Value).Depth() {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// isBuffer reports whether v is a slice, a map or the address of a variable.
func isBuffer(v ssa.Value) bool {
	v = place.Unboxed(v)
	switch v.Type().Underlying().(type) {
	case *types.Slice, *types.Map:
		return true
	}
	_, local := v.(*ssa.Alloc)
	return local
}
