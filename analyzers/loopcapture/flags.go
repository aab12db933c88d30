package loopcapture

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// flags holds the few booleans that are known on a path, newest first. They rule
// out paths such as another round of for !found after found = true.
type flags [4]flag

type flag struct {
	name  flagName
	value bool
}

// A flagName is a boolean value, the address of a boolean variable, or a field.
type flagName struct {
	of    ssa.Value
	field int // 1 + its index, or 0
}

func nameOfFlag(v ssa.Value) flagName {
	addr, ok := v.(*ssa.FieldAddr)
	if !ok {
		return flagName{of: v}
	}
	if load, ok := addr.X.(*ssa.UnOp); ok && variableOf(load.X) != nil { // a pointer that is captured
		return flagName{load.X, 1 + addr.Field}
	}
	return flagName{addr.X, 1 + addr.Field}
}

// flagsAt returns what is known just after instr.
func flagsAt(instr ssa.Instruction) flags {
	var known flags
	for _, guard := range slices.Backward(slices.Collect(ssaindex.Guards(instr.Block()))) {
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

// without forgets a flag, and the fields of what v refers to.
func (f flags) without(v ssa.Value) flags {
	if f[0].name.of != nil {
		name := nameOfFlag(v)
		_ = slices.DeleteFunc(f[:], func(known flag) bool { return known.name == name || known.name.of == v }) // clears the rest
	}
	return f
}

func (f flags) with(v ssa.Value, value bool) flags {
	f = f.without(v)
	copy(f[1:], f[:])
	f[0] = flag{nameOfFlag(v), value}
	return f
}

func (f flags) eval(v ssa.Value) (value, known bool) {
	for _, flag := range f {
		if flag.name == nameOfFlag(v) {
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
		case *ssa.Alloc, *ssa.FreeVar, *ssa.Global, *ssa.FieldAddr:
			return f.assign(instr.Addr, instr.Val, f)
		}
	case *ssa.FieldAddr: // the same field as before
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

func (f flags) successors(block *ssa.BasicBlock, l *loop) []*ssa.BasicBlock {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		if value, known := f.eval(branch.Cond); known && value {
			return block.Succs[:1]
		} else if known {
			return block.Succs[1:]
		}
	}
	return l.successors(block)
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
		for _, block := range at.flags.successors(at.block, l) {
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
