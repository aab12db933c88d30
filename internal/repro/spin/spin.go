// Package spin holds the experiments on loops: does one keep the only P from
// every other goroutine, or burn a core while it waits?
//
// A scout, which is the package with probes in the loop, first finds an entry
// that makes the loop go round. The verdict then comes from that entry in the
// package as it was written. The control is the scout with a yield in the loop.
package spin

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/sandbox"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe
var probeFiles embed.FS

const (
	maxDetours = 4
	maxRetests = 3 // entries run as written although they did not hang with probes

	maxLongShots = 2 // tests put under stress although they missed the loop, as one that skips itself on one P does
)

// An experiment is the search for a verdict on one loop.
type experiment struct {
	*lab.Subject
	loop     *loop
	question question
	detours  []detour

	reached bool        // by any entry so far
	best    *lab.Result // the best that can be said, short of a verdict that ends the search
	rank    rank
	settled bool        // a real caller has held the loop without harm, so a generated state would prove nothing
	latest  *lab.Result // what the entry at hand has shown
}

// A question is what an experiment asks of a loop.
type question int

const (
	hangs       question = iota // with async preemption off?
	hangsAlways                 // and with it on?
	burns                       // a core, while it waits?
)

// A rank orders the results that do not end the search.
type rank int

const (
	unbuilt rank = iota + 1
	unreached
	unheld
	passed    // it went round and did not hang, but other state might make it
	madeUp    // it hung, in a state that the program is not known to make
	ambiguous // it hung, but something else is amiss
)

// Tight tests whether a loop hangs the program when async preemption is off.
func Tight(ctx context.Context, s *lab.Subject) (*lab.Result, error) { return run(ctx, s, hangs) }

// Nosplit tests whether a loop hangs the program under default settings.
func Nosplit(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	return run(ctx, s, hangsAlways)
}

func run(ctx context.Context, s *lab.Subject, q question) (*lab.Result, error) {
	l, err := findLoop(s)
	if err != nil {
		return nil, err
	}
	if q == burns {
		l.enterCallee(ctx, s)
	}
	e := &experiment{Subject: s, loop: l, question: q}
	if e.isWasm() {
		e.question = hangs // there are no signals to refuse
	}
	for host := range reach.Hosts(ctx, s, e.reachOptions()) {
		if result, err := e.search(ctx, host); result != nil || err != nil {
			return result, err
		}
		if ctx.Err() != nil || e.settled && e.Settles(e.best) {
			break
		}
	}
	switch {
	case e.best != nil:
		return e.best, nil
	case e.reachOptions().Generate:
		return lab.Unsure("found no way to call the function"), nil
	}
	return lab.Unsure("no main, test or function without parameters leads to the loop, and made-up values would prove nothing about a loop that may end by its own progress"), nil
}

func (e *experiment) reachOptions() reach.Options {
	l := e.loop
	return reach.Options{
		Generate: l.Ending == site.EndsByOther || l.Ending == site.EndsNever || l.Ending == site.EndsLate,
		Hold:     &reach.Hold{Loop: l.node, Polled: l.Polled, Closed: l.Closed, Fails: l.Fails, Burns: e.question == burns},
		Inline:   len(l.directives) > 0 && !l.Nosplit, // a nosplit function whose callers all inline it
	}
}

func (e *experiment) consider(r rank, result *lab.Result) {
	if e.latest = result; r > e.rank {
		e.rank, e.best = r, result
	}
}

// A bench is the two builds of one host.
type bench struct {
	*experiment
	host    lab.Host
	scout   *lab.Binary
	written *lab.Binary // built when it is first needed

	retests, longShots int
}

func (e *experiment) harness(host lab.Host) *lab.Harness {
	h := e.NewHarness(host)
	h.Profiled = e.question != burns // a profile inlines calls that are otherwise preemption points
	h.AddProbe(probeFiles)
	for _, d := range e.detours {
		d.instrument(h)
	}
	return h
}

// search tries a host's entries, and returns a result if one settles the matter.
func (e *experiment) search(ctx context.Context, host lab.Host) (*lab.Result, error) {
	h := e.harness(host)
	e.loop.instrument(h)
	scout, err := h.Build(ctx)
	if err != nil {
		e.consider(unbuilt, lab.Unsure("%v", err))
		e.Tried(host, 0, false, "was not run: "+err.Error())
		return nil, ctx.Err()
	}
	b := &bench{experiment: e, host: host, scout: scout}
	reachedPlainly := e.reached
	for i, entry := range host.Entries {
		if !scout.Has(i) || entry.Fallback && reachedPlainly || !entry.Real && e.settled || entry.MadeUp != "" && e.rank >= madeUp {
			continue
		}
		seen, err := b.look(ctx, i)
		if errors.Is(err, sandbox.ErrMemory) {
			e.consider(unreached, lab.Unsure("%v", err))
			continue
		} else if err != nil {
			return nil, err
		}
		if e.takeDetour(seen) {
			return e.search(ctx, host)
		}
		if seen.reached && !entry.Fallback {
			e.reached, reachedPlainly = true, true
		}
		judge := b.judge
		if !seen.reached {
			e.consider(unreached, lab.Unsure("the loop was not reached: %s %s", entry.Description, describeMiss(seen.Record)))
			e.Tried(host, i, false, describeMiss(seen.Record))
			continue
		} else if e.question == burns {
			judge = b.judgeBusy
		}
		if result, err := judge(ctx, seen); result != nil || err != nil {
			return result, err
		}
		e.Tried(host, i, true, e.latest.Reason)
	}
	return nil, nil
}

