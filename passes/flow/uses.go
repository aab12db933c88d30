package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A Use is an instruction that has a copy of some value as an operand.
type Use struct {
	Instr ssa.Instruction
	Value ssa.Value // the copy
}

// Uses traces v forwards, and returns every instruction that gets it. It escapes
// if it is boxed, put in a container, passed to a dynamic call, or within reach
// of another package: then there may be more.
func (x *Index) Uses(v ssa.Value) (uses []Use, escapes bool) {
	copies, seen, stored := []ssa.Value{v}, map[ssa.Value]bool{v: true}, map[Holder]bool{}
	for i := 0; i < len(copies); i++ {
		if i == maxVisited {
			return uses, true
		}
		for _, instr := range x.users(copies[i]) {
			if !x.Live(instr.Block()) {
				continue
			}
			uses = append(uses, Use{instr, copies[i]})
			next, lost := x.copiesBy(instr, copies[i], stored)
			escapes = escapes || lost
			for _, v := range next {
				if !seen[v] {
					seen[v], copies = true, append(copies, v)
				}
			}
		}
	}
	return uses, escapes
}

func (x *Index) users(v ssa.Value) []ssa.Instruction {
	if fn, ok := v.(*ssa.Function); ok {
		return slices.Compact(slices.Clone(x.mentions[fn]))
	} else if users := v.Referrers(); users != nil {
		return *users
	}
	return nil
}

// copiesBy returns the values to which instr hands v on, and whether it lets v escape.
func (x *Index) copiesBy(instr ssa.Instruction, v ssa.Value, stored map[Holder]bool) (copies []ssa.Value, escapes bool) {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Slice, *ssa.Index:
		return []ssa.Value{instr.(ssa.Value)}, false
	case *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Convert, *ssa.MultiConvert, *ssa.SliceToArrayPointer, *ssa.Panic:
		return nil, true
	case *ssa.MapUpdate:
		return nil, instr.Map != v
	case *ssa.Send:
		return nil, instr.X == v
	case *ssa.Select:
		return nil, slices.ContainsFunc(instr.States, func(state *ssa.SelectState) bool { return state.Send == v })
	case *ssa.Store:
		h, ok := x.HolderAt(instr.Addr)
		if instr.Val != v || stored[h] {
			return nil, false
		}
		_, open := x.Stores(h)
		stored[h] = ok
		return x.Loads(h), open || !ok
	case *ssa.MakeClosure:
		fn := instr.Fn.(*ssa.Function)
		if fn == v {
			return []ssa.Value{instr}, false
		} else if fn.Parent() == nil {
			return nil, true // the receiver of a method value
		}
		return []ssa.Value{fn.FreeVars[slices.Index(instr.Bindings, v)]}, false
	case *ssa.Return:
		return x.resultsOf(instr, v)
	case ssa.CallInstruction:
		return x.paramsOf(instr, v)
	}
	return nil, false
}

// paramsOf returns the parameters that a call passes v to.
func (x *Index) paramsOf(instr ssa.CallInstruction, v ssa.Value) (params []ssa.Value, escapes bool) {
	call := instr.Common()
	if name := ssaindex.Builtin(call); name != "" {
		if name == "append" && call.Args[0] == v {
			return []ssa.Value{instr.Value()}, false
		}
		return nil, false
	}
	if !slices.Contains(ssaindex.Operands(call), v) {
		return nil, false // v is what is called
	}
	body := x.Program.Body(call.Value)
	if body == nil {
		return nil, true
	}
	for _, param := range body.Params {
		if (Call{Instr: instr}).Arg(param) == v {
			params = append(params, param)
		}
	}
	return params, len(params) == 0
}

// resultsOf returns the values that v becomes in the static callers of a function that returns it.
func (x *Index) resultsOf(ret *ssa.Return, v ssa.Value) (results []ssa.Value, escapes bool) {
	fn := ret.Parent()
	escapes = x.calledUnseen(fn) || fn.Signature.Recv() != nil && x.invokes[fn.Name()] != nil
	for _, form := range x.forms[fn] {
		for _, instr := range x.mentions[form] {
			call, ok := instr.(*ssa.Call)
			switch {
			case !ok || call.Call.Value != form || slices.Contains(call.Call.Args, ssa.Value(form)):
				escapes = true
			case len(ret.Results) == 1:
				results = append(results, call)
			default:
				for _, user := range *call.Referrers() {
					if result, ok := user.(*ssa.Extract); ok && ret.Results[result.Index] == v {
						results = append(results, result)
					}
				}
			}
		}
	}
	return results, escapes
}
