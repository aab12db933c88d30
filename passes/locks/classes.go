package locks

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A class stands for one variable, or for one field of every value of a type.
// Two mutexes of one class may be the same; only a run shows that they are.
type class string

// anyClass is for a mutex that a function is handed, and that can be of any class.
const anyClass class = "?"

func classOf(v ssa.Value) class {
	switch v := v.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		base, field := ssaindex.FieldOf(v)
		if isWrapper(base.Type()) {
			return classOf(base)
		} else if owner := knowledge.TypeName(base.Type()); owner != "" {
			return class(owner + "." + field.Name())
		}
		return classOf(base) + class("."+field.Name())
	case *ssa.Global:
		return class(v.String())
	case *ssa.Alloc:
		return class(v.Parent().String() + "." + v.Name())
	case *ssa.FreeVar:
		if binding := place.Binding(v); binding != nil {
			return classOf(binding)
		}
	case *ssa.IndexAddr:
		return classOf(v.X)
	case *ssa.MakeInterface:
		return classOf(v.X)
	case *ssa.ChangeType:
		return classOf(v.X)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return classOf(v.X)
		}
	}
	return anyClass
}

// isWrapper matches type Mutex struct{ sync.Mutex }, whose values are all the program's mutexes.
func isWrapper(t types.Type) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	return ok && fields.NumFields() == 1 && fields.Field(0).Embedded()
}

// belongsTo reports whether c is a field of the receiver of fn, or of a variable that fn captures.
func belongsTo(c class, fn *ssa.Function) bool {
	return fn.Signature.Recv() != nil && c.isIn(fn.Signature.Recv().Type()) ||
		slices.ContainsFunc(fn.FreeVars, func(v *ssa.FreeVar) bool { return c.isIn(v.Type().(*types.Pointer).Elem()) })
}

// isIn reports whether c is a field of t, or of what t points to.
func (c class) isIn(t types.Type) bool {
	name := knowledge.TypeName(t)
	return name != "" && strings.HasPrefix(string(c), name+".")
}

func (c class) meets(other class) bool { return c == other || c == anyClass || other == anyClass }

// lockOp returns what a call does to a mutex by itself, and the mutex.
func lockOp(call *ssa.CallCommon) (knowledge.LockOp, ssa.Value) {
	if op := knowledge.Of(ssaindex.Callee(call)).Lock; op != 0 {
		if operands := ssaindex.Operands(call); len(operands) > 0 {
			return op, operands[0]
		}
	}
	return 0, nil
}

// A meeting is an operation on a channel or a WaitGroup.
type meeting struct {
	class class
	kind  meetingKind
}

type meetingKind uint8

const (
	receives meetingKind = iota
	sends
	closes
	awaitsGroup
	leavesGroup
)

// meetingOf returns the operation that an instruction is, other than a case of a select.
func meetingOf(instr ssa.Instruction) (meeting, bool) {
	switch instr := instr.(type) {
	case *ssa.Send:
		return meeting{classOf(instr.Chan), sends}, true
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return meeting{classOf(instr.X), receives}, true
		}
	case ssa.CallInstruction:
		call := instr.Common()
		if ssaindex.Builtin(call) == "close" {
			return meeting{classOf(call.Args[0]), closes}, true
		}
		if len(call.Args) == 1 && !call.IsInvoke() {
			switch knowledge.Of(ssaindex.Callee(call)).Contract {
			case knowledge.GroupWait:
				return meeting{classOf(call.Args[0]), awaitsGroup}, true
			case knowledge.GroupDone:
				return meeting{classOf(call.Args[0]), leavesGroup}, true
			}
		}
	}
	return meeting{}, false
}

// meetingsOf also returns the cases of a select.
func meetingsOf(instr ssa.Instruction) (all []meeting) {
	if selection, ok := instr.(*ssa.Select); ok {
		for _, state := range selection.States {
			if state.Dir == types.SendOnly {
				all = append(all, meeting{classOf(state.Chan), sends})
			} else {
				all = append(all, meeting{classOf(state.Chan), receives})
			}
		}
	} else if m, ok := meetingOf(instr); ok {
		all = append(all, m)
	}
	return all
}

// waitOf returns what an instruction waits for. A select has one such thing if all its other cases wait for a context:
//
//	select { case <-s.done: case <-ctx.Done(): return ctx.Err() }
func waitOf(instr ssa.Instruction) (meeting, bool) {
	selection, ok := instr.(*ssa.Select)
	if !ok {
		m, ok := meetingOf(instr)
		return m, ok && m.kind != closes && m.kind != leavesGroup
	}
	var waits []meeting
	for i, m := range meetingsOf(instr) {
		if done, ok := selection.States[i].Chan.(*ssa.Call); !ok || knowledge.ConductOf(ssaindex.Callee(&done.Call)) != knowledge.GetsDone || !isGiven(done.Call.Value) {
			waits = append(waits, m)
		}
	}
	if len(waits) != 1 || !selection.Blocking {
		return meeting{}, false
	}
	return waits[0], true
}

// isGiven tells the caller's context from the object's own, which is cancelled to end just such waits.
func isGiven(context ssa.Value) bool {
	_, ok := context.(*ssa.Parameter)
	return ok
}

// endedBy reports whether other can end the wait m.
func (m meeting) endedBy(other meeting) bool {
	switch {
	case m.class != other.class:
		return false
	case m.kind == receives:
		return other.kind == sends || other.kind == closes
	case m.kind == sends:
		return other.kind == receives
	}
	return other.kind == leavesGroup
}
