package size

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Iterations is how often a loop can go round.
type Iterations struct {
	Size
	// Endless is set if nothing counts them, as in a loop that takes what arrives. Size is then Unknown.
	Endless bool
	Test    *ssa.BinOp // the comparison that ends the loop soonest, if one does
	Limit   ssa.Value  // the operand of Test that Size is about
}

// Iterations looks at the exits that each iteration passes, and returns the soonest.
// An exit that depends on the data, such as that of a search, need never be taken.
func (t *Tracer) Iterations(loop *ssaindex.Natural) Iterations {
	fn := loop.Header.Parent()
	if loop.Header.Index == 0 {
		s := Because(Open, fn.Pos(), "the iterator can yield any number of items")
		s.Length = true
		return Iterations{Size: s}
	} else if t.counting[loop] {
		return Iterations{Size: Because(Unknown, token.NoPos, "the list grows while it is walked"), Endless: true}
	}
	t.counting[loop] = true
	defer delete(t.counting, loop)

	result := Iterations{Size: Because(Unknown, token.NoPos, "the number of its iterations cannot be followed"), Endless: true}
	found := false
	for _, exit := range loop.Exits {
		branch, ok := exit.Instrs[len(exit.Instrs)-1].(*ssa.If)
		if !ok || slices.ContainsFunc(loop.Header.Preds, func(latch *ssa.BasicBlock) bool { return loop.Contains(latch) && !exit.Dominates(latch) }) {
			continue
		}
		stay := exit.Succs[0]
		if !loop.Contains(stay) {
			stay = exit.Succs[1]
		}
		guard := ssaindex.Branch(branch, stay)
		bound, ok := t.exitBound(guard, loop)
		switch {
		case !ok:
			// for i := 1; i < n; i *= 2 ends, though nothing shows when.
			if test, ok := guard.Cond.(*ssa.BinOp); ok && IsInteger(test.X.Type()) && test.Op != token.EQL && test.Op != token.NEQ {
				result.Endless = false
			}
		case !found || bound.Kind < result.Kind || bound.Kind == result.Kind && bound.Exact && (!result.Exact || bound.Max < result.Max):
			result, found = bound, true
		}
	}
	result.Size = settled(result.Size)
	return result
}

// exitBound returns how often a condition for staying in a loop can hold.
func (t *Tracer) exitBound(stay ssaindex.Guard, loop *ssaindex.Natural) (Iterations, bool) {
	switch cond := stay.Cond.(type) {
	case *ssa.Extract: // a range over a map or a string
		if next, ok := cond.Tuple.(*ssa.Next); ok {
			return Iterations{Size: t.size(next.Iter.(*ssa.Range).X, in(next))}, true
		}
	case *ssa.Call: // for lines.Scan()
		if input, name := inputOf(cond); input == knowledge.Advances {
			s := Because(Large, cond.Pos(), name+" goes through a whole input")
			s.Length = true
			return Iterations{Size: s}, true
		}
	case *ssa.BinOp:
		if IsInteger(cond.X.Type()) {
			return t.comparisonBound(cond, stay.Holds, loop)
		}
	}
	return Iterations{}, false
}

