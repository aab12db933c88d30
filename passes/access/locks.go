package access

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A LockOp takes or gives up a lock.
type LockOp struct {
	Lock    Place
	Release bool
}

// LockOp recognises the operations on a mutex, on a channel of one slot that
// serves as one, and the calls of a function that only takes or only gives up a
// lock. It errs towards seeing one, since a lock can only excuse an access.
func (r *Result) LockOp(instr ssa.Instruction) (LockOp, bool) {
	if op, ok := r.plainLockOp(instr); ok {
		return op, true
	}
	call, ok := instr.(ssa.CallInstruction)
	if _, starts := instr.(*ssa.Go); !ok || starts {
		return LockOp{}, false
	}
	fn, _ := r.Body(call.Common())
	if closure := r.Closure(call.Common().Value); closure != nil {
		fn = closure.Fn.(*ssa.Function)
	}
	if fn == nil || len(fn.Blocks) > maxWrapper {
		return LockOp{}, false
	}
	var ops []LockOp
	for _, block := range fn.Blocks {
		for _, inner := range block.Instrs {
			if op, ok := r.plainLockOp(inner); ok {
				ops = append(ops, op)
			}
		}
	}
	if len(ops) != 1 {
		return LockOp{}, false
	}
	op := LockOp{Release: ops[0].Release}
	for _, access := range r.restate([]Access{{Place: ops[0].Lock}}, fn, r.operands(call)) {
		op.Lock = access.Place
	}
	return op, true
}

// maxWrapper is the number of blocks above which a function is no lock wrapper.
const maxWrapper = 6

func (r *Result) plainLockOp(instr ssa.Instruction) (LockOp, bool) {
	switch instr := instr.(type) {
	case *ssa.Send:
		return LockOp{Lock: r.Of(instr.Chan)}, r.hasOneSlot(instr.Chan)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return LockOp{Lock: r.Of(instr.X), Release: true}, r.hasOneSlot(instr.X)
		}
	case ssa.CallInstruction:
		callee, operands := ssaindex.Callee(instr.Common()), ssaindex.Operands(instr.Common())
		if callee == nil || callee.Signature().Recv() == nil || len(operands) != 1 {
			break
		}
		switch strings.ToLower(callee.Name()) {
		case "lock", "rlock", "trylock", "tryrlock":
			return LockOp{Lock: r.Of(operands[0])}, true
		case "unlock", "runlock":
			return LockOp{Lock: r.Of(operands[0]), Release: true}, true
		}
	}
	return LockOp{}, false
}

func (r *Result) hasOneSlot(ch ssa.Value) bool {
	made, ok := r.Of(ch).Root.(*ssa.MakeChan)
	if !ok {
		return false
	}
	size, _ := ssaindex.Integer(made.Size)
	return size == 1
}

// MayBeSameLock reports whether two locks are not known to differ.
func MayBeSameLock(a, b Place) bool { return a.MayAlias(b) }

// locksAt returns the locks that instr's own function may hold when it runs.
func (r *Result) locksAt(instr ssa.Instruction) []Place {
	fn := instr.Parent()
	held, ok := r.held[fn]
	if !ok {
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
			if op, ok := r.LockOp(instr); ok {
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
