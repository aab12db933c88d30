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
	if fn.Name() == "main" && fn.Pkg.Pkg.Name() == "main" {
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
	return !ssaindex.Fails(exit) && len(exit.Results) > 0 && !x.releasesOnSuccess(f, fn) && (x.othersCanRelease(c) || open && x.importersCanRelease(c)) ||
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

// othersCanRelease reports whether some function releases the mutex without taking it.
func (x *index) othersCanRelease(c class) bool {
	return c == anyClass || x.census().orphaned[c]
}

func (x *index) importersCanRelease(c class) bool {
	return token.IsExported(string(c[strings.LastIndexByte(string(c), '.')+1:])) && x.pass.Pkg.Name() != "main"
}
