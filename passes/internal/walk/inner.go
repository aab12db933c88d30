package walk

import (
	"slices"
	"strconv"

	"gmplint.example/gmplint/passes/internal/term"
)

// skipRounds moves a path past all but the last round of an inner loop. What
// the rounds leave behind, in carried and in memory, is some function of what
// they read: the same on the next pass if none of that has changed.
func (w *walker) skipRounds(inner *Loop, carried []*term.Term, p Path) (Path, bool) {
	passes := inner.Passes()
	if passes.Lost {
		w.lost = true
		return p, false
	}
	var rounds []*Path
	for _, round := range passes.Paths {
		if round.End == Repeats {
			rounds = append(rounds, round)
		}
	}
	counted := slices.ContainsFunc(passes.Paths, func(path *Path) bool {
		return slices.ContainsFunc(term.Parts(term.Symbol, path.tests...), func(symbol *term.Term) bool { return inner.Carried(symbol) != nil })
	})
	for _, round := range passes.Paths {
		if round.End == Yields && len(carried) > 0 && (len(rounds) == 0 && counted || len(rounds) > 0 && !chosenByMemory(round)) {
			// Only the absence of rounds, or their counter, could keep it from yielding.
			p.Doubt = round.Doubt
			w.yield(p, round.Stop, round.Why)
			return p, false
		}
	}
	if len(rounds) == 0 {
		return p, true
	}

	if inner.rounds == nil {
		inner.rounds = inner.digest(rounds)
	}
	digest := inner.rounds
	if !w.spend(len(digest.used), p) {
		return p, false
	}
	name := w.SSA.Name() + " loop " + strconv.Itoa(inner.Header.Index)
	values := make(map[*term.Term]*term.Term)
	for _, symbol := range digest.symbols {
		values[symbol] = w.value(w.origins[symbol])
	}
	for i, phi := range phis(inner.Header) {
		values[w.before(phi)] = w.Terms.Apply(carried[i].Kind, name+" round "+strconv.Itoa(i), carried[i])
	}
	here := w.Terms.Rewriter(values, p.Memory)
	inputs := w.Terms.Apply(term.Unknown, name, carried...)
	for _, t := range digest.used {
		if inputs = w.Terms.Apply(term.Unknown, name, inputs, here.Rewrite(t)); inputs.Holds(term.Fresh) {
			break
		}
	}
	for i, phi := range phis(inner.Header) {
		// A variable that only the rounds that yield assign, such as "changed", keeps its value.
		if symbol := w.before(phi); slices.ContainsFunc(rounds, func(round *Path) bool { return round.Next[symbol] != symbol }) {
			first := carried[i]
			carried[i] = w.Terms.Outcome(first.Kind, strconv.Itoa(i), inputs)
			if within := w.reach(passes.Paths, rounds, symbol, first, carried[i]); within != nil {
				p, _ = p.assuming(w.Terms, Incidental, phi, within)
			}
		}
	}
	for _, write := range digest.writes {
		address := here.Rewrite(write.Address)
		if p = p.writing(address, w.Terms.Outcome(write.Value.Kind, "stored", inputs, address)); !w.spend(1, p) {
			return p, false
		}
	}
	if digest.work.Works {
		p = p.after(digest.work)
	}
	p.Inner = append(p.Inner, inner)
	return p, true
}

// maxTrialRounds is how far a counter is stepped to see whether it cuts its loop short.
const maxTrialRounds = 256

// reach returns a bound on the last value of a counter that starts at a constant,
// if several tests of it can end the loop. Only the one that comes first does.
func (w *walker) reach(paths, rounds []*Path, counter, first, last *term.Term) *term.Term {
	next := rounds[0].Next[counter]
	base, step := next.Split()
	if first.Op != term.Const || base != counter || slices.ContainsFunc(rounds, func(round *Path) bool { return round.Next[counter] != next }) {
		return nil
	}
	exits := 0
	for _, path := range paths {
		if path.End == Leaves && len(path.tests) > 0 && slices.Equal(path.tests[len(path.tests)-1].Parts(term.Symbol), []*term.Term{counter}) && !chosenByMemory(path) {
			exits++
		}
	}
	for value, n := first, 0; exits > 1 && n < maxTrialRounds; value, n = w.Terms.Add(value, step), n+1 {
		at := w.Terms.Rewriter(map[*term.Term]*term.Term{counter: value}, nil)
		fails := func(test *term.Term) bool { return at.Rewrite(test).IsZero() }
		if slices.ContainsFunc(rounds, func(round *Path) bool { return !slices.ContainsFunc(round.tests, fails) }) {
			continue
		}
		if step > 0 {
			return w.Terms.Not(w.Terms.Less(value, last))
		}
		return w.Terms.Not(w.Terms.Less(last, value))
	}
	return nil
}

// A digest is what the rounds of a loop read and write, without repeats.
type digest struct {
	used    []*term.Term
	symbols []*term.Term
	writes  term.Memory
	work    Step // one that works, if any does
}

func (l *Loop) digest(rounds []*Path) *digest {
	f, d := l.function, new(digest)
	seen, written := make(map[*term.Term]bool), make(map[*term.Term]bool)
	use := func(terms ...*term.Term) {
		for _, t := range terms {
			if !seen[t] {
				seen[t] = true
				d.used = append(d.used, t)
			}
		}
	}
	for _, round := range rounds {
		use(round.Tests()...)
		for _, phi := range phis(l.Header) {
			use(round.Next[f.before(phi)])
		}
		for _, write := range round.Memory {
			if use(write.Value); !written[write.Address] {
				written[write.Address] = true
				d.writes = append(d.writes, write)
				use(f.Terms.Read(nil, write.Address, write.Value.Kind))
			}
		}
		if i := slices.IndexFunc(round.Steps, func(s Step) bool { return s.Works }); i >= 0 {
			d.work = round.Steps[i]
		}
	}
	d.symbols = term.Parts(term.Symbol, d.used...)
	return d
}

func chosenByMemory(p *Path) bool {
	return len(p.Conditions) > 0 && p.Conditions[len(p.Conditions)-1].Term.Holds(term.Load)
}
