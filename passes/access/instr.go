package access

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/place"
)

// A Mode says how memory is accessed. The zero Mode is a plain read.
type Mode uint16

const (
	Write    Mode = 1 << iota
	Append        // it writes past the end of the slice, if there is room
	Atomic        // by package sync or sync/atomic
	Opaque        // unseen code gets the place, and may use any part of it
	Contents      // through a slice or a map
	Lazy          // a write that happens only while the place is zero
	Library       // known from a contract, not from a body
	Callback      // in a closure that is handed on, and runs at some other time
	Async         // on a goroutine that may outlive the instruction
)

// An Access is a read or a write of a place.
type Access struct {
	Place Place
	Mode  Mode
	Locks []Place // that may be held; the zero Place stands for a lock that has no name here
	Trail *Trail

	// Stored is the slice that a write stores, if it stores one.
	Stored Place
	// Handed is the operand through which the place was last passed on, if it was.
	Handed Operand
}

// Is reports whether the access has any of the given modes.
func (a Access) Is(modes Mode) bool { return a.Mode&modes != 0 }

// An Operand is a value as an instruction uses it. For a call, Index counts the
// receiver first.
type Operand struct {
	Instr ssa.Instruction
	Index int
	Value ssa.Value
}

// A Trail is the chain of instructions that leads to an access, outermost first.
type Trail struct {
	Instr ssa.Instruction
	Next  *Trail
}

// Instrs returns the chain as a slice.
func (t *Trail) Instrs() []ssa.Instruction {
	var instrs []ssa.Instruction
	for ; t != nil; t = t.Next {
		instrs = append(instrs, t.Instr)
	}
	return instrs
}

// Accesses returns what an instruction does to memory, itself or through the
// functions that it calls and the goroutines that it starts.
func (r *Result) Accesses(instr ssa.Instruction) []Access {
	own := r.own(instr)
	var starts []*conc.Start
	if r.mayStart(instr, own) {
		starts = r.startsAt(instr)
	}
	var accesses []Access
	if _, ok := instr.(*ssa.Go); !ok {
		for _, access := range own {
			if access.Is(Async) && len(starts) == 0 {
				access.Mode ^= Async // the callee waits for its goroutine
				access.Mode |= Callback
			}
			if !access.Is(Async) {
				accesses = append(accesses, r.placed(access, instr))
			}
		}
	}
	for _, start := range starts {
		for _, use := range r.Uses(start) {
			use.Mode |= Async
			use.Trail = &Trail{instr, use.Trail}
			accesses = append(accesses, use)
		}
	}
	return accesses
}

// placed adds what instr's surroundings say about one of its accesses.
func (r *Result) placed(access Access, instr ssa.Instruction) Access {
	access.Trail = &Trail{instr, access.Trail}
	if held := r.locksAt(instr); len(held) > 0 {
		access.Locks = append(held[:len(held):len(held)], access.Locks...)
	}
	if access.Is(Write) && r.isLazy(instr, access.Place) {
		access.Mode |= Lazy
	}
	return access
}

// mayStart spares package conc the question where no goroutine can have
// accesses that matter: none is in own, and no closure is handed on.
func (r *Result) mayStart(instr ssa.Instruction, own []Access) bool {
	if _, ok := instr.(*ssa.Go); ok {
		return true
	}
	if send, ok := instr.(*ssa.Send); ok {
		return r.Closure(send.X) != nil
	}
	_, builds := instr.(*ssa.MakeClosure)
	return !builds && slices.ContainsFunc(own, func(access Access) bool { return access.Is(Async | Callback) })
}

func (r *Result) startsAt(instr ssa.Instruction) []*conc.Start {
	fn := instr.Parent()
	if r.starts[fn] == nil {
		r.starts[fn] = map[ssa.Instruction][]*conc.Start{}
		for _, start := range r.spawn.Starts(fn, func(ssa.Instruction) bool { return true }) {
			r.starts[fn][start.Instr] = append(r.starts[fn][start.Instr], start)
		}
	}
	return r.starts[fn][instr]
}

// Uses returns the accesses of the goroutine that start starts. Their trails
// begin on that goroutine, or in the helper that starts it.
func (r *Result) Uses(start *conc.Start) []Access {
	var uses []Access
	_, direct := start.Instr.(*ssa.Go)
	for _, access := range r.own(start.Instr) {
		if direct || access.Is(Async) && isMadeBy(access, start) {
			uses = append(uses, access)
		}
	}
	return r.withCarried(append(uses, r.handedRuns(start, uses)...))
}

