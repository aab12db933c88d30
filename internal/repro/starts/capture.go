package starts

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/starts/probe"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Capture delays the goroutines of a loop, to see whether the loop writes what they
// share before they use it. The control gives each goroutine a copy.
func Capture(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	if s.Site.Capture == nil {
		return lab.Unsure("there is nothing to probe: the goroutine is not seen to share anything unguarded that the loop writes"), nil
	}
	sh, err := newSharing(ctx, s, s.Site.Capture)
	if err != nil {
		return nil, err
	}
	return newCaptureStudy(s, sh, false).Conduct(ctx)
}

type captureStudy struct {
	*study.Study
	sharing *sharing
	control bool
}

func newCaptureStudy(s *lab.Subject, sh *sharing, control bool) *captureStudy {
	c := &captureStudy{sharing: sh, control: control}
	c.Study = newStudy(s, sh.start, c, reach.Options{Generate: true}, false)
	return c
}

func (c *captureStudy) placeProbes(_ context.Context, e editor, _ lab.Host) error {
	c.sharing.instrument(e, c.control)
	return nil
}

// A sighting is what one goroutine found at one use.
type sighting struct {
	task, use     int
	atStart, seen string
}

// firstSighting returns the first that was reported as one of the events.
func (r run) firstSighting(events ...string) (s sighting, ok bool) {
	for _, name := range events {
		for _, event := range r.Events {
			if event.Name == name {
				_, err := fmt.Sscanf(event.Detail, "%d %d %q %q", &s.task, &s.use, &s.atStart, &s.seen)
				return s, err == nil
			}
		}
	}
	return s, false
}

func (r run) sawStale() bool { return r.Has(probe.EventStale) }

const delayedRun = "goroutine delayed"

func (c *captureStudy) tryEntry(ctx context.Context, a attempt) (*lab.Result, error) {
	spec := a.spec(probe.CaptureExperiment, probe.EventStale)
	spec.Until = append(spec.Until, probe.EventStale, probe.EventEnough)
	r, err := a.runPatiently(ctx, spec, run.sawStale)
	if err != nil || !r.Has(probe.EventReached) {
		return nil, err
	}
	if stale, ok := r.firstSighting(probe.EventStale); ok {
		return c.confirm(ctx, a, r, stale)
	}

	name := c.sharing.name
	intact, used := r.firstSighting(probe.EventKept, probe.EventEarly)
	if !used && slices.ContainsFunc(c.sharing.uses, use.isConditional) {
		// A use on an error path comes after its branch, so what is stale there is stale at the use.
		near, err := a.runPatiently(ctx, spec.With(probe.BranchesVariable), run.sawStale)
		if err != nil {
			return nil, err
		}
		if stale, ok := near.firstSighting(probe.EventStale); ok {
			result, err := c.confirm(ctx, a, near, stale)
			if err == nil {
				result.Reason += "; the use is in a branch that this run came to and did not take"
			}
			return result, err
		}
	}
	switch {
	case !used:
		return lab.Unsure("the start was reached, but no goroutine came to use %s, and the run %s", name, r.Ending()), nil
	case !r.Has(probe.EventRepeated) && !c.leavesLoop():
		return lab.Unsure("the loop did not come round again after the start, so it had no chance to write %s", name), nil
	case r.unwatched() != "":
		return lab.Unsure("no goroutine saw a later write of %s, but %s", name, r.unwatched()), nil
	case r.End == trial.TimedOut || r.End == trial.Exited && r.Status != 0:
		return lab.Unsure("no goroutine saw a later write of %s, but the run %s", name, r.Ending()), nil
	}
	return &lab.Result{
		Verdict:    lab.Refuted,
		Reason:     fmt.Sprintf("however long the goroutines were delayed, the loop did not write their %s before they used it", name),
		Rows:       []lab.Row{r.row(delayedRun, "saw the value that it was started with", false)},
		Sections:   []lab.Section{c.evidence(intact, nil)},
		Untaken:    c.Subject.Fork(lab.FunctionAround(c.sharing.start)),
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
	}, nil
}

// leavesLoop reports whether the start's block ends in a jump, so that one round is all there can be.
func (c *captureStudy) leavesLoop() bool {
	stmt, _ := edit.StatementOf(c.sharing.start)
	last, _ := stmt.Parent().LastChild()
	switch last := last.Node().(type) {
	case *ast.BranchStmt:
		return last.Tok != token.CONTINUE
	case *ast.ReturnStmt:
		return true
	}
	return false
}

func (c *captureStudy) confirm(ctx context.Context, a attempt, r run, stale sighting) (*lab.Result, error) {
	name := c.sharing.name
	outcome := fmt.Sprintf("saw %s, not %s", stale.seen, stale.atStart)
	if stale.seen == stale.atStart {
		outcome = "came after the loop's next write"
	}
	result := &lab.Result{
		Verdict:    lab.Inconclusive,
		Rows:       []lab.Row{r.row(delayedRun, outcome, true)},
		Sections:   []lab.Section{c.evidence(stale, nil)},
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
	}
	shown := fmt.Sprintf("the loop wrote %s between a goroutine's start and its use", name)

	binary, err := newCaptureStudy(c.Subject, c.sharing, true).Build(ctx, a.Host)
	if err != nil {
		result.Reason = fmt.Sprintf("%s, but there is no control: %v", shown, err)
		return result, nil
	}
	a.Binary = binary
	control, err := a.run(ctx, controlSpec(r.spec))
	if err != nil {
		return nil, err
	}
	kept, ok := control.firstSighting(probe.EventKept)
	if !ok || control.Has(probe.EventStale) {
		result.Reason = shown + ", but a copy for each round did not cure it"
		result.Rows = append(result.Rows, control.row("control: a copy per round", control.Ending(), true))
		return result, nil
	}
	result.Verdict, result.Reason = lab.Confirmed, shown
	result.Rows = append(result.Rows, control.row("control: a copy per round", "saw the value that it was started with", false))
	result.Sections = []lab.Section{c.evidence(stale, &kept)}
	result.Control = &lab.Replay{Harness: binary.Harness, Spec: control.spec}
	result.Regression = a.RaceTest(fmt.Sprintf("A goroutine of %s must not use %s while its loop writes it.", c.Subject.Site.Func, name))
	return result, nil
}

func controlSpec(experiment trial.Spec) trial.Spec {
	spec := experiment.With(probe.ControlVariable)
	spec.Until = []string{probe.EventIdle, probe.EventStale, probe.EventKept}
	return spec
}

func (c *captureStudy) evidence(s sighting, control *sighting) lab.Section {
	sh := c.sharing
	u := sh.uses[s.use]
	stmt, _ := edit.StatementOf(u.at)
	lines := []string{"at the start:  " + s.atStart, "seen:          " + s.seen}
	if control != nil && control.task == s.task && control.use == s.use {
		lines = append(lines, "with a copy:   "+control.seen)
	}
	lines = append(lines, "used at        "+sh.source.Place(stmt.Node()))
	for _, write := range sh.writes[:min(len(sh.writes), 3)] {
		stmt, _ := edit.StatementOf(write)
		lines = append(lines, "written at     "+sh.source.Place(stmt.Node()))
	}
	return lab.Section{Title: fmt.Sprintf("%s in the loop's goroutine number %d", sh.source.Text(u.expr), s.task), Lines: lines}
}
