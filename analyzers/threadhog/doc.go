// Package threadhog defines an Analyzer that reports loops which start any
// number of goroutines that each hold an operating system thread.
//
// # Analyzer threadhog
//
// threadhog: report unlimited goroutines that each hold a thread
//
// A goroutine that waits for a channel, a mutex, a timer or the network is
// parked, and costs a few kilobytes. One that waits in a C function, for a file
// or for a child process keeps its thread, and the scheduler makes another to
// run the rest. With a goroutine for each item, a large input or a slow disk
// means a thread for each item. At 10,000 threads the runtime ends the program
// with "thread exhaustion", and a container's limit may end it long before.
//
// The check reports the start of a goroutine in a loop when both hold:
//
//   - On its usual path the goroutine calls C, opens, reads or stats a file by
//     name, syncs or locks one, waits for a child process, makes a blocking call
//     of package syscall or x/sys, or waits while it is locked to its thread. The
//     call may be in a helper, in any package of the user's.
//   - The number of rounds depends on input, or is a constant above 100 (in a
//     test, 10,000 or more), and nothing limits how many run at once.
//
// The check is off by default; turn it on with -checks=default,threadhog. It
// cannot tell a list that grows with the input from one that is short by design,
// such as a store's partitions, and about half of its findings on real code are
// over such lists.
//
// A semaphore, a mutex around the call, a pool of workers, errgroup's SetLimit,
// a wait in each round, a count that comes from the number of CPUs, and pacing
// by a ticker or a sleep all count as limits.
//
// # Wrong
//
//	func load(paths []string) [][]byte {
//		files := make([][]byte, len(paths))
//		var wg sync.WaitGroup
//		for i, path := range paths {
//			wg.Go(func() { files[i], _ = os.ReadFile(path) })
//		}
//		wg.Wait()
//		return files
//	}
//
// # Right
//
//	func load(paths []string) [][]byte {
//		files := make([][]byte, len(paths))
//		slots := make(chan struct{}, 16)
//		var wg sync.WaitGroup
//		for i, path := range paths {
//			slots <- struct{}{}
//			wg.Go(func() {
//				defer func() { <-slots }()
//				files[i], _ = os.ReadFile(path)
//			})
//		}
//		wg.Wait()
//		return files
//	}
//
// # Limits
//
// The check cannot know how long a list gets, or how long a C function takes.
// Where a list is short by design, say so in a suppression comment. There is no
// automatic fix, because the right limit depends on the work.
//
// It does not judge:
//
//   - calls through an interface with several targets, and blocking calls inside other modules, such
//     as a database driver that uses cgo;
//   - reads and writes of an open *os.File, which may be a pipe;
//   - file access by the handlers of an accept loop or a queue, or to a file
//     that is the same in each round;
//   - a count or a list from out of sight whose name ends in a word such as workers or limit;
//   - a goroutine or a loop that calls a function which waits for something.
//
// A wait on a channel in the goroutine before the call, or in the loop other than
// for its next item, is taken for a limit.
package threadhog
