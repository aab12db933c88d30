package site

// A Leak describes a goroutine that can block on something that only the starter's code can wake.
type Leak struct {
	Blocks    Span   // the operation at which it stays, or the call in this package that leads to it
	Operation string // "send", "receive", "range", "select", "WaitGroup.Wait", "Cond.Wait", "pipe write" or "pipe read"
	Object    Span   // the expression that makes the channel or other object, if it is in this package
	Path      []Span // the select cases and branches that lead to Leaves, in order
	Starter   bool   // it is the starter that stays at Blocks, and the goroutine that leaves
	Leaves    Span   // the return, or the closing brace, by which its partner abandons it; empty unless it is a hazard
}
