package threads

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/flow"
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

// Holds returns the calls of fn that hold a thread, and whether it may have others that are not seen.
func (r *Result) Holds(fn *ssa.Function) (holds []Hold, open bool) {
	f := r.functions.Of(fn)
	return f.holds, f.Opaque
}

// HoldOf returns the hold of a single call or go statement, if its callee blocks.
func (r *Result) HoldOf(call ssa.CallInstruction) (Hold, bool) {
	blocker := r.calleeBehaviour(call).Blocker
	return Hold{Blocker: blocker, Call: call, Usual: true}, blocker.Name != ""
}

// Opaque reports whether a call or go statement may hold a thread in a way that is not seen.
func (r *Result) Opaque(call ssa.CallInstruction) bool { return r.calleeBehaviour(call).Opaque }

// callees returns the functions whose summaries that of fn rests on.
func (r *Result) callees(fn *ssa.Function) []*ssa.Function {
	found := r.program().Mentions(fn)
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		if target, ok := r.target(call); ok && target.Body != nil {
			found = append(found, target.Body)
		}
	}
	return found
}

// target returns the one function that a call can reach.
func (r *Result) target(call ssa.CallInstruction) (flow.Target, bool) {
	targets, open := flow.Of(r.pass, call.Parent().Pos()).Callees(call.Common())
	if open || len(targets) != 1 {
		return flow.Target{}, false
	}
	return targets[0], true
}

func (r *Result) summarize(fn *ssa.Function) (f function) {
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		if call, ok := instr.(*ssa.Call); ok {
			if hold, ok := r.HoldOf(call); ok {
				f.holds = append(f.holds, hold)
			}
			f.Opaque = f.Opaque || r.Opaque(call)
		}
		waits := r.Waits(instr)
		f.Starts, f.Waits = f.Starts || r.startsPlainly(instr), f.Waits || waits
		if (waits || r.lockOp(instr) == knowledge.Acquire) && !r.givesBack(instr, f.gates) {
			f.gates = append(f.gates, instr)
		}
	}
	f.Waits = f.Waits || r.keepsLock(fn, f.gates)
	for i := range f.holds {
		hold := &f.holds[i]
		hold.Gate, hold.Usual = r.gateBefore(hold.Call, f.gates), r.isUsual(hold.Call.Block())
		if hold.Gate != nil || !hold.Usual {
			f.Opaque = true
		} else if f.Blocker.Name == "" || f.Blocker.IsBrief() && !hold.IsBrief() {
			f.Blocker = hold.Blocker
			f.Blocker.Indirect = true
		}
	}
	return f
}

// calleeBehaviour returns what is known about the one function that call runs.
func (r *Result) calleeBehaviour(call ssa.CallInstruction) (b behaviour) {
	if ssaindex.Builtin(call.Common()) != "" {
		return b
	}
	callee := ssaindex.Callee(call.Common())
	target, resolved := r.target(call)
	if resolved {
		if callee = target.Func; callee != nil {
			b.Blocker = r.blocker(call, callee)
		}
		switch {
		case b.Blocker.Name != "":
			return b
		case target.Body != nil:
			return r.functions.Of(target.Body).behaviour
		case callee.Pkg() != nil && r.pass.ImportObjectFact(callee, &b):
			return b
		}
	}
	if callee == nil || callee.Pkg() == nil {
		return behaviour{Opaque: callee == nil}
	}
	// The rows list all that blocks in the standard library.
	isStandard := bodies.ForeignPackage(callee.Pkg().Path(), nil) && !strings.HasPrefix(callee.Pkg().Path()+"/", r.module()+"/")
	b.Opaque = !resolved || !isStandard
	switch knowledge.Of(callee).Contract {
	case knowledge.GroupWait, knowledge.CondWait, knowledge.AcquiresAll:
		b.Waits = true
	default:
		b.Waits = b.Opaque && knowledge.GuessLimiter(callee)
	}
	return b
}

func (r *Result) module() string {
	if r.pass.Module == nil {
		return ""
	}
	return r.pass.Module.Path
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
		if block := RowOf(instr).Block; block == knowledge.LockedThread || block == knowledge.UnlockedThread {
			return false
		}
		waits = waits || r.Waits(instr) || RowOf(instr).Block == knowledge.Sleeps
		return !waits
	})
	return waits
}

// UsuallyReaches reports whether call leads to goal on the usual path of its helpers.
func (r *Result) UsuallyReaches(call, goal ssa.Instruction) bool {
	entered := map[*ssa.Function]bool{}
	for pending := []ssa.Instruction{call}; len(pending) > 0; pending = pending[1:] {
		if pending[0] == goal {
			return true
		}
		call, ok := pending[0].(*ssa.Call)
		if !ok {
			continue
		}
		if fn := r.program().Body(call.Call.Value); fn != nil && !entered[fn] {
			entered[fn] = true
			for inner := range ssaindex.Instructions[ssa.CallInstruction](fn) {
				if r.isUsual(inner.Block()) {
					pending = append(pending, inner)
				}
			}
		}
	}
	return false
}

// isUsual reports whether block lies on the way to the function's last return,
// or in a loop that does, apart from tests that leave early.
func (r *Result) isUsual(block *ssa.BasicBlock) bool {
	for loop := range r.program().Innermost(block).Outwards() {
		if loop.Header.Index == 0 {
			break // the body of a range over a function returns, as any other does
		}
		if !slices.ContainsFunc(loop.Header.Preds, func(latch *ssa.BasicBlock) bool { return loop.Contains(latch) && block.Dominates(latch) }) {
			return false
		}
		if block = loop.Header; ssaindex.RoleOf(block) == ssaindex.RangeIntBody {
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
