package threads

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Hold is a call in a function that blocks, or leads to one that does.
type Hold struct {
	Blocker
	Call ssa.CallInstruction
	// Gate is an operation on the way to the call that may let only a few
	// goroutines through at a time, or nil.
	Gate ssa.Instruction
	// Usual is false for a call on a side path, such as the handling of an error.
	Usual bool
}

type function struct {
	behaviour
	holds []Hold
	gates []ssa.Instruction
}

// Calls further down than these are more likely to be rare, cached or unrelated.
const (
	maxBlockerDepth = 5
	maxWaitDepth    = 4
)

// Holds returns the calls of fn that hold a thread.
func (r *Result) Holds(fn *ssa.Function) []Hold { return r.function(fn).holds }

// HoldOf returns the hold of a single call or go statement, if its callee blocks.
func (r *Result) HoldOf(call ssa.CallInstruction) (Hold, bool) {
	blocker := r.calleeBehaviour(call).Blocker
	return Hold{Blocker: blocker, Call: call, Usual: true}, blocker.Name != ""
}

func (r *Result) function(fn *ssa.Function) *function {
	if f, ok := r.functions[fn]; ok {
		return f
	}
	f := new(function)
	r.functions[fn] = f // a recursive call adds nothing
	var gates []ssa.Instruction
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if call, ok := instr.(*ssa.Call); ok {
				if hold, ok := r.HoldOf(call); ok {
					f.holds = append(f.holds, hold)
				}
			}
			f.Starts = f.Starts || r.startsPlainly(instr)
			depth := r.waitDepth(instr)
			if depth > 0 && depth < maxWaitDepth && (f.Waits == 0 || depth < f.Waits) {
				f.Waits = depth
			}
			if (depth > 0 || isLock(instr)) && !r.givesBack(instr, gates) {
				gates = append(gates, instr)
			}
		}
	}
	f.gates = gates
	if f.Waits == 0 && keepsLock(fn, gates) {
		f.Waits = 1
	}
	for i := range f.holds {
		hold := &f.holds[i]
		hold.Gate, hold.Usual = r.gateBefore(hold.Call, gates), isUsual(hold.Call.Block())
		if hold.Gate == nil && hold.Usual && hold.Depth < maxBlockerDepth && (f.Blocker.Name == "" || f.Blocker.IsBrief() && !hold.IsBrief()) {
			f.Blocker = hold.Blocker
			f.Blocker.Depth++
		}
	}
	return f
}

// calleeBehaviour returns what is known about the one function that call runs.
func (r *Result) calleeBehaviour(call ssa.CallInstruction) behaviour {
	callee := Callee(call)
	if callee != nil && !call.Common().IsInvoke() {
		if blocker := r.blocker(call, callee); blocker.Name != "" {
			return behaviour{Blocker: blocker}
		}
		var fact behaviour
		if callee.Pkg() != r.pass.Pkg && callee.Pkg() != nil && r.pass.ImportObjectFact(callee, &fact) {
			return fact
		}
	}
	fn := call.Common().StaticCallee()
	if _, builtin := call.Common().Value.(*ssa.Builtin); fn == nil && !builtin && !call.Common().IsInvoke() && isLocalFunc(call.Common().Value) {
		if runs := r.spawn.Callees(call.Parent(), call); len(runs) == 1 {
			fn = runs[0].Func
		}
	}
	if fn != nil && fn.Origin() != nil {
		fn = fn.Origin()
	}
	if fn == nil || fn.Blocks == nil {
		return behaviour{}
	}
	return r.function(fn).behaviour
}

// isLocalFunc reports whether v is read from a variable, not from a parameter or
// a field, whose value depends on the caller.
func isLocalFunc(v ssa.Value) bool {
	if load, ok := v.(*ssa.UnOp); ok {
		switch load.X.(type) {
		case *ssa.Alloc, *ssa.FreeVar:
			return true
		}
	}
	return false
}

