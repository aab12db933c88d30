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
	for _, round := range passes.Paths {
		if round.End == Yields && len(carried) > 0 && (len(rounds) == 0 || !chosenByMemory(round)) {
			// Only the absence of rounds, or their counter, could keep it from yielding.
			w.yield(p, round.Stop, round.Why)
			return p, false
		}
	}
	if len(rounds) == 0 {
		return p, true
	}

	var used []*term.Term
	for _, round := range rounds {
		used = append(used, round.Tests()...)
		for _, phi := range phis(inner.Header) {
			used = append(used, round.Next[w.before(phi)])
		}
		for _, write := range round.Memory {
			used = append(used, write.Address, write.Value, w.Terms.Read(nil, write.Address, write.Value.Kind))
		}
	}
	name := w.SSA.Name() + " loop " + strconv.Itoa(inner.Header.Index)
	here := w.Terms.Rewriter(w.bindings(inner, name, carried, used), p.Memory)
	inputs := w.Terms.Apply(term.Unknown, name, carried...)
	seen := make(map[*term.Term]bool)
	for _, t := range used {
		if !seen[t] {
			seen[t] = true
			inputs = w.Terms.Apply(term.Unknown, name, inputs, here.Rewrite(t))
		}
	}
	for i, value := range carried {
		carried[i] = w.Terms.Outcome(value.Kind, strconv.Itoa(i), inputs)
	}
	for _, round := range rounds {
		for _, write := range round.Memory {
			address := here.Rewrite(write.Address)
			p = p.writing(address, w.Terms.Outcome(write.Value.Kind, "stored", inputs, address))
		}
		p.Steps = extend(p.Steps, slices.DeleteFunc(slices.Clone(round.Steps), func(s Step) bool { return !s.Works })...)
	}
	p.Inner = extend(p.Inner, inner)
	return p, true
}

// bindings gives the symbols in an inner loop's terms their meaning on this path.
func (w *walker) bindings(inner *Loop, name string, carried, terms []*term.Term) map[*term.Term]*term.Term {
	values := make(map[*term.Term]*term.Term)
	for i, phi := range phis(inner.Header) {
		values[w.before(phi)] = w.Terms.Apply(carried[i].Kind, name+" round "+strconv.Itoa(i), carried[i])
	}
	for _, t := range terms {
		for _, symbol := range t.Parts(term.Symbol) {
			if values[symbol] == nil {
				values[symbol] = w.value(w.origins[symbol])
			}
		}
	}
	return values
}

func chosenByMemory(p *Path) bool {
	return len(p.Conditions) > 0 && p.Conditions[len(p.Conditions)-1].Term.Holds(term.Load)
}
