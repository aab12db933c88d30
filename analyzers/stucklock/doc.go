// Package stucklock defines an Analyzer that reports mutexes which park a goroutine for ever.
//
// # Analyzer stucklock
//
// stucklock: report a mutex that parks a goroutine for ever
//
// The runtime says nothing of a deadlock while any other goroutine lives, so the
// program just stops answering. The check reports a sync.Mutex or sync.RWMutex that is
//
//   - taken again by its holder: through callees in any of your packages, a deferred
//     call, a callback or the body of a range over a function, a String, Error or
//     Write method that fmt calls, a method that sort, heap, io, slog or json calls, a
//     part that calls back its owner, or the next iteration of a loop that defers its
//     Unlock. A second RLock counts if anything locks the mutex for writing, since a
//     waiting writer blocks it;
//   - left held by a return, continue or break, where other paths release it,
//     or by a method that uses the fields beside it, where nothing does;
//   - held over a wait for a goroutine that needs it, as when Close holds it over
//     wg.Wait, or over a select that only the caller's context could end otherwise.
//
// Each finding is a path that an abstract run has taken, with conditions that agree
// and with one and the same mutex. So a parent's and a child's mu are told apart,
// and a flag such as locked bool is followed. The check is silent on a function
// that returns holding the mutex for its callers, on a hand-off to a goroutine or
// to a new object, where a context's value selects the path, and on TryLock and Cond.Wait.
//
// # Wrong
//
//	type cache struct {
//		mu    sync.Mutex
//		items map[string]int
//	}
//
//	func (c *cache) get(key string) (int, bool) {
//		c.mu.Lock()
//		n, ok := c.items[key]
//		if !ok {
//			return 0, false
//		}
//		c.mu.Unlock()
//		return n, true
//	}
//
// # Right
//
// Defer the release. Where a callee needs the mutex too, give it a variant that expects it held.
//
//	type cache struct {
//		mu    sync.Mutex
//		items map[string]int
//	}
//
//	func (c *cache) get(key string) (int, bool) {
//		c.mu.Lock()
//		defer c.mu.Unlock()
//		n, ok := c.items[key]
//		return n, ok
//	}
//
// # Limits
//
// Two mutexes taken in opposite orders are not looked for, nor is a mutex that a
// panic leaves held, nor anything in a test file. Two paths to one mutex, such as
// c.srv.mu and s.mu, are taken for two mutexes, unless the function itself links
// them or c.srv is set only when s makes c. A func value is followed if the
// package shows its one target, and an interface if it shows up to eight. Up to
// 100 mutexes are judged in one function. There is no automatic fix, because an
// Unlock in the wrong place ends the program.
package stucklock
