package access

import (
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// called yields the accesses of a call, go or defer instruction's callee.
func (r *Result) called(instr ssa.CallInstruction, limit horizon, yield sink) {
	call, operands := instr.Common(), operandsOf(instr)
	if closure := r.Closure(call.Value); closure != nil && !call.IsInvoke() {
		r.closure(closure, operands, limit, yield)
	} else if fn, _ := r.Body(call); fn != nil {
		r.restate(r.summaries.Of(fn), fn, operands, limit, yield)
	} else {
		targets, open := r.targets(instr)
		for _, target := range targets {
			// A receiver that is bound or converted on the way has no operand.
			passed := slices.Concat(make([]Operand, len(target.Body.Params)-len(call.Args)), operands[len(operands)-len(call.Args):])
			if call.IsInvoke() && !target.Wrapped {
				passed[0] = operands[0]
			}
			r.restate(r.summaries.Of(target.Body), target.Body, passed, limit, yield)
		}
		if open {
			r.external(ssaindex.Callee(call), operands, func(i int) knowledge.Treatment { return place.Treatment(call, i) }, limit, yield)
		}
	}
	for _, operand := range operands {
		if closure := r.Closure(operand.Value); closure != nil && ssaindex.IsLoopBody(closure.Fn.(*ssa.Function)) {
			r.closure(closure, nil, limit, yield)
		} else if closure != nil {
			r.closure(closure, nil, limit, yield.with(Callback))
		}
	}
}

// maxTargets is the most methods that a call through an interface is taken to run.
const maxTargets = 3

// targets returns the functions of this package that a dynamic call can run,
// if they are few, and whether it can run others. Only a call that is given a
// buffer or an address is worth the search.
func (r *Result) targets(instr ssa.CallInstruction) (targets []flow.Target, open bool) {
	call := instr.Common()
	isBuffer := func(i int, arg ssa.Value) bool {
		_, local := place.Unboxed(arg).(*ssa.Alloc)
		return (local || contentsMode(place.Unboxed(arg)) != 0) && (!call.IsInvoke() || place.Treatment(call, i+1) == knowledge.Unstated)
	}
	worth := false
	for i, arg := range call.Args {
		_, constant := arg.(*ssa.Const)
		worth = worth || !constant && !isVariadic(arg) && isBuffer(i, arg)
	}
	if !worth || call.StaticCallee() != nil || ssaindex.Builtin(call) != "" {
		return nil, true
	}
	found, open := flow.Of(r.pass, instr.Parent().Pos()).Callees(call)
	for _, target := range found {
		if target.Body == nil || len(target.Body.Params) < len(call.Args) {
			open = true
		} else {
			targets = append(targets, target)
		}
	}
	// Which of several funcs a parameter is depends on the caller.
	if len(targets) == 0 || len(targets) > maxTargets || len(targets) > 1 && (open || !call.IsInvoke()) || open && !call.IsInvoke() {
		return nil, true
	}
	return targets, open
}

// callees returns the functions whose summaries that of fn may need.
func (r *Result) callees(fn *ssa.Function) []*ssa.Function {
	found := r.program().Mentions(fn)
	for call := range ssaindex.Instructions[ssa.CallInstruction](fn) {
		targets, _ := r.targets(call)
		for _, target := range targets {
			found = append(found, target.Body)
		}
	}
	return found
}

// closure yields the accesses of a call of a literal or a method value.
func (r *Result) closure(closure *ssa.MakeClosure, operands []Operand, limit horizon, yield sink) {
	method := ssaindex.Object(closure.Fn.(*ssa.Function))
	if method != nil {
		operands = append([]Operand{{closure, 0, closure.Bindings[0]}}, operands...)
	}
	if body := r.program().Body(closure); body != nil {
		r.restate(r.summaries.Of(body), body, operands, limit, yield)
	} else if method != nil {
		r.external(method, operands, func(i int) knowledge.Treatment { return knowledge.OperandTreatment(method, i) }, limit, yield)
	}
}

func operandsOf(instr ssa.CallInstruction) []Operand {
	values := ssaindex.Operands(instr.Common())
	operands := make([]Operand, len(values))
	for i, value := range values {
		operands[i] = Operand{instr, i, value}
	}
	return operands
}

var contractModes = map[knowledge.Treatment]Mode{
	knowledge.Unstated:         Opaque | Unseen,
	knowledge.Reads:            Opaque,
	knowledge.Streams:          Opaque,
	knowledge.Forwards:         Opaque,
	knowledge.Narrows:          Opaque,
	knowledge.Overwrites:       Write | Library,
	knowledge.Extends:          Write | Library,
	knowledge.Recycles:         Write | Library,
	knowledge.Appends:          Append,
	knowledge.Lends:            Library,
	knowledge.Synchronises:     Atomic,
	knowledge.LoadsAtomically:  Atomic,
	knowledge.StoresAtomically: Atomic | Write,
}

// external yields the accesses of a callee, which may be nil, that has no body here.
func (r *Result) external(callee *types.Func, operands []Operand, contract func(int) knowledge.Treatment, limit horizon, yield sink) {
	if known := r.imported(callee); known != nil {
		r.restateWith(known.accesses, func(root ssa.Value) (int, bool) { return root.(*hiddenParameter).index, true }, operands, limit, yield)
		return
	}
	for i, operand := range operands {
		if _, constant := operand.Value.(*ssa.Const); constant || !place.IsShareable(operand.Value.Type()) {
			continue
		}
		contract := contract(i)
		mode, ok := contractModes[contract]
		if !ok {
			continue
		}
		root := r.Of(operand.Value).Root
		r.handed(operand, mode, func(access Access) {
			switch {
			case access.Place.Root != root && !isVariadic(operand.Value):
				access.Mode = Opaque | access.Mode&(Contents|Unseen) // the contract is not about what the operand carries
			case contract == knowledge.Extends:
				access.Place = access.Place.Then(place.State())
			case contract == knowledge.Appends && place.IsFull(operand.Value):
				access.Mode &^= Append
			}
			yield(access)
		})
	}
}

func isVariadic(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	return ok && ssaindex.IsVarargs(slice.X)
}

// restate puts fn's accesses in terms of a call's operands. It drops those
// through a parameter that has no operand.
func (r *Result) restate(accesses []Access, fn *ssa.Function, operands []Operand, limit horizon, yield sink) {
	r.restateWith(accesses, func(root ssa.Value) (int, bool) {
		param, ok := root.(*ssa.Parameter)
		if !ok || param.Parent() != fn {
			return 0, false
		}
		return slices.Index(fn.Params, param), true
	}, operands, limit, yield)
}

// An argument is an operand, with what is the same for all the accesses through it.
type argument struct {
	Operand
	base     Place
	reach    int // see [horizon]
	byValue  bool
	resolved bool
}

func (r *Result) restateWith(accesses []Access, parameter func(root ssa.Value) (int, bool), operands []Operand, limit horizon, yield sink) {
	if len(accesses) == 0 {
		return
	}
	args := make([]argument, len(operands)+1) // the last is for a parameter that has none
	argumentFor := func(p Place) *argument {
		if !p.IsValid() {
			return nil
		}
		i, ok := parameter(p.Root)
		if !ok {
			return nil
		}
		arg := &args[min(i, len(operands))]
		if !arg.resolved && i < len(operands) && operands[i].Value != nil {
			*arg = argument{operands[i], r.Of(operands[i].Value), math.MaxInt, place.IsAggregate(operands[i].Value.Type()), true}
			if limit != nil {
				arg.reach = limit(arg.base)
			}
		}
		return arg
	}
	restated := func(p Place) Place {
		switch arg := argumentFor(p); {
		case arg == nil:
			return p
		case arg.byValue && p.IsDirect(): // the callee's own copy
			return Place{}
		default:
			return r.Extend(arg.base, p.Path)
		}
	}
	var locks, restatedLocks []Place // neighbours mostly share theirs
	for _, access := range accesses {
		if arg := argumentFor(access.Place); arg != nil {
			if arg.Value != nil && isVariadic(arg.Value) && access.Is(Opaque|Library) {
				r.spread(access, arg.Operand, yield)
				continue
			}
			if access.Place.Depth() > arg.reach {
				continue
			}
			if access.Place, access.Handed = restated(access.Place), arg.Operand; !access.Place.IsValid() {
				continue
			}
		}
		if access.Stored != nil && argumentFor(*access.Stored) != nil {
			stored := restated(*access.Stored)
			access.Stored = &stored
		}
		if len(access.Locks) > 0 {
			if !slices.EqualFunc(locks, access.Locks, Place.Equal) {
				locks, restatedLocks = access.Locks, make([]Place, len(access.Locks))
				for i, lock := range locks {
					restatedLocks[i] = restated(lock)
				}
			}
			access.Locks = restatedLocks
		}
		yield(access)
	}
}

// spread applies an access to each of the variadic arguments that a wrapper passes on.
func (r *Result) spread(access Access, operand Operand, yield sink) {
	r.handed(operand, access.Mode&^Contents, func(each Access) {
		if each.Trail = access.Trail; len(access.Locks) > 0 {
			each.Locks = []Place{{}}
		}
		yield(each)
	})
}
