package access

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A refill says that a function lends a callback memory which it overwrites before the next call:
//
//	for {
//		n, err := r.Read(buf)
//		if err != nil || !yield(buf[:n]) {
//			return
//		}
//	}
type refill struct {
	Iterator bool // it is the func which the function returns that does so
	Callback int  // the parameter
	Argument int  // of the callback
	Contents bool // of a slice or map, and not what a pointer refers to
}

// Refills returns the writes by which the callee of a call changes, between two
// calls of a function that it is given, what a parameter of that function refers to.
func (r *Result) Refills(call *ssa.Call, callback *ssa.Function) (writes []Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refills, operands := r.refillsOfCall(&call.Call)
	for _, f := range refills {
		params := callback.Params[len(callback.Params)-callback.Signature.Params().Len():] // without a bound receiver
		if r.program().Body(r.Of(operands[f.Callback]).Root) == callback && f.Argument < len(params) {
			write := Access{Place: Place{Root: params[f.Argument]}, Mode: Write | Library, Trail: &Trail{Instr: call}}
			if f.Contents {
				write.Mode |= Contents
			}
			writes = append(writes, write)
		}
	}
	return writes
}

// refillsOfCall returns the refills that a call makes, and the operands that they count.
func (r *Result) refillsOfCall(call *ssa.CallCommon) (refills []refill, operands []ssa.Value) {
	of := func(call *ssa.CallCommon) ([]refill, []ssa.Value) {
		fn, operands := r.Body(call)
		if fn != nil {
			return r.refills(fn), operands
		} else if known := r.imported(ssaindex.Callee(call)); known != nil {
			return known.refills, operands
		}
		return nil, operands
	}
	maker, iterates := r.Of(call.Value).Root.(*ssa.Call)
	if iterates = iterates && !call.IsInvoke(); iterates {
		refills, _ = of(&maker.Call)
		operands = call.Args
	} else {
		refills, operands = of(call)
	}
	return slices.DeleteFunc(slices.Clone(refills), func(f refill) bool { return f.Iterator != iterates || f.Callback >= len(operands) }), operands
}

func (r *Result) refills(fn *ssa.Function) (refills []refill) {
	if known, ok := r.refilling[fn]; ok || !passesFuncs(fn.Signature) {
		return known
	}
	r.refilling[fn] = nil // a recursive call adds none
	parameter := func(v ssa.Value) int {
		at := r.Of(v)
		param, _ := at.Root.(*ssa.Parameter)
		if len(at.Path) > 0 {
			return -1
		}
		return slices.Index(fn.Params, param)
	}
	for call := range ssaindex.Instructions[*ssa.Call](fn) {
		if callback := parameter(call.Call.Value); callback >= 0 && !call.Call.IsInvoke() {
			for i, arg := range call.Call.Args {
				if r.isRefilled(arg, call) {
					refills = append(refills, refill{Callback: callback, Argument: i, Contents: contentsMode(arg) != 0})
				}
			}
		} else if passesFuncs(call.Call.Signature()) {
			inner, operands := r.refillsOfCall(&call.Call)
			for _, f := range inner {
				if f.Callback, f.Iterator = parameter(operands[f.Callback]), false; f.Callback >= 0 {
					refills = append(refills, f)
				}
			}
		}
	}
	if results := fn.Signature.Results(); results.Len() > 0 && isFunc(results.At(0)) {
		if made := r.Returned(fn, 0).Root; made != nil {
			if iterator := r.program().Body(made); iterator != nil && iterator.Parent() != nil {
				for _, f := range r.refills(iterator) {
					f.Iterator = true
					refills = append(refills, f)
				}
			}
		}
	}
	r.refilling[fn] = refills
	return refills
}

func isFunc(v *types.Var) bool {
	_, ok := v.Type().Underlying().(*types.Signature)
	return ok
}

func passesFuncs(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(sig.Params().Variables()), sig.Results().Variables()), isFunc)
}

// isRefilled reports whether the innermost loop around a call overwrites, in
// each iteration, the very memory that an argument refers to.
func (r *Result) isRefilled(arg ssa.Value, call *ssa.Call) bool {
	loop := r.program().Innermost(call.Block())
	if loop == nil || !place.IsReference(arg.Type()) {
		return false
	}
	at := r.Of(arg)
	array, window := at.Array()
	if made, ok := array.Root.(ssa.Instruction); !at.IsValid() || window.Lo != 0 || ok && loop.Contains(made.Block()) && !r.keepsArray(array.Root) {
		return false
	}
	refilled, replaced := false, false
	for _, block := range loop.Blocks() {
		for _, instr := range block.Instrs {
			r.own(instr, nil, func(change Access) {
				if !change.Is(Write|Append) || change.Is(Async|Callback|Atomic) {
					return
				}
				written, part := change.Place.Array()
				switch {
				case change.Place.Redirects(at): // buf = append(buf[:0], ...) keeps the array
					replaced = replaced || change.Stored == nil || !isPrefix(*change.Stored, array)
				case change.Is(Append):
					refilled = refilled || part.Hi == 0 && written.Equal(array)
				default: // of a struct, only what replaces it whole
					refilled = refilled || change.Place.Overlaps(at) && (change.Is(Contents) || len(change.Place.Path) <= len(at.Path))
				}
			})
		}
	}
	return refilled && !replaced
}

func isPrefix(slice, array Place) bool {
	of, window := slice.Array()
	return window.Lo == 0 && of.Equal(array)
}

// keepsArray reports whether v is a slice variable that each iteration leaves on the same array.
func (r *Result) keepsArray(v ssa.Value) bool {
	phi, ok := v.(*ssa.Phi)
	for i := 0; ok && i < len(phi.Edges); i++ {
		ok = !phi.Block().Dominates(phi.Block().Preds[i]) || isPrefix(r.Of(phi.Edges[i]), Place{Root: phi})
	}
	return ok
}
