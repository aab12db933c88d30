// Package busywait defines an Analyzer that reports loops that wait without blocking.
//
// # Analyzer busywait
//
// busywait: report loops that burn a core while they wait
//
// A loop that waits without ever blocking can be preempted, so nothing hangs,
// but it uses a whole core for as long as nothing happens. The usual forms:
//
//   - a select whose default does nothing, or only logs or updates a metric;
//   - polling len(ch), ctx.Err(), the clock, a getter or a non-blocking pop;
//   - a case on ctx.Done() or on a closed channel that does not leave the loop,
//     as when a break leaves only the select, or a library's Close closes the channel;
//   - a drain of a channel that has been closed, whose default never comes;
//   - going round on an error that stays: a Read after the end of the input, an Accept
//     after Close, a Decode after malformed input, or a call whose context is done;
//   - dialling again with no pause.
//
// For a close or a cancel the check asks one question: can it happen before the
// loop has another way out? If a function of another package in your module needs
// a channel open, the finding is at the call that passes one which gets closed.
//
// A loop is not reported if it works on each round, drains an open channel and
// leaves, gives up after some tries or within a millisecond, yields or sleeps,
// or already has a tightloop or nosplitloop finding. In a test, neither is one that
// exercises code until it is told to stop, watches for a set time, or would
// spin only after the test has failed.
//
// # Wrong
//
//	func serve(jobs <-chan func()) {
//		for {
//			select {
//			case job := <-jobs:
//				job()
//			default:
//			}
//		}
//	}
//
//	func watch(ctx context.Context, events <-chan string) {
//		for {
//			select {
//			case <-ctx.Done():
//				break
//			case event := <-events:
//				fmt.Println(event)
//			}
//		}
//	}
//
//	func relay(in io.Reader, out chan<- byte) {
//		for buffer := make([]byte, 1); ; {
//			if _, err := in.Read(buffer); err != nil {
//				continue
//			}
//			out <- buffer[0]
//		}
//	}
//
// # Right
//
//	func watch(ctx context.Context, events <-chan string) {
//		for {
//			select {
//			case <-ctx.Done():
//				return
//			case event := <-events:
//				fmt.Println(event)
//			}
//		}
//	}
//
// # Fix
//
// An empty default is dropped when the select is all that the loop does, and
// each case receives from a channel that cannot be replaced meanwhile: a
// variable or field that no other code sets, a timer's, or ctx.Done().
//
// # Limits
//
// A loop is not judged, and so not reported, if
//
//   - the round that would spin calls something that may block and cannot be
//     followed. Functions of your module are followed; of a dependency, only getters,
//     well-known loggers, methods such as Read and Accept, and calls that take a context;
//   - it has another way out, and the close is conditional, signals that way too, or
//     comes from a producer that stops only on request;
//   - it pauses under some settings, or counts its rounds in a variable of its own.
//
// A channel, a stream or a context counts as closed only if your module is seen to
// close it, the loop tests for that, or it comes from a well-known library such as
// fsnotify. A function with the signature and the name of a logger is taken not to block.
package busywait
