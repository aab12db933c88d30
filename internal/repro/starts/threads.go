package starts

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/starts/probe"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

// Threads lets a few hundred goroutines of a loop go at once, to see whether
// each takes a thread. The control lets only a few run at a time.
func Threads(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	start, err := startOf(s)
	if err != nil {
		return nil, err
	}
	t := &threadStudy{start: start, launches: launchesOf(ctx, s, start)}
	if len(t.launches) == 0 {
		return nil, errors.New("the goroutine is started where no probe can be placed")
	}
	if threads := s.Site.Threads; threads != nil {
		t.byInput = threads.ByInput
		d := newDescent(ctx, s)
		for _, call := range s.Nodes(threads.Calls) {
			t.addCalls(d, s.Source, call)
		}
	}
	t.Study = newStudy(s, start, t, reach.Options{Generate: t.byInput}, false)
	return t.Conduct(ctx)
}

type threadStudy struct {
	*study.Study
	start    inspector.Cursor
	launches []launch
	calls    []work // that keep their thread
	byInput  bool
}

// addCalls goes down to the calls that leave the module, since a helper may hold the limit.
func (t *threadStudy) addCalls(d *descent, source *lab.Source, call inspector.Cursor) {
	if _, ok := call.Node().(*ast.CallExpr); !ok {
		return
	}
	helperSource, helper, ok := d.resolve(source, call)
	if !ok || isCgo(source, call) {
		t.calls = append(t.calls, work{source, call})
		return
	}
	if d.seen[helper.Node()] {
		return
	}
	d.seen[helper.Node()] = true
	for inner := range helper.Preorder((*ast.CallExpr)(nil)) {
		if _, _, ok := d.resolve(helperSource, inner); ok || entersKernel(helperSource, inner) {
			t.addCalls(d, helperSource, inner)
		}
	}
}

func isCgo(source *lab.Source, call inspector.Cursor) bool {
	return strings.Contains(source.CalledName(call.Node()), "._Cfunc_") || strings.Contains(source.CalledName(call.Node()), "._C2func_")
}

// entersKernel reports whether a call is to one of the packages that wrap system calls, and can fail.
func entersKernel(source *lab.Source, call inspector.Cursor) bool {
	callee := typeutil.StaticCallee(source.Pkg.TypesInfo, call.Node().(*ast.CallExpr))
	if callee == nil || callee.Pkg() == nil {
		return false
	}
	switch callee.Pkg().Path() {
	case "os", "os/exec", "io/ioutil", "syscall", "golang.org/x/sys/unix":
		results := callee.Signature().Results().String()
		return strings.HasSuffix(results, "error)") || strings.HasSuffix(results, "Errno)")
	}
	return false
}

func (t *threadStudy) placeProbes(_ context.Context, e editor, _ lab.Host) error {
	for _, call := range t.calls {
		if call.at.ParentEdgeKind() != edge.GoStmt_Call {
			e.in(call.source).Before(call.at, "gmplint.Calling()")
		}
	}
	e.follow(t.start, t.launches)
	if loop, ok := t.outermostLoop(); ok {
		e.Surround(loop.Node(), fmt.Sprintf("for gmplint.Again(%t) { ", t.byInput), " }")
	}
	return nil
}

// outermostLoop returns the statement to repeat, so that a wait after each batch is repeated too.
// A loop with no condition may be what ends its function, and cannot be put in another.
func (t *threadStudy) outermostLoop() (loop inspector.Cursor, ok bool) {
	for cur := range t.start.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if plain, isFor := cur.Node().(*ast.ForStmt); edit.BodyAround(cur) == edit.BodyAround(t.start) {
			loop, _ = edit.StatementOf(cur)
			ok = !isFor || plain.Cond != nil
		}
	}
	return loop, ok
}

// A burst is what the probe counted.
type burst struct {
	run
	started, ended, calling, before, threads int
}

