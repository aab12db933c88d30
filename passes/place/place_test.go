package place

import (
	"math/rand/v2"
	"testing"

	"golang.org/x/tools/go/ssa"
)

// Real slices are the oracle: two nested windows overlap if and only if a write
// through one can be read through the other.
func TestWindowsAgreeWithSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	root := Place{Root: new(ssa.Alloc)}
	cut := func(slice []bool) ([]bool, Place) {
		place := root
		for range random.IntN(4) {
			lo := random.IntN(len(slice))
			hi := lo + 1 + random.IntN(len(slice)-lo)
			step := Step{Kind: Window, Lo: int64(lo), Hi: int64(hi)}
			if random.IntN(3) == 0 {
				step.Hi, hi = End, len(slice)
			}
			slice, place = slice[lo:hi], place.Then(step)
		}
		return slice, place
	}
	for range 2000 {
		array := make([]bool, 16)
		written, p := cut(array)
		read, q := cut(array)
		for i := range written {
			written[i] = true
		}
		seen := false
		for _, element := range read {
			seen = seen || element
		}
		if p.Overlaps(q) != seen || q.Overlaps(p) != seen {
			t.Fatalf("%s and %s: overlap is %t, want %t", pathString(p.Path), pathString(q.Path), p.Overlaps(q), seen)
		}
	}
}

func TestReferencesLeaveAPlace(t *testing.T) {
	v := Place{Root: new(ssa.Alloc)}
	field, other := v.Then(Step{Kind: Field, Lo: 0}), v.Then(Step{Kind: Field, Lo: 1})
	behind := field.Then(Step{Kind: Follow})
	for _, test := range []struct {
		p, q                Place
		overlaps, redirects bool
	}{
		{v, field, true, false},
		{field, other, false, false},
		{v, behind, false, true},
		{field, behind, false, true},
		{other, behind, false, false},
		{behind, behind, true, false},
		{v, Place{Root: new(ssa.Alloc)}, false, false},
		{Place{}, Place{}, false, false},
	} {
		if test.p.Overlaps(test.q) != test.overlaps || test.p.Redirects(test.q) != test.redirects {
			t.Errorf("%q and %q: want overlap %t, redirect %t", pathString(test.p.Path), pathString(test.q.Path), test.overlaps, test.redirects)
		}
	}
}
