// Package busywait defines an Analyzer that reports loops that wait without blocking.
//
// # Analyzer busywait
//
// busywait: report loops that burn a core while they wait
//
// A loop that waits without ever blocking can be preempted, so nothing hangs,
// but it uses a whole core for as long as nothing happens. The usual forms:
//
//   - a select whose default does nothing;
//   - polling len(ch), ctx.Err(), the clock, or a getter;
//   - a case on ctx.Done() or on a closed channel that does not leave the loop,
//     as when a break leaves only the select.
//
// A loop is not reported if it works on each round, drains a channel and
// leaves, gives up after some tries or within a millisecond, yields or sleeps,
// or already has a tightloop or nosplitloop finding.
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
// A call that may block ends the search, and any function of another package
// may, except small ones and well-known ones of the standard library. A channel
// counts as closed only if it is a context's, the loop tests for that, the
// package closes it, or its case ends in a bare break. Where the select has
// another way out, the package must close the channel unconditionally, and
// without signalling that one too. A close as main returns does not count, nor
// does the channel of an object that the loop's own function has made. Counting
// the rounds is taken to be work, unless a case takes a value.
package busywait
