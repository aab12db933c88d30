package starts

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/starts/probe"
	"gmplint.example/gmplint/internal/repro/steer"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Leak takes the path that abandons the goroutines of a start, to see whether one
// is left where nothing can wake it. The control plays its partner.
func Leak(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	start, err := startOf(s)
	if err != nil {
		return nil, err
	}
	l := leakStudy{start: start, launches: goroutinesOf(ctx, s, start), course: new(steer.Course)}
	if len(l.launches) == 0 {
		return nil, errors.New("the goroutine is started where no probe can be placed")
	}
	options := reach.Options{Generate: true, Keep: true}
	if leak := s.Site.Leak; leak != nil {
		if blocks, ok := s.Node(leak.Blocks); ok {
			l.blocks = blocks
		}
		if leaves, ok := s.Node(leak.Leaves); ok {
			goals := append(likeExits(leaves, start), start)
			if l.blocks.Valid() {
				goals = slices.Concat(goals, s.Way(start, l.blocks), []inspector.Cursor{l.blocks})
			}
			l.leaves, l.course, options.Goal, options.Stops = leaves, steer.Toward(ctx, s, goals...), leaves, append(s.Way(lab.FunctionAround(leaves), start), start)
			if reach.InCloser(leaves, start) {
				options.Goal, options.Stops, options.Close = start, []inspector.Cursor{leaves}, true
			}
		}
	}
	return l.newStudy(s, options).Conduct(ctx)
}

type leakStudy struct {
	*study.Study
	start          inspector.Cursor
	launches       []launch
	blocks, leaves inspector.Cursor // either may be invalid
	course         *steer.Course
	parked         *parking // in a control, where the experiment's goroutine stayed
}

func (l leakStudy) newStudy(s *lab.Subject, options reach.Options) *study.Study {
	l.Study = newStudy(s, l.start, &l, options, true)
	l.Leaks = true
	return l.Study
}

func (l *leakStudy) placeProbes(_ context.Context, e editor, _ lab.Host) error {
	if l.parked != nil {
		l.parked.instrument(e, l.start)
	}
	if l.starterStays() {
		e.AtTop(edit.BodyAround(l.blocks), "defer gmplint.Disown()")
		e.Before(l.blocks, "gmplint.Adopt()")
	} else if l.gatesBlocking() {
		e.Before(l.blocks, "gmplint.Blocking()")
	}
	if l.leaves.Valid() {
		// What the function defers, and the operands of its return, may still wake or start a goroutine.
		e.AtTop(edit.BodyAround(l.leaves), "gmplintLeft := false; defer func() { if gmplintLeft { gmplint.Left() } }()")
		if block, ok := l.leaves.Node().(*ast.BlockStmt); ok {
			e.AtEnd(block, "gmplintLeft = true")
		} else {
			for _, exit := range likeExits(l.leaves, l.start) {
				e.Before(exit, "gmplintLeft = true")
			}
		}
	}
	e.follow(l.start, l.launches)
	l.course.Instrument(e.Editor)
	return nil
}

func (l *leakStudy) starterStays() bool { return l.blocks.Valid() && l.Subject.Site.Leak.Starter }

// gatesBlocking reports whether the blocking operation is in code that the goroutine runs.
func (l *leakStudy) gatesBlocking() bool {
	return l.blocks.Valid() && !l.starterStays() && edit.BodyAround(l.blocks) != edit.BodyAround(l.start)
}

func (l *leakStudy) tryEntry(ctx context.Context, a attempt) (*lab.Result, error) {
	plain := a.spec(probe.LeakExperiment, probe.EventLeaked)
	plain.Until = append(plain.Until, probe.EventLeaked, probe.EventWoken, probe.EventSettled)
	// What a generated entry holds stays alive, so there a leak needs no particular way out to be one.
	entry := a.Host.Entries[a.Entry]
	if l.leaves.Valid() && entry.Real {
		plain = plain.With(probe.PathVariable)
	}
	if l.blocks.Valid() && !l.leaves.Valid() && !entry.Real && !l.Options.Close {
		plain = plain.With(probe.StuckVariable)
	}
	slow := probe.SlowStartVariable
	if l.gatesBlocking() {
		slow = probe.SlowVariable
	}
	var calm *run // the run that came nearest
	for _, condition := range l.course.Conditions(entry) {
		for _, slowed := range []bool{false, true} {
			spec, name := condition.In(plain), condition.Name()
			if slowed {
				spec, name = spec.With(slow), name+", the goroutine slowed"
			}
			r, err := l.observe(ctx, a, spec)
			switch {
			case err != nil || calm == nil && !r.Has(probe.EventReached):
				return nil, err
			case r.Has(probe.EventLeaked):
				result, err := l.confirm(ctx, a, name, r)
				if err == nil && result.Regression != nil {
					result.Regression.Under = condition.Variation
				}
				return result, err
			case calm == nil || r.Has(probe.EventLeft) && !calm.Has(probe.EventLeft):
				calm = &r
			}
			if r.End == trial.TimedOut {
				return l.judgeCalm(a, *calm), nil
			}
		}
	}
	return l.judgeCalm(a, *calm), nil
}

// tasks returns how many goroutines a run started and how many of them never ended, if it came to its end.
func (r run) tasks() (started, unended int, ok bool) {
	event, _ := r.Last(probe.EventSettled)
	_, err := fmt.Sscan(event.Detail, &started, &unended)
	return started, unended, err == nil
}

