package steady

import (
	"math"
	"math/bits"
	"slices"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
)

// A counter is a variable to which every pass adds the same constant.
type counter struct {
	initial *term.Term // nil unless it is a constant
	step    int64
}

func (s *search) findCounters() map[*term.Term]counter {
	counters := make(map[*term.Term]counter)
	first := true
	for _, path := range s.paths {
		if path.End != walk.Repeats {
			continue
		}
		for symbol, next := range path.Next {
			base, step := next.Split()
			if base != symbol || step == 0 || !first && counters[symbol].step != step {
				delete(counters, symbol)
			} else if first {
				c := counter{step: step}
				if initial := s.loop.Initial(s.loop.Carried(symbol)); initial != nil && initial.Op == term.Const {
					c.initial = initial
				}
				counters[symbol] = c
			}
		}
		first = false
	}
	return counters
}

const forever = math.MaxUint64

// lasts reports whether a test of a counter stays true for a huge number of
// passes, counting those of inner loops, and for how many.
func (s *search) lasts(path *walk.Path, test *term.Term) (uint64, bool) {
	count, ok := s.passesWhile(test)
	if !ok {
		return forever, s.holdsInOrbit(path, test)
	}
	if count != forever {
		count = product(count, s.innerPasses(path))
	}
	return count, count >= HugeCount
}

// maxOrbit is enough passes for a shift or a product to reach zero or its start.
const maxOrbit = 130

// holdsInOrbit reports whether a test is of one variable that starts at a
// constant and comes back to an earlier value, with the test true all the way.
func (s *search) holdsInOrbit(path *walk.Path, test *term.Term) bool {
	symbols := test.Parts(term.Symbol)
	if len(symbols) != 1 || !symbols[0].Kind.IsInteger() || s.loop.Carried(symbols[0]) == nil {
		return false
	}
	symbol := symbols[0]
	next := path.Next[symbol]
	if next.Op != term.Binary || slices.ContainsFunc(s.paths, func(p *walk.Path) bool { return p.End == walk.Repeats && p.Next[symbol] != next }) {
		return false
	}
	var seen []*term.Term
	for value := s.loop.Initial(s.loop.Carried(symbol)); value != nil && value.Op == term.Const && len(seen) < maxOrbit; {
		if slices.Contains(seen, value) {
			return true
		}
		seen = append(seen, value)
		at := s.terms.Rewriter(map[*term.Term]*term.Term{symbol: value}, nil)
		if !at.Rewrite(test).IsTrue() {
			return false
		}
		value = at.Rewrite(next)
	}
	return false
}

func product(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 && low < forever {
		return low
	}
	return forever - 1
}

// innerPasses returns the greatest constant count among the loops inside a pass.
func (s *search) innerPasses(path *walk.Path) uint64 {
	most := uint64(1)
	for _, inner := range path.Inner {
		most = max(most, newSearch(inner, s.arguments).constantCount())
	}
	return most
}

// constantCount returns how often the loop repeats if a counter alone decides that, or else 1.
func (s *search) constantCount() uint64 {
	count := uint64(1)
	for _, path := range s.paths {
		if path.End != walk.Repeats {
			continue
		}
		for _, c := range path.Conditions {
			if c.Role != walk.Exit {
				continue
			}
			passes, ok := s.passesWhile(c.Term)
			if !ok || passes == forever {
				return 1
			}
			count = product(passes, s.innerPasses(path))
		}
		break
	}
	return count
}

// passesWhile returns the number of passes for which a comparison of a counter
// with a constant holds. It counts the pass that a test at the bottom ends.
func (s *search) passesWhile(test *term.Term) (uint64, bool) {
	if s.arguments != nil {
		test = s.arguments.Rewrite(test)
	}
	comparison := test
	if test.Op == term.Not {
		comparison = test.X
	}
	if comparison.Op != term.Equal && comparison.Op != term.Less {
		return 0, false
	}
	value, bound := comparison.X, comparison.Y
	if value.Op == term.Const {
		value, bound = bound, value
	}
	symbol, offset := value.Split()
	c, ok := s.counters[symbol]
	if !ok || bound.Op != term.Const || c.initial == nil {
		return 0, false
	}
	holdsAt := func(n int64) bool {
		return s.terms.Rewriter(map[*term.Term]*term.Term{symbol: s.terms.Int(symbol.Kind, n)}, nil).Rewrite(test).IsTrue()
	}
	count := firstFailure(symbol.Kind, c.initial.Int, c.step, bound.Int-offset, holdsAt)
	if count != forever && offset == c.step {
		count++
	}
	return count, true
}

// maxLaps bounds how often a counter is followed round its type's range. With
// a step of n it has been through all its values after n laps.
const maxLaps = 64

// firstFailure returns the first k for which holdsAt(start + k*step) is false,
// where the truth can change only around bound or where the counter wraps.
func firstFailure(kind term.Kind, start, step, bound int64, holdsAt func(int64) bool) uint64 {
	width := 64 - kind.Bits()
	step = step << width >> width
	stride, edge := uint64(step), int64(0)
	if !kind.IsUnsigned() {
		edge = math.MinInt64 >> width
	}
	distance := func(from, to int64) uint64 { return uint64(to-from) << width >> width }
	if step < 0 {
		stride, edge = -stride, edge-1
		distance = func(from, to int64) uint64 { return uint64(from-to) << width >> width }
	}
	var count uint64
	seen := make(map[int64]bool)
	for at := kind.Wrap(start); holdsAt(at); {
		if seen[at] {
			return forever
		}
		if seen[at] = true; len(seen) > 3*maxLaps {
			return count
		}
		// Jump to the first value at or past the next place of change.
		gap := uint64(math.MaxUint64)
		for _, place := range [...]int64{bound, edge} {
			gap = min(gap, max(distance(at, place), 1))
		}
		jump := (gap-1)/stride + 1
		count = min(count, forever-1-min(jump, forever-1)) + min(jump, forever-1)
		at = kind.Wrap(at + int64(jump)*step)
	}
	return count
}

// count records that an exit test lasts for so many passes.
func (spin *Spin) count(passes uint64) {
	switch {
	case passes == forever:
		spin.Wraps = true
	case spin.Ending != Late || passes < spin.Count:
		spin.Ending, spin.Count = Late, passes
	}
}

// outrunsBounds reports whether the passes move an index steadily, so that the
// loop ends in a panic unless a constant count ends it first.
func (s *search) outrunsBounds(paths []*walk.Path) bool {
	for _, path := range paths {
		for _, index := range path.Indexes {
			value, _ := index.Value.Split()
			for value.Op == term.Convert {
				value, _ = value.X.Split()
			}
			base, step := s.after(path, value).Split()
			fits := value.Kind.IsUnsigned() && value.Kind.Bits() <= 16 && (index.Limit == 0 || index.Limit >= 1<<value.Kind.Bits())
			if base == value && step != 0 && !fits {
				return true
			}
		}
	}
	return false
}
