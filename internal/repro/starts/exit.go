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
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Exit slows the goroutines of a start down, to see whether the program exits
// successfully while they have work left. The control joins them before the exit.
func Exit(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	start, err := startOf(s)
	if err != nil {
		return nil, err
	}
	// Where the check could not follow the goroutine, the run may yet show that it has work.
	if facts := s.Site.Start; facts == nil || facts.Daemon && !facts.Opaque {
		return lab.Unsure("there is nothing to probe: the goroutine is not seen to have work that the program must wait for"), nil
	}
	x := &exitStudy{start: start, launches: launchesOf(ctx, s, start)}
	if len(x.launches) == 0 {
		return nil, errors.New("the goroutine is started where no probe can be placed")
	}
	x.work = workOf(ctx, s, x.launches)
	if read, ok := s.Node(s.Site.Start.Read); ok {
		x.read = beforeLocking(s.Source, read)
		for i, w := range x.work {
			x.work[i].at = afterReceive(w.at)
		}
	}
	x.returnIsExit = x.read.Valid() || x.endsWithItsFunction(s)
	options := reach.Options{MainOnly: !x.returnIsExit, Generate: x.returnIsExit}
	x.Study = newStudy(s, start, x, options, true)
	return x.Conduct(ctx)
}

type exitStudy struct {
	*study.Study
	start    inspector.Cursor
	launches []launch
	work     []work // a probe knows each by its index

	// Where no main leads, the return of the function around the start stands for the exit.
	returnIsExit bool
	read         inspector.Cursor // if valid, this read of a collector's results does instead
}

// endsWithItsFunction reports whether nobody could wait for the goroutine once the function around
// it has returned: that function is a command's action, or a server that keeps its joins to itself.
func (x *exitStudy) endsWithItsFunction(s *lab.Subject) bool {
	within := func(cur inspector.Cursor) bool { return edit.BodyAround(cur) == edit.BodyAround(x.start) }
	exit, exits := s.Node(s.Site.Start.Exit)
	if slices.ContainsFunc(x.work, work.drains) {
		return exits && within(exit) || slices.ContainsFunc(s.Nodes(s.Site.Start.Joins), within)
	}
	return exits && within(exit) && s.Listing.Name != "main"
}

// isWhole reports whether a work is the goroutine's own call, or the call that starts it.
func (x *exitStudy) isWhole(w work) bool {
	isCall := func(cur inspector.Cursor) bool {
		stmt, ok := cur.Node().(*ast.GoStmt)
		return cur == w.at || ok && stmt.Call == w.at.Node()
	}
	return isCall(x.start) || slices.ContainsFunc(x.launches, func(l launch) bool { return isCall(l.at) })
}

func (x *exitStudy) placeProbes(ctx context.Context, e editor, host lab.Host) error {
	if x.read.Valid() {
		e.Before(x.read, "gmplint.Return()")
	} else if x.returnIsExit {
		e.watchReturn(x.start)
	}
	for i, w := range x.work {
		if !x.isWhole(w) {
			w.gate(e, i)
		}
	}
	e.follow(x.start, x.launches)

	e.watchTimers(e.Root, e.isPlainDelay)
	if host.Package != e.Listing && host.Package.Name == "main" {
		program, err := x.Subject.Load(ctx, host.Package.ImportPath, "")
		if err != nil {
			return err
		}
		e.in(program).watchTimers(program.Root, e.in(program).isPlainDelay)
	}
	return nil
}

func (x *exitStudy) specFor(a attempt) trial.Spec {
	spec := a.spec(probe.ExitExperiment, probe.EventLost)
	if x.read.Valid() || x.returnIsExit && !a.Host.Entries[a.Entry].Main {
		spec = spec.With(probe.ReturnVariable)
		spec.Until = append(spec.Until, probe.EventReturned)
	}
	if x.read.Valid() {
		spec = spec.With(probe.CollectsVariable).With(probe.PromptVariable)
	}
	// A goroutine whose work has no gate of its own counts as work from its beginning.
	if !slices.ContainsFunc(x.work, func(w work) bool { return !x.isWhole(w) }) {
		spec = spec.With(probe.BeginsWorkVariable)
	}
	if slices.ContainsFunc(x.work, func(w work) bool { return x.isWhole(w) && w.drains() }) {
		spec = spec.With(probe.EndsWorkVariable)
	}
	return spec
}

func (r run) succeeded() bool {
	return r.End == trial.Exited && r.Status == 0 || r.Has(probe.EventReturned)
}

func (r run) lostWork() bool { return r.succeeded() && r.Has(probe.EventLost) }

// A census counts the goroutines of the start at the exit.
type census struct{ started, unended, unbegun int }

func (r run) census() (c census, ok bool) {
	event, ok := r.Last(probe.EventExit)
	_, err := fmt.Sscan(event.Detail, &c.started, &c.unended, &c.unbegun)
	return c, ok && err == nil
}

const slowedRun = "goroutine slowed"

