// Package races holds the experiment on shared writes: does the race detector name both
// accesses? In the control, the goroutines take turns at the two statements that it named.
package races

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/races/probe"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/steer"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe/*.go
var probeFiles embed.FS

const runTimeout = 20 * time.Second

type experiment struct {
	*lab.Subject
	start    inspector.Cursor
	accesses []inspector.Cursor // the goroutine's and the other, or none if the site names no pair
	course   *steer.Course
}

// Run tests whether the goroutine of a start races with its starter or a sibling.
func Run(ctx context.Context, s *lab.Subject) (*lab.Result, error) {
	if err := s.CanDetectRaces(); err != nil {
		return nil, err
	}
	start, ok := s.Node(s.Site.Stmt)
	if !ok {
		return nil, errors.New("the start is no longer where it was found")
	}
	x := &experiment{Subject: s, start: start}
	if race := s.Site.Race; race != nil {
		access, ok := s.Node(race.Access)
		if other, otherOK := s.Node(race.Other); ok && otherOK {
			x.accesses = []inspector.Cursor{access, other}
		}
	}
	stops := slices.Clone(x.accesses)
	for _, access := range x.accesses {
		stops = slices.Concat(s.Way(start, access), stops)
	}
	x.course = steer.Toward(ctx, s, append(stops, start)...)
	x.course.AddStart(ctx, s, start)
	// With no pair to look for, a race on a generated argument could be taken for the program's.
	options := reach.Options{Generate: x.accesses != nil, Locks: true, Ordered: true, Stops: stops}
	options.Close = slices.ContainsFunc(x.accesses, func(access inspector.Cursor) bool { return reach.InCloser(access, start) })
	return x.study(options, x.watchAccesses).Conduct(ctx)
}

func (x *experiment) study(options reach.Options, instrument func(edit.Editor)) *study.Study {
	return &study.Study{
		Subject: x.Subject, Options: options, Probe: probeFiles, Race: true, Try: x.try,
		Instrument: func(ctx context.Context, e edit.Editor, host lab.Host) error {
			e.Before(x.start, "gmplint.Reached()")
			x.includeFile(e)
			instrument(e)
			x.course.Instrument(e)
			return e.WatchExits(ctx, x.Subject, host)
		},
	}
}

// includeFile undoes a //go:build !race, by which the site's file hides from the detector.
func (x *experiment) includeFile(e edit.Editor) {
	for cur := range x.start.Enclosing((*ast.File)(nil)) {
		for _, group := range cur.Node().(*ast.File).Comments {
			for _, comment := range group.List {
				if constraint.IsGoBuild(comment.Text) {
					e.Replace(comment, strings.ReplaceAll(comment.Text, "!race", "race"))
				}
			}
		}
	}
}

// delayTimers matches t.timer = time.AfterFunc(d, t.expire).
func (x *experiment) delayTimers(e edit.Editor) {
	for call := range x.start.Preorder((*ast.CallExpr)(nil)) {
		if x.CalledName(call.Node()) == "time.AfterFunc" && edit.BodyAround(call) == edit.BodyAround(x.start) {
			e.Surround(call.Node(), "gmplint.Armed(", ")")
		}
	}
}

func (x *experiment) watchAccesses(e edit.Editor) {
	x.delayTimers(e)
	for number, access := range x.accesses {
		e.Before(access, "gmplint.Access(%d)", number)
	}
}

// schedules are tried in turn, since a call of fmt or a WaitGroup can order two goroutines by chance.
var schedules = []struct {
	name string
	env  []string
}{
	{"", []string{"GOMAXPROCS=4"}},
	{", the goroutine delayed", []string{"GOMAXPROCS=1", probe.SlowVariable + "=0"}},
	{", the other access delayed", []string{"GOMAXPROCS=1", probe.SlowVariable + "=1"}},
}

func (x *experiment) try(ctx context.Context, a *study.Attempt) (*lab.Result, error) {
	calm := &lab.Result{
		Verdict: lab.Refuted, Reason: "the race detector watched the goroutine, and saw no race",
		Untaken: "a call that synchronises for reasons of its own can hide a race",
	}
	var unsure *lab.Result
	for i, condition := range x.course.Conditions(a.Host.Entries[a.Entry]) {
		for j, schedule := range schedules {
			spec := condition.In(trial.Spec{
				Entry: a.Entry, Timeout: runTimeout, Until: []string{probe.EventOver},
				Env: append([]string{"GORACE=atexit_sleep_ms=0 exitcode=0"}, schedule.env...),
			})
			record, err := a.Run(ctx, spec)
			if err != nil || i+j == 0 && !record.Has(probe.EventReached) {
				return nil, err
			}
			name := condition.Name() + schedule.name
			if r, lines, ok := x.choose(parseReports(record.Output)); ok {
				spec.Symptom = symptom(lines)
				return x.confirm(ctx, a, r, lines, spec, lab.Row{Name: name, Outcome: "a data race", Failed: true, CPU: record.CPU})
			}
			switch {
			case record.Count(probe.EventAccessed) < len(x.accesses):
				unsure = lab.Unsure("the start was reached, but no run made both accesses of %s", x.Site.Race.Name)
			case len(parseReports(record.Output)) > 0:
				if unsure = lab.Unsure("the race detector reported only other races, which can hide this one"); j == len(schedules)-1 {
					return unsure, nil
				}
			case record.End != trial.Exited || record.Status != 0:
				unsure = lab.Unsure("the race detector saw no race, but the run %s", record.Ending())
			default:
				calm.Rows = append(calm.Rows, lab.Row{Name: name, Outcome: "no race", CPU: record.CPU})
			}
			// A delay seldom leads to an access that the world did not, unless it lets a timer fire.
			if x.accesses == nil || record.End != trial.Exited || i > 0 && !condition.Hurries() && record.Count(probe.EventAccessed) < len(x.accesses) {
				break
			}
		}
	}
	if calm.Rows == nil {
		return unsure, nil
	}
	return calm, nil
}

// choose returns the report that is about the site, and the line of each access in the site's package.
// The detector reports one race for each address, so it may name another use of the same variable.
func (x *experiment) choose(reports []report) (report, [2]trial.Frame, bool) {
	type test = func(trial.Frame) bool
	inPackage := func(f trial.Frame) bool { _, ok := x.StatementAt(f); return ok }
	pairs := [][2]test{{inPackage, inPackage}}
	if x.accesses != nil {
		mine, theirs := x.accesses[0], x.accesses[1]
		pairs = [][2]test{
			{x.isAt(mine), x.isAt(theirs)},
			{x.namesVariable(mine), x.namesVariable(theirs)},
		}
	}
	for i, pair := range pairs {
		for _, r := range reports {
			if exact := i == 0 && x.accesses != nil; !exact && !x.started(r) {
				continue
			}
			for range 2 {
				first, second := slices.IndexFunc(r.accesses[0].stack, pair[0]), slices.IndexFunc(r.accesses[1].stack, pair[1])
				if first >= 0 && second >= 0 {
					return r, [2]trial.Frame{r.accesses[0].stack[first], r.accesses[1].stack[second]}, true
				}
				r.accesses[0], r.accesses[1] = r.accesses[1], r.accesses[0]
			}
		}
	}
	return report{}, [2]trial.Frame{}, false
}

// started reports whether one of a report's goroutines came from the start, or runs a literal in it.
func (x *experiment) started(r report) bool {
	return slices.ContainsFunc(slices.Concat(r.creators, r.accesses[0].stack, r.accesses[1].stack), x.isAt(x.start))
}

func (x *experiment) isAt(cur inspector.Cursor) func(trial.Frame) bool {
	return func(f trial.Frame) bool { return x.Covers(cur.Node(), f) }
}

// namesVariable returns a test for an access's own lines, and those of its declaration that name the same variable or field.
func (x *experiment) namesVariable(access inspector.Cursor) func(trial.Frame) bool {
	var variables []types.Object
	for _, access := range x.accesses {
		for cur := range access.Preorder((*ast.Ident)(nil)) {
			name := cur.Node().(*ast.Ident)
			if v, ok := x.Pkg.TypesInfo.ObjectOf(name).(*types.Var); ok && name.Name == lastName.FindString(indexes.ReplaceAllString(x.Site.Race.Name, "")) {
				variables = append(variables, v)
			}
		}
	}
	return func(f trial.Frame) bool {
		for name := range lab.FunctionAround(access).Preorder((*ast.Ident)(nil)) {
			if slices.Contains(variables, x.Pkg.TypesInfo.ObjectOf(name.Node().(*ast.Ident))) && x.Covers(name.Node(), f) {
				return true
			}
		}
		return x.Covers(access.Node(), f)
	}
}

// These find items in "s.items[i]".
var (
	indexes  = regexp.MustCompile(`\[.*?\]`)
	lastName = regexp.MustCompile(`[\pL\pN_]+$`)
)

func (x *experiment) confirm(ctx context.Context, a *study.Attempt, r report, lines [2]trial.Frame, spec trial.Spec, row lab.Row) (*lab.Result, error) {
	result := &lab.Result{
		Verdict: lab.Inconclusive, Reason: fmt.Sprintf("the race detector names %s:%d and %s:%d", lines[0].File, lines[0].Line, lines[1].File, lines[1].Line),
		Rows: []lab.Row{row}, Experiment: &lab.Replay{Harness: a.Binary.Harness, Spec: spec},
	}
	var statements [2]inspector.Cursor
	for i, access := range r.accesses {
		result.Sections = append(result.Sections, x.Stack("the "+access.kind, access.stack))
		var ok bool
		if statements[i], ok = x.StatementAt(lines[i]); x.accesses != nil && x.isAt(x.accesses[i])(lines[i]) && edit.BodyAround(x.accesses[i]) != x.accesses[i].Node() {
			statements[i], ok = edit.StatementOf(x.accesses[i]) // a line may hold several
		}
		if !ok {
			result.Reason += ", but no control can be placed there"
			return result, nil
		}
	}
	binary, err := x.study(reach.Options{}, func(e edit.Editor) {
		order(e, statements, x.accesses)
		x.delayTimers(e)
		for _, access := range slices.Compact(slices.Clone(x.accesses)) {
			if _, isVariable := access.Node().(*ast.Ident); isVariable {
				endTurnAt(e, access)
			}
		}
	}).Build(ctx, a.Host)
	if err != nil {
		result.Reason += ", but there is no control: " + err.Error()
		return result, nil
	}
	var control *trial.Record
	// A select may take another case, and one pass may be luck.
	for run, passes := 0, 0; run < 6 && passes < 3; run++ {
		record, err := binary.Run(ctx, spec)
		if err != nil {
			return nil, err
		}
		if control == nil || record.Failed(spec) || record.Count(probe.EventAccessed) == len(statements) {
			control = record
		}
		if control.Failed(spec) {
			break
		} else if record.Count(probe.EventAccessed) == len(statements) {
			passes++
		}
	}
	row = lab.Row{Name: "control: the two take turns", Outcome: "no race between them", CPU: control.CPU}
	if control.Failed(spec) || control.Count(probe.EventAccessed) < len(statements) {
		row.Outcome, row.Failed = "still a race, or not both accesses", true
		result.Reason += ", but ordering the two did not cure it"
	} else {
		result.Verdict, result.Control = lab.Confirmed, &lab.Replay{Harness: binary.Harness, Spec: spec}
		result.Regression = a.RaceTest(fmt.Sprintf("The goroutine that %s starts must not race with the code around it.", x.Site.Func))
	}
	result.Rows = append(result.Rows, row)
	return result, nil
}
