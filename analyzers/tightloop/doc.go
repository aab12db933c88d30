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
// A loop is not judged, and so not reported, if
//
//   - it makes a call through an interface or a func value whose targets the package
//     does not all show, or whose target without a preemption point is a default that
//     other code replaces;
//   - it calls a function that is too near a limit of the compiler to call;
//   - it repeats only in a state that the program is not seen to reach, such as a
//     value that no case of a switch names, or a hook that is never nil;
//   - it is in a test, and spins beside the code under test until it is told to stop;
//   - it has more than 32 paths or 1,000 operations (256 and 8,000 if it synchronises),
//     not counting branches that only compute. A function of more than 4 MiB is named as skipped;
//   - a profile guides the build (default.pgo, or -pgo in GOFLAGS), and the loop's
//     only preemption points are calls that it could have inlined.
//
// The model is of a default build: -race and -gcflags change what is inlined. A wait
// over an endless iterator of another package is reported by busywait.
package tightloop
