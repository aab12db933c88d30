package site

// A Race describes two accesses of one location, of which one writes.
// An access that a callee makes is given as the call in this package that leads to it.
type Race struct {
	Name       string // as the user wrote it
	Access     Span   // by the goroutine that the site's statement starts
	Other      Span   // by the starter or by a sibling; it equals Access for two goroutines of one loop
	OtherStart Span   // the sibling's start; empty if the starter makes the other access
}
