package ssaindex

import (
	"iter"

	"golang.org/x/tools/go/ssa"
)

// A Natural is a natural loop: a header, and the blocks from which it is entered
// again. A block that only leaves the loop is no part of it. The body of a range
// over a function is a loop whose header is the entry.
type Natural struct {
	Header   *ssa.BasicBlock
	Own      []*ssa.BasicBlock // its blocks that no inner loop has, the header first
	Exits    []*ssa.BasicBlock // its blocks that branch out of it, once for each edge
	Parent   *Natural
	Children []*Natural

	forest *Forest
}

// A Forest holds the loops of a function.
type Forest struct {
	Loops     []*Natural // inner ones first
	innermost []*Natural // by the index of a block
}

// Forest returns the loops of fn.
func (p *Program) Forest(fn *ssa.Function) *Forest {
	if !hasBackEdge(fn) {
		return new(Forest)
	}
	forest, ok := p.forests.Load(fn)
	if !ok {
		forest, _ = p.forests.LoadOrStore(fn, findLoops(fn))
	}
	return forest.(*Forest)
}

// Innermost returns the innermost loop that repeats block, or nil.
func (p *Program) Innermost(block *ssa.BasicBlock) *Natural {
	return p.Forest(block.Parent()).Innermost(block)
}

// Innermost returns the innermost loop that repeats block, or nil.
func (f *Forest) Innermost(block *ssa.BasicBlock) *Natural {
	if f.innermost == nil {
		return nil
	}
	return f.innermost[block.Index]
}

// Left returns the innermost loop that an edge leaves, or nil.
func (f *Forest) Left(from, to *ssa.BasicBlock) *Natural {
	if l := f.Innermost(from); l != nil && !l.Contains(to) {
		return l
	}
	return nil
}

// Contains reports whether block is in the loop, at any depth.
func (l *Natural) Contains(block *ssa.BasicBlock) bool {
	if block.Parent() != l.Header.Parent() {
		return false
	}
	inner := l.forest.innermost[block.Index]
	for inner != nil && inner != l {
		inner = inner.Parent
	}
	return inner != nil
}

// Outwards yields l, which may be nil, and then the loops around it.
func (l *Natural) Outwards() iter.Seq[*Natural] {
	return func(yield func(*Natural) bool) {
		for at := l; at != nil && yield(at); {
			at = at.Parent
		}
	}
}

// Blocks returns the blocks of the loop and of those inside it.
func (l *Natural) Blocks() []*ssa.BasicBlock {
	blocks := l.Own[:len(l.Own):len(l.Own)]
	for _, inner := range l.Children {
		blocks = append(blocks, inner.Blocks()...)
	}
	return blocks
}

// findLoops takes inner headers first, so that each block is claimed once.
func findLoops(fn *ssa.Function) *Forest {
	f := &Forest{innermost: make([]*Natural, len(fn.Blocks))}
	for _, header := range fn.DomPostorder() {
		var work []*ssa.BasicBlock
		for _, latch := range predecessors(header) {
			if header.Dominates(latch) {
				work = append(work, latch)
			}
		}
		if len(work) == 0 {
			continue
		}
		l := &Natural{Header: header, Own: []*ssa.BasicBlock{header}, forest: f}
		f.innermost[header.Index], f.Loops = l, append(f.Loops, l)
		for ; len(work) > 0; work = work[1:] {
			work = append(work, l.claim(work[0])...)
		}
	}
	for _, block := range fn.Blocks {
		for _, next := range block.Succs {
			for l := f.innermost[block.Index]; l != nil && !l.Contains(next); l = l.Parent {
				l.Exits = append(l.Exits, block)
			}
		}
	}
	return f
}

// claim adds a block, or the inner loop that has it, and returns what leads there.
func (l *Natural) claim(block *ssa.BasicBlock) []*ssa.BasicBlock {
	inner := l.forest.innermost[block.Index]
	if inner == nil {
		l.forest.innermost[block.Index], l.Own = l, append(l.Own, block)
		return block.Preds
	}
	for inner.Parent != nil {
		inner = inner.Parent
	}
	if inner == l {
		return nil
	}
	inner.Parent, l.Children = l, append(l.Children, inner)
	return inner.Header.Preds
}
