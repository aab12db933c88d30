// Package size answers how large a length, a count or the number of a loop's
// iterations can be, and why.
//
// It follows a value back through one package, over [flow.Index], to where its size
// is decided, and lowers it by the comparisons that every path to its use has passed.
package size

import (
	"go/token"
	"slices"
)

// A Kind says what is known of a size. Where values meet, the later kind wins.
type Kind uint8

const (
	cyclic       Kind = iota // a value that is being followed already, and adds nothing
	Small                    // at most what the [Tracer] was told is small
	PerProcessor             // a small multiple of the number of processors
	Unknown                  // it could not be followed
	Open                     // nothing in the package limits it, and nothing shows it large
	Large                    // some input, or a constant, makes it more than small
)

// A Size is what is known of an integer, or of the length of a slice, string or map.
type Size struct {
	Kind  Kind
	Max   int64  // if it is Small or Exact
	Trail []Step // from the use back to where the size is decided

	Exact  bool // some run has Max itself
	Length bool // it derives from the length of some data
	Chosen bool // it derives from a number that importers pass
}

// A Step is one place on the way of a size. Pos may be invalid.
type Step struct {
	Pos  token.Pos
	Text string
}

// Because returns a size of some kind, with its reason.
func Because(kind Kind, pos token.Pos, text string) Size {
	return Size{Kind: kind, Trail: []Step{{pos, text}}}
}

// huge is where constants saturate, so that no product overflows.
const huge = 1<<31 - 1

// atMost returns the size of something that never exceeds n, and may stay far below.
func (t *Tracer) atMost(n int64) Size {
	if n > t.small {
		return Size{Kind: Unknown}
	}
	return Size{Kind: Small, Max: n}
}

func (t *Tracer) exactly(n int64) Size {
	s := Size{Kind: Small, Max: max(n, 0), Exact: true}
	if n > t.small {
		s.Kind = Large
	}
	return s
}

// after puts a step at the start of the trail.
func (s Size) after(pos token.Pos, text string) Size {
	const maxTrail = 8 // of a long chain of calls, the ends say most
	s.Trail = slices.Concat([]Step{{pos, text}}, s.Trail)
	if len(s.Trail) > maxTrail {
		s.Trail = slices.Delete(s.Trail, 1, 2)
	}
	return s
}

// or returns the size of a value that is either s or other.
func (s Size) or(other Size) Size {
	if other.Kind != s.Kind {
		if other.Kind > s.Kind {
			return other
		}
	} else if (s.Kind == Small || s.Exact) && other.Max > s.Max || s.Kind == Large && s.Exact && !other.Exact {
		return other
	}
	return s
}

// limits reports whether a value that stays below s is cut to size. A chunk size
// that the user chooses does that, and the length of the whole input does not.
func (s Size) limits() bool {
	return s.Kind != cyclic && (s.Kind < Open || !s.Length && !s.Exact)
}

// asLimit returns the size of a value that s limits.
func (s Size) asLimit() Size {
	if s.Kind == Small || s.Kind == PerProcessor {
		return Size{Kind: s.Kind, Max: s.Max}
	}
	return Size{Kind: Unknown}
}

// lesser returns the size of min(a, b).
func lesser(a, b Size) Size {
	if b.Kind != cyclic && b.Kind < a.Kind || b.Kind == a.Kind && (b.Kind == Small && b.Max < a.Max || b.Exact && (!a.Exact || b.Max < a.Max)) {
		a, b = b, a
	}
	switch {
	case a.limits():
		return a.asLimit()
	case b.limits():
		return b.asLimit()
	case a.Kind == cyclic:
		return b
	}
	return a
}

// Times returns the size of a product.
func (t *Tracer) Times(a, b Size) Size { return t.combine(a, b, min(a.Max, huge)*min(b.Max, huge)) }

func (t *Tracer) plus(a, b Size) Size { return t.combine(a, b, min(a.Max, huge)+min(b.Max, huge)) }

// combine returns the size of a sum or a product, which is n if both are constants.
func (t *Tracer) combine(a, b Size, n int64) Size {
	switch {
	case a.Kind == cyclic || b.Kind == cyclic:
		return a.or(b).or(Size{Kind: Unknown}) // a counter
	case a.Exact && b.Exact:
		return t.exactly(n)
	case a.Kind == Small && b.Kind == Small:
		return t.atMost(n)
	}
	s := a.or(b)
	s.Exact = false
	return s
}