// observe falls back on counting where abandoned goroutines are left and the profile is silent. A generated
// entry keeps what it is handed, as a caller who means to clean up would, so there a count shows nothing.
func (l *leakStudy) observe(ctx context.Context, a attempt, spec trial.Spec) (run, error) {
	r, err := a.run(ctx, spec)
	if err != nil {
		return r, err
	}
	entry := a.Host.Entries[a.Entry]
	if _, unended, _ := r.tasks(); unended > 0 && r.Has(probe.EventLeft) && !r.Has(probe.EventLeaked) && entry.Real && !entry.Main && l.Subject.Command == nil {
		if counted, err := a.run(ctx, spec.With(probe.CountVariable)); err != nil || counted.Has(probe.EventLeaked) {
			return counted, err
		}
	}
	return r, nil
}

func (l *leakStudy) judgeCalm(a attempt, r run) *lab.Result {
	switch started, unended, settled := r.tasks(); {
	case l.leaves.Valid() && !r.Has(probe.EventLeft):
		return lab.Unsure("the start was reached, but no run left by %s", l.Subject.Place(l.leaves.Node()))
	case !settled:
		return lab.Unsure("the start was reached, but the run %s", r.Ending())
	case started == 0:
		return lab.Unsure("the start was reached, but started no goroutine in this run")
	case unended > 0:
		return lab.Unsure("%s had not ended, but something may yet wake them", goroutines(unended))
	case r.unwatched() != "":
		return lab.Unsure("the goroutines ended, but %s", r.unwatched())
	default:
		return &lab.Result{
			Verdict: lab.Refuted, Reason: "every goroutine that was started here came to its end",
			Rows:       []lab.Row{r.row("as written", goroutines(started)+" ended", false)},
			Untaken:    "whether a goroutine is left can depend on how many there are, and on what they are given",
			Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
		}
	}
}

func (l *leakStudy) confirm(ctx context.Context, a attempt, name string, r run) (*lab.Result, error) {
	var (
		how, state, stack string
		count             int
	)
	event, _ := r.First(probe.EventLeaked)
	fmt.Sscanf(event.Detail, "%s %d %q %q", &how, &count, &state, &stack)
	s, entry, frames := l.Subject, a.Host.Entries[a.Entry], trial.ParseStack(stack)
	result := &lab.Result{
		Verdict: lab.Inconclusive, Reason: fmt.Sprintf("%s stayed in %s, and the runtime finds nothing that could wake one", goroutines(count), state),
		Rows:       []lab.Row{r.row(name, goroutines(count)+" left blocked", true)},
		Sections:   []lab.Section{s.Stack("left in "+state, frames)},
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
	}
	if how == probe.ByCount {
		result.Reason = fmt.Sprintf("each call left more goroutines in %s, %d in all", state, count)
	}
	switch {
	case !l.leaves.Valid() && (entry.Main || entry.Test):
		result.Reason += ", but only once " + entry.Description + " had ended, as may be meant"
		return result, nil
	case l.gatesBlocking() && l.leaves.Valid() && !slices.ContainsFunc(frames, l.isBlocking):
		result.Reason += ", but not where the finding says"
		return result, nil
	}

	controlled := *l
	var err error
	if controlled.parked, err = findParking(ctx, s, frames, l.blocks); err != nil {
		result.Reason += ", but there is no control: " + err.Error()
		return result, nil
	}
	if a.Binary, err = controlled.newStudy(s, l.Options).Build(ctx, a.Host); err != nil {
		result.Reason += ", but there is no control: " + err.Error()
		return result, nil
	}
	var control run
	for range 4 { // a select may take another case, and leave nothing to wake
		if control, err = a.run(ctx, r.spec.With(probe.ControlVariable)); err != nil {
			return nil, err
		} else if control.Has(probe.EventSupplied) {
			break
		}
	}
	const controlRun = "control: its partner supplied"
	if !control.Has(probe.EventWoken) || control.Has(probe.EventLeaked) {
		result.Reason += ", but a partner did not wake it"
		result.Rows = append(result.Rows, control.row(controlRun, "stayed blocked", true))
		return result, nil
	}
	result.Verdict, result.Control = lab.Confirmed, &lab.Replay{Harness: a.Binary.Harness, Spec: control.spec}
	result.Rows = append(result.Rows, control.row(controlRun, "went on", false))
	result.Regression = l.regression(a, s.OwnFrames(frames)[0])
	return result, nil
}

// isBlocking accepts any line of the function that holds the finding's operation: it may block at an earlier one of its kind.
func (l *leakStudy) isBlocking(frame trial.Frame) bool {
	return l.Subject.Covers(edit.BodyAround(l.blocks), frame)
}

// regression looks, some time after the entry, for a goroutine in the function where one stayed.
func (l *leakStudy) regression(a attempt, parked trial.Frame) *lab.Regression {
	run := "run()"
	if !l.leaves.Valid() {
		run = "go run() // it may block too"
	}
	return &lab.Regression{
		Host: a.Host, Entry: a.Entry, Topic: "Leak",
		Claim:   fmt.Sprintf("The goroutine that %s starts must not be left blocked.", l.Subject.Site.Func),
		Failure: "a goroutine was left blocked",
		Body: fmt.Sprintf(`%s
		stacks, left := make([]byte, 1<<20), []byte("unknown")
		blocked := regexp.MustCompile(%#q)
		for i := 0; i < 100 && (left != nil || i < 10); i++ {
			time.Sleep(10 * time.Millisecond)
			left = blocked.Find(stacks[:runtime.Stack(stacks, true)])
		}
		if left != nil {
			println("still there:", string(left))
		}`, run, `(?m)^`+lab.FuncPattern(parked)+`.*\n.*`),
		Imports: []string{"runtime"}, Symptom: "still there:",
	}
}
