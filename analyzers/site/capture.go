package site

// A Capture describes storage that a goroutine started in a loop shares with
// that loop. Safe sites have one too when a join or a jump is what saves them;
// storage that is atomic or guarded by a mutex never has one.
type Capture struct {
	Name     string // as the user wrote it
	Decl     Span
	Loop     Span
	Contents bool   // the elements of a buffer, not the variable
	Uses     []Span // by the goroutine, or the hand-over of a pointer or slice
	Writes   []Span // by the loop
}
