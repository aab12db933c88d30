// Package unawaited defines an Analyzer that finds goroutines whose work is
// lost when the program ends.
//
// # Analyzer unawaited
//
// unawaited: report goroutines that main does not wait for
//
// A Go program ends when main returns or os.Exit is called, whatever its other
// goroutines are doing. A write, a print or a flush that one of them has not
// finished is lost, and the exit status is still 0. It works on a quiet laptop
// and fails now and then in production.
//
// A goroutine is reported when it has outward work to finish (it prints, writes
// to a file, socket or [io.Writer], flushes or drains) and some path from its
// start to a successful exit does not wait for a signal that follows all that
// work. Starts, signals and waits are followed through helpers in any package,
// errgroup and worker pools, and through func values in fields, variables and
// command tables. These pairs count:
//
//   - Done and Wait on one WaitGroup, if the Add precedes the start
//   - a send or close, and a receive for each goroutine or a range to the end
//   - releasing a semaphore, and taking all its slots
//   - Signal or Broadcast, and Cond.Wait
//   - releasing a mutex that the starter took, and taking it
//   - a store or a file, and a loop that polls it
//   - cancel, and a receive from ctx.Done or a context.AfterFunc
//   - the func of a Once, and another call of Do, whose own func does not run
//   - closing a pipe, and reading it to the end
//
// A sleep, a timer or runtime.Gosched is not a wait. Nor is telling the
// goroutine to stop, by close, cancel or a send.
//
// A goroutine that ends by signalling on a WaitGroup or channel of its starter,
// on which nothing at all waits, was meant to be waited for. Its calls of other
// modules then count as work too.
//
// The Run of a cobra command and the Action of a urfave/cli one count as main.
// An os.Exit skips deferred waits, and counts if its status can be 0.
//
// Two forms are reported in libraries too. Serve returns as soon as
// http.Server.Shutdown begins, so a function that returns with it leaves
// Shutdown still draining requests. And a goroutine that collects from a channel
// has not stored the last value when the last send is over, so a function that
// then reads the collection must wait for the goroutine first.
//
// # Wrong
//
//	func main() {
//		go os.WriteFile("report.txt", []byte("ok\n"), 0o666)
//		time.Sleep(10 * time.Millisecond)
//	}
//
// In any package:
//
//	func serve(ctx context.Context, srv *http.Server) error {
//		go func() {
//			<-ctx.Done()
//			srv.Shutdown(context.Background())
//		}()
//		return srv.ListenAndServe()
//	}
//
// # Right
//
//	func main() {
//		var wg sync.WaitGroup
//		wg.Go(func() { os.WriteFile("report.txt", []byte("ok\n"), 0o666) })
//		wg.Wait()
//	}
//
// Wait for Shutdown once Serve has returned:
//
//	func serve(ctx context.Context, srv *http.Server) error {
//		drained := make(chan error, 1)
//		go func() {
//			<-ctx.Done()
//			drained <- srv.Shutdown(context.Background())
//		}()
//		if err := srv.ListenAndServe(); err != http.ErrServerClosed {
//			return err
//		}
//		return <-drained
//	}
//
// Where the work is best effort, as with telemetry, say so in a
// "//lint:ignore unawaited" comment.
//
// # Fix
//
// A fix adds a wait, so it is offered only when every goroutine of the function
// plainly ends soon and by itself: it uses no channel, lock, atomic, context or
// stream, and its loops are short or walk over data.
//
//   - An Add that the goroutine makes for itself moves ahead of the go statement,
//     and a deferred Done ahead of the other deferred calls, if no other code
//     calls that function. A Done that is not deferred may mean "started", and stays.
//   - A missing Wait is added where it is the function's very last step, with no
//     deferred call or computed operand after it. The goroutine may sleep for up
//     to half a second.
//   - In main, a new WaitGroup is added for a goroutine that does not sleep at
//     all, as a hint or a timeout would.
//
// # Limits
//
// These are left alone on purpose:
//
//   - daemons: endless loops, pumps that end only on a fault, servers, loops that just return when cancelled, and goroutines that first wait for an OS signal
//   - a range over events that only a library's own goroutines send, and a library's goroutine that only logs
//   - what is in flight when main, having served or waited for a signal or for the user, returns
//   - a wait with a timeout, a pending time.AfterFunc or a stopped timer, and whatever a failure exit abandons
//   - a goroutine that only computes, sends, closes, or logs after its signal
//   - tests
//
// Only the standard library's effects are known, so a goroutine that writes
// through another module's client, and has no signal of its own, is not seen to
// work. A line in a log or on standard error is work only where it is all that
// the goroutine does. Goroutines that another module starts for itself, or that
// init starts, are not reported.
//
// A goroutine is not judged when it calls a func value that cannot be resolved,
// when the object that it signals on reaches code that is out of sight, or when
// a helper waits for it on only some paths. A loop that receives is taken to go
// round often enough.
package unawaited
