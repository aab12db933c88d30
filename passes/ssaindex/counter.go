package ssaindex

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Counter is a value that goes up by one in each iteration of a loop.
type Counter struct {
	Phi   *ssa.Phi
	First int64
	Limit ssa.Value // what it stays below; nil if no test says so
}

// CounterOf recognises the index of a range loop or of a counting for loop.
func CounterOf(v ssa.Value) (Counter, bool) {
	phi, offset := predecessor(v), int64(1) // a range over a slice counts from -1
	if phi == nil {
		phi, _ = v.(*ssa.Phi)
		offset = 0
	}
	if phi == nil {
		return Counter{}, false
	}
	counter := Counter{Phi: phi, Limit: limitOf(v)}
	starts, steps := 0, 0
	for _, edge := range phi.Edges {
		if first, ok := Integer(edge); ok {
			counter.First = first + offset
			starts++
		} else if predecessor(edge) == phi {
			steps++
			if counter.Limit == nil {
				counter.Limit = limitOf(edge) // a range over an integer tests at the bottom
			}
		}
	}
	return counter, starts == 1 && steps > 0 && starts+steps == len(phi.Edges)
}

// predecessor returns the φ-node p if v is p + 1.
func predecessor(v ssa.Value) *ssa.Phi {
	if sum, ok := v.(*ssa.BinOp); ok && sum.Op == token.ADD {
		if n, _ := Integer(sum.Y); n == 1 {
			phi, _ := sum.X.(*ssa.Phi)
			return phi
		}
	}
	return nil
}

func limitOf(v ssa.Value) ssa.Value {
	for _, user := range *v.Referrers() {
		if test, ok := user.(*ssa.BinOp); ok && test.Op == token.LSS && test.X == v && test.Block() == v.(ssa.Instruction).Block() {
			return test.Y
		}
	}
	return nil
}

// Integer returns the value of an integer constant.
func Integer(v ssa.Value) (int64, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Int {
		return constant.Int64Val(c.Value)
	}
	return 0, false
}

// Bool returns the value of a boolean constant.
func Bool(v ssa.Value) (value, ok bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Bool {
		return constant.BoolVal(c.Value), true
	}
	return false, false
}

// LengthOperand returns x if v is len(x), and otherwise nil.
func LengthOperand(v ssa.Value) ssa.Value {
	if call, ok := v.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" {
			return call.Call.Args[0]
		}
	}
	return nil
}

// StartsOver reports whether v counts up from 0, and is set back to 0 within its
// loop, as the fill level of a batch is.
func StartsOver(v ssa.Value) bool {
	web, zeros := map[*ssa.Phi]bool{}, 0
	var visit func(ssa.Value) bool
	visit = func(v ssa.Value) bool {
		if n, ok := Integer(v); ok {
			zeros++
			return n == 0
		}
		phi, ok := v.(*ssa.Phi)
		if !ok {
			phi = predecessor(v)
		}
		if phi == nil || web[phi] {
			return phi != nil
		}
		web[phi] = true
		return !slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool { return !visit(edge) })
	}
	return visit(v) && zeros > 1
}
