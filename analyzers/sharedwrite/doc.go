// Package sharedwrite defines an Analyzer that reports data races between a
// goroutine and its starter or sibling.
//
// # Analyzer sharedwrite
//
// sharedwrite: report data races between a goroutine and its starter or sibling
//
// Two goroutines race when they use the same memory, one of them writes, and
// nothing orders the two. The race detector sees that only if a test takes the path.
//
// The check runs each function that starts a goroutine on an abstract machine,
// through its callees, and keeps the happens-before order of the memory model:
// locks, atomics, channels, WaitGroups, Once and contexts. It reports two
// accesses that some run leaves unordered. They may be of a variable, a field, a
// map, an element, the spare capacity that append writes, or a library object
// with state such as a bytes.Buffer, a hash or a rand.Rand. The goroutine may be
// started by go, WaitGroup.Go, errgroup, an AfterFunc, a parallel subtest, or a
// helper of yours.
//
// The finding is at the goroutine's access, and its reasons give the other one.
// What a loop rewrites under the goroutines that it starts is left to loopcapture.
//
// # Wrong
//
//	func saveAll(names []string, save func(string) error) (err error) {
//		var wg sync.WaitGroup
//		for _, name := range names {
//			wg.Go(func() { err = save(name) })
//		}
//		wg.Wait()
//		return err
//	}
//
// # Right
//
// Give each goroutine a place of its own, or hold one mutex on both sides.
//
//	func saveAll(names []string, save func(string) error) error {
//		var wg sync.WaitGroup
//		errs := make([]error, len(names))
//		for i, name := range names {
//			wg.Go(func() { errs[i] = save(name) })
//		}
//		wg.Wait()
//		return errors.Join(errs...)
//	}
//
// # Fix
//
// An if statement that assigns to an outer variable declares its own instead,
// when nothing but such statements reads that variable afterwards.
//
// # Limits
//
// The runs are a sample of the paths, so a start without a finding is "not
// judged", never "safe". Only the goroutines that one function starts are compared,
// with each other and with that function. In a test or a test helper both
// accesses must be in that function itself. The check is silent where a call
// that is out of sight may order the two accesses, where the starter's caller may
// hold the goroutine's mutex, and where a setting such as threadSafe chooses whether
// to lock. Two pointers that come from outside are taken to differ.
package sharedwrite
