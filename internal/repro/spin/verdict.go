package spin

import (
	"context"
	"slices"

	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

// An outcome is a run and how to repeat it.
type outcome struct {
	*trial.Record
	replay lab.Replay
}

// repeat runs a binary until it hangs, at most so many times.
func repeat(ctx context.Context, binary *lab.Binary, spec trial.Spec, times int) (o outcome, err error) {
	o.replay = lab.Replay{Harness: binary.Harness, Spec: spec}
	for range times {
		if o.Record, err = binary.Run(ctx, spec); err != nil || o.End == trial.Hung {
			break
		}
	}
	return o, err
}

// asWritten runs a sighting's entry in the package without probes.
func (b *bench) asWritten(ctx context.Context, seen sighting, signals preemption, expectHang bool) (outcome, error) {
	if b.written == nil {
		binary, err := b.harness(b.host).Build(ctx)
		if err != nil {
			return outcome{}, err
		}
		b.written = binary
	}
	times := 1
	if expectHang {
		times = 3
	}
	o, err := repeat(ctx, b.written, b.spec(seen.entry, seen.blind(expectHang), signals, collect), times)
	if err == nil && seen.spun {
		b.loop.claimEmptyLoop(o.Record)
	}
	return o, err
}

// hungInLoop reports whether a run without probes hung at the site. Where it has no stack, the scout's word is taken.
func (b *bench) hungInLoop(o outcome, seen sighting) bool {
	return o.End == trial.Hung && (b.loop.stuckIn(o.Record) != nil || seen.spun && !hasStack(o.Record))
}

// test runs the experiment on an entry that makes the loop go round, and returns a result if that ends the search.
func (b *bench) test(ctx context.Context, seen sighting) (*lab.Result, error) {
	entry := b.host.Entries[seen.entry]
	off, err := b.asWritten(ctx, seen, signalsOff, seen.spun)
	if err == nil && !seen.spun && off.End == trial.Hung && !inScheduler(off.Record) {
		off, err = b.asWritten(ctx, seen, signalsOff, true) // one hang is never enough
	}
	switch {
	case err != nil:
		return nil, err
	case inScheduler(off.Record):
		b.refute(seen, off.Record, off.replay)
	case b.hungInLoop(off, seen) && b.detours != nil && off.Count(detoured) == 0:
		// They were for another entry, and without them the experiment changes none of the user's files.
		b.detours, b.written = nil, nil
		return b.test(ctx, seen)
	case b.hungInLoop(off, seen):
		return b.confirm(ctx, seen, off)
	case seen.spun && b.mayStress(seen):
		seen.pace.stress = true
		return b.test(ctx, seen)
	case off.End == trial.Hung:
		b.consider(unheld, b.reachedBy(entry, lab.Unsure("the run hung outside the loop, in %s", stuckAt(off.Record))))
	case off.End == trial.TimedOut:
		b.consider(unheld, b.reachedBy(entry, lab.Unsure("the run timed out")))
	case seen.spun:
		b.consider(ambiguous, b.reachedBy(entry, lab.Unsure("the loop hung with probes in it, but not as written")))
	default:
		b.refute(seen, off.Record, off.replay)
	}
	return nil, nil
}

// confirm completes the proof of a loop that hung with signals off.
func (b *bench) confirm(ctx context.Context, seen sighting, off outcome) (*lab.Result, error) {
	result := &lab.Result{Rows: []lab.Row{b.row(signalsOff, off.Record)}}
	hang, always := off, false
	if !b.isWasm() {
		on, err := b.asWritten(ctx, seen, signalsOn, b.question == hangsAlways)
		if err != nil {
			return nil, err
		}
		if inScheduler(on.Record) { // the earlier stacks were taken between two parks
			b.refute(seen, on.Record, on.replay)
			return nil, nil
		}
		result.Rows = append(result.Rows, b.row(signalsOn, on.Record))
		if always = b.hungInLoop(on, seen); b.question == hangsAlways {
			hang = on
		}
	}
	result.Experiment = &hang.replay
	b.reachedBy(b.host.Entries[seen.entry], result)
	if b.question == hangsAlways && !always {
		result.Verdict, result.Reason = lab.Refuted, "a signal preempts the loop as it is called here, so it hangs only when async preemption is off"
		result.Untaken = b.Fork(b.loop.at)
		b.consider(passed, result)
		return nil, nil
	}

	control, passed, err := b.control(ctx, seen)
	if err != nil {
		return nil, err
	}
	result.Rows = append(result.Rows, b.controlRow(control, passed))
	result.Sections = slices.Concat(b.evidence(hang.Record), result.Sections)
	if !passed {
		result.Verdict, result.Reason = lab.Inconclusive, "the loop hung, but its control failed too"
		b.consider(ambiguous, result)
		return nil, nil
	}
	result.Verdict, result.Reason, result.Control = lab.Confirmed, b.finding(always), &control.replay
	if result.Through(b.host.Entries[seen.entry]).Verdict != lab.Confirmed {
		b.consider(madeUp, result)
		return nil, nil
	}
	if seen.pace.stress {
		result.Reached += ", run again and again on two Ps beside the GC"
	} else if len(b.detours) == 0 && !b.isWasm() && b.Command == nil {
		result.Regression = b.hangTest(seen)
	}
	return result, nil
}

func (e *experiment) finding(always bool) string {
	switch {
	case e.isWasm():
		return "the loop keeps every other goroutine from running, since wasm never preempts"
	case always:
		return "the loop keeps every other goroutine and the GC from running, even with async preemption on"
	}
	return "with async preemption off, the loop keeps every other goroutine and the GC from running"
}

// control runs the scout with a yield in the loop. A loop of another package
// gets none, so there the control shows that signals work once the directive is gone.
func (b *bench) control(ctx context.Context, seen sighting) (o outcome, passed bool, err error) {
	p := seen.pace
	if b.loop.isCall() {
		p.watch = waitBudget
		o, err = repeat(ctx, b.scout, b.spec(seen.entry, p, signalsOn, collect), 1)
		return o, err == nil && o.End != trial.Hung && o.End != trial.TimedOut && o.Count(entered) > 0, err
	}
	// Yielding under a pin is fatal, and so is unpinning without one; a run tells which this is.
	modes := []string{"yield", "unpin", "yield", "unpin"}
	if b.loop.Pinned {
		slices.Reverse(modes)
	}
	for _, mode := range modes {
		spec := b.spec(seen.entry, p, signalsOff, collect, "GMPLINT_CONTROL="+mode)
		if o, err = repeat(ctx, b.scout, spec, 1); err != nil {
			return o, false, err
		}
		if o.Count(yielded) == 0 || o.End == trial.TimedOut {
			continue
		}
		if o.End == trial.Hung && hasStack(o.Record) && b.loop.stuckIn(o.Record) == nil {
			// The program has got past this loop and met another hazard, so the control ends before that.
			spec.Until, spec.HangCPU = append(spec.Until, yielded), progressBudget
			o, err = repeat(ctx, b.scout, spec, 1)
		}
		return o, err == nil && o.End != trial.Hung, err
	}
	return o, false, nil
}
