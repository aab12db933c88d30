package loopcapture

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/rounds"
)

// flags holds the few booleans that are known on a path, newest first. They rule
// out paths such as another round of for !found after found = true.
type flags [4]flag

// A flag's name is a boolean value, or the address of a boolean variable.
type flag struct {
	name  ssa.Value
	value bool
}

// flagsAt returns what is known just after instr.
func flagsAt(instr ssa.Instruction) flags {
	var known flags
	for _, guard := range slices.Backward(rounds.Guards(instr.Block())) {
		if _, compares := guard.Cond.(*ssa.BinOp); !compares || guard.Cond.Referrers() != nil && len(*guard.Cond.Referrers()) > 1 {
			known = known.with(guard.Cond, guard.Holds)
		}
	}
	for _, earlier := range instr.Block().Instrs[:slices.Index(instr.Block().Instrs, instr)] {
		if _, ok := earlier.(*ssa.Store); ok {
			known = known.after(earlier)
		}
	}
	return known
}

func (f flags) without(name ssa.Value) flags {
	if i := slices.IndexFunc(f[:], func(known flag) bool { return known.name == name }); i >= 0 {
		copy(f[i:], f[i+1:])
		f[len(f)-1] = flag{}
	}
	return f
}

func (f flags) with(name ssa.Value, value bool) flags {
	f = f.without(name)
	copy(f[1:], f[:])
	f[0] = flag{name, value}
	return f
}

func (f flags) eval(v ssa.Value) (value, known bool) {
	for _, flag := range f {
		if flag.name == v {
			return flag.value, true
		}
	}
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.Bool {
			return constant.BoolVal(v.Value), true
		}
	case *ssa.UnOp:
		if v.Op == token.NOT || v.Op == token.MUL {
			value, known = f.eval(v.X)
			return value != (v.Op == token.NOT), known
		}
	}
	return false, false
}

// assign gives name the value that v had under old.
func (f flags) assign(name, v ssa.Value, old flags) flags {
	if value, known := old.eval(v); known {
		return f.with(name, value)
	}
	return f.without(name)
}

func (f flags) after(instr ssa.Instruction) flags {
	switch instr := instr.(type) {
	case *ssa.Store:
		switch instr.Addr.(type) {
		case *ssa.Alloc, *ssa.FreeVar:
			return f.assign(instr.Addr, instr.Val, f)
		}
	case ssa.Value:
		return f.without(instr)
	}
	return f
}

// entering returns the flags after the φ-nodes of block, for one incoming edge.
func (f flags) entering(block *ssa.BasicBlock, edge int) flags {
	old := f
	for _, instr := range block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		f = f.assign(phi, phi.Edges[edge], old)
	}
	return f
}

func (f flags) successors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		if value, known := f.eval(branch.Cond); known && value {
			return block.Succs[:1]
		} else if known {
			return block.Succs[1:]
		}
	}
	return rounds.Successors(block)
}

// canRepeat reports whether the flags let instr run a second time.
func canRepeat(instr ssa.Instruction, l *loop) bool {
	type state struct {
		block *ssa.BasicBlock
		flags flags
	}
	seen := map[state]bool{}
	pending := []state{{instr.Block(), flagsAt(instr)}}
	for first := slices.Index(instr.Block().Instrs, instr); len(pending) > 0; first = 0 {
		at := pending[0]
		pending = pending[1:]
		for _, next := range at.block.Instrs[first:] {
			if _, phi := next.(*ssa.Phi); !phi {
				at.flags = at.flags.after(next)
			}
		}
		for _, block := range at.flags.successors(at.block) {
			if block == instr.Block() || len(seen) > maxPoints*len(l.blocks) {
				return true
			}
			if next := (state{block, at.flags.entering(block, slices.Index(block.Preds, at.block))}); l.blocks[block] && !seen[next] {
				seen[next] = true
				pending = append(pending, next)
			}
		}
	}
	return false
}
