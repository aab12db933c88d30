package access

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// called returns the accesses of a call, go or defer instruction's callee.
func (r *Result) called(instr ssa.CallInstruction) []Access {
	call, operands := instr.Common(), r.operands(instr)
	var accesses []Access
	if closure := r.closureOf(call.Value); closure != nil && !call.IsInvoke() {
		accesses = r.closureAccesses(closure, operands)
	} else if fn := r.bodyOf(call); fn != nil {
		accesses = r.restate(r.summary(fn), fn, operands)
	} else {
		accesses = r.unseen(calleeOf(call), operands, func(i int) knowledge.Treatment { return r.contract(call, i) })
	}
	for _, operand := range operands {
		if closure := r.closureOf(operand.Value); closure != nil {
			mode := Callback
			if ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)) {
				mode = 0
			}
			accesses = append(accesses, with(mode, r.closureAccesses(closure, nil))...)
		}
	}
	return accesses
}

func (r *Result) closureOf(v ssa.Value) *ssa.MakeClosure {
	if _, ok := v.Type().Underlying().(*types.Signature); !ok {
		return nil
	}
	closure, _ := r.Of(v).Root.(*ssa.MakeClosure)
	return closure
}

// closureAccesses returns the accesses of a call of a literal or a method value.
func (r *Result) closureAccesses(closure *ssa.MakeClosure, operands []Operand) []Access {
	fn := closure.Fn.(*ssa.Function)
	method, ok := fn.Object().(*types.Func)
	if !ok {
		return r.restate(r.summary(fn), fn, operands)
	}
	operands = append([]Operand{{closure, 0, closure.Bindings[0]}}, operands...)
	if body := fn.Prog.FuncValue(method.Origin()); body != nil && body.Blocks != nil {
		return r.restate(r.summary(body), body, operands)
	}
	return r.unseen(method, operands, func(i int) knowledge.Treatment { return knowledge.OperandTreatment(method, i) })
}

// bodyOf returns the function of this package that a call is known to run.
func (r *Result) bodyOf(call *ssa.CallCommon) *ssa.Function {
	if call.IsInvoke() {
		return nil
	}
	fn, _ := r.Of(call.Value).Root.(*ssa.Function)
	if fn = originOf(fn); fn == nil || fn.Blocks == nil {
		return nil
	}
	return fn
}

func originOf(fn *ssa.Function) *ssa.Function {
	if fn != nil && fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

// calleeOf returns the declared function or the interface method that is called.
func calleeOf(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		callee, _ := originOf(fn).Object().(*types.Func)
		return callee
	}
	return nil
}

