package answer_test

import (
	"testing"

	"gmplint.example/gmplint/passes/answer"
)

func TestKleeneLogic(t *testing.T) {
	yes, no, first, second := answer.Yes, answer.No, answer.Unknown("first"), answer.Unknown("second")
	for _, c := range []struct{ a, b, and, or answer.Answer }{
		{yes, yes, yes, yes},
		{yes, no, no, yes},
		{no, yes, no, yes},
		{no, no, no, no},
		{yes, first, first, yes},
		{first, yes, first, yes},
		{no, first, no, first},
		{first, no, no, first},
		{first, second, first, first},
	} {
		if and, or := c.a.And(c.b), c.a.Or(c.b); and != c.and || or != c.or {
			t.Errorf("%v, %v: and is %v, or is %v; want %v, %v", c.a, c.b, and, or, c.and, c.or)
		}
	}
	if !answer.Unknown("").IsUnknown() {
		t.Error("an unknown without a reason passes for no")
	}
}
