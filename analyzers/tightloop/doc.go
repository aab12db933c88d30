// Package tightloop defines an Analyzer that reports loops with no cooperative
// preemption point.
//
// # Analyzer tightloop
//
// tightloop: report loops that never let the scheduler in
//
// Go takes the processor from a running goroutine in two ways: at the stack
// check that begins most functions, and by a signal. A loop with no stack check
// depends on the signal. Where there is none (GODEBUG=asyncpreemptoff=1, plan9,
// wasm), the goroutines queued behind it never run, and the next garbage
// collection stops the whole program. With signals, a waiting loop still wastes
// a 10 ms time slice whenever the goroutine that it waits for is not running.
//
// A call in the source is not enough. The check follows each pass as the
// compiler will build it for the target: inlined functions, small leaf
// functions, atomics and the fast paths of sync.Mutex have no stack check. On
// wasm no time slice ever expires, so only a real yield or park counts.
//
// A loop is reported if it can repeat with no such point and
//
//   - it is endless: it has no exit, nothing in it changes its exit test, or
//     its counter wraps round; or
//   - it waits for another goroutine: a flag, an atomic, a spin lock, a poll
//     under a mutex; or
//   - it has a constant count of 10^9 or more, inner loops and the arguments
//     of calls in the same package included.
//
// Loops that end by their own progress are not reported: counted loops, walks,
// searches and lock-free retries.
//
// # Wrong
//
//	func wait(done *atomic.Bool) {
//		for !done.Load() {
//		}
//	}
//
// # Right
//
// Block until the other goroutine is ready:
//
//	func wait(done <-chan struct{}) {
//		<-done
//	}
//
// Where the wait is known to be short, yield:
//
//	func wait(done *atomic.Bool) {
//		for !done.Load() {
//			runtime.Gosched()
//		}
//	}
//
// # Fix
//
// A loop that does nothing but wait gets a call of runtime.Gosched, if other code
// can write what it polls; a yield would only hide a wait that cannot end. There
// is no fix for a loop that works, which a yield in each iteration would slow,
// under a directive such as //go:norace, or in a package that pins goroutines.
//
// # Options
//
// -tightloop.all also lists the loops with no preemption point whose length
// depends on their input, for those who audit latency.
//
// # Limits
//
// A call through an interface or a func value counts as a preemption point,
// unless the package shows every target and one of them has none. So does a
// function that is too near a limit of the compiler to call, and ranging over
// an iterator of another package. The model is of a default build: -race, -gcflags and
// profile-guided optimisation change what is inlined.
//
// The check does not know the program's invariants. It takes a switch with no
// default to be exhaustive, and it passes over a loop with more than 32 paths or
// 1,000 operations (256 and 8,000 if it synchronises). A function of more than 4 MiB is named as skipped.
package tightloop
