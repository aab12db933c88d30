// Package locks holds the experiment on mutexes: does a hold that one acquisition takes
// never end? The control releases it, upon which whatever was stuck must go on.
package locks

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/locks/probe"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/steer"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe/*.go
var probeFiles embed.FS

const runTimeout = 15 * time.Second

type experiment struct {
	*lab.Subject
	*acquisition
	course *steer.Course
}

// Run tests whether the mutex that a site takes parks a goroutine for ever.
func Run(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	a, err := findAcquisition(ctx, s)
	if err != nil {
		return nil, err
	}
	x := &experiment{s, a, new(steer.Course)}
	options := reach.Options{Generate: true, Goal: a.stmt, Locks: true, Again: true, Twice: s.Site.Lock.Fault == site.LeftHeld}
	if a.locks[0].source == s.Source {
		options.Mutex = a.locks[0].mutex
	}
	if a.step.Valid() {
		x.course, options.Goal, options.Stops = steer.Toward(ctx, s, a.step), a.step, []inspector.Cursor{a.stmt}
		if parked, ok := s.Node(s.Site.Lock.Parked); ok && s.Site.Lock.Fault != site.HeldOver {
			options.Stops = slices.Concat(s.Way(a.step, parked), []inspector.Cursor{parked, a.stmt})
		}
	}
	return (&study.Study{Subject: s, Options: options, Probe: probeFiles, Instrument: x.instrument, Try: x.try}).Conduct(ctx)
}

func (x *experiment) instrument(ctx context.Context, e edit.Editor, host lab.Host) error {
	x.acquisition.instrument(e)
	x.course.Instrument(e)
	return e.WatchExits(ctx, x.Subject, host)
}

// companies says how to bring another goroutine to the mutex, for the faults that need one.
var companies = map[site.LockFault]struct{ variable, name string }{
	site.HeldOver:  {probe.LingerVariable, "the holder slowed"},
	site.ReadTwice: {probe.WriterVariable, "a writer in between"},
}

func (x *experiment) try(ctx context.Context, a *study.Attempt) (*lab.Result, error) {
	plain := trial.Spec{
		Entry: a.Entry, Env: []string{"GOMAXPROCS=1"}, Timeout: runTimeout,
		Until: []string{probe.EventStuck, probe.EventFreed, probe.EventIdle}, Hazard: probe.EventStuck,
	}.With(probe.WatchVariable)
	if x.Site.Lock.Fault == site.LeftHeld {
		plain = plain.With(probe.LeavesVariable)
	}
	var first *lab.Result
	for _, condition := range x.course.Conditions(a.Host.Entries[a.Entry]) {
		spec, name := condition.In(plain), condition.Name()
		record, err := a.Run(ctx, spec)
		if company, ok := companies[x.Site.Lock.Fault]; ok && err == nil && record.Has(probe.EventStepped) && !record.Failed(spec) {
			spec, name = spec.With(company.variable), name+", "+company.name
			record, err = a.Run(ctx, spec)
		}
		switch {
		case err != nil || first == nil && !record.Has(probe.EventReached):
			return nil, err
		case record.Failed(spec):
			return x.confirm(ctx, a, name, spec, record, condition.Variation)
		case first == nil || record.Has(probe.EventStepped):
			first = x.calm(a, name, spec, record)
		}
		if record.Has(probe.EventStepped) || record.End == trial.TimedOut {
			break
		}
	}
	return first, nil
}

// calm judges a run in which no hold was stuck.
func (x *experiment) calm(a *study.Attempt, name string, spec trial.Spec, record *trial.Record) *lab.Result {
	switch over, ended := record.Last(probe.EventOver); {
	case x.step.Valid() && !record.Has(probe.EventStepped):
		return lab.Unsure("the mutex was taken, but no run went on to %s", x.Place(x.step.Node()))
	case !ended:
		return lab.Unsure("the mutex was taken and nothing was stuck, but the run %s", record.Ending())
	case over.Detail != "0":
		return lab.Unsure("the mutex was still held at the end, but nothing was seen to wait for it in vain")
	}
	return &lab.Result{
		Verdict: lab.Refuted, Reason: fmt.Sprintf("every hold on %s that began here came to an end", x.mutex),
		Rows:       []lab.Row{{Name: name, Outcome: "released each time", CPU: record.CPU}},
		Untaken:    x.Fork(lab.FunctionAround(x.stmt)),
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: spec},
	}
}

// A jam is what the probe saw of a hold that would not end.
type jam struct {
	shape, state   string
	holder, waiter []trial.Frame
}

func jamOf(record *trial.Record) (j jam) {
	var holder, waiter string
	event, _ := record.First(probe.EventStuck)
	fmt.Sscanf(event.Detail, "%s %q %q %q", &j.shape, &j.state, &holder, &waiter)
	j.holder, j.waiter = trial.ParseStack(holder), trial.ParseStack(waiter)
	return j
}

// overReleased matches the crash by which a holder that has gone on repeats the control's release.
var overReleased = regexp.MustCompile(`fatal error: sync: R?[uU]nlock of unlocked`)

func (x *experiment) confirm(ctx context.Context, a *study.Attempt, name string, spec trial.Spec, record *trial.Record, under lab.Variation) (*lab.Result, error) {
	j := jamOf(record)
	result := &lab.Result{Verdict: lab.Inconclusive, Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: spec}}
	outcome, parked := "parked for good", j.waiter
	switch j.shape {
	case probe.Relocked:
		result.Reason, parked = fmt.Sprintf("a goroutine is parked on %s, which it holds itself", x.mutex), j.holder
	case probe.HeldOver:
		result.Reason = fmt.Sprintf("the holder of %s waits for a goroutine that is parked on it", x.mutex)
	default:
		result.Reason, outcome = fmt.Sprintf("%s is still held after %s has returned", x.mutex, x.Site.Func), "held after the return"
	}
	result.Rows = []lab.Row{{Name: name, Outcome: outcome, Failed: true, CPU: record.CPU}}
	if j.holder != nil {
		result.Sections = append(result.Sections, x.Stack("the holder, in "+j.state, j.holder))
	}
	if j.waiter != nil {
		result.Sections = append(result.Sections, x.Stack("parked on the mutex", j.waiter))
	}
	switch entry := a.Host.Entries[a.Entry]; {
	case j.shape == probe.HeldOver && strings.HasPrefix(j.state, "select") && !x.waitsWithoutLimit(x.Source):
		result.Reason += ", but in a select that a timer or a context may yet end"
		return result, nil
	case !entry.Real && j.shape != probe.HeldOver && x.afterReturn(j) && (x.Site.Lock.Fault != site.LeftHeld || x.mayHandOver(x.Source)):
		result.Reason += ", but gmplint's call may have been meant to release it"
		return result, nil
	}

	controlSpec := spec.With(probe.ControlVariable)
	control, err := a.Run(ctx, controlSpec)
	if err != nil {
		return nil, err
	}
	row := lab.Row{Name: "control: the release supplied", Outcome: "went on", CPU: control.CPU}
	if !control.Has(probe.EventSupplied) || control.Failed(controlSpec) || !control.Has(probe.EventFreed) && !overReleased.MatchString(control.Output) {
		row.Outcome, row.Failed = "did not go on", true
		result.Reason = fmt.Sprintf("the run stood still with %s held, but releasing it did not help", x.mutex)
	} else {
		result.Verdict, result.Control = lab.Confirmed, &lab.Replay{Harness: a.Binary.Harness, Spec: controlSpec}
		result.Regression = x.regression(a, parked, under)
	}
	result.Rows = append(result.Rows, row)
	return result, nil
}

// afterReturn reports whether the function that took the mutex is no longer on its holder's stack.
func (x *experiment) afterReturn(j jam) bool {
	body := edit.BodyAround(x.stmt)
	for _, frame := range j.holder {
		if x.Covers(body, frame) {
			return false
		}
	}
	return true
}

// regression looks for a goroutine that stays parked on a mutex: in the function where one did, or else beside a writer.
func (x *experiment) regression(a *study.Attempt, parked []trial.Frame, under lab.Variation) *lab.Regression {
	function := ""
	if frames := x.OwnFrames(parked); len(frames) > 0 && x.Site.Lock.Fault != site.ReadTwice {
		function = lab.FuncPattern(frames[0])
	} else if under.Contended = true; a.Host.Entries[a.Entry].Vary == nil {
		return nil
	}
	return &lab.Regression{
		Host: a.Host, Entry: a.Entry, Under: under, Topic: "Lock",
		Claim:   fmt.Sprintf("No goroutine may be left parked on the %s that %s takes.", x.mutex, x.Site.Func),
		Failure: "a goroutine stayed parked on the mutex",
		Body: fmt.Sprintf(`go run()
		stacks, seen := make([]byte, 1<<20), 0
		parked := regexp.MustCompile(%#q)
		for i := 0; i < 200 && seen < 15; i++ {
			time.Sleep(10 * time.Millisecond)
			if seen++; !parked.Match(stacks[:runtime.Stack(stacks, true)]) {
				seen = 0
			}
		}
		if seen == 15 {
			println("still parked:", string(parked.Find(stacks)))
		}`, `\[sync\.\w*Mutex.*\n(.+\n)*`+function),
		Imports: []string{"runtime"}, Symptom: "still parked:",
	}
}
