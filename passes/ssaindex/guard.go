package ssaindex

import (
	"go/token"
	"iter"

	"golang.org/x/tools/go/ssa"
)

// A Guard is a condition that has held on every path to a block.
type Guard struct {
	Cond  ssa.Value
	Holds bool
}

// maxGuards keeps each of a long row of loops from listing all before it.
const maxGuards = 200

// Guards yields conditions under which a block runs, nearest first. Each one holds, but distant ones are left out.
func Guards(block *ssa.BasicBlock) iter.Seq[Guard] {
	return func(yield func(Guard) bool) {
		for at, n := block, 0; at != nil && n < maxGuards; at = at.Idom() {
			if len(at.Preds) != 1 {
				continue
			}
			from := at.Preds[0]
			if branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If); ok {
				if n++; !yield(Branch(branch, at)) {
					return
				}
			}
		}
	}
}

// Condition returns what block branches on, or nil.
func Condition(block *ssa.BasicBlock) ssa.Value {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		return branch.Cond
	}
	return nil
}

// Branch returns what is known when control goes from branch to a successor.
func Branch(branch *ssa.If, to *ssa.BasicBlock) Guard {
	guard := Guard{branch.Cond, branch.Block().Succs[0] == to}
	for {
		not, ok := guard.Cond.(*ssa.UnOp)
		if !ok || not.Op != token.NOT {
			return guard
		}
		guard = Guard{not.X, !guard.Holds}
	}
}

// Equality returns the operands of a comparison that the guard shows to be equal.
func (g Guard) Equality() (x, y ssa.Value, ok bool) {
	test, ok := g.Cond.(*ssa.BinOp)
	if !ok || !(test.Op == token.EQL && g.Holds || test.Op == token.NEQ && !g.Holds) {
		return nil, nil, false
	}
	if _, constant := test.X.(*ssa.Const); constant {
		return test.Y, test.X, true
	}
	return test.X, test.Y, true
}

// ArmTest returns the select and the arm that a condition asks about, or nil.
func ArmTest(cond ssa.Value) (sel *ssa.Select, arm int) {
	if compare, ok := cond.(*ssa.BinOp); ok && compare.Op == token.EQL {
		if index, ok := compare.X.(*ssa.Extract); ok && index.Index == 0 {
			sel, _ = index.Tuple.(*ssa.Select)
			n, _ := Integer(compare.Y)
			arm = int(n)
		}
	}
	return sel, arm
}

// CaseBody returns the block that runs when a select takes an arm, or nil.
func CaseBody(choice *ssa.Select, arm int) *ssa.BasicBlock {
	for _, user := range *choice.Referrers() {
		taken, ok := user.(*ssa.Extract)
		if !ok || taken.Index != 0 {
			continue
		}
		for _, user := range *taken.Referrers() {
			if test, ok := user.(*ssa.BinOp); ok && Condition(test.Block()) == test {
				if n, _ := Integer(test.Y); n == int64(arm) {
					return test.Block().Succs[0]
				}
			}
		}
	}
	return nil
}
