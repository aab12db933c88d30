package site

// An Ending says what ends a loop.
type Ending string

const (
	EndsItself  Ending = "progress" // counted loops, walks, searches, lock-free retries
	EndsByOther Ending = "waits"    // only another goroutine can end it
	EndsNever   Ending = "endless"
	EndsLate    Ending = "huge" // a constant count of 10^9 or more
)

// A Loop describes a for or range statement, or the label of a goto cycle.
type Loop struct {
	Ending Ending // empty if it was not worked out
	Polled []Span // the reads, swaps and calls in this function that the exit depends on
	Idle   bool   // some pass can repeat with no work done
	Closed bool   // the passes that repeat receive from a polled channel that the program closes
	Fails  bool   // or they make a polled call that fails at once: at the end of its input, after a close, or with its context done

	Nosplit bool   // compiled into a //go:nosplit function
	Pinned  bool   // runs between procPin and procUnpin
	Hosts   []Span // the names of the nosplit functions that it is compiled into
}
