// Package gcstall defines an Analyzer that reports uninterruptible work whose
// length grows with the input.
//
// # Analyzer gcstall
//
// gcstall: report long work that holds up garbage collection
//
// A garbage collection starts and ends by stopping every goroutine. The runtime
// cannot stop one that is in assembly or in a //go:nosplit function, so all the
// others wait until it gets out. If the length of that work depends on the input,
// so does the pause of the whole program, under default settings.
//
// The check reports two forms of such work:
//
//   - a call that hands a slice, a string or a count of unbounded size to an
//     assembly function that loops;
//   - a loop over an input of unbounded size that is compiled into a nosplit
//     function, and has no preemption point.
//
// A size is unbounded if it comes from a parameter that other modules can pass, a whole
// file or stream, or a parsed number, or is a constant above 8 MiB, and nothing
// limits it on the way. It is followed through the calls, variables and fields of
// one package. So input that is cut into chunks or read through io.LimitReader is
// not reported, nor is an unexported wrapper whose callers all bound it.
//
// Only the module that owns the assembly gets a finding, since that is where the
// work is best cut. A program that hashes a file with crypto/sha512 gets none.
// Each assembly function is reported once, at the first such call. One that only copies,
// compares or searches with vector instructions is not: it runs at the speed of memory.
//
// # Wrong
//
//	//go:nosplit
//	//go:noinline
//	func sum(p []byte) (total int) {
//		for _, b := range p {
//			total += int(b)
//		}
//		return total
//	}
//
//	func sumFile(name string) (int, error) {
//		data, err := os.ReadFile(name)
//		return sum(data), err
//	}
//
// # Right
//
// Work in chunks, and pass each through a function that is not inlined. Its stack
// check is the preemption point: a signal seldom hits the few instructions between
// two calls of assembly.
//
//	//go:nosplit
//	//go:noinline
//	func sum(p []byte) (total int) {
//		for _, b := range p {
//			total += int(b)
//		}
//		return total
//	}
//
//	//go:noinline
//	func sumChunk(p []byte) int { return sum(p) }
//
//	func sumFile(name string) (total int, err error) {
//		data, err := os.ReadFile(name)
//		for len(data) > 0 {
//			n := min(len(data), 64<<10)
//			total += sumChunk(data[:n])
//			data = data[n:]
//		}
//		return total, err
//	}
//
// # Limits
//
// A finding says that a large input can stall the program, not that one arrives.
// A package cannot see its importers, so an exported function is reported even if
// all of them pass little. Assembly is read only for a backward branch, its kinds of
// instructions and the lengths that it loads. That it stops early is seen from the
// loop that goes on with the rest.
//
// A call is not judged if its size cannot be followed, as the result of another
// package's function and the parameters of an internal package cannot, or not in
// 4,000 steps. Neither are rows and other pieces whose size importers choose, input
// that another function may refuse for its size, nor chunks with no stack check between them.
//
// Exported assembly of another module, test files, and the runtime's own copying
// and clearing are not checked. There is no automatic fix, because only the author
// knows where the work may be cut.
package gcstall
