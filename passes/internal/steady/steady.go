// Package steady decides whether a loop can repeat for ever while its goroutine
// runs alone. It looks for a set of conditions under which every pass stays in
// the loop, lets no other goroutine run, and leaves the conditions true.
package steady

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/answer"
	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
)

// An Ending says what ends a loop.
type Ending uint8

const (
	Itself  Ending = iota // its own progress, for all that can be shown
	ByOther               // a write by another goroutine
	Never
	Late // a constant count of HugeCount or more
)

// HugeCount is the number of passes that takes about a second at the least.
const HugeCount = 1_000_000_000

// A Spin is a way for a loop to keep its processor.
type Spin struct {
	Ending   Ending
	Witness  *walk.Path        // one such pass
	Paths    []*walk.Path      // every pass that can follow it
	Polled   []ssa.Instruction // the reads and calls on which leaving depends
	Awaited  []*term.Term      // the addresses that they read
	Work     Work
	Count    uint64           // when it ends late
	Wraps    bool             // a counter never meets its bound
	Deciding []walk.Condition // the witness's tests that keep it spinning
}

// A Judge holds what the search needs to know beyond the loop.
type Judge struct {
	// Stored returns the integer constants that the package passes to atomic
	// operations on the variable that an instruction reads.
	Stored func(read ssa.Instruction) []int64
	// Counts gives the huge constants that some call passes for parameters, by their number.
	Counts map[int]int64
	// Accept, if set, lets the caller pass over a spin in favour of the next.
	Accept func(*Spin) answer.Answer
}

// Find returns a way for the loop to spin. If there is none, the answer says whether that is for sure.
func (j Judge) Find(loop *walk.Loop) (*Spin, answer.Answer) {
	tooMany := answer.Unknown("loop has too many paths to follow")
	passes := loop.Passes()
	if passes.Lost {
		return nil, tooMany
	}
	s, spins := newSearch(loop, j.arguments(loop.Function())), answer.No
	for _, path := range passes.Paths {
		if path.End != walk.Repeats {
			continue
		}
		spin := s.from(path)
		switch {
		case s.budget < 0:
			return nil, tooMany
		case spin == nil:
		case !j.credible(s, spin):
			spins = spins.Or(answer.Unknown("loop repeats unchanged only in a state that the program is not seen to reach"))
		case j.Accept == nil:
			return spin, answer.Yes
		default:
			if spins = spins.Or(j.Accept(spin)); spins == answer.Yes {
				return spin, spins
			}
		}
	}
	return nil, spins
}

// Alternatives returns the passes that the loop would take if the spin's other conditions held, and c did not.
func (spin *Spin) Alternatives(loop *walk.Loop, c walk.Condition) []*walk.Path {
	terms := loop.Function().Terms
	others := slices.DeleteFunc(slices.Clone(spin.Witness.Tests()), func(t *term.Term) bool { return t == c.Term || t.Holds(term.Fresh) })
	return slices.DeleteFunc(slices.Clone(loop.Passes().Paths), func(path *walk.Path) bool {
		return terms.Admits(path.Tests(), c.Term) || !terms.Admits(path.Tests(), others...)
	})
}

func (j Judge) arguments(f *walk.Function) *term.Rewriter {
	if len(j.Counts) == 0 {
		return nil
	}
	values := make(map[*term.Term]*term.Term)
	for i, count := range j.Counts {
		param := f.Param(i)
		values[param] = f.Terms.Int(param.Kind, count)
	}
	return f.Terms.Rewriter(values, nil)
}

type search struct {
	loop     *walk.Loop
	terms    *term.Table
	paths    []*walk.Path
	passes   map[*walk.Path]*term.Rewriter
	counters map[*term.Term]counter
	budget   int

	arguments *term.Rewriter // puts in [Judge.Counts]; may be nil
}

// maxQueries bounds the work on a loop with many paths.
const maxQueries = 10_000

func newSearch(loop *walk.Loop, arguments *term.Rewriter) *search {
	s := &search{
		loop: loop, terms: loop.Function().Terms, paths: loop.Passes().Paths,
		passes: make(map[*walk.Path]*term.Rewriter), budget: maxQueries, arguments: arguments,
	}
	s.counters = s.findCounters()
	return s
}

// after restates t for the pass that follows path.
func (s *search) after(path *walk.Path, t *term.Term) *term.Term {
	pass := s.passes[path]
	if pass == nil {
		pass = s.terms.Rewriter(maps.Clone(path.Next), path.Memory)
		s.passes[path] = pass
	}
	return pass.Rewrite(t)
}

// settlingPasses is how many passes a wait may need to reach its steady state:
// one to load the flag, and one to pass it to the exit test.
const settlingPasses = 2

// from tries to show that the loop spins once it has taken path.
func (s *search) from(path *walk.Path) *Spin {
	spin := &Spin{Ending: Never, Witness: path}
	var held, lasting []*term.Term
	for _, c := range path.Conditions {
		if count, ok := s.lasts(path, c.Term); ok {
			lasting = append(lasting, c.Term)
			if c.Role == walk.Exit {
				spin.count(count)
			}
			continue
		}
		chain := []*term.Term{c.Term}
		for range settlingPasses {
			chain = append(chain, s.after(path, chain[len(chain)-1]))
		}
		last := s.after(path, chain[settlingPasses])
		if last.Holds(term.Fresh) || !s.terms.Consistent(chain...) || !s.implies(chain, last) {
			if c.Role == walk.Exit {
				return nil
			}
			continue
		}
		for _, t := range chain {
			if !t.IsTrue() && !t.Holds(term.Fresh) && !slices.Contains(held, t) {
				held = append(held, t)
			}
		}
	}
	if !s.terms.Admits(path.Tests(), slices.Concat(held, lasting)...) {
		return nil
	}
	held, spin.Paths = s.invariant(held, lasting)
	if spin.Paths == nil || s.outrunsBounds(spin.Paths) {
		return nil
	}
	s.describe(spin, held)
	spin.Work = s.work(spin.Paths)
	return spin
}

