package preempt

import (
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// Limits on what stays in the frame, from cmd/compile/internal/ir/cfg.go.
const (
	maxStackAllocation = 64 << 10
	maxStackVariable   = 128 << 10
	maxStackMap        = 8 // entries; MapGroupSlots in internal/abi
)

// Hidden says why an instruction that calls none of the user's functions is a
// cooperative point all the same, or returns "" if it is none. What is in doubt
// counts as a point.
func (r *Result) Hidden(instr ssa.Instruction) (why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if op := r.model.instruction(instr); op != nil {
		return op.why
	}
	return ""
}

func (m *model) instruction(instr ssa.Instruction) *operation {
	switch instr := instr.(type) {
	case *ssa.Lookup:
		if is[*types.Map](instr.X.Type()) {
			return mapLookup
		}
	case *ssa.MapUpdate:
		return mapUpdate
	case *ssa.Range:
		if is[*types.Map](instr.X.Type()) {
			return mapRange
		}
	case *ssa.Next:
		if instr.IsString {
			return m.decoding()
		}
		return mapRange
	case *ssa.Send:
		return chanSend
	case *ssa.Select:
		if instr.Blocking || len(instr.States) > 0 {
			return chanSelect
		}
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return chanReceive
		}
	case *ssa.Go:
		return goStatement
	case *ssa.Defer:
		return deferral
	case *ssa.Panic:
		return panicking
	case *ssa.BinOp:
		return m.binOp(instr)
	case *ssa.TypeAssert:
		return m.typeAssertion(instr.AssertedType, instr.CommaOk)
	case *ssa.ChangeInterface:
		return m.conversion(instr.X.Type(), instr.Type())
	case *ssa.MultiConvert:
		return m.conversion(instr.X.Type(), instr.Type())
	case *ssa.Convert:
		if !isBytes(instr.X.Type()) || !onlyCompared(instr) {
			return m.conversion(instr.X.Type(), instr.Type())
		}
	case *ssa.Call:
		return m.builtinInstruction(instr)
	case ssa.Value:
		return m.allocation(instr)
	}
	return nil
}

func (m *model) binOp(instr *ssa.BinOp) *operation {
	var values [2]constant.Value
	for i, operand := range []ssa.Value{instr.X, instr.Y} {
		if operand, ok := operand.(*ssa.Const); ok {
			if operand.IsNil() {
				return nil
			}
			values[i] = operand.Value
		}
	}
	return m.binary(instr.Op, instr.X.Type(), values[0], values[1])
}

func (m *model) builtinInstruction(call *ssa.Call) *operation {
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	if !ok {
		return nil
	}
	if builtin.Name() == "append" {
		if m.hasRoom(call) {
			return nil
		}
		return growth
	}
	var first types.Type
	if len(call.Call.Args) > 0 {
		first = call.Call.Args[0].Type()
	}
	return m.builtinCall(builtin.Name(), first)
}

// hasRoom recognizes s = append(s[:0], ...), which grows s at most once.
func (m *model) hasRoom(call *ssa.Call) bool {
	emptied, ok := call.Call.Args[0].(*ssa.Slice)
	if !ok || emptied.Max != nil {
		return false
	}
	if high, ok := emptied.High.(*ssa.Const); !ok || high.Int64() != 0 {
		return false
	}
	load, _ := emptied.X.(*ssa.UnOp)
	for _, user := range *call.Referrers() {
		switch user := user.(type) {
		case *ssa.Phi:
			if user == emptied.X {
				return true
			}
		case *ssa.Store:
			if load != nil && sameAddress(user.Addr, load.X) {
				return true
			}
		}
	}
	return false
}

func sameAddress(x, y ssa.Value) bool {
	a, isField := x.(*ssa.FieldAddr)
	b, isFieldToo := y.(*ssa.FieldAddr)
	return x == y || isField && isFieldToo && a.Field == b.Field && sameAddress(a.X, b.X)
}

func (m *model) allocation(v ssa.Value) *operation {
	switch v := v.(type) {
	case *ssa.MakeChan:
		return chanMake
	case *ssa.MakeMap:
		if hint, ok := v.Reserve.(*ssa.Const); v.Reserve != nil && (!ok || hint.Int64() > maxStackMap) || m.escapes(v) {
			return mapMake
		}
	case *ssa.MakeSlice:
		return allocation // go/ssa makes an Alloc of a constant size
	case *ssa.Alloc:
		l := m.layoutOf(pointee(v.Type()))
		if l.size > maxStackVariable || v.Heap && l.size > 0 && (l.size > maxStackAllocation || m.escapes(v)) {
			return allocation
		}
	case *ssa.MakeClosure:
		if m.escapes(v) {
			return allocation
		}
	case *ssa.MakeInterface:
		if _, isConstant := v.X.(*ssa.Const); !isConstant && m.escapes(v) {
			return m.conversion(v.X.Type(), v.Type())
		}
	}
	return nil
}

// escapes reports whether a reference may outlive the pass of the loop that made it.
func (m *model) escapes(v ssa.Value) bool {
	for _, user := range *v.Referrers() {
		switch user := user.(type) {
		case *ssa.DebugRef, *ssa.UnOp, *ssa.BinOp, *ssa.Range, *ssa.Lookup, *ssa.TypeAssert:
		case *ssa.Store:
			if user.Val == v {
				return true
			}
		case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice, *ssa.ChangeType, *ssa.Convert, *ssa.MakeClosure:
			if m.escapes(user.(ssa.Value)) || m.leaksInside(user, v) {
				return true
			}
		case *ssa.Call:
			if m.leaksThrough(user, v) {
				return true
			}
		default:
			return true
		}
	}
	return false
}

// leaksInside reports whether user is a closure whose body lets a captured variable escape.
func (m *model) leaksInside(user ssa.Instruction, v ssa.Value) bool {
	closure, ok := user.(*ssa.MakeClosure)
	if !ok {
		return false
	}
	for i, binding := range closure.Bindings {
		if binding == v && m.escapes(closure.Fn.(*ssa.Function).FreeVars[i]) {
			return true
		}
	}
	return false
}

func (m *model) leaksThrough(call *ssa.Call, v ssa.Value) bool {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		return builtin.Name() == "append" && call.Call.Args[0] == v
	}
	if call.Call.Value == v {
		return call.Call.IsInvoke()
	}
	callee := call.Call.StaticCallee()
	if callee == nil {
		return true
	}
	fn, ok := callee.Object().(*types.Func)
	return !ok || m.summaryOf(fn).Retains || m.hasPointers(callee.Signature.Results())
}

func onlyCompared(v ssa.Value) bool {
	for _, user := range *v.Referrers() {
		switch user := user.(type) {
		case *ssa.DebugRef:
		case *ssa.BinOp:
			if user.Op == token.ADD {
				return false
			}
		default:
			return false
		}
	}
	return true
}
