package walk

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Loop is a natural loop with its paths.
type Loop struct {
	*ssaindex.Natural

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
	f.forest = f.engine.Program.Forest(f.SSA)
	f.loops = make(map[*ssaindex.Natural]*Loop, len(f.forest.Loops))
	for _, natural := range f.forest.Loops {
		loop := &Loop{Natural: natural, function: f}
		if f.loops[natural] = loop; natural.Header.Index == 0 && ssaindex.IsLoopBody(f.SSA) {
			f.Body = loop
		} else {
			f.Loops = append(f.Loops, loop)
		}
	}
}

// Function returns the function that the loop is in.
func (l *Loop) Function() *Function { return l.function }

// Pos returns the position of that function.
func (l *Loop) Pos() token.Pos { return l.function.SSA.Pos() }

// Passes follows every path from the header. Values from before the pass,
// the header's phi nodes among them, are symbols.
func (l *Loop) Passes() *Passes {
	if l.passes == nil {
		w := l.function.walk(l, l.Header)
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