func (s *search) implies(known []*term.Term, t *term.Term) bool {
	s.budget--
	return s.terms.Implies(known, t)
}

// invariant drops conditions until every pass that the rest allow keeps them
// true. It returns them with those passes, or nil if one of these does not repeat.
func (s *search) invariant(held, lasting []*term.Term) ([]*term.Term, []*walk.Path) {
	for {
		assumed := slices.Concat(held, lasting)
		var allowed []*walk.Path
		for _, path := range s.paths {
			s.budget--
			// A callee's panic is for misuse, which is no way to end a loop.
			if path.End == walk.Panics || !s.terms.Admits(path.Tests(), assumed...) {
				continue
			}
			if path.End != walk.Repeats || s.budget < 0 {
				return nil, nil
			}
			allowed = append(allowed, path)
		}
		kept := slices.Clone(held)
		for _, path := range allowed {
			known := slices.Concat(assumed, path.Tests())
			kept = slices.DeleteFunc(kept, func(t *term.Term) bool { return !s.implies(known, s.after(path, t)) })
		}
		if len(kept) == len(held) {
			return held, allowed
		}
		held = kept
	}
}

// describe finds what another goroutine would have to change.
func (s *search) describe(spin *Spin, held []*term.Term) {
	var shared, plain []*term.Term
	for _, c := range spin.Witness.Conditions {
		if c.Role == walk.Incidental || !slices.Contains(held, c.Term) || !s.matters(spin, held, c) {
			continue
		}
		spin.Deciding = append(spin.Deciding, c)
		for _, t := range []*term.Term{c.Term, s.after(spin.Witness, c.Term)} {
			for _, load := range t.Parts(term.Load) {
				if load.X.IsAtomic() {
					shared = append(shared, load)
				} else if root := load.X.Root(); root.Op != term.Variable || term.Scope(root.Int) != term.Private {
					plain = append(plain, load)
				}
			}
		}
	}
	if len(shared) == 0 {
		shared = innermost(plain)
	}
	for _, load := range shared {
		if !slices.Contains(spin.Awaited, load.X) {
			spin.Awaited = append(spin.Awaited, load.X)
		}
	}
	for _, step := range spin.Witness.Steps {
		if slices.ContainsFunc(step.Terms, func(t *term.Term) bool { return s.readsAny(t, spin.Awaited) }) {
			spin.Polled = append(spin.Polled, step.Instr)
		}
	}
	if len(spin.Polled) == 0 && len(spin.Awaited) > 0 {
		spin.Polled = scannedBy(spin.Witness.Inner)
	}
	if len(spin.Awaited) > 0 && s.canEnd() {
		spin.Ending = ByOther
	}
}

// scannedBy returns the atomic reads in the rounds of inner loops.
func scannedBy(loops []*walk.Loop) []ssa.Instruction {
	var reads []ssa.Instruction
	for _, loop := range loops {
		for _, round := range loop.Passes().Paths {
			for _, step := range round.Steps {
				if slices.ContainsFunc(term.Parts(term.Load, step.Terms...), func(load *term.Term) bool { return load.X.IsAtomic() }) {
					reads = append(reads, step.Instr)
				}
			}
		}
	}
	return reads
}

func (s *search) readsAny(t *term.Term, addresses []*term.Term) bool {
	return slices.ContainsFunc(t.Parts(term.Load), func(load *term.Term) bool { return slices.Contains(addresses, load.X) })
}

// innermost drops the loads that only fetch a pointer for another.
func innermost(loads []*term.Term) []*term.Term {
	return slices.DeleteFunc(slices.Clone(loads), func(load *term.Term) bool {
		return slices.ContainsFunc(loads, func(other *term.Term) bool { return slices.Contains(other.X.Parts(term.Load), load) })
	})
}

// matters reports whether the loop could do anything but spin were c false.
func (s *search) matters(spin *Spin, held []*term.Term, c walk.Condition) bool {
	if c.Role == walk.Exit {
		return true
	}
	opposite := s.terms.Not(c.Term)
	return slices.ContainsFunc(s.paths, func(path *walk.Path) bool {
		if slices.Contains(spin.Paths, path) || path.End == walk.Panics || s.terms.Admits(path.Tests(), c.Term) {
			return false
		}
		return path.End != walk.Repeats || slices.ContainsFunc(held, func(t *term.Term) bool {
			return t != c.Term && !s.implies(slices.Concat(path.Tests(), []*term.Term{t, opposite}), s.after(path, t))
		})
	})
}

// canEnd reports whether any pass leaves the loop or lets other goroutines run.
func (s *search) canEnd() bool {
	return slices.ContainsFunc(s.paths, func(path *walk.Path) bool { return path.End == walk.Leaves || path.End == walk.Yields })
}