// isMadeBy tells one of a callee's goroutines from the others.
func isMadeBy(access Access, start *conc.Start) bool {
	for t := access.Trail; t != nil; t = t.Next {
		if t.Instr == start.Origin || slices.ContainsFunc(start.Runs, func(run conc.Run) bool { return run.Func == t.Instr.Parent() }) {
			return true
		}
	}
	return start.Origin == start.Instr
}

// Sent returns the accesses of whoever receives a value.
func (r *Result) Sent(value Operand) []Access { return r.handed(value, Opaque) }

// handedRuns returns the accesses of the func values that the goroutine runs.
func (r *Result) handedRuns(start *conc.Start, known []Access) []Access {
	seen := map[*ssa.Function]bool{}
	for _, access := range known {
		for t := access.Trail; t != nil && !access.Is(Callback); t = t.Next {
			seen[t.Instr.Parent()] = true
		}
	}
	var uses []Access
	for _, run := range start.Runs {
		if seen[run.Func] {
			continue
		}
		accesses := r.restate(r.summary(run.Func), run.Func, nil)
		if run.Closure != nil {
			accesses = r.closureAccesses(run.Closure, nil)
		}
		if call := factoryCall(start.Instr, run.Func.Parent()); call != nil {
			accesses = r.restate(accesses, run.Func.Parent(), r.operands(call))
		}
		uses = append(uses, accesses...)
	}
	return uses
}

// factoryCall returns the call of factory that gives instr one of its operands.
func factoryCall(instr ssa.Instruction, factory *ssa.Function) *ssa.Call {
	for _, operand := range instr.Operands(nil) {
		if call, ok := (*operand).(*ssa.Call); ok && factory != nil && originOf(call.Call.StaticCallee()) == factory {
			return call
		}
	}
	return nil
}

// withCarried adds the places that uses reach through a value which was built
// to carry them, as in go handle(&packet{data: buf[:n]}).
func (r *Result) withCarried(uses []Access) []Access {
	for _, use := range uses {
		if carried := r.Carried(use.Place); carried.IsValid() && carried.Root != use.Place.Root {
			use.Place = carried
			uses = append(uses, use)
		}
	}
	return uses
}

// own returns the accesses of instr as its operands alone determine them.
func (r *Result) own(instr ssa.Instruction) []Access {
	everyKey := Step{Kind: Index, Hi: End}
	switch instr := instr.(type) {
	case *ssa.UnOp:
		if instr.Op == token.MUL {
			return r.direct(instr.X, 0)
		}
	case *ssa.Store:
		accesses := r.direct(instr.Addr, Write)
		if len(accesses) > 0 && place.IsSlice(instr.Val.Type()) {
			accesses[0].Stored = r.Of(instr.Val)
		}
		return accesses
	case *ssa.MapUpdate:
		return r.direct(instr.Map, Write, everyKey)
	case *ssa.Lookup:
		return r.direct(instr.X, 0, everyKey)
	case *ssa.Range:
		return r.direct(instr.X, 0, everyKey)
	case *ssa.Convert:
		if place.IsSlice(instr.X.Type()) {
			return r.direct(instr.X, 0)
		}
	case *ssa.Send:
		return r.Sent(Operand{instr, 0, instr.X})
	case *ssa.MakeClosure:
		if isHandedOn(instr) {
			return with(Callback, r.closureAccesses(instr, nil))
		}
	case ssa.CallInstruction:
		return r.called(instr)
	}
	return nil
}

func (r *Result) direct(ref ssa.Value, mode Mode, steps ...Step) []Access {
	if !place.IsReference(ref.Type()) {
		return nil
	}
	at := r.Of(ref).Then(steps...)
	if !at.IsValid() {
		return nil
	}
	return []Access{{Place: at, Mode: mode | contentsMode(ref)}}
}

// handed returns the accesses of code that does the same to all it is given.
func (r *Result) handed(operand Operand, mode Mode) []Access {
	var accesses []Access
	for _, referent := range r.Referents(operand.Value) {
		accesses = append(accesses, Access{Place: referent.Place, Mode: mode | contentsMode(referent.Value), Handed: operand})
	}
	return accesses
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

func isHandedOn(closure *ssa.MakeClosure) bool {
	for _, user := range *closure.Referrers() {
		switch user.(type) {
		case ssa.CallInstruction, *ssa.DebugRef: // the call accounts for it
		default:
			return true
		}
	}
	return false
}

func with(mode Mode, accesses []Access) []Access {
	for i := range accesses {
		accesses[i].Mode |= mode
	}
	return accesses
}
