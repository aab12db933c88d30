package ssaindex

import (
	"slices"

	"golang.org/x/tools/container/intsets"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/scc"
)

// HasLoop reports whether any part of fn may repeat.
func HasLoop(fn *ssa.Function) bool {
	return hasBackEdge(fn) && slices.ContainsFunc(Cycles(fn), func(cycle *Cycle) bool { return cycle != nil })
}

// hasBackEdge clears most functions quickly: they have no edge to an earlier block.
func hasBackEdge(fn *ssa.Function) bool {
	return IsLoopBody(fn) || slices.ContainsFunc(fn.Blocks, func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(block.Succs, func(next *ssa.BasicBlock) bool { return next.Index <= block.Index })
	})
}

// A Cycle is a largest set of blocks that all lead to each other: an outermost
// loop, without the paths that leave it.
type Cycle struct{ Blocks []*ssa.BasicBlock }

// Cycles returns the cycle of each block of fn by its index, or nil for a block
// that does not repeat.
func Cycles(fn *ssa.Function) []*Cycle { return CyclesBy(fn, Successors) }

// CyclesBy is [Cycles] for other edges.
func CyclesBy(fn *ssa.Function, successors func(*ssa.BasicBlock) []*ssa.BasicBlock) []*Cycle {
	cycles := make([]*Cycle, len(fn.Blocks))
	scc.NewFinder(successors, func(blocks []*ssa.BasicBlock) {
		if len(blocks) == 1 && !slices.Contains(successors(blocks[0]), blocks[0]) {
			return
		}
		cycle := &Cycle{slices.SortedFunc(slices.Values(blocks), func(a, b *ssa.BasicBlock) int { return a.Index - b.Index })}
		for _, block := range blocks {
			cycles[block.Index] = cycle
		}
	}).Visit(fn.Blocks[0])
	return cycles
}

// Successors returns the blocks that can run next. The body of a range over a
// function starts again when it returns true.
func Successors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	if continues(block) {
		return block.Parent().Blocks[:1]
	}
	return block.Succs
}

func predecessors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	if block.Index > 0 || !IsLoopBody(block.Parent()) {
		return block.Preds
	}
	return slices.DeleteFunc(slices.Clone(block.Parent().Blocks), func(b *ssa.BasicBlock) bool { return !continues(b) })
}

func continues(block *ssa.BasicBlock) bool {
	ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return)
	if !ok || !IsLoopBody(block.Parent()) {
		return false
	}
	again, _ := Bool(ret.Results[0])
	return again
}

// Precedes reports whether every path to b has passed a, in the same function.
func Precedes(a, b ssa.Instruction) bool {
	if a.Block() != b.Block() {
		return a.Parent() == b.Parent() && a.Block().Dominates(b.Block())
	}
	return slices.Index(a.Block().Instrs, a) < slices.Index(a.Block().Instrs, b)
}

// Reaches reports whether a path leads from just after one instruction to another.
func Reaches(from, to ssa.Instruction) (found bool) {
	Walk(from, func(instr ssa.Instruction) bool {
		found = found || instr == to
		return !found
	})
	return found
}

// Walk visits the instructions that can follow from, until visit returns false
// on a path. It enters each block once.
func Walk(from ssa.Instruction, visit func(ssa.Instruction) bool) {
	var entered intsets.Sparse // most walks end long before the function does
	pending := make([]*ssa.BasicBlock, 0, 16)
	scan := func(block *ssa.BasicBlock, first int) {
		for _, instr := range block.Instrs[first:] {
			if !visit(instr) {
				return
			}
		}
		pending = append(pending, Successors(block)...)
	}
	scan(from.Block(), slices.Index(from.Block().Instrs, from)+1)
	for len(pending) > 0 {
		block := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if entered.Insert(block.Index) {
			scan(block, 0)
		}
	}
}