// look runs an entry in the scout. The user's own code gets a second chance to
// wait, since a preemption just before the loop can let the awaited goroutine in.
func (b *bench) look(ctx context.Context, i int) (seen sighting, err error) {
	entry := b.host.Entries[i]
	p := paceOf(entry, i == 0 || b.host.Entries[i-1].Real)
	for range 3 {
		record, err := b.scout.Run(ctx, b.scoutSpec(i, p))
		if err != nil {
			return sighting{}, err
		}
		seen = b.loop.sighting(record, i, p)
		// A brief wait may be just long enough to measure the next time.
		if _, measured := record.Last(burning, yielding, idle, crowded); b.question == burns && !measured && seen.rounds >= longStay {
			continue
		}
		if !entry.Real || !seen.reached || seen.rounds > 0 || record.Count(switched) > 0 || b.loop.Ending != site.EndsByOther || record.End == trial.Hung {
			break
		}
	}
	if seen.End == trial.Hung || !b.mayStress(seen) || !seen.reached && (seen.End != trial.Exited || b.longShots == maxLongShots) {
		return seen, nil
	}
	if !seen.reached {
		b.longShots++
	}
	p.stress = true
	record, err := b.scout.Run(ctx, b.scoutSpec(i, p))
	if err == nil && record.End == trial.Hung {
		return b.loop.sighting(record, i, p), nil
	}
	return seen, ctx.Err() // code that cannot stand the stress has shown nothing by that
}

// mayStress reports whether to try harder for a hang. A test that gives itself more Ps ends its waits
// in microseconds, unless a GC stops the goroutine that it waits for. Only tests are made to be repeated.
func (b *bench) mayStress(seen sighting) bool {
	return b.host.Entries[seen.entry].Test && b.loop.Ending == site.EndsByOther && b.question != burns && !b.isWasm() && !seen.pace.stress
}

// takeDetour reports whether the run hung in some other loop, which from now on yields.
func (e *experiment) takeDetour(seen sighting) bool {
	if seen.End != trial.Hung || seen.spun || len(e.detours) == maxDetours || e.loop.stuckIn(seen.Record) != nil {
		return false
	}
	// A loop that has ended by itself has nothing to gain from what comes after.
	if seen.reached && e.loop.Ending == site.EndsItself {
		return false
	}
	d, ok := e.findDetour(seen.Record)
	around := d.file == e.loop.file && d.line <= e.loop.first && e.loop.last <= d.last && seen.Count(entered) > 1
	if !ok || around || slices.Contains(e.detours, d) {
		return false
	}
	e.detours = append(e.detours, d)
	return true
}

// judge returns a result if a sighting leads to one that ends the search, and otherwise notes what it showed.
func (b *bench) judge(ctx context.Context, seen sighting) (*lab.Result, error) {
	entry := b.host.Entries[seen.entry]
	waits := b.loop.Ending == site.EndsByOther
	const someRounds = 1024
	switch {
	case seen.spun:
		return b.test(ctx, seen)
	case seen.End == trial.Hung && b.loop.stuckIn(seen.Record) != nil && seen.Count(entered) < 4:
		b.consider(unheld, lab.Unsure("the run hung within one round of the loop, in %s", stuckAt(seen.Record)))
	case seen.End == trial.Hung && waits && seen.rounds > 0:
		b.consider(unheld, b.reachedBy(entry, lab.Unsure("the loop was reached, but the run hung in %s", stuckAt(seen.Record))))
	case seen.rounds == 0 && seen.Count(switched) == 0 && (waits || !entry.Real):
		b.consider(unheld, b.reachedBy(entry, lab.Unsure("the loop was reached, but no state was found that makes it go round%s", describePanic(seen.Record))))
	case seen.End != trial.Hung && b.retests < maxRetests && (b.loop.Ending != site.EndsItself || seen.rounds >= someRounds):
		// The probes may have changed what is inlined.
		b.retests++
		return b.test(ctx, seen)
	default:
		b.refute(seen, seen.Record, lab.Replay{Harness: b.harness(b.host), Spec: b.spec(seen.entry, seen.blind(false), signalsOff)})
	}
	return nil, nil
}

// refute notes that an entry did not make the loop hang.
func (b *bench) refute(seen sighting, record *trial.Record, replay lab.Replay) {
	entry := b.host.Entries[seen.entry]
	result := b.reachedBy(entry, &lab.Result{Verdict: lab.Refuted, Rows: []lab.Row{b.row(signalsOff, record)}, Experiment: &replay})
	result.Untaken = b.Fork(b.loop.at)
	held := true
	switch {
	case inScheduler(record):
		result.Reason, result.Experiment = "the loop does not hold its P, though goroutines that wake at once kept others waiting", nil
	case seen.End == trial.Hung:
		result.Reason = fmt.Sprintf("the loop ends by itself; the run hung in %s", stuckAt(record))
		result.Experiment = nil
	case seen.Count(shared) > 0, seen.Count(switched) > 0:
		result.Reason = "other goroutines kept running while the loop went round"
	case seen.rounds > 1:
		result.Reason = fmt.Sprintf("the loop went round %d times or more, and nothing hung", seen.rounds)
		held = false
	default:
		result.Reason = "the loop was reached, and nothing hung"
		held = false
	}
	if !held && b.reachOptions().Generate {
		result.Untaken = "the loop was never kept waiting"
	} else if entry.Real {
		b.settled = true
	}
	b.consider(passed, result)
}

func (b *bench) reachedBy(entry lab.Entry, result *lab.Result) *lab.Result {
	result.Reached = entry.Description
	for _, d := range b.detours {
		result.Sections = append(result.Sections, lab.Section{
			Title: "another loop hung first, and was given a yield in every run",
			Lines: []string{fmt.Sprintf("%s:%d", d.file, d.line)},
		})
	}
	return result
}