func (a attempt) burst(ctx context.Context, spec trial.Spec) (b burst, counted bool, err error) {
	if b.run, err = a.run(ctx, spec); err != nil {
		return b, false, err
	}
	event, _ := b.Last(probe.EventCounted)
	_, scanErr := fmt.Sscan(event.Detail, &b.started, &b.ended, &b.calling, &b.before, &b.threads)
	return b, scanErr == nil, nil
}

func (b burst) row(name string) lab.Row {
	return b.run.row(name, fmt.Sprintf("%d threads for %s", b.threads, goroutines(b.started)), b.Has(probe.EventHogged))
}

func (t *threadStudy) tryEntry(ctx context.Context, a attempt) (*lab.Result, error) {
	spec := a.spec(probe.ThreadsExperiment, probe.EventHogged)
	spec.Until = append(spec.Until, probe.EventCounted)
	b, counted, err := a.burst(ctx, spec)
	if err != nil || !b.Has(probe.EventReached) {
		return nil, err
	}
	var rows []lab.Row
	if counted {
		rows = append(rows, b.row("as written"))
	}
	slowed := len(t.calls) > 0 && !b.Has(probe.EventHogged)
	if slowed {
		if b, counted, err = a.burst(ctx, spec.With(probe.SlowCallsVariable)); err != nil {
			return nil, err
		}
		rows = append(rows, b.row("calls made slow"))
	}
	if !counted {
		return lab.Unsure("the start was reached, but before its threads were counted the run %s", b.Ending()), nil
	}
	result := &lab.Result{Verdict: lab.Refuted, Rows: rows, Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: b.spec}}
	result.Untaken = t.Subject.Fork(lab.FunctionAround(t.start))
	switch {
	case b.Has(probe.EventHogged):
		return result, t.confirm(ctx, a, b, slowed, result)
	case slowed && b.calling == 0, b.ended > 0 && slowed && !b.Has(probe.EventStopped):
		result.Verdict, result.Reason = lab.Inconclusive, fmt.Sprintf("only %d of %s came to the blocking call", b.calling, goroutines(b.started))
	case b.Has(probe.EventStopped):
		result.Reason = fmt.Sprintf("the loop paused after starting %s", goroutines(b.started))
	case b.started < probe.MinBurst && t.byInput && b.calling == b.started:
		result.Verdict, result.Reason = lab.Inconclusive, fmt.Sprintf("no input was found that makes the loop start more than %s", goroutines(b.started))
	default:
		result.Reason = fmt.Sprintf("%s needed only %d threads", goroutines(b.started), b.threads)
	}
	return result, nil
}

func (t *threadStudy) confirm(ctx context.Context, a attempt, b burst, slowed bool, result *lab.Result) error {
	result.Verdict = lab.Inconclusive
	result.Reason = fmt.Sprintf("%s at once took the program from %d threads to %d", goroutines(b.started), b.before, b.threads)
	if slowed {
		result.Reason = "with their calls made slow, " + result.Reason
		section := lab.Section{Title: "a blocking read stood in for the time spent in"}
		for _, call := range t.calls[:min(len(t.calls), 3)] {
			section.Lines = append(section.Lines, call.source.Place(call.at.Node()))
		}
		result.Sections = append(result.Sections, section)
	}
	// A run this small cannot tell a high limit from none.
	if s := t.Subject.Site; s.Threads != nil && s.Verdict == site.Safe {
		result.Reason += ", but the loop has a limit that is too high to try"
		return nil
	}
	control, counted, err := a.burst(ctx, b.spec.With(probe.ControlVariable))
	if err != nil {
		return err
	}
	if !counted || control.threads > b.threads/2 {
		result.Reason += ", but a limit did not cure it"
		return nil
	}
	result.Verdict = lab.Confirmed
	result.Rows = append(result.Rows, control.row(fmt.Sprintf("control: %d at a time", probe.ControlLimit)))
	result.Control = &lab.Replay{Harness: a.Binary.Harness, Spec: control.spec}
	return nil
}
