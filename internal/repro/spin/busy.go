package spin

import (
	"context"
	"fmt"
	"time"

	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

// The readings of the meter in package drive, each of one stay in the loop.
const (
	burning  = "burning"  // it used the CPU and never let go of its P
	yielding = "yielding" // it used the CPU, but kept handing over its P
	idle     = "idle"     // it used next to none
	crowded  = "crowded"  // other goroutines used it too, or switched too often to tell

	company = "company" // with a reading: the program has goroutines besides the entry's
)

// Busy tests whether a loop burns a core while it waits. The probes do not
// change that, so the scout's run is the experiment.
func Busy(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	if s.Toolchain.GOARCH == "wasm" || s.Toolchain.GOOS == "windows" {
		return lab.Unsure("a harness for %s cannot measure its CPU time", s.Toolchain.GOOS), nil
	}
	return run(ctx, s, burns)
}

// longStay is a number of rounds that only a loop which does not block makes in one wait.
const longStay = 1 << 14

// A reading is what the meter measured.
type reading struct {
	cpu, elapsed time.Duration
	passes       int
}

func readingOf(event trial.Event) (r reading) {
	fmt.Sscan(event.Detail, &r.cpu, &r.elapsed, &r.passes)
	return r
}

func (r reading) row(name string, failed bool) lab.Row {
	return lab.Row{Name: name, Failed: failed, CPU: r.cpu, Outcome: fmt.Sprintf("%d passes while it waited %d ms", r.passes, r.elapsed.Milliseconds())}
}

// judgeBusy is judge for the question whether the loop burns a core.
func (b *bench) judgeBusy(ctx context.Context, seen sighting) (*lab.Result, error) {
	entry := b.host.Entries[seen.entry]
	replay := &lab.Replay{Harness: b.scout.Harness, Spec: b.scoutSpec(seen.entry, seen.pace)}
	event, measured := seen.Last(burning, yielding)
	if !measured {
		event, measured = seen.Last(idle)
	}
	result := b.reachedBy(entry, &lab.Result{Verdict: lab.Inconclusive, Experiment: replay})
	if measured {
		result.Rows = []lab.Row{readingOf(event).row("as written", event.Name == burning)}
	}

	if event.Name == burning && b.loop.Idle {
		return b.confirmBusy(ctx, seen, result)
	}
	if !measured && b.loop.Idle && b.Command == nil {
		if confirmed, err := b.outwait(ctx, seen); confirmed != nil || err != nil {
			return confirmed, err
		}
	}
	var r rank
	if r, result.Reason = b.explainCalm(seen, event.Name); r == passed {
		result.Verdict = lab.Refuted
		b.settled = b.settled || entry.Real && (event.Name == yielding || event.Name == idle && !b.loop.Closed && !b.loop.Fails || !b.loop.Idle)
		switch {
		case !measured:
			result.Untaken = "no wait was measured"
		case event.Name == yielding && seen.Count(company) > 0:
			result.Untaken = "other goroutines may have made those switches"
		default:
			result.Untaken = b.Fork(b.loop.at)
		}
	}
	b.consider(r, result)
	return nil, nil
}

// outwait measures a wait that was over too soon, by keeping the other goroutines from ending it.
func (b *bench) outwait(ctx context.Context, seen sighting) (*lab.Result, error) {
	const setting = "GMPLINT_OUTWAIT=1"
	spec := b.scoutSpec(seen.entry, seen.pace, setting)
	var event trial.Event
	for range 4 { // a system call can cost the loop its pin, and a proof must not depend on luck
		record, err := b.scout.Run(ctx, spec)
		if err != nil || !record.Has(burning) {
			return nil, err
		}
		event, _ = record.Last(burning)
	}
	return b.confirmBusy(ctx, seen, b.reachedBy(b.host.Entries[seen.entry], &lab.Result{
		Verdict: lab.Inconclusive, Experiment: &lab.Replay{Harness: b.scout.Harness, Spec: spec},
		Rows: []lab.Row{readingOf(event).row("the other goroutines slowed", true)},
	}), setting)
}

// explainCalm says what follows from a run that did not show a busy wait, given the meter's last reading.
func (b *bench) explainCalm(seen sighting, reading string) (rank, string) {
	entry := b.host.Entries[seen.entry]
	switch {
	case reading == burning:
		return ambiguous, "the loop keeps a core busy, but it may be working and not waiting"
	case reading == yielding:
		return passed, "the loop keeps handing its P to other goroutines"
	case seen.End == trial.Hung:
		return unheld, "the run hung in " + stuckAt(seen.Record)
	case b.loop.Idle && seen.Count(crowded) > 0:
		return ambiguous, "other goroutines were too busy for the loop's share to be measured"
	case b.loop.Idle && seen.rounds >= longStay:
		return ambiguous, "the wait was over too soon to measure"
	case b.loop.Closed && (!entry.Closes || seen.Count(panicked) > 0 || seen.Status > 0):
		return unheld, "the loop was reached, but could not be run with its channel closed"
	case reading == idle:
		return passed, "the program used next to no CPU time while the loop waited"
	case seen.rounds == 0 && (b.loop.Idle || !entry.Real), !entry.Real && seen.Count(panicked) > 0:
		return unheld, "the loop was reached, but no state was found that makes it wait" + describePanic(seen.Record)
	}
	return passed, "the loop was reached, and did not keep a core busy"
}

func (b *bench) confirmBusy(ctx context.Context, seen sighting, result *lab.Result, env ...string) (*lab.Result, error) {
	spec := b.scoutSpec(seen.entry, seen.pace, append(env, "GMPLINT_CONTROL=sleep")...)
	record, err := b.scout.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	const name = "control: a sleep in each pass"
	event, measured := record.Last(idle)
	if measured {
		result.Rows = append(result.Rows, readingOf(event).row(name, false))
	} else {
		// The wait may end before the meter has a reading.
		result.Rows = append(result.Rows, lab.Row{Name: name, Outcome: describeEnd(record), CPU: record.CPU})
	}
	if record.Count(yielded) == 0 || record.Failed(spec) || !measured && record.End != trial.Exited && (env == nil || record.End != trial.Stopped) {
		result.Rows[1].Failed = true
		result.Reason = "the loop kept a core busy, but its control was not idle either"
		b.consider(ambiguous, result)
		return nil, nil
	}
	result.Verdict, result.Reason = lab.Confirmed, "the loop goes round without ever blocking, and burns a core while nothing happens"
	result.Control = &lab.Replay{Harness: b.scout.Harness, Spec: spec}
	result.Regression = b.burnTest(seen)
	if result.Through(b.host.Entries[seen.entry]).Verdict != lab.Confirmed {
		b.consider(madeUp, result)
		return nil, nil
	}
	return result, nil
}
