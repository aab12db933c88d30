// Package loopcapture defines an Analyzer that reports goroutines which share a
// variable or a buffer that their loop goes on changing.
//
// # Analyzer loopcapture
//
// loopcapture: report goroutines that share what their loop overwrites
//
// A goroutine that is started in a loop usually runs after the loop has moved
// on. If it captures a variable, or is handed a pointer or a slice, it sees what
// a later iteration put there: one item is processed twice and another never.
//
// Go 1.22 gave each iteration its own copy of the variables that a for clause
// declares. The check follows the version of each file. It also covers what Go
// 1.22 did not change: a variable declared above the loop, a struct that a
// decoder fills again, a request whose fields are set anew, and a buffer that
// Read, copy, Scanner.Scan or an append after [:0] refills.
//
// A goroutine can be started by a go statement, WaitGroup.Go, errgroup, an
// AfterFunc, a parallel subtest, a worker pool, or a helper in any package that
// does one of these. A pointer or slice that the loop sends on a channel, itself
// or through a helper, counts as handed to a goroutine.
//
// The loop can be elsewhere: in filepath.WalkDir or any helper that calls a
// function literal again and again, or in an iterator that yields one buffer each
// time. A Write method that hands its argument to a goroutine or a channel is
// reported too, since an [io.Writer] must not retain it.
//
// There is no finding if the loop waits for the goroutine's last use before it
// writes again, if the two touch different fields or different parts of a slice,
// if both are atomic or hold the same mutex, or if the write only initialises.
//
// # Wrong
//
// Each Accept replaces the connection that earlier handlers are about to use:
//
//	func serve(l net.Listener, handle func(net.Conn)) (err error) {
//		var conn net.Conn
//		for {
//			if conn, err = l.Accept(); err != nil {
//				return err
//			}
//			go func() { handle(conn) }()
//		}
//	}
//
// Each Read overwrites the packet of the last one:
//
//	func relay(r io.Reader, handle func([]byte)) {
//		buf := make([]byte, 1500)
//		for {
//			n, err := r.Read(buf)
//			if err != nil {
//				return
//			}
//			go handle(buf[:n])
//		}
//	}
//
// # Right
//
// Declare the variable in the loop:
//
//	func serve(l net.Listener, handle func(net.Conn)) error {
//		for {
//			conn, err := l.Accept()
//			if err != nil {
//				return err
//			}
//			go func() { handle(conn) }()
//		}
//	}
//
// Hand over a clone:
//
//	func relay(r io.Reader, handle func([]byte)) {
//		buf := make([]byte, 1500)
//		for {
//			n, err := r.Read(buf)
//			if err != nil {
//				return
//			}
//			go handle(slices.Clone(buf[:n]))
//		}
//	}
//
// # Fix
//
// A variable that a loop's header declares is copied at the top of the body, as
// Go 1.22 does, unless other code keeps a reference to it. Any other variable is
// copied, and a slice or map cloned, at a go statement or a group's Go, if the
// goroutine only reads it, and does so before it waits or calls other code.
//
// There is no fix where the goroutine may be meant to see a later value, as in a
// debounce: guard that with a mutex. Nor is there one for a buffer that goes to
// code which may write or keep it, for a value that holds a lock, or for a
// decoded one that holds slices, maps or pointers, which a copy would still
// share: declare those inside the loop.
//
// # Limits
//
// The check stays silent about:
//
//   - a function that is given to an interface method or to a func value that
//     may be one of many, which may or may not run it on another goroutine;
//   - deferred calls, and closures or pointers that are stored for later;
//   - a goroutine that is started before the loop, a write after it, and writes
//     that only goroutines make, which are sharedwrite's;
//   - values that are stale but guarded;
//   - elements and windows of a slice whose positions are computed;
//   - fields behind a pointer that the function did not allocate, unless each
//     iteration sets them just ahead of the start;
//   - the inner state of an object whose own methods start the goroutine;
//   - a goroutine that writes to a pipe or connection after its use, if the loop
//     then reads from one;
//   - a helper that waits for its goroutine on some of its paths, or keeps the
//     timer that it starts;
//   - what a test sends on a channel;
//   - writes by a function of another module, other than a method of a standard
//     interface such as [io.Reader] and the common decoders and SQL drivers.
//
// A wait with a timeout is no wait, if the loop goes on to the next iteration.
// One loop gets at most 100 findings for one variable.
package loopcapture
