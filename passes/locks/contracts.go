package locks

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// holdsByContract reports whether a function may be meant to return with the mutex held:
//
//	func (s *store) begin() error {
//		s.mu.Lock()
//		if s.closed {
//			s.mu.Unlock()
//			return errClosed
//		}
//		return nil // the caller unlocks
//	}
func (x *index) holdsByContract(f *extent, c class, exit *ssa.Return) bool {
	fn := exit.Parent()
	if ssaindex.IsMain(fn) {
		return true
	}
	// After a break, the code that follows the loop may release it.
	if ssaindex.IsLoopBody(fn) {
		return ssaindex.Fails(exit)
	}
	calls, open := x.values.Callers(fn)
	for _, call := range calls {
		if x.releasesAfter(call.Instr, c) {
			// The function has such a contract. It is broken only if this return is one of the failures.
			return !ssaindex.Fails(exit) || !x.hasFailure(f, fn)
		}
	}
	// Other code needs a way to tell the two kinds of return apart, and a way to release.
	return !ssaindex.Fails(exit) && len(exit.Results) > 0 && !f.mayReleaseOnSuccess() && (x.othersCanRelease(c) || open && x.importersCanRelease(c)) ||
		slices.ContainsFunc(exit.Results, func(result ssa.Value) bool { return x.ofFunc(result).mayRelease(c) })
}

// releasesAfter reports whether the caller, or the code that it returns to, may release what the call leaves held.
func (x *index) releasesAfter(call ssa.CallInstruction, c class) (found bool) {
	if _, isCall := call.(*ssa.Call); !isCall {
		return false
	}
	x.walk(call, func(instr ssa.Instruction) bool {
		s := x.stepOf(instr)
		found = found || s.mayRelease(c)
		return !found && !slices.Contains(s.holds, c)
	})
	return found
}

// holdsOnSuccess reports whether fn's results tell its callers if it has kept the mutex.
func (x *index) holdsOnSuccess(f *extent, fn *ssa.Function) bool {
	for exit := range f.heldExits {
		if len(exit.Results) == 0 || ssaindex.Fails(exit) {
			return false
		}
	}
	return f.released && x.hasFailure(f, fn) && !x.releasesOnSuccess(f, fn)
}

func (x *index) hasFailure(f *extent, fn *ssa.Function) bool {
	return x.anyReleasedExit(f, fn, ssaindex.Fails)
}

func (x *index) releasesOnSuccess(f *extent, fn *ssa.Function) bool {
	return x.anyReleasedExit(f, fn, func(exit *ssa.Return) bool { return ssaindex.Succeeds(exit) })
}

func (x *index) anyReleasedExit(f *extent, fn *ssa.Function, test func(*ssa.Return) bool) bool {
	for exit := range ssaindex.Instructions[*ssa.Return](fn) {
		follows := slices.ContainsFunc(f.acquires, func(acquire ssa.Instruction) bool { return ssaindex.Reaches(acquire, exit) })
		if follows && f.heldExits[exit] == nil && test(exit) {
			return true
		}
	}
	return false
}

// mayReleaseOnSuccess reports whether a return that is not sure to fail can follow a release.
// The results then do not tell a caller whether it holds the mutex.
func (f *extent) mayReleaseOnSuccess() (found bool) {
	for _, release := range f.matched {
		ssaindex.Walk(release, func(instr ssa.Instruction) bool {
			exit, returns := instr.(*ssa.Return)
			found = found || returns && !ssaindex.SurelyFails(exit)
			return !found && !slices.Contains(f.acquires, instr)
		})
	}
	return found
}

// isNeverReleased matches a function that locks a mutex to use the fields beside it, where no code could release it afterwards:
//
//	func (s *store) size() int { s.mu.Lock(); return len(s.items) }
//
// One that uses nothing is a wrapper, and one that waits for the last users means to shut all others out.
func (x *index) isNeverReleased(c class, acquire ssa.Instruction) (uses bool) {
	_, mutex := lockOp(acquire.(ssa.CallInstruction).Common())
	if mutex == nil || acquire.Parent().Parent() != nil || x.othersCanRelease(c) || x.importersCanRelease(c) {
		return false
	}
	owner, _ := ssaindex.FieldOf(mutex)
	if owner == nil || x.census().handed[c] {
		return false
	}
	// One that a function has taken out of a list, to destroy it, may be meant to stay locked.
	if _, given := x.places.Of(owner).Root.(*ssa.Parameter); !given {
		return false
	}
	waits := false
	x.walk(acquire, func(instr ssa.Instruction) bool {
		if address, ok := instr.(*ssa.FieldAddr); ok && classOf(address) != c {
			uses = uses || x.places.Of(address.X).Equal(x.places.Of(owner))
		}
		waits = waits || isWait(instr)
		return !waits
	})
	return uses && !waits
}

// othersCanRelease reports whether some function releases the mutex without taking it.
func (x *index) othersCanRelease(c class) bool {
	return c == anyClass || x.census().orphaned[c]
}

func (x *index) importersCanRelease(c class) bool {
	return token.IsExported(string(c[strings.LastIndexByte(string(c), '.')+1:])) && x.pass.Pkg.Name() != "main"
}
