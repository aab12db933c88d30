package access

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/place"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A sink takes accesses one at a time. Most are dropped or repeat an earlier
// one, so none is stored, or given its trail, until a sink wants it.
type sink func(Access)

func (yield sink) with(mode Mode) sink {
	return func(access Access) {
		access.Mode |= mode
		yield(access)
	}
}

// A horizon says how many references beyond a place can be of interest, or -1
// if not even the place is. A nil horizon has no limit.
type horizon func(Place) int

// all yields what an instruction does, itself or through the functions that it
// calls and the goroutines that it starts. Trails begin below the instruction.
func (r *Result) all(instr ssa.Instruction, limit horizon, yield sink) {
	var launches []conc.Launch
	switch instr.(type) {
	case ssa.CallInstruction, *ssa.Send:
		launches = r.goroutines.Launches(instr)
	}
	if len(launches) > 0 {
		r.launched(instr, launches, limit, yield, yield.with(Async))
	} else if _, starts := instr.(*ssa.Go); !starts {
		r.own(instr, limit, func(access Access) {
			if access.Is(Async) { // the callee waits for its goroutine
				access.Mode = access.Mode&^Async | Callback
			}
			yield(access)
		})
	}
}

// launched divides the accesses of an instruction between its own goroutine,
// whose sink may be nil, and some that it starts.
func (r *Result) launched(instr ssa.Instruction, launches []conc.Launch, limit horizon, sync, async sink) {
	// go handle(&packet{data: buf[:n]}) reaches buf through a value that was built to carry it.
	use := func(access Access) {
		async(access)
		if _, built := access.Place.Root.(*ssa.Alloc); built && !access.Place.IsDirect() {
			if carried := r.Carried(access.Place); carried.IsValid() && carried.Root != access.Place.Root {
				access.Place = carried
				async(access)
			}
		}
	}
	_, direct := instr.(*ssa.Go)
	origins, runs, visited := map[ssa.Instruction]bool{}, map[*ssa.Function]bool{}, map[*ssa.Function]bool{}
	for _, launch := range launches {
		origins[launch.Origin] = true
		for _, run := range launch.Runs {
			runs[run.Func] = true
		}
	}
	// A callee may start several goroutines, and wait for some.
	isLaunched := func(t *Trail) bool {
		for ; t != nil; t = t.Next {
			if origins[t.Instr] || runs[t.Instr.Parent()] {
				return true
			}
		}
		return origins[instr]
	}
	r.own(instr, limit, func(access Access) {
		if direct || access.Is(Async) && isLaunched(access.Trail) {
			for t := access.Trail; t != nil && !access.Is(Callback); t = t.Next {
				if runs[t.Instr.Parent()] {
					visited[t.Instr.Parent()] = true
				}
			}
			use(access)
		} else if sync != nil && !access.Is(Async) {
			sync(access)
		}
	})
	done := map[conc.Run]bool{}
	for _, launch := range launches {
		for _, run := range launch.Runs {
			if !visited[run.Func] && !done[run] {
				done[run] = true
				r.handedRun(instr, run, limit, use)
			}
		}
	}
}

// handedRun yields the accesses of a func value that a goroutine runs, if it
// is one that the instruction hands over and not a helper's own.
func (r *Result) handedRun(instr ssa.Instruction, run conc.Run, limit horizon, yield sink) {
	accesses := func(yield sink) {
		if run.Closure != nil {
			r.closure(run.Closure, nil, limit, yield)
		} else {
			r.restate(r.summaries.Of(run.Func), run.Func, nil, limit, yield)
		}
	}
	// c := dial(); c.OnError(func() { ... }): the heap does not know that the literal comes later.
	if run.Closure != nil && run.Closure.Parent() == instr.Parent() && ssaindex.Precedes(instr, run.Closure) {
		return
	}
	_, direct := instr.(*ssa.Go)
	for _, operand := range instr.Operands(nil) {
		// pool.Submit(newTask(buf))
		if call, ok := (*operand).(*ssa.Call); ok && run.Func.Parent() != nil && r.program().Body(call.Call.Value) == run.Func.Parent() {
			var inner []Access
			limit = nil
			accesses(func(access Access) { inner = append(inner, access) })
			r.restate(inner, run.Func.Parent(), operandsOf(call), nil, yield)
			return
		}
		direct = direct || *operand == run.Func
	}
	maker := run.Func
	if run.Closure != nil {
		maker = run.Closure.Parent()
	}
	if direct || ssaindex.Outermost(maker) == ssaindex.Outermost(instr.Parent()) {
		accesses(yield)
	}
}

