package locks

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// An extent is where one function may hold a mutex of one class. It ignores conditions.
type extent struct {
	acquires []ssa.Instruction
	under    map[ssa.Instruction][]*step // by acquisition, the steps that may run while it is held
	// heldExits has, for each return, the acquisitions that it may not release.
	heldExits map[*ssa.Return][]ssa.Instruction
	matched   []ssa.Instruction // the releases that follow an acquisition
	orphans   []ssa.Instruction // releases that no acquisition need come before
	released  bool              // some path releases what it has taken

	entersHeld     bool // it takes the mutex back for its caller
	releasesByFlag bool // its orphans all follow an acquisition on some path
	handsOff       bool // a goroutine or a stored func may release it
}

func (x *index) extentOf(fn *ssa.Function, steps []step, c class) *extent {
	f := &extent{under: map[ssa.Instruction][]*step{}, heldExits: map[*ssa.Return][]ssa.Instruction{}}
	at := make(map[ssa.Instruction]*step, len(steps))
	var deferred []ssa.Instruction
	for i, s := range steps {
		at[s.instr] = &steps[i]
		switch s.instr.(type) {
		case *ssa.Go, *ssa.MakeClosure:
			f.handsOff = f.handsOff || s.mayRelease(c)
		case *ssa.Defer:
			if s.mayRelease(c) {
				deferred = append(deferred, s.instr)
			}
		default:
			if slices.Contains(s.holds, c) {
				f.acquires = append(f.acquires, s.instr)
				if call, ok := s.instr.(*ssa.Call); ok && call.Call.StaticCallee() != nil && returnsRelease(call.Call.StaticCallee()) {
					f.handsOff = f.handsOff || !isOnlyCalled(call)
				}
			}
		}
	}
	f.handsOff = f.handsOff || len(f.acquires) > 0 && givesAway(fn, c)
	releases := func(instr ssa.Instruction) bool {
		_, isCall := instr.(*ssa.Call)
		return isCall && at[instr] != nil && at[instr].mayRelease(c)
	}

	matched := map[ssa.Instruction]bool{}
	for _, acquire := range f.acquires {
		x.walk(acquire, func(instr ssa.Instruction) bool {
			if s, ok := at[instr]; ok {
				f.under[acquire] = append(f.under[acquire], s)
			}
			if releases(instr) || slices.Contains(deferred, instr) {
				matched[instr], f.released = true, true
			}
			return !releases(instr)
		})
		// defer mu.Unlock(); mu.Lock()
		if slices.ContainsFunc(deferred, func(d ssa.Instruction) bool { return ssaindex.Reaches(d, acquire) && !ssaindex.Reaches(acquire, d) }) {
			f.released = true
			for _, d := range deferred {
				matched[d] = true
			}
			continue
		}
		x.walk(acquire, func(instr ssa.Instruction) bool {
			if exit, ok := instr.(*ssa.Return); ok {
				f.heldExits[exit] = append(f.heldExits[exit], acquire)
			}
			return !releases(instr) && !slices.Contains(deferred, instr)
		})
	}

	for _, s := range steps {
		if matched[s.instr] {
			f.matched = append(f.matched, s.instr)
		}
	}
	f.releasesByFlag = true
	first := fn.Blocks[0].Instrs[0]
	visit := func(instr ssa.Instruction) bool {
		if releases(instr) || slices.Contains(deferred, instr) {
			f.orphans = append(f.orphans, instr)
			f.releasesByFlag = f.releasesByFlag && matched[instr]
			f.entersHeld = f.entersHeld || releases(instr) && slices.ContainsFunc(f.acquires, func(acquire ssa.Instruction) bool {
				return ssaindex.Reaches(instr, acquire) && (!matched[instr] || len(f.heldExits) > 0 && !x.precedes(f.acquires, instr))
			})
		}
		return !slices.Contains(f.acquires, instr)
	}
	if visit(first) {
		x.walk(first, visit)
	}
	return f
}

// givesAway matches a function that puts the mutex in a new object, whose methods can release it by another name:
//
//	s.mu.Lock()
//	return &cursor{mu: &s.mu}
func givesAway(fn *ssa.Function, c class) bool {
	for store := range ssaindex.Instructions[*ssa.Store](fn) {
		if object, field := ssaindex.FieldOf(store.Addr); field != nil && c != anyClass && classOf(store.Val) == c {
			if _, isNew := object.(*ssa.Alloc); isNew {
				return true
			}
		}
	}
	return false
}

// exitsHolding returns the returns that may not release an acquisition, in the order of their blocks.
func (f *extent) exitsHolding(acquire ssa.Instruction) (exits []*ssa.Return) {
	for exit, held := range f.heldExits {
		if slices.Contains(held, acquire) {
			exits = append(exits, exit)
		}
	}
	slices.SortFunc(exits, func(a, b *ssa.Return) int { return a.Block().Index - b.Block().Index })
	return exits
}

// alwaysHolds matches a wrapper of Lock.
func (f *extent) alwaysHolds(fn *ssa.Function) bool {
	for exit := range ssaindex.Instructions[*ssa.Return](fn) {
		if exit.Block() != fn.Recover && !slices.ContainsFunc(f.heldExits[exit], func(acquire ssa.Instruction) bool { return ssaindex.Precedes(acquire, exit) }) {
			return false
		}
	}
	return !f.released
}

// precedes reports whether one of the instructions stands before instr in the source.
func (x *index) precedes(instrs []ssa.Instruction, instr ssa.Instruction) bool {
	return slices.ContainsFunc(instrs, func(other ssa.Instruction) bool { return other.Pos() < instr.Pos() })
}

// walk is [ssaindex.Walk] that stops at calls which never return.
func (x *index) walk(from ssa.Instruction, visit func(ssa.Instruction) bool) {
	ssaindex.Walk(from, func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		return !(ok && x.halts(call)) && visit(instr)
	})
}

func (x *index) halts(call *ssa.Call) bool {
	halts, known := x.halting[call]
	if !known {
		halts = x.library.Halts(&call.Call)
		x.halting[call] = halts
	}
	return halts
}
