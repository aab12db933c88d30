package steady

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/internal/term"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// credible reports whether the state in which the loop spins is one that the
// program can be expected to reach. The search knows nothing of the program's
// invariants, so it finds states that no run has.
func (j Judge) credible(s *search, spin *Spin) bool {
	if j.fallsOffDispatch(s, spin) || s.guessesAssignedValue(spin) || s.addsNothing(spin) || s.startsPastBound(spin) || slices.ContainsFunc(spin.Deciding, validatesSearch) {
		return false
	}
	// Nothing shows that one caller passes all of the targets that were chosen.
	if i := slices.IndexFunc(spin.Witness.Steps, isChosen); i >= 0 && slices.ContainsFunc(spin.Witness.Steps[i+1:], isChosen) {
		return false
	}
	// A loop with no exit round a raw system call insists on that call not returning.
	if spin.Ending == Never && slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool { return step.Callee != nil && knowledge.IsRawSyscall(step.Callee) }) {
		return false
	}
	if slices.ContainsFunc(spin.Awaited, (*term.Term).IsAtomic) {
		return true
	}
	if !spin.Witness.Locks && spin.SkipsCallee(s.loop) {
		return false
	}
	if s.skipsItsStep(spin.Witness) {
		return true
	}
	if !spin.Witness.Locks && len(spin.Awaited) > 0 && slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool { return s.runsOffData(spin.Witness, c) }) {
		return false
	}
	// With plain data, a pass that gets nowhere is a wait only if it is the whole
	// loop, or if one test, on something the loop leaves alone, stands between it
	// and progress. A chain of tests is more likely to be exhaustive.
	var gates []ssa.Instruction
	for _, c := range spin.Deciding {
		if c.Role != walk.Gate {
			continue
		}
		if s.changedByLoop(c.Term) && !spin.Witness.Locks {
			return false
		}
		if !slices.Contains(gates, c.At) {
			gates = append(gates, c.At)
		}
	}
	return len(gates) <= 1 || spin.Witness.Locks || !s.canEnd()
}

// startsPastBound reports whether an endless spin needs a counter to begin on the far side
// of a bound, while another exit is there for just that case.
func (s *search) startsPastBound(spin *Spin) bool {
	return spin.Ending == Never && len(s.loop.Exits) > 1 && slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		return slices.ContainsFunc(c.Term.Parts(term.Symbol), func(symbol *term.Term) bool {
			counter, counts := s.counters[symbol]
			return counts && counter.initial == nil
		})
	})
}

func isChosen(step walk.Step) bool { return step.Chosen }

// runsOffData matches a search that gets stuck at the end of data which lacks what it
// looks for. Whoever made the data has usually seen to that, and nobody is awaited.
//
//	for bytes.IndexByte(text[seen:], ';') < 0 { seen = len(text) }
func (s *search) runsOffData(pass *walk.Path, c walk.Condition) bool {
	return slices.ContainsFunc(slices.Concat(c.Term.Parts(term.Symbol), c.Term.Parts(term.Load)), func(cursor *term.Term) bool {
		next := s.after(pass, cursor)
		return next != cursor && (cursor.Kind.IsInteger() || cursor.Kind == term.Slice || cursor.Kind == term.String) &&
			(next.Holds(term.Length) || next.Holds(term.Apply) || next.Holds(term.Binary))
	})
}

// skipsItsStep reports whether a pass ends in a continue before it has changed
// anything that it tests. The author wrote that branch, and so expects it to be taken.
func (s *search) skipsItsStep(pass *walk.Path) bool {
	return len(pass.Inner) == 0 && s.loop.Function().EndsInContinue(pass) &&
		!slices.ContainsFunc(pass.Tests(), func(test *term.Term) bool { return s.after(pass, test) != test })
}