// comparisonBound handles two sides that approach each other in even steps. A loop that
// halves a distance ends soon on any input.
func (t *Tracer) comparisonBound(test *ssa.BinOp, holds bool, loop *ssaindex.Natural) (Iterations, bool) {
	op := test.Op
	if !holds {
		op = map[token.Token]token.Token{token.LSS: token.GEQ, token.LEQ: token.GTR, token.GTR: token.LEQ, token.GEQ: token.LSS, token.EQL: token.NEQ}[op]
	}
	low, high := test.X, test.Y
	rising, rises := t.counterOf(low, loop)
	falling, falls := t.counterOf(high, loop)
	switch {
	case !rises && !falls, op == token.EQL, op == token.ILLEGAL:
		return Iterations{}, false
	case op == token.GTR, op == token.GEQ, op == token.NEQ && (rising.shrinks || falls && !falling.shrinks):
		low, high, rising, falling, rises, falls = high, low, falling, rising, falls, rises
	}
	result := Iterations{Test: test, Limit: high}
	if rises {
		low = rising.first
	}
	if falls {
		high = falling.first
	}
	step := int64(1)
	for _, v := range slices.Concat(rising.steps, falling.steps) {
		if n, ok := ssaindex.Integer(v); ok {
			step = max(step, n)
		} else if t.size(v, in(test)).Kind != Small { // for i := worker; i < len(items); i += workers
			result.Size = Because(Unknown, test.Pos(), "its steps may be large")
			return result, true
		}
	}
	result.Size = t.span(low, high, in(test))
	if inclusive := op == token.LEQ || op == token.GEQ; result.Exact && inclusive {
		result.Size = t.exactly(min(result.Max, huge)/step + 1)
	} else if result.Exact && step > 1 {
		result.Size = t.exactly((min(result.Max, huge) + step - 1) / step)
	}
	return result, true
}

// A counter is a number or a length that each iteration changes by steps.
type counter struct {
	first    ssa.Value
	steps    []ssa.Value
	shrinks  bool
	restarts bool // the loop also sets it anew
}

// counterOf recognises i in "i += n" and p in "p = p[n:]" and "p = append(p, x)", in a
// register or in a variable that a literal captures.
func (t *Tracer) counterOf(v ssa.Value, loop *ssaindex.Natural) (c counter, ok bool) {
	repeats, onPath := false, map[ssa.Value]bool{}
	var visit func(v ssa.Value) bool
	all := func(values []ssa.Value) bool {
		return len(values) > 0 && !slices.ContainsFunc(values, func(v ssa.Value) bool { return !visit(v) })
	}
	visit = func(v ssa.Value) bool {
		if instr, ok := v.(ssa.Instruction); !ok || !loop.Contains(instr.Block()) {
			c.restarts = c.restarts || c.first != nil && c.first != v
			c.first = v
			return true
		} else if open, seen := onPath[v]; seen {
			repeats = repeats || open
			return true
		}
		onPath[v] = true
		defer func() { onPath[v] = false }()
		switch v := v.(type) {
		case *ssa.Phi:
			return all(v.Edges)
		case *ssa.Convert:
			return visit(v.X)
		case *ssa.UnOp:
			return v.Op == token.MUL && all(assigned(v.X))
		case *ssa.BinOp:
			c.steps, c.shrinks = append(c.steps, v.Y), c.shrinks || v.Op == token.SUB
			return (v.Op == token.ADD || v.Op == token.SUB) && visit(v.X)
		case *ssa.Slice:
			if v.Low == nil {
				c.restarts = true // batch = batch[:0]
			} else {
				c.steps, c.shrinks = append(c.steps, v.Low), true
			}
			return visit(v.X)
		case *ssa.MakeSlice:
			c.restarts = true
			return true
		case *ssa.Call:
			name := ssaindex.Builtin(&v.Call)
			if name == "append" {
				c.steps = append(c.steps, v.Call.Args[1])
			}
			return (name == "len" || name == "append") && visit(v.Call.Args[0])
		}
		return false
	}
	if !visit(v) || !repeats || c.first == nil || len(c.steps) == 0 {
		return counter{}, false
	}
	return c, true
}

// assigned returns what is stored in a local variable. From Go 1.22 a captured loop
// variable is a φ-node of one allocation for each iteration.
func assigned(address ssa.Value) (values []ssa.Value) {
	addresses := []ssa.Value{address}
	if phi, ok := address.(*ssa.Phi); ok {
		addresses = append(addresses, phi.Edges...)
	} else if _, ok := address.(*ssa.Alloc); !ok {
		return nil
	}
	for _, address := range addresses {
		if users := address.Referrers(); users != nil {
			for _, user := range *users {
				if store, ok := user.(*ssa.Store); ok && store.Addr == address {
					values = append(values, store.Val)
				}
			}
		}
	}
	return values
}