// Callee returns the declared function or the interface method of a call, or nil.
func Callee(call ssa.CallInstruction) *types.Func {
	if call.Common().IsInvoke() {
		return call.Common().Method
	}
	if fn := call.Common().StaticCallee(); fn != nil {
		if callee, ok := fn.Object().(*types.Func); ok {
			return callee.Origin()
		}
	}
	return nil
}

func (r *Result) blocker(call ssa.CallInstruction, callee *types.Func) Blocker {
	block, name := knowledge.Blocking(callee)
	switch {
	case callee.Pkg() == nil:
	case knowledge.IsSyscallPackage(callee.Pkg()) && strings.HasPrefix(callee.Name(), "Syscall") && len(call.Common().Args) > 0:
		block = trap(callee.Pkg(), call.Common().Args[0])
	case block == knowledge.LockedThread && !r.waitsWhileLocked(call), block == knowledge.UnlockedThread, block == knowledge.Sleeps:
		block = knowledge.NoBlock
	}
	if block == knowledge.NoBlock || block == knowledge.Descriptor && r.nonblocking() {
		return Blocker{}
	}
	return Blocker{Name: name, Block: block}
}

// trap looks a system call's number up among the target's constants.
func trap(pkg *types.Package, number ssa.Value) knowledge.Block {
	if n, ok := ssaindex.Integer(number); ok {
		for _, name := range pkg.Scope().Names() {
			c, ok := pkg.Scope().Lookup(name).(*types.Const)
			if block := knowledge.BlockingTrap(name); ok && block != knowledge.NoBlock && constant.Compare(c.Val(), token.EQL, constant.MakeInt64(n)) {
				return block
			}
		}
	}
	return knowledge.NoBlock
}

func (r *Result) waitsWhileLocked(lock ssa.Instruction) bool {
	waits := false
	ssaindex.Walk(lock, func(instr ssa.Instruction) bool {
		if isFunc(instr, "runtime", "LockOSThread") || isFunc(instr, "runtime", "UnlockOSThread") {
			return false
		}
		waits = waits || r.Waits(instr) || IsSleep(instr)
		return !waits
	})
	return waits
}

// maxHelperDepth is less than maxWaitDepth, so that a helper's wait for its goroutine is seen.
const maxHelperDepth = maxWaitDepth - 1

// UsuallyReaches reports whether call leads to goal on the usual path of a few helpers.
func UsuallyReaches(call, goal ssa.Instruction) bool { return reaches(call, goal, maxHelperDepth) }

func reaches(instr, goal ssa.Instruction, depth int) bool {
	call, ok := instr.(*ssa.Call)
	if instr == goal || !ok || depth == 0 {
		return instr == goal
	}
	fn := call.Call.StaticCallee()
	if fn != nil && fn.Origin() != nil {
		fn = fn.Origin()
	}
	return fn != nil && slices.ContainsFunc(fn.Blocks, func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(block.Instrs, func(inner ssa.Instruction) bool { return reaches(inner, goal, depth-1) }) && isUsual(block)
	})
}

// isUsual reports whether block lies on the way to the function's last return,
// or in a loop that does, apart from tests that leave early.
func isUsual(block *ssa.BasicBlock) bool {
	for _, loop := range ssaindex.Loops(block) {
		if !slices.ContainsFunc(loop.Header.Preds, func(latch *ssa.BasicBlock) bool { return loop.Blocks[latch] && block.Dominates(latch) }) {
			return false
		}
		block = loop.Header
		if len(block.Preds) > 0 && block.Idom() != nil && strings.HasPrefix(block.Comment, "rangeint") {
			block = block.Idom() // its first test stands ahead of the loop
		}
	}
	var last *ssa.Return
	for _, other := range block.Parent().Blocks {
		ret, ok := other.Instrs[len(other.Instrs)-1].(*ssa.Return)
		if ok && other != block.Parent().Recover && (last == nil || !ret.Pos().IsValid() || last.Pos().IsValid() && ret.Pos() > last.Pos()) {
			last = ret
		}
	}
	return last == nil || block.Dominates(last.Block())
}
