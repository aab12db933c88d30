// Package nosplitloop defines an Analyzer that reports loops that refuse both
// kinds of preemption.
//
// # Analyzer nosplitloop
//
// nosplitloop: report loops that even a signal cannot preempt
//
// The runtime stops a loop that has no preemption point by sending its thread a
// signal. It gives up if the signal finds the goroutine in a //go:nosplit
// function, or pinned by procPin. Such a loop hangs the program under default
// settings: at once if it holds the only processor, and else at the next
// garbage collection.
//
// The check reports the loops that tightloop describes (endless, waiting for
// another goroutine, or with a huge constant count) when they are compiled into
// a nosplit function, or run between procPin and procUnpin, where not even a
// real call is a preemption point. A loop gets one of the two findings.
//
// What counts is the function that the loop is compiled into. A normal function
// that is inlined into a nosplit one is affected; if it comes from another
// package, the finding is at the call. A small unexported nosplit function that
// is always inlined into normal code loses its directive, and gets tightloop.
//
// # Wrong
//
//	//go:nosplit
//	//go:noinline
//	func await(ready *atomic.Bool) {
//		for !ready.Load() {
//		}
//	}
//
// # Right
//
// Drop the directive and yield. Under a pin, call procUnpin before the yield:
// yielding while pinned crashes the runtime.
//
//	func await(ready *atomic.Bool) {
//		for !ready.Load() {
//			runtime.Gosched()
//		}
//	}
//
// # Limits
//
// Those of tightloop apply. A package cannot see its importers, so a small
// exported nosplit function is reported "unless inlined". A pin is followed
// through the functions of one package and through exported wrappers of procPin.
// Package runtime and internal/runtime are the scheduler, and are not checked.
// There is no automatic fix, because the directive or the pin may be needed.
package nosplitloop
