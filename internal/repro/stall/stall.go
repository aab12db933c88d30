// Package stall holds the experiment on uninterruptible work: how long does
// stopping the world take while the site runs on a large input, and how long
// once the same work is cut into chunks?
//
// An input is made large only where it enters the package, so that any limit on
// its way to the site still applies.
package stall

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"time"

	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/stall/probe"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe
var probeFiles embed.FS

// The events of the probe.
const (
	enlarged = "enlarged"
	paused   = "paused"   // a new longest pause; the first also says that the site was reached
	bypassed = "bypassed" // the function that got the large input returned without a visit to the site
	arrived  = "arrived"  // the site was handed a large operand
	missed   = "missed"   // a long visit went by while the watcher did not run
	stalled  = "stalled"
	watched  = "watched"
	panicked = "panicked"
)

// Run tests whether the work at a site holds up a stop of the world.
func Run(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	if slices.Contains([]string{"windows", "plan9", "js", "wasip1"}, s.Toolchain.GOOS) {
		return lab.Unsure("a harness for %s cannot measure its CPU time", s.Toolchain.GOOS), nil
	}
	if s.Command != nil {
		return lab.Unsure("this experiment needs its own watcher, which -run cannot start"), nil
	}
	w, err := findWork(s)
	if err != nil {
		return nil, err
	}
	best := lab.Unsure("no main, test or exported function leads to the site")
	for host := range reach.Hosts(ctx, s, reach.Options{Generate: len(w.inputs) > 0}) {
		binary, err := w.harness(host, false).Build(ctx)
		if err != nil {
			if best.Verdict != lab.Refuted {
				best = lab.Unsure("%v", err)
			}
			continue
		}
		for i := range host.Entries {
			if !binary.Has(i) {
				continue
			}
			result, settled, err := w.try(ctx, host, binary, i)
			if err != nil {
				return nil, err
			}
			if result != nil && result.Verdict == lab.Refuted {
				result.Untaken = w.untaken()
			}
			if settled {
				return result.Through(host.Entries[i]), nil
			}
			if result != nil {
				s.Tried(host, i, true, result.Reason)
			}
			if result != nil && best.Verdict != lab.Refuted {
				best = result
			}
		}
	}
	return best, ctx.Err()
}

// untaken looks at the function around the site, where a branch may make the work small.
func (w *work) untaken() string {
	at, _ := w.Node(w.Site.Stmt)
	return w.Fork(lab.FunctionAround(at))
}

func (w *work) spec(entry int, env ...string) trial.Spec {
	if w.isLoop() {
		env = append(env, "GMPLINT_SITE=loop")
	}
	return trial.Spec{
		Entry: entry,
		// A collection that a large input sets off would stop the watcher too.
		Env:     append(env, "GOGC=off", "GOMEMLIMIT=1GiB"),
		Timeout: 30 * time.Second,
		Until:   []string{stalled, watched},
		Hazard:  stalled,
	}
}

// run repeats a run that stalls. A busy machine can keep the watcher itself waiting, but seldom twice.
func run(ctx context.Context, binary *lab.Binary, spec trial.Spec) (*trial.Record, error) {
	record, err := watchedRun(ctx, binary, spec)
	if err == nil && record.Count(stalled) > 0 {
		return watchedRun(ctx, binary, spec)
	}
	return record, err
}

// watchedRun tries again when the watcher was not there to see a long visit.
func watchedRun(ctx context.Context, binary *lab.Binary, spec trial.Spec) (record *trial.Record, err error) {
	for range 3 {
		if record, err = binary.Run(ctx, spec); err != nil || record.Count(stalled) > 0 || record.Count(missed) == 0 {
			break
		}
	}
	return record, err
}

// try runs one entry. The result is nil if the run says nothing about the site.
func (w *work) try(ctx context.Context, host lab.Host, binary *lab.Binary, i int) (result *lab.Result, settled bool, err error) {
	record, err := run(ctx, binary, w.spec(i))
	if err != nil {
		return nil, false, err
	}
	entry, large := host.Entries[i], record.Count(enlarged) > 0
	if !large && !entry.Real {
		return nil, false, nil
	}
	name := "as written"
	if large {
		name = fmt.Sprintf("with an input of %d MiB", probe.InputSize>>20)
	}
	if record.Count(paused) == 0 {
		return lab.Unsure("%s, %s did not reach the site", name, entry.Description), false, nil
	}
	result = &lab.Result{Reached: entry.Description, Rows: []lab.Row{row(name, record)}, Experiment: &lab.Replay{Harness: binary.Harness, Spec: w.spec(i)}}
	switch {
	case record.Count(stalled) > 0:
		return result, true, w.control(ctx, host, i, longest(record), result)
	case record.Count(panicked) > 0 || record.End == trial.TimedOut:
		result.Verdict, result.Reason = lab.Inconclusive, "the run reached the site, but did not finish"
	case record.Count(missed) > 0:
		result.Verdict, result.Reason = lab.Inconclusive, "the watcher did not get to run while the site did"
	case record.Count(bypassed) > 0:
		result.Verdict, result.Reason = lab.Inconclusive, "the run reached the site, but the large input took another way"
	case record.Count(arrived) > 0:
		result.Verdict, result.Reason = lab.Inconclusive, "the assembly was handed the large input, but was soon done with it: it may stop early on zeros"
	case w.Site.Stall.OtherInputs:
		result.Verdict, result.Reason = lab.Inconclusive, "nothing was held up, but the size of the work comes from an input that the harness cannot make large"
	default:
		result.Verdict, result.Reason = lab.Refuted, "the site ran "+name+", and did not hold up a stop of the world"
	}
	// Another entry may bring in a large input by another way.
	return result, result.Verdict == lab.Refuted && large && len(w.inputs) == 1, nil
}

func (w *work) control(ctx context.Context, host lab.Host, i int, pause time.Duration, result *lab.Result) error {
	result.Verdict = lab.Inconclusive
	binary, err := w.harness(host, true).Build(ctx)
	if err != nil {
		result.Reason = "the world could not be stopped, but the control does not build: " + err.Error()
		return ctx.Err()
	}
	// Threads that spin for a stop add CPU time on a busy machine, so a far shorter pause passes.
	chunked := w.spec(i, "GMPLINT_CONTROL="+(pause/4).String())
	record, err := run(ctx, binary, chunked)
	if err != nil {
		return err
	}
	result.Rows = append(result.Rows, row("control: the same work in chunks", record))
	if record.Count(paused) == 0 || record.Count(stalled) > 0 {
		result.Reason = "the world could not be stopped, but the control did not show this site to be the cause"
		return nil
	}
	result.Verdict, result.Reason = lab.Confirmed, "no goroutine runs, and no collection can go on, until the work at the site is done"
	result.Control = &lab.Replay{Harness: binary.Harness, Spec: chunked}
	return nil
}

func longest(record *trial.Record) time.Duration {
	last, _ := record.Last(paused)
	nanoseconds, _ := strconv.ParseInt(last.Detail, 10, 64)
	return time.Duration(nanoseconds)
}

func row(name string, record *trial.Record) lab.Row {
	outcome := "did not reach the site"
	if record.Count(paused) > 0 {
		outcome = fmt.Sprintf("stopping the world took up to %.1f ms of CPU", longest(record).Seconds()*1000)
	}
	return lab.Row{Name: name, Outcome: outcome, Failed: record.Count(stalled) > 0, CPU: record.CPU}
}