func (x *exitStudy) tryEntry(ctx context.Context, a attempt) (*lab.Result, error) {
	r, err := a.runPatiently(ctx, x.specFor(a), run.lostWork)
	if err != nil || !r.Has(probe.EventReached) {
		return nil, err
	}
	atExit, exited := r.census()
	if !r.lostWork() && atExit.unbegun > 0 {
		// A goroutine that begins late may find that it is too late, and skip its work.
		prompt, err := a.runPatiently(ctx, x.specFor(a).With(probe.PromptVariable), run.lostWork)
		if err != nil {
			return nil, err
		}
		if prompt.lostWork() {
			r = prompt
			atExit, exited = r.census()
		}
	}
	switch {
	case r.lostWork():
		return x.confirm(ctx, a, r, atExit)
	case !r.succeeded():
		return lab.Unsure("the start was reached, but not a successful exit: the program %s", r.Ending()), nil
	case !exited:
		return lab.Unsure("the start was reached, but the program exited where no probe could see it"), nil
	case atExit.started == 0:
		return lab.Unsure("the start was reached, but started no goroutine in this run"), nil
	case r.Has(probe.EventUnended):
		return lab.Unsure("the goroutine was still blocked at the exit, and never came to its work"), nil
	case atExit.unbegun > 0:
		return lab.Unsure("the program did not wait for the goroutine, which had no work to do in this run"), nil
	case !r.Has(probe.EventWorked):
		return lab.Unsure("the goroutine had no work to do in this run"), nil
	case r.unwatched() != "":
		return lab.Unsure("the goroutine finished before the exit, but %s", r.unwatched()), nil
	}
	return &lab.Result{
		Verdict:    lab.Refuted,
		Reason:     "however much the goroutine was slowed, the program did not exit before its work was done",
		Rows:       []lab.Row{r.row(slowedRun, fmt.Sprintf("exit 0 with the work of %s done", goroutines(atExit.started)), false)},
		Untaken:    x.untaken(),
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
	}, nil
}

// untaken looks at all the code from the start to the finding's exit, which must be in its package.
func (x *exitStudy) untaken() string {
	s := x.Subject
	exit, ok := s.Node(s.Site.Start.Exit)
	if !ok {
		return "the finding's exit is out of sight"
	}
	return s.Fork(lab.FunctionAround(x.start), lab.FunctionAround(exit))
}

// regression looks, when the entry returns, for a goroutine from the function that created the lost one.
// A few yields tell one that has work left from one that is on its way out.
func (x *exitStudy) regression(a attempt, r run) *lab.Regression {
	creator, ok := r.Last(probe.EventCreator)
	if !ok || r.Has(probe.EventInterrupted) || x.read.Valid() {
		return nil
	}
	return &lab.Regression{
		Host: a.Host, Entry: a.Entry, Topic: "Join",
		Claim:   fmt.Sprintf("The goroutine that %s starts must have done its work when the program ends.", x.Subject.Site.Func),
		Failure: "the goroutine still had work to do",
		Body: fmt.Sprintf(`alive := func() bool {
			stacks := make([]byte, 1<<20)
			return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(%q))
		}
		if run(); alive() {
			println("\nthe program has ended")
			for i := 0; i < 10; i++ {
				runtime.Gosched()
			}
			if alive() {
				println("its goroutine has not")
			}
		}`, "created by "+creator.Detail+" "),
		Imports: []string{"bytes", "runtime"}, Env: []string{"GOMAXPROCS=1"},
		Symptom: `the program has ended\n(?s:.)`,
	}
}

func (x *exitStudy) confirm(ctx context.Context, a attempt, r run, atExit census) (*lab.Result, error) {
	control, err := a.run(ctx, r.spec.With(probe.ControlVariable))
	if err != nil {
		return nil, err
	}
	const controlRun = "control: a join before the exit"
	ended := "the program exited with status 0"
	if x.read.Valid() {
		ended = x.Subject.Site.Func + " came to its read"
	} else if r.Has(probe.EventReturned) {
		ended = x.Subject.Site.Func + " returned"
	}
	lost := r.Count(probe.EventLost)
	result := &lab.Result{
		Verdict:    lab.Inconclusive,
		Reason:     fmt.Sprintf("%s while %s started here had work left", ended, goroutines(lost)),
		Rows:       []lab.Row{r.row(slowedRun, fmt.Sprintf("ended with %d of %d unfinished", lost, atExit.started), true)},
		Sections:   []lab.Section{x.stillRunning(r)},
		Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: r.spec},
	}
	switch {
	case !control.succeeded() || !control.Has(probe.EventJoined):
		result.Reason += ", but with a join the program " + control.Ending()
		result.Rows = append(result.Rows, control.row(controlRun, control.Ending(), true))
	case control.Has(probe.EventLost):
		result.Reason += ", but a join would wait for ever"
		result.Rows = append(result.Rows, control.row(controlRun, "the goroutine never finished", true))
	case len(x.work) == 0 && len(control.Output) <= len(r.Output):
		// With no known work, only output that the experiment lacks shows that there is any.
		result.Reason = ended + " before the goroutine had run, but waiting for it changed nothing that could be seen"
	default:
		result.Verdict = lab.Confirmed
		result.Rows = append(result.Rows, control.row(controlRun, "ended with all the work done", false))
		result.Control = &lab.Replay{Harness: a.Binary.Harness, Spec: control.spec}
		result.Regression = x.regression(a, r)
	}
	return result, nil
}

func (x *exitStudy) stillRunning(r run) lab.Section {
	const limit = 5
	section := lab.Section{Title: "still running at the exit"}
	if r.Has(probe.EventInterrupted) {
		section.Title += ", which followed an interrupt"
	}
	for _, event := range r.Events {
		var task, goroutine, index int
		if _, err := fmt.Sscan(event.Detail, &task, &goroutine, &index); event.Name != probe.EventLost || err != nil {
			continue
		}
		if len(section.Lines) == limit {
			section.Lines = append(section.Lines, fmt.Sprintf("and %d more", r.Count(probe.EventLost)-limit))
			break
		}
		left := work{x.Subject.Source, x.start}
		if index != probe.WholeTask {
			left = x.work[index]
		}
		section.Lines = append(section.Lines, fmt.Sprintf("goroutine %d had yet to finish %s", goroutine, left.source.Place(left.at.Node())))
	}
	return section
}

func goroutines(count int) string {
	if count == 1 {
		return "1 goroutine"
	}
	return fmt.Sprintf("%d goroutines", count)
}
