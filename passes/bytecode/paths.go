package bytecode

import (
	"slices"

	"gmplint.example/gmplint/passes/knowledge"
)

// LocksOnSomePaths reports whether the function can get to an instruction both with a mutex that it took itself, and without:
//
//	if c.threadSafe { c.mu.Lock(); defer c.mu.Unlock() }
func (c *Code) LocksOnSomePaths(target int) bool {
	if !slices.ContainsFunc(c.Callees, func(callee Callee) bool { return callee.Model == knowledge.LocksMutex }) {
		return false
	}
	const free, held = 1, 2
	seen := make([]uint8, len(c.Instrs))
	var walk func(pc int32, state uint8)
	walk = func(pc int32, state uint8) {
		for ; seen[pc]&state == 0; pc++ {
			seen[pc] |= state
			switch in := &c.Instrs[pc]; {
			case in.Op == Call && c.Callees[in.X].Model == knowledge.LocksMutex:
				state = held
			case in.Op == Call && c.Callees[in.X].Model == knowledge.UnlocksMutex:
				state = free
			case in.Op == If:
				walk(c.Edges[in.Y].To, state)
				fallthrough
			case in.Op == Jump:
				walk(c.Edges[in.X].To, state)
				return
			case in.Op == Return, in.Op == Panic:
				return
			}
		}
	}
	walk(0, free)
	return seen[target] == free|held
}