// SkipsCallee reports whether the spin needs one of the user's functions to
// return early, where it would otherwise do something that was not followed.
func (spin *Spin) SkipsCallee(loop *walk.Loop) bool {
	// A test of its arguments alone, such as "if v == nil { return false }", is for misuse.
	if slices.ContainsFunc(spin.Deciding, func(c walk.Condition) bool {
		_, inCallee := c.At.(*ssa.Call)
		return inCallee && !c.Term.Holds(term.Load)
	}) {
		return true
	}
	return slices.ContainsFunc(spin.Witness.Steps, func(step walk.Step) bool {
		if step.Manner == walk.NotACall || step.Callee != nil && step.Callee.Pkg() != nil && step.Callee.Pkg().Path() == "sync" {
			return false
		}
		// A helper that polls a channel or a stream stops being followed only where a value comes.
		if slices.ContainsFunc(term.Parts(term.Load, step.Terms...), func(load *term.Term) bool { return load.X.Name == walk.ChannelState || load.X.Name == walk.StreamState }) {
			return false
		}
		// So does one that looks under a lock and tells its caller that it found nothing, as TryPop does.
		if call, ok := step.Instr.(*ssa.Call); ok && step.Locks && call.Call.Signature().Results().Len() > 0 && walk.IsUsed(call) && spin.Work == Idle {
			return false
		}
		return slices.ContainsFunc(loop.Passes().Paths, func(path *walk.Path) bool { return path.End == walk.Yields && path.Stop == step.Instr })
	})
}

// changedByLoop reports whether the loop itself can settle a test: it reads a
// variable that the loop carries, or memory that a pass moves on.
func (s *search) changedByLoop(test *term.Term) bool {
	if slices.ContainsFunc(test.Parts(term.Symbol), func(symbol *term.Term) bool { return s.loop.Carried(symbol) != nil }) {
		return true
	}
	return slices.ContainsFunc(test.Parts(term.Load), func(load *term.Term) bool {
		return slices.ContainsFunc(s.paths, func(path *walk.Path) bool {
			return path.End == walk.Repeats && s.after(path, load) != load && s.after(path, load).Op != term.Const
		})
	})
}

// fallsOffDispatch reports whether the witness matches no case of a switch, or
// of a chain of comparisons, whose cases are probably all that can occur.
func (j Judge) fallsOffDispatch(s *search, spin *Spin) bool {
	type dispatch struct {
		cases []int64
		gated bool
	}
	dispatches := make(map[*term.Term]dispatch)
	for _, c := range spin.Witness.Conditions {
		if c.Role == walk.Incidental || c.Term.Op != term.Not || c.Term.X.Op != term.Equal || c.Term.X.Y.Op != term.Const {
			continue
		}
		subject := c.Term.X.X
		d := dispatches[subject]
		d.cases = append(d.cases, c.Term.X.Y.Int)
		d.gated = d.gated || c.Role == walk.Gate && slices.Contains(spin.Deciding, c)
		dispatches[subject] = d
	}
	for _, c := range spin.Witness.Conditions {
		if c.Term.Op == term.Equal && c.Term.Y.Op == term.Const {
			delete(dispatches, c.Term.X) // a later case matched
		}
	}
	for subject, d := range dispatches {
		if len(d.cases) < 2 || !d.gated || subject.Op == term.Load && subject.X.IsAtomic() && j.hasOtherState(spin, d.cases) {
			continue
		}
		return true
	}
	return false
}

// hasOtherState reports whether an atomic variable can hold a value besides these.
func (j Judge) hasOtherState(spin *Spin, cases []int64) bool {
	states := []int64{0}
	for _, read := range spin.Polled {
		if j.Stored != nil {
			states = append(states, j.Stored(read)...)
		}
	}
	return slices.ContainsFunc(states, func(state int64) bool { return !slices.Contains(cases, state) })
}

