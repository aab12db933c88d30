package term

import (
	"go/token"
	"math/rand/v2"
	"testing"
)

// randomTest makes a comparison over two small integers.
func randomTest(random *rand.Rand, tb *Table, x, y *Term) *Term {
	operand := func() *Term {
		t := [...]*Term{x, y, tb.Int(x.Kind, random.Int64N(8)-2)}[random.IntN(3)]
		if ops := [...]token.Token{token.ADD, token.SUB, token.AND, token.OR, token.AND_NOT}; random.IntN(2) == 0 {
			t = tb.Binary(ops[random.IntN(len(ops))], t, tb.Int(x.Kind, random.Int64N(4)))
		}
		return t
	}
	comparisons := [...]token.Token{token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ}
	return tb.Binary(comparisons[random.IntN(len(comparisons))], operand(), operand())
}

// Tests that some values pass must never be called inconsistent: the walk
// would drop a path that can happen.
func TestSatisfiedTestsAreConsistent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		tb := NewTable()
		kind := [...]Kind{Int8, Uint8, Int64, Uint64}[random.IntN(4)]
		x, y := tb.Symbol(kind), tb.Symbol(kind)
		xValue, yValue := tb.Int(kind, random.Int64N(12)-4), tb.Int(kind, random.Int64N(12)-4)
		concrete := tb.Rewriter(map[*Term]*Term{x: xValue, y: yValue}, nil)
		var tests []*Term
		for range 5 {
			test := randomTest(random, tb, x, y)
			if !concrete.Rewrite(test).IsTrue() {
				test = tb.Not(test)
			}
			tests = append(tests, test)
		}
		if !tb.Consistent(tests...) {
			t.Fatalf("tests that hold for x=%d, y=%d of kind %d were called inconsistent", xValue.Int, yValue.Int, kind)
		}
		if tb.Consistent(append(tests, tb.Not(tests[0]))...) {
			t.Fatal("a test and its negation were called consistent")
		}
	}
}

func TestContradictions(t *testing.T) {
	tb := NewTable()
	x, y, b := tb.Symbol(Int64), tb.Symbol(Int64), tb.Symbol(Uint8)
	low := tb.Binary(token.AND, x, tb.Int(Int64, 1))
	for name, tests := range map[string][]*Term{
		"trichotomy":   {tb.Not(tb.Less(x, y)), tb.Not(tb.Less(y, x)), tb.Not(tb.Equal(x, y))},
		"type's range": {tb.Less(tb.Int(Uint8, 255), b)},
		"one bit":      {tb.Not(tb.Equal(low, tb.Int(Int64, 0))), tb.Not(tb.Equal(low, tb.Int(Int64, 1)))},
		"known value":  {tb.Equal(x, tb.Int(Int64, 2)), tb.Equal(low, tb.Int(Int64, 1))},
		"offset":       {tb.Less(tb.Add(x, 1), y), tb.Not(tb.Less(x, y))},
	} {
		if tb.Consistent(tests...) {
			t.Errorf("%s: called consistent", name)
		}
	}
}