// own yields the accesses of instr as its operands alone determine them.
func (r *Result) own(instr ssa.Instruction, limit horizon, yield sink) {
	everyKey := Step{Kind: Index, Hi: End}
	direct := func(ref ssa.Value, mode Mode, stored *Place, steps ...Step) {
		if place.IsReference(ref.Type()) {
			if at := r.Of(ref).Then(steps...); at.IsValid() {
				yield(Access{Place: at, Mode: mode | contentsMode(ref), Stored: stored})
			}
		}
	}
	switch instr := instr.(type) {
	case *ssa.UnOp:
		if instr.Op == token.MUL {
			direct(instr.X, 0, nil)
		}
	case *ssa.Store:
		var stored *Place
		if place.IsSlice(instr.Val.Type()) {
			slice := r.Of(instr.Val)
			stored = &slice
		}
		direct(instr.Addr, Write, stored)
	case *ssa.MapUpdate:
		direct(instr.Map, Write, nil, everyKey)
	case *ssa.Lookup:
		direct(instr.X, 0, nil, everyKey)
	case *ssa.Range:
		direct(instr.X, 0, nil, everyKey)
	case *ssa.Convert:
		if place.IsSlice(instr.X.Type()) {
			direct(instr.X, 0, nil)
		}
	case *ssa.Send, *ssa.Select:
		for _, value := range Sends(instr) {
			r.handed(value, Opaque|Sent, yield)
		}
	case *ssa.MakeClosure:
		// A call accounts for the closures among its operands.
		if slices.ContainsFunc(*instr.Referrers(), func(user ssa.Instruction) bool { _, calls := user.(ssa.CallInstruction); return !calls }) {
			r.closure(instr, nil, limit, yield.with(Callback))
		}
	case ssa.CallInstruction:
		r.called(instr, limit, yield)
	}
}

// Sends returns the values that a send or a select offers.
func Sends(instr ssa.Instruction) (values []Operand) {
	switch instr := instr.(type) {
	case *ssa.Send:
		return []Operand{{instr, 0, instr.X}}
	case *ssa.Select:
		for i, state := range instr.States {
			if state.Send != nil {
				values = append(values, Operand{instr, i, state.Send})
			}
		}
	}
	return values
}

// handed yields the accesses of code that does the same to all it is given.
func (r *Result) handed(operand Operand, mode Mode, yield sink) {
	if !place.IsShareable(operand.Value.Type()) {
		return
	}
	for _, referent := range r.Referents(operand.Value) {
		yield(Access{Place: referent.Place, Mode: mode | contentsMode(referent.Value), Handed: operand})
	}
}

// contentsMode tells whether ref is a slice or a map, or points into a slice.
func contentsMode(ref ssa.Value) Mode {
	switch addr := ref.(type) {
	case *ssa.FieldAddr:
		return contentsMode(addr.X)
	case *ssa.IndexAddr:
		return contentsMode(addr.X)
	}
	switch ref.Type().Underlying().(type) {
	case *types.Slice, *types.Map:
		return Contents
	}
	return 0
}

// A setting is what the surroundings of an instruction say about its accesses.
type setting struct {
	instr ssa.Instruction
	held  []Place
	zeros func() []Place // the places that were found to be zero or empty on the way here
}

func (r *Result) at(instr ssa.Instruction) setting {
	var zeros []Place
	known := false
	return setting{instr, r.locksAt(instr), func() []Place {
		if !known {
			zeros, known = r.zerosAt(instr.Block()), true
		}
		return zeros
	}}
}

func (s setting) mode(access Access) Mode {
	if access.Mode&(Write|Async) == Write && slices.ContainsFunc(s.zeros(), access.Place.Overlaps) {
		return access.Mode | Lazy
	}
	return access.Mode
}

// place puts the instruction at the head of an access's trail, with its locks.
func (s setting) place(access Access) Access {
	access.Trail, access.Mode = &Trail{s.instr, access.Trail}, s.mode(access)
	if len(s.held) > 0 && !access.Is(Async) {
		access.Locks = append(slices.Clip(s.held), access.Locks...)
	}
	return access
}

// zerosAt returns the places that guard a block as in:
//
//	if s.cache == nil {
//		s.cache = load()
//	}
func (r *Result) zerosAt(block *ssa.BasicBlock) (zeros []Place) {
	for guard := range ssaindex.Guards(block) {
		tested, other, ok := guard.Equality()
		if c, constant := other.(*ssa.Const); !ok || !constant || c.Value != nil && c.Value.String() != "0" && c.Value.String() != `""` {
			continue
		}
		if of := ssaindex.LengthOperand(tested); of != nil {
			tested = of
		}
		if load, ok := tested.(*ssa.UnOp); ok && load.Op == token.MUL {
			zeros = append(zeros, r.Of(load.X))
		}
	}
	return zeros
}
