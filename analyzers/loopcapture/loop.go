package loopcapture

import (
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A loop holds what the instructions of a cycle change.
type loop struct {
	blocks  map[*ssa.BasicBlock]bool
	changes map[ssa.Instruction][]access.Access // the accesses that may be writes
	byRoot  map[ssa.Value][]access.Access
	hazards map[ssa.Value]int // the findings so far, by root
	refills bool              // it writes the contents of some slice
}

// loops finds the loops of one function as they are needed.
type loops struct {
	storage *access.Result
	cycles  []*ssaindex.Cycle
	known   map[*ssaindex.Cycle]*loop
}

func newLoops(memory *access.Result, fn *ssa.Function) *loops {
	return &loops{memory, ssaindex.Cycles(fn), map[*ssaindex.Cycle]*loop{}}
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
	return new(loop)
}

func (l *loops) scan(cycle *ssaindex.Cycle) *loop {
	found := &loop{
		blocks:  map[*ssa.BasicBlock]bool{},
		changes: map[ssa.Instruction][]access.Access{},
		byRoot:  map[ssa.Value][]access.Access{},
		hazards: map[ssa.Value]int{},
	}
	for _, block := range cycle.Blocks {
		found.blocks[block] = true
		for _, instr := range block.Instrs {
			if _, deferred := instr.(*ssa.Defer); deferred {
				continue
			}
			for _, use := range l.storage.Accesses(instr) {
				if use.Is(access.Write | access.Append | access.Opaque) {
					found.changes[instr] = append(found.changes[instr], use)
					found.byRoot[use.Place.Root] = append(found.byRoot[use.Place.Root], use)
					found.refills = found.refills || isLoopWrite(use) && use.Is(access.Contents)
				}
			}
		}
	}
	return found
}

// isLoopWrite reports whether the loop itself makes a write that can repeat.
func isLoopWrite(use access.Access) bool {
	return use.Is(access.Write|access.Append) && !use.Is(access.Async|access.Callback|access.Lazy)
}

// handOvers returns the sends of fn. Whoever receives a pointer or a slice is a
// goroutine too, if not one that the loop started.
func handOvers(fn *ssa.Function) []access.Operand {
	var sends []access.Operand
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Send:
				sends = append(sends, access.Operand{Instr: instr, Value: instr.X})
			case *ssa.Select:
				for i, state := range instr.States {
					if state.Send != nil {
						sends = append(sends, access.Operand{Instr: instr, Index: i, Value: state.Send})
					}
				}
			}
		}
	}
	return sends
}
