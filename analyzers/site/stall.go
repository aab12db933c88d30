package site

// A Stall describes work that no signal can interrupt: a call of an assembly
// function that loops, or a loop in a nosplit function.
type Stall struct {
	Operands []Span // of a call: the arguments that say how long it runs
	// Inputs are where sizes enter the package on their way to the site: the
	// names of parameters that importers choose, and calls that read a whole file.
	Inputs []Span
	// OtherInputs is set if sizes also enter in other ways, such as a parsed number.
	OtherInputs bool
}
