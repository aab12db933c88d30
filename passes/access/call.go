package access

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// called returns the accesses of a call, go or defer instruction's callee.
func (r *Result) called(instr ssa.CallInstruction) []Access {
	call, operands := instr.Common(), r.operands(instr)
	var accesses []Access
	if closure := r.Closure(call.Value); closure != nil && !call.IsInvoke() {
		accesses = r.closureAccesses(closure, operands)
	} else if fn, _ := r.Body(call); fn != nil {
		accesses = r.restate(r.summary(fn), fn, operands)
	} else {
		accesses = r.unseen(ssaindex.Callee(call), operands, func(i int) knowledge.Treatment { return place.Treatment(call, i) })
	}
	for _, operand := range operands {
		if closure := r.Closure(operand.Value); closure != nil {
			mode := Callback
			if ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)) {
				mode = 0
			}
			accesses = append(accesses, with(mode, r.closureAccesses(closure, nil))...)
		}
	}
	return accesses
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

func originOf(fn *ssa.Function) *ssa.Function {
	if fn != nil && fn.Origin() != nil {
		return fn.Origin()
	}
	return fn
}

func (r *Result) operands(instr ssa.CallInstruction) []Operand {
	var operands []Operand
	for i, value := range ssaindex.Operands(instr.Common()) {
		operands = append(operands, Operand{instr, i, value})
	}
	return operands
}

var contractModes = map[knowledge.Treatment]Mode{
	knowledge.Unstated:         Opaque,
	knowledge.Reads:            Opaque,
	knowledge.Streams:          Opaque,
	knowledge.Forwards:         Opaque,
	knowledge.Recycles:         Write | Library,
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
		handed := r.handed(operand, mode)
		for j := range handed {
			switch {
			case handed[j].Place.Root != r.Of(operand.Value).Root && !isVariadic(operand.Value):
				handed[j].Mode = Opaque | handed[j].Mode&Contents // the contract is not about what the operand carries
			case contract == knowledge.Extends:
				handed[j].Place = handed[j].Place.Then(place.State())
			case contract == knowledge.Appends && place.IsFull(operand.Value):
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

func (r *Result) through(operand Operand, path []Step) Place {
	if operand.Value == nil {
		return Place{}
	}
	return r.Through(operand.Value, path)
}
