package stalls

import (
	"go/token"
	"math/bits"
	"slices"
)

// MaxChunk is the most bytes, or passes, that count as a bounded piece of work:
// about what fits into one time slice of the scheduler.
const MaxChunk = 8 << 20

// A Kind says what is known of a size. Where values meet, the later kind wins.
type Kind uint8

const (
	cyclic    Kind = iota // a value that is being followed already, and adds nothing
	Bounded               // at most MaxChunk
	Unknown               // it could not be followed
	Unbounded             // some input makes it larger than MaxChunk
)

// A Size is what is known of an integer, or of the length of a slice or string.
type Size struct {
	Kind  Kind
	Max   int64  // if it is Bounded
	Trail []Step // from the work back to where the size is decided

	reached bool // some run has Max itself
	length  bool // it derives from the length of some data
	chosen  bool // it derives from a number that importers pass
}

// A Step is one place on the way of a size. Pos may be invalid.
type Step struct {
	Pos  token.Pos
	Text string
}

func unknown(pos token.Pos, text string) Size {
	return Size{Kind: Unknown, Trail: []Step{{pos, text}}}
}

func unbounded(pos token.Pos, text string) Size {
	return Size{Kind: Unbounded, Trail: []Step{{pos, text}}}
}

// atMost returns the size of something that never exceeds limit, and may stay far below.
func atMost(limit int64) Size {
	if limit > MaxChunk || limit < 0 {
		return Size{Kind: Unknown}
	}
	return Size{Kind: Bounded, Max: limit}
}

func exactly(n int64) Size {
	if n > MaxChunk {
		return Size{Kind: Unbounded, Max: n, reached: true}
	}
	return Size{Kind: Bounded, Max: max(n, 0), reached: true}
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
	if other.Kind > s.Kind || other.Kind == Bounded && s.Kind == Bounded && other.Max > s.Max {
		return other
	}
	return s
}

// limits reports whether a value that stays below s is cut to size. A chunk size
// that the user chooses does that, and the length of the whole input does not.
func (s Size) limits() bool {
	return s.Kind != cyclic && (s.Kind != Unbounded || !s.length && !s.reached)
}

// asLimit returns the size of a value that s limits.
func (s Size) asLimit() Size {
	if s.Kind == Bounded {
		return atMost(s.Max)
	}
	return Size{Kind: Unknown}
}

// combine returns the size of a sum or product.
func (s Size) combine(other Size, op token.Token) Size {
	switch {
	case s.Kind == cyclic || other.Kind == cyclic:
		return s.or(other).or(Size{Kind: Unknown}) // a counter
	case s.Kind != Bounded || other.Kind != Bounded:
		return s.or(other)
	}
	n := s.Max + other.Max
	if op == token.MUL {
		n = s.Max * other.Max
	}
	if s.reached && other.reached {
		return exactly(n)
	}
	return atMost(n)
}

func (s Size) shifted(by int64) Size {
	return s.combine(exactly(1<<min(by, int64(bits.Len(MaxChunk)))), token.MUL)
}
