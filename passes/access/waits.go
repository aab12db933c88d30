package access

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// MayWait reports whether the receiver of a value could hold an instruction up
// until it is done with that value. For a select, ask [MayWaitInArm].
func (r *Result) MayWait(instr ssa.Instruction) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mayWait(instr)
}

// MayWaitInArm reports whether another goroutine may be what makes an arm ready.
func MayWaitInArm(arm *ssa.SelectState) bool { return arm.Send != nil || !isClockOrContext(arm.Chan) }

func isClockOrContext(ch ssa.Value) bool {
	if call, ok := ch.(*ssa.Call); ok && knowledge.Of(ssaindex.Callee(&call.Call)).Conduct == knowledge.GetsDone {
		return true
	}
	t, ok := ch.Type().Underlying().(*types.Chan)
	return ok && knowledge.TypeName(t.Elem()) == "time.Time"
}

func (r *Result) mayWait(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Send:
		return true
	case *ssa.Select:
		return slices.ContainsFunc(instr.States, MayWaitInArm)
	case *ssa.UnOp:
		return instr.Op == token.ARROW && !isClockOrContext(instr.X)
	case *ssa.Call:
		return r.callMayWait(&instr.Call)
	case *ssa.Defer:
		return r.callMayWait(&instr.Call)
	}
	return false
}

func (r *Result) callMayWait(call *ssa.CallCommon) bool {
	fn, _ := r.Body(call)
	if fn == nil {
		return ssaindex.Builtin(call) == "" && !knowledge.NeverWaits(ssaindex.Callee(call))
	}
	waits, known := r.waiting[fn]
	if !known {
		r.waiting[fn] = true // as all of a cycle then do, wherever it is entered
		for instr := range ssaindex.Instructions[ssa.Instruction](fn) {
			waits = waits || r.mayWait(instr)
		}
		r.waiting[fn] = waits
	}
	return waits
}

// waitsAfter reports whether a function may wait between an instruction and its return.
func (r *Result) waitsAfter(from ssa.Instruction) (waits bool) {
	for deferred := range ssaindex.Instructions[*ssa.Defer](from.Parent()) {
		waits = waits || r.mayWait(deferred)
	}
	ssaindex.Walk(from, func(instr ssa.Instruction) bool {
		waits = waits || instr != from && r.mayWait(instr)
		return !waits
	})
	return waits
}

// Retained returns the accesses to the contents of a parameter that can still
// be made, by another goroutine, after its function has returned.
func (r *Result) Retained(param *ssa.Parameter) (accesses []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, access := range r.summaries.Of(param.Parent()) {
		if access.Place.Root == param && access.Place.IsDirect() && access.Is(Contents) && access.Is(Async|Sent) && !r.waitsAfter(access.Trail.Instr) {
			accesses = append(accesses, access)
		}
	}
	return accesses
}
