package site

// Threads describes a goroutine, started in a loop, that holds a thread while it
// waits. Sites that are safe because their number is limited have one too.
type Threads struct {
	Loop    Span
	ByInput bool   // the number of rounds depends on input
	Calls   []Span // the calls in this package that block, or lead to one that does
}
