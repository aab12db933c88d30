package access

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A LockOp takes or gives up a lock.
type LockOp struct {
	Lock    Place
	Release bool
}

// LockOp recognises the operations on a mutex, on a channel of one slot that
// serves as one, and the calls of a function that only takes or only gives up a
// lock. Where a body is out of sight it goes by the name: a lock can only excuse an access.
func (r *Result) LockOp(instr ssa.Instruction) (LockOp, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lockOp(instr)
}

func (r *Result) lockOp(instr ssa.Instruction) (LockOp, bool) {
	switch instr := instr.(type) {
	case *ssa.Send:
		return LockOp{Lock: r.Of(instr.Chan)}, r.hasOneSlot(instr.Chan)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return LockOp{Lock: r.Of(instr.X), Release: true}, r.hasOneSlot(instr.X)
		}
	case *ssa.Call:
		return r.lockCall(&instr.Call)
	case *ssa.Defer:
		return r.lockCall(&instr.Call)
	}
	return LockOp{}, false
}

func (r *Result) lockCall(call *ssa.CallCommon) (LockOp, bool) {
	fn, operands := r.Body(call)
	if fn != nil {
		if op := r.wrapped(fn); op != nil {
			return LockOp{r.Restate(op.Lock, fn, operands), op.Release}, true
		}
	} else if callee := ssaindex.Callee(call); callee != nil && len(operands) == 1 {
		if op := cmp.Or(knowledge.Of(callee).Lock, knowledge.GuessLock(callee)); op != 0 {
			return LockOp{r.Of(operands[0]), op&knowledge.Release != 0}, true
		}
	}
	return LockOp{}, false
}

// wrapped returns the one operation on a lock that fn makes, or nil if it makes none or several.
func (r *Result) wrapped(fn *ssa.Function) *LockOp {
	only, known := r.wrappers[fn]
	if known {
		return only
	}
	r.wrappers[fn] = nil
	for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
		if op, ok := r.lockOp(instr); ok && only != nil {
			return nil
		} else if ok {
			only = new(op)
		}
	}
	r.wrappers[fn] = only
	return only
}

func (r *Result) hasOneSlot(ch ssa.Value) bool {
	made, ok := r.Of(ch).Root.(*ssa.MakeChan)
	if !ok {
		return false
	}
	size, _ := ssaindex.Integer(made.Size)
	return size == 1
}

// locksAt returns the locks that instr's own function may hold when it runs.
func (r *Result) locksAt(instr ssa.Instruction) []Place {
	fn := instr.Parent()
	held, known := r.held[fn]
	if !known {
		held = r.findHeld(fn)
		r.held[fn] = held
	}
	return held[instr]
}

// maxHeld bounds the locks that are tracked at one instruction.
const maxHeld = 4

func (r *Result) findHeld(fn *ssa.Function) map[ssa.Instruction][]Place {
	ops := map[ssa.Instruction]LockOp{}
	var acquires []ssa.Instruction
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if _, deferred := instr.(*ssa.Defer); deferred {
				continue // the lock is held to the end
			}
			if op, ok := r.lockOp(instr); ok {
				ops[instr] = op
				if !op.Release {
					acquires = append(acquires, instr)
				}
			}
		}
	}
	if len(acquires) == 0 {
		return nil
	}
	held := map[ssa.Instruction][]Place{}
	for _, acquire := range acquires {
		lock := ops[acquire].Lock
		ssaindex.Walk(acquire, func(instr ssa.Instruction) bool {
			if op := ops[instr]; op.Release && (op.Lock.Overlaps(lock) || !op.Lock.IsValid() || !lock.IsValid()) ||
				len(held[instr]) >= maxHeld || slices.ContainsFunc(held[instr], lock.Equal) {
				return false
			}
			held[instr] = append(held[instr], lock)
			return true
		})
	}
	return held
}

// ReleasedAfter returns the locks that fn gives up, after the access that trail
// leads to, without having taken them: its starter holds them on its behalf.
func (r *Result) ReleasedAfter(fn *ssa.Function, trail *Trail) []Place {
	for trail != nil && trail.Instr.Parent() != fn {
		trail = trail.Next
	}
	var taken, released []Place
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			_, deferred := instr.(*ssa.Defer)
			if op, ok := r.LockOp(instr); ok && !op.Release {
				taken = append(taken, op.Lock)
			} else if ok && (deferred || trail == nil || !ssaindex.Precedes(instr, trail.Instr)) {
				released = append(released, op.Lock)
			}
		}
	}
	return slices.DeleteFunc(released, func(lock Place) bool { return slices.ContainsFunc(taken, lock.Equal) })
}
