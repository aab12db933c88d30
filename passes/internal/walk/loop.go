package walk

import (
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
)

// A Loop is a natural loop of the control-flow graph.
type Loop struct {
	Header   *ssa.BasicBlock
	Own      []*ssa.BasicBlock // its blocks that no inner loop has
	Parent   *Loop
	Children []*Loop

	function *Function
	passes   *Passes
	rounds   *digest
}

// Passes are the ways in which one pass of a loop can go.
type Passes struct {
	Paths []*Path
	Lost  bool // there were too many to follow
}

func (f *Function) findLoops() {
	f.innermost = make([]*Loop, len(f.SSA.Blocks))
	for _, header := range f.SSA.DomPostorder() {
		var work []*ssa.BasicBlock
		for _, pred := range header.Preds {
			if header.Dominates(pred) {
				work = append(work, pred)
			}
		}
		if len(work) == 0 {
			continue
		}
		loop := &Loop{Header: header, Own: []*ssa.BasicBlock{header}, function: f}
		f.innermost[header.Index] = loop
		for len(work) > 0 {
			block := work[len(work)-1]
			work = append(work[:len(work)-1], loop.claim(block)...)
		}
		f.Loops = append(f.Loops, loop)
	}
}

// claim adds a block, or the inner loop that has it, and returns what leads there.
func (l *Loop) claim(block *ssa.BasicBlock) []*ssa.BasicBlock {
	inner := l.function.innermost[block.Index]
	if inner == nil {
		l.function.innermost[block.Index] = l
		l.Own = append(l.Own, block)
		return block.Preds
	}
	for inner.Parent != nil {
		inner = inner.Parent
	}
	if inner == l {
		return nil
	}
	inner.Parent = l
	l.Children = append(l.Children, inner)
	return inner.Header.Preds
}

// Function returns the function that the loop is in.
func (l *Loop) Function() *Function { return l.function }

// Contains reports whether the block is in the loop, at any depth.
func (l *Loop) Contains(block *ssa.BasicBlock) bool {
	inner := l.function.innermost[block.Index]
	for inner != nil && inner != l {
		inner = inner.Parent
	}
	return inner != nil
}

// Passes follows every path from the header. Values from before the pass,
// the header's phi nodes among them, are symbols.
func (l *Loop) Passes() *Passes {
	if l.passes == nil {
		w := newWalker(l.function, l)
		w.run(l.Header, len(phis(l.Header)), Path{Blocks: []*ssa.BasicBlock{l.Header}})
		l.passes = &Passes{Paths: w.paths, Lost: w.lost}
	}
	return l.passes
}

// Carried returns the phi node for which a symbol stands, if it is the loop's.
func (l *Loop) Carried(symbol *term.Term) *ssa.Phi {
	if phi, ok := l.function.origins[symbol].(*ssa.Phi); ok && phi.Block() == l.Header {
		return phi
	}
	return nil
}

// Initial returns the value that a phi node has when the loop is entered, or
// nil if there are several.
func (l *Loop) Initial(phi *ssa.Phi) *term.Term {
	var initial *term.Term
	for i, pred := range l.Header.Preds {
		if l.Contains(pred) {
			continue
		}
		value := l.function.before(phi.Edges[i])
		if initial != nil && initial != value {
			return nil
		}
		initial = value
	}
	return initial
}

func phis(block *ssa.BasicBlock) []*ssa.Phi {
	var nodes []*ssa.Phi
	for _, instr := range block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		nodes = append(nodes, phi)
	}
	return nodes
}
