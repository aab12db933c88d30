package rounds

import (
	"go/constant"
	"go/token"

	"golang.org/x/tools/go/ssa"
)

// A Counter is a value that goes up by one in each round of a loop.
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

// LengthOperand returns x if v is len(x), and otherwise nil.
func LengthOperand(v ssa.Value) ssa.Value {
	if call, ok := v.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" {
			return call.Call.Args[0]
		}
	}
	return nil
}
