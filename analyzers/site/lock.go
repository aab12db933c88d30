package site

// A LockFault is a way in which a mutex parks a goroutine for ever.
type LockFault string

const (
	Relocked  LockFault = "relocked"   // its holder takes it again
	ReadTwice LockFault = "read twice" // its reader takes it again, which blocks only while a writer waits
	LeftHeld  LockFault = "left held"  // a path does not release it as the others do
	HeldOver  LockFault = "held over"  // its holder waits for a goroutine that needs it
)

// A Lock describes one acquisition of a mutex.
type Lock struct {
	Fault   LockFault // empty unless it is a hazard
	Acquire Span      // the call that takes it, which may be of a wrapper
	Mutex   string    // an expression for the mutex that holds at Acquire; empty if there is none
	Reading bool      // it is taken with RLock
	// Step is where the holder goes wrong, in its own function: the call that leads to
	// the second acquisition, the statement that leaves, or the wait.
	Step Span
	// Parked is the call at which a goroutine stays parked on the mutex, if that is known and in this package.
	Parked Span
}