// guessesAssignedValue reports whether the spin needs a value that the witness
// assigns, in a branch, to fail the test once more. Such a branch is how a loop
// ends ("found = node"), restarts ("node = head") or helps ("tail = next").
func (s *search) guessesAssignedValue(spin *Spin) bool {
	witness := spin.Witness
	for _, c := range spin.Deciding {
		next := s.after(witness, c.Term)
		if next == c.Term || next.IsTrue() {
			continue
		}
		if next.Holds(term.Blend) {
			return true
		}
		for _, symbol := range c.Term.Parts(term.Symbol) {
			phi, value := s.loop.Carried(symbol), witness.Next[symbol]
			if phi == nil || value == symbol || value.Op == term.Const || !s.assignedInBranch(phi) {
				continue
			}
			if base, _ := value.Split(); base == symbol {
				continue
			}
			if value.Op != term.Load || !value.X.IsAtomic() || c.Term.Holds(term.Load) {
				return true
			}
		}
		for _, load := range c.Term.Parts(term.Load) {
			value := s.after(witness, load)
			if value == load || value.Op == term.Const || s.terms.Implies(witness.Tests(), next) {
				continue
			}
			if s.terms.Read(witness.Memory, load.X, load.Kind) != load && (load.X.IsAtomic() || s.writtenInBranch(load)) {
				return true
			}
		}
	}
	return false
}

// addsNothing reports whether the spin needs a step that it adds to the awaited variable to be zero.
func (s *search) addsNothing(spin *Spin) bool {
	return slices.ContainsFunc(spin.Witness.Memory, func(write term.Write) bool {
		before := s.terms.Read(nil, write.Address, write.Value.Kind)
		after := s.after(spin.Witness, before)
		return slices.Contains(spin.Awaited, write.Address) && after.Op == term.Binary && token.Token(after.Int) == token.ADD &&
			(after.X == before || after.Y == before)
	})
}

func (s *search) assignedInBranch(phi *ssa.Phi) bool {
	var incoming ssa.Value
	for i, pred := range phi.Block().Preds {
		if !s.loop.Contains(pred) {
			continue
		}
		merge, isMerge := phi.Edges[i].(*ssa.Phi)
		if isMerge && ssaindex.VariableName(merge) == ssaindex.VariableName(phi) || incoming != nil && incoming != phi.Edges[i] {
			return true
		}
		incoming = phi.Edges[i]
	}
	return false
}

func (s *search) writtenInBranch(load *term.Term) bool {
	return slices.ContainsFunc(s.paths, func(path *walk.Path) bool {
		return path.End == walk.Yields || path.End == walk.Repeats && s.after(path, load) == load
	})
}

// validatesSearch reports whether a test checks what an inner loop found against
// shared memory. The link between the two is lost when the loop is skipped.
func validatesSearch(c walk.Condition) bool {
	if !c.Term.Holds(term.Outcome) {
		return false
	}
	if test := c.Term; test.Op == term.Not && test.X.Op == term.Equal && test.X.Y.Op != term.Const {
		return true
	}
	return slices.ContainsFunc(c.Term.Parts(term.Load), func(load *term.Term) bool { return load.X.Root().Holds(term.Outcome) })
}

// Allows reports whether the spin is possible when each parameter for which
// argument gives a constant has that value.
func (spin *Spin) Allows(loop *walk.Loop, argument func(*ssa.Parameter) *ssa.Const) bool {
	f := loop.Function()
	tests := slices.Clone(spin.Witness.Tests())
	values := make(map[*term.Term]*term.Term)
	for _, test := range tests {
		for _, param := range test.Parts(term.Param) {
			if param.Kind == term.Bool || param.Kind.IsInteger() {
				if value := argument(f.SSA.Params[param.Int]); value != nil {
					values[param] = f.Constant(value)
				}
			}
		}
	}
	known := f.Terms.Rewriter(values, nil)
	for i, test := range tests {
		tests[i] = known.Rewrite(test)
	}
	return f.Terms.Consistent(tests...)
}
