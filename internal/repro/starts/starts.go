// Package starts holds the experiments on goroutine starts.
//
// Each has the probe follow the goroutines of one start and hold them back, and
// differs in what it then looks for: a write by the loop, or the program's exit.
package starts

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/starts/probe"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe/*.go
var probeFiles embed.FS

const (
	runTimeout  = 20 * time.Second
	maxTimeouts = 2 // after which no more entries are tried
)

// A study is one experiment on one site.
type study struct {
	subject    *lab.Subject
	options    reach.Options
	needsExit  bool // the probe must see every call of os.Exit
	instrument func(context.Context, editor, lab.Host) error
	try        func(context.Context, *attempt) (*lab.Result, error) // nil if the site was not reached
}

// An attempt is one entry of a built harness, and the runs made of it.
type attempt struct {
	host    lab.Host
	entry   int
	harness *lab.Harness
	binary  *lab.Binary
	latest  *trial.Record
}

// conduct tries the entries until one confirms. A refutation by the user's own
// callers stands against generated ones, and spares the builds of further hosts.
func (s *study) conduct(ctx context.Context) (*lab.Result, error) {
	var (
		best     *lab.Result
		failure  error
		timeouts int
	)
	refuted := func() bool { return best != nil && best.Verdict == lab.Refuted }
	for host := range reach.Hosts(ctx, s.subject, s.options) {
		harness, binary, err := s.build(ctx, host, s.instrument)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		for i, entry := range host.Entries {
			if !binary.Has(i) || entry.Fallback && best != nil || refuted() && !entry.Real || timeouts >= maxTimeouts {
				continue
			}
			a := &attempt{host: host, entry: i, harness: harness, binary: binary}
			result, err := s.try(ctx, a)
			if err != nil {
				return nil, err
			}
			if a.latest.End == trial.TimedOut {
				timeouts++
			}
			if result == nil {
				failure = cmp.Or(failure, fmt.Errorf("the start was not reached: %s %s", entry.Description, ending(a.latest)))
				continue
			}
			result.Reached = entry.Description
			if result.Verdict == lab.Confirmed {
				return result, nil
			}
			if best == nil || result.Verdict == lab.Refuted && !refuted() {
				best = result
			}
		}
		if refuted() || timeouts >= maxTimeouts {
			break
		}
	}
	switch {
	case best != nil:
		return best, nil
	case failure != nil:
		return nil, failure
	case s.options.MainOnly:
		return lab.Unsure("no main function leads to the start"), nil
	}
	return lab.Unsure("no way to call the code around the start was found"), nil
}

func (s *study) build(ctx context.Context, host lab.Host, instrument func(context.Context, editor, lab.Host) error) (*lab.Harness, *lab.Binary, error) {
	harness := s.subject.NewHarness(host)
	harness.AddProbe(probeFiles)
	e := editor{harness, s.subject.Source}
	start, err := startOf(s.subject)
	if err != nil {
		return nil, nil, err
	}
	e.before(start, "gmplint.Reached()")
	if err := instrument(ctx, e, host); err != nil {
		return nil, nil, err
	}
	// The user's own command does not pass through Drive, which would wait for the held goroutines.
	if s.needsExit || harness.RunsCommand() {
		packages, err := s.subject.OwnPackages(ctx, host)
		if err != nil {
			return nil, nil, err
		}
		watchExits(harness, packages, harness.RunsCommand())
	}
	binary, err := harness.Build(ctx)
	return harness, binary, err
}

// spec returns a run on one processor, where a goroutine that is not held runs until it blocks.
func (a *attempt) spec(experiment, hazard string, settings ...string) trial.Spec {
	return trial.Spec{
		Entry:   a.entry,
		Env:     append([]string{"GOMAXPROCS=1", probe.ExperimentVariable + "=" + experiment}, settings...),
		Timeout: runTimeout,
		Until:   []string{probe.EventIdle},
		Hazard:  hazard,
	}
}

// with returns spec with one of the probe's switches on.
func with(spec trial.Spec, variable string) trial.Spec {
	spec.Env = append(slices.Clip(spec.Env), variable+"=1")
	return spec
}

// A run is a record, and the spec that made it.
type run struct {
	*trial.Record
	spec trial.Spec
}

func (a *attempt) run(ctx context.Context, spec trial.Spec) (run, error) {
	record, err := a.binary.Run(ctx, spec)
	a.latest = record
	return run{record, spec}, err
}

// runPatiently repeats a run that a timer of the program's might have changed, and keeps
// the repeat only if it shows the hazard: outlasting a time-out often just fails the program.
func (a *attempt) runPatiently(ctx context.Context, spec trial.Spec, shows func(run) bool) (run, error) {
	first, err := a.run(ctx, spec)
	if err != nil || shows(first) || !first.has(probe.EventReached) || !first.has(probe.EventTimer) {
		return first, err
	}
	second, err := a.run(ctx, with(spec, probe.PatientVariable))
	if err != nil || shows(second) {
		return second, err
	}
	return first, nil
}

func (r run) has(event string) bool { return r.Count(event) > 0 }

func (r run) row(name, outcome string, failed bool) lab.Row {
	return lab.Row{Name: name, Outcome: outcome, Failed: failed, CPU: r.CPU}
}

// ending says how a run ended, as a predicate.
func ending(r *trial.Record) string {
	switch {
	case r.End == trial.TimedOut:
		return "was still running when its time was up"
	case r.End == trial.Stopped:
		return "came to wait for something that never happened"
	case r.Status == 0:
		return "ended normally"
	case r.Complaint() == "":
		return fmt.Sprintf("ended with status %d", r.Status)
	}
	return fmt.Sprintf("ended with status %d (%s)", r.Status, r.Complaint())
}

// merelyReach is the study of a start with nothing that the check's rules count.
func merelyReach(ctx context.Context, s *lab.Subject, options reach.Options, because string) (*lab.Result, error) {
	st := &study{
		subject:    s,
		options:    options,
		instrument: func(context.Context, editor, lab.Host) error { return nil },
		try: func(ctx context.Context, a *attempt) (*lab.Result, error) {
			spec := a.spec("", "")
			spec.Until = append(spec.Until, probe.EventReached)
			r, err := a.run(ctx, spec)
			if err != nil || !r.has(probe.EventReached) {
				return nil, err
			}
			if s.Site.Verdict == site.Unknown {
				return lab.Unsure("the start was reached, but what the goroutine does cannot be followed, so there is nothing to probe"), nil
			}
			return &lab.Result{
				Verdict: lab.Refuted, Reason: "the start was reached, and " + because,
				Rows:       []lab.Row{r.row("as written", "reached the start", false)},
				Experiment: &lab.Replay{Harness: a.harness, Spec: spec},
			}, nil
		},
	}
	return st.conduct(ctx)
}