func builtinName(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

func operandsOf(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

func (r *Result) operands(instr ssa.CallInstruction) []Operand {
	var operands []Operand
	for i, value := range operandsOf(instr.Common()) {
		operands = append(operands, Operand{instr, i, value})
	}
	return operands
}

// contract returns what a builtin or a function whose body is elsewhere is
// known to do with an operand.
func (r *Result) contract(call *ssa.CallCommon, operand int) knowledge.Treatment {
	switch name := builtinName(call); {
	case name == "append" && operand == 0:
		return knowledge.Appends
	case (name == "copy" || name == "clear" || name == "delete") && operand == 0:
		return knowledge.Overwrites
	case name == "append" || name == "copy":
		return knowledge.Unstated
	case name != "":
		return knowledge.Ignores
	}
	if callee := calleeOf(call); callee != nil && r.bodyOf(call) == nil {
		if option := knowledge.LendsIf(callee); option != "" && setsField(call.Args[0], option) {
			return knowledge.Lends
		}
		return knowledge.OperandTreatment(callee, operand)
	}
	return knowledge.Unstated
}

// setsField reports whether a boolean field of the struct at pointer is set to true.
func setsField(pointer ssa.Value, name string) bool {
	if pointer.Referrers() == nil {
		return false
	}
	fields := pointer.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct)
	for _, user := range *pointer.Referrers() {
		if addr, ok := user.(*ssa.FieldAddr); ok && fields.Field(addr.Field).Name() == name {
			for _, user := range *addr.Referrers() {
				if store, ok := user.(*ssa.Store); ok && store.Val.Name() == "true:bool" {
					return true
				}
			}
		}
	}
	return false
}

var contractModes = map[knowledge.Treatment]Mode{
	knowledge.Unstated:         Opaque,
	knowledge.Overwrites:       Write | Library,
	knowledge.Extends:          Write | Library,
	knowledge.Appends:          Append,
	knowledge.Narrows:          Opaque,
	knowledge.Lends:            Library,
	knowledge.Synchronises:     Atomic,
	knowledge.LoadsAtomically:  Atomic,
	knowledge.StoresAtomically: Atomic | Write,
}

// unseen returns the accesses of a callee, which may be nil, that has no body here.
func (r *Result) unseen(callee *types.Func, operands []Operand, contract func(int) knowledge.Treatment) []Access {
	var fact touches
	if callee != nil && callee.Pkg() != nil && r.pass.ImportObjectFact(callee.Origin(), &fact) {
		return r.imported(&fact, operands)
	}
	var accesses []Access
	for i, operand := range operands {
		contract := contract(i)
		mode, ok := contractModes[contract]
		if !ok {
			continue
		}
		if contract == knowledge.Lends && knowledge.Recalls(callee) {
			mode |= Write
		}
		handed := r.handed(operand, mode)
		for j := range handed {
			switch {
			case handed[j].Place.Root != r.Of(operand.Value).Root && !isVariadic(operand.Value):
				handed[j].Mode = Opaque | handed[j].Mode&Contents // the contract is not about what the operand carries
			case contract == knowledge.Extends:
				handed[j].Place = handed[j].Place.Then(Step{Kind: Field, Lo: stateField})
			case contract == knowledge.Appends && isFull(operand.Value):
				handed[j].Mode &^= Append
			}
		}
		accesses = append(accesses, handed...)
	}
	return accesses
}

func isVariadic(v ssa.Value) bool {
	if slice, ok := v.(*ssa.Slice); ok {
		alloc, ok := slice.X.(*ssa.Alloc)
		return ok && alloc.Comment == "varargs"
	}
	return false
}

// restate puts a copy of fn's accesses in terms of a call's operands. It drops
// those through a parameter that has no operand.
func (r *Result) restate(accesses []Access, fn *ssa.Function, operands []Operand) []Access {
	operandFor := func(p Place) (operand Operand, isParam bool) {
		param, ok := p.Root.(*ssa.Parameter)
		if !ok || param.Parent() != fn {
			return Operand{}, false
		}
		if i := slices.Index(fn.Params, param); i < len(operands) {
			operand = operands[i]
		}
		return operand, true
	}
	restated := func(p Place) Place {
		if operand, ok := operandFor(p); ok {
			return r.through(operand, p.Path)
		}
		return p
	}
	result := make([]Access, 0, len(accesses))
	for _, access := range accesses {
		if operand, ok := operandFor(access.Place); ok {
			if operand.Value != nil && isVariadic(operand.Value) && access.Is(Opaque|Library) {
				result = append(result, r.spread(access, operand)...)
				continue
			}
			access.Handed = operand
		}
		access.Place, access.Stored = restated(access.Place), restated(access.Stored)
		access.Locks = slices.Clone(access.Locks)
		for i, lock := range access.Locks {
			access.Locks[i] = restated(lock)
		}
		if access.Place.IsValid() {
			result = append(result, access)
		}
	}
	return result
}

// spread applies an access to each of the variadic arguments that a wrapper
// passes on.
func (r *Result) spread(access Access, operand Operand) []Access {
	accesses := r.handed(operand, access.Mode&^Contents)
	for i := range accesses {
		accesses[i].Trail = access.Trail
		if len(access.Locks) > 0 {
			accesses[i].Locks = []Place{{}}
		}
	}
	return accesses
}

// through returns the place that a path leads to from an operand.
func (r *Result) through(operand Operand, path []Step) Place {
	if operand.Value == nil || isAggregate(operand.Value.Type()) && !follows(path) {
		return Place{} // the callee has a copy
	}
	place := r.settle(r.Of(operand.Value).Then(path...), false)
	if len(place.Path) > maxPath {
		return Place{}
	}
	return place
}
