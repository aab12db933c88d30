package knowledge

// A LockOp is what a method does to its receiver as a lock. This is the one
// definition of a lock: any other method is one only by what its body calls.
type LockOp uint8

const (
	Acquire     LockOp = 1 << iota
	Release            // any goroutine may, not only the holder
	ForReading         // with Acquire or Release
	IfAvailable        // with Acquire: it does not block, and returns whether it did
)

// A Formatting says how a function uses its operands as package fmt does.
type Formatting uint8

const (
	// Prints calls the Format, Error or String method of each variadic operand.
	Prints Formatting = 1 << iota
	// ByVerbs limits that to what the string before those operands asks for.
	ByVerbs
	// ToWriter calls the Write method of the first operand.
	ToWriter
)
