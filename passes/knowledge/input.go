package knowledge

// An Input is a library function that says how much data comes from outside the program.
type Input uint8

const (
	NotInput   Input = iota
	ReadsFile        // it returns all the bytes of a file, and an error
	ReadsAll         // it returns all the bytes of its argument, a stream, and an error
	Copies           // it writes all of its second argument, a stream, to its first
	Gathers          // it adds its argument to its receiver
	Gathered         // it returns all that was written to its receiver
	Limits           // it returns a stream that is no longer than its last argument says
	Wraps            // it returns a stream of the bytes of its argument
	Maps             // it returns as many bytes as its third argument says
	Measures         // it returns the size of a file
	Parses           // it returns a number, or a pointer to one, that a user gave
	Repeats          // it returns its first argument as many times as its second says
	Lists            // it returns as many names or entries as the system has
	Splits           // it returns the parts of its first argument
	Advances         // it reports whether a stream has one more line or record, at once if it has
	Processors       // it returns a number of processors
)
