// Package goroutineleak defines an Analyzer that reports goroutines left blocked for ever.
//
// # Analyzer goroutineleak
//
// goroutineleak: report goroutines that are left blocked for ever
//
// A goroutine that nobody can wake keeps its stack, and all that it points to,
// until the process ends. The usual trigger is a timeout or an error that tests
// do not take.
//
// The check runs each function that starts a goroutine on an abstract machine,
// through its callees, with both outcomes of each error and timeout. It reports
// a start if some run ends with the goroutine parked on a channel, select,
// WaitGroup, Cond or io.Pipe that no live code can reach. That covers
//
//   - a send that a timeout, a cancelled context or an early return abandons,
//     the first of several results, and a buffer smaller than the sends;
//   - a range over a channel that some path never closes or over a stopped
//     ticker, and a producer whose consumer leaves early;
//   - a skipped Done, a Cond that nobody signals, a pipe end left open, and a
//     context whose cancel func is lost, even if its parent may end some day;
//   - an object that owns a goroutine, if it is dropped without being closed, or
//     if its Close, Shutdown or Stop method does not wake the goroutine;
//   - a loop on a ticker that has a case to stop it, if after an error or Close nothing can.
//
// A path that ends the process leaks nothing, nor does a test, nor a
// goroutine that main, or the body of a cobra or urfave/cli command, can still reach
// when it returns. A goroutine that another
// package starts is reported at the call into that package. Goroutines that one
// return leaves on one channel, or in one object, make one finding.
//
// # Wrong
//
//	func fetch(ctx context.Context, load func() []byte) ([]byte, error) {
//		loaded := make(chan []byte)
//		go func() { loaded <- load() }()
//		select {
//		case data := <-loaded:
//			return data, nil
//		case <-ctx.Done():
//			return nil, ctx.Err()
//		}
//	}
//
// # Right
//
// Give the channel room for every send, or give the goroutine a second way out.
//
//	func fetch(ctx context.Context, load func() []byte) ([]byte, error) {
//		loaded := make(chan []byte, 1)
//		go func() { loaded <- load() }()
//		select {
//		case data := <-loaded:
//			return data, nil
//		case <-ctx.Done():
//			return nil, ctx.Err()
//		}
//	}
//
// # Fix
//
// The buffer is added when the channel is local, one goroutine sends on it, each
// send is the last thing that the goroutine does, and no sibling of it leaks too.
//
// # Limits
//
// The runs are a sample of the paths, so a start without a finding is "not
// judged", never "safe". A channel that came from outside the function, or that
// is handed to code out of sight, can always be woken. So can one in a dependency,
// except for errgroup, oklog/run and sourcegraph/conc. Unknown lengths and counts
// are taken to be equal and at most 3. So a buffer of a constant size counts as too
// small for a loop that sends its whole input, but not for one send from each of many
// goroutines. A goroutine that another package starts under some setting of its own is
// left to that package.
package goroutineleak
