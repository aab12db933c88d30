// Package starts holds the experiments on goroutine starts.
//
// Each has the probe follow the goroutines of one start and hold them back, and
// differs in what it then looks for: a write by the loop, or the program's exit.
package starts

import (
	"context"
	"embed"
	"errors"
	"go/ast"
	"time"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/starts/probe"
	"gmplint.example/gmplint/internal/repro/study"
	"gmplint.example/gmplint/internal/repro/trial"
)

//go:embed probe/*.go
var probeFiles embed.FS

const runTimeout = 20 * time.Second

// startOf returns the go statement, the call or the send of a site.
func startOf(s *lab.Subject) (inspector.Cursor, error) {
	cur, ok := s.Node(s.Site.Stmt)
	if _, listed := edit.StatementOf(cur); !ok || !listed {
		return cur, errors.New("the start is not a statement of a function")
	}
	switch cur.Node().(type) {
	case *ast.ExprStmt, *ast.DeferStmt:
		cur, _ = cur.FirstChild()
	case *ast.SelectStmt, *ast.CommClause:
		for send := range cur.Preorder((*ast.SendStmt)(nil)) {
			if s.Fset.Position(send.Node().Pos()).Line == s.Site.At.Line {
				return send, nil
			}
		}
	}
	if cur.ParentEdgeKind() == edge.GoStmt_Call {
		cur = cur.Parent()
	}
	return cur, nil
}

// An editor also knows this package's probe.
type editor struct{ edit.Editor }

func (e editor) in(source *lab.Source) editor { return editor{e.In(source)} }

// An attempt also knows the runs of that probe.
type attempt struct{ *study.Attempt }

// An experiment is what tells one study of a start from another.
type experiment interface {
	placeProbes(context.Context, editor, lab.Host) error
	tryEntry(context.Context, attempt) (*lab.Result, error)
}

// newStudy returns the study of a start. With needsExit, the probe sees every call of os.Exit.
func newStudy(s *lab.Subject, start inspector.Cursor, x experiment, options reach.Options, needsExit bool) *study.Study {
	return &study.Study{
		Subject: s, Options: options, Probe: probeFiles,
		Instrument: func(ctx context.Context, e edit.Editor, host lab.Host) error {
			e.Before(start, "gmplint.Reached()")
			if err := x.placeProbes(ctx, editor{e}, host); err != nil {
				return err
			}
			// The user's own command does not pass through Drive, which would wait for the held goroutines.
			if !needsExit && s.Command == nil {
				return nil
			}
			return e.WatchExits(ctx, s, host)
		},
		Try: func(ctx context.Context, a *study.Attempt) (*lab.Result, error) { return x.tryEntry(ctx, attempt{a}) },
	}
}

// spec returns a run on one processor, where a goroutine that is not held runs until it blocks.
func (a attempt) spec(experiment, hazard string, settings ...string) trial.Spec {
	return trial.Spec{
		Entry:   a.Entry,
		Env:     append([]string{"GOMAXPROCS=1", probe.ExperimentVariable + "=" + experiment}, settings...),
		Timeout: runTimeout,
		Until:   []string{probe.EventIdle},
		Hazard:  hazard,
	}
}

// A run is a record, and the spec that made it.
type run struct {
	*trial.Record
	spec trial.Spec
}

func (a attempt) run(ctx context.Context, spec trial.Spec) (run, error) {
	record, err := a.Run(ctx, spec)
	return run{record, spec}, err
}

// runPatiently repeats a run that a timer of the program's might have changed, and keeps
// the repeat only if it shows the hazard: outlasting a time-out often just fails the program.
// If the program then still went on for reasons of its own, the goroutines are held for longer.
func (a attempt) runPatiently(ctx context.Context, spec trial.Spec, shows func(run) bool) (run, error) {
	first, err := a.run(ctx, spec)
	if err != nil || shows(first) || !first.Has(probe.EventReached) {
		return first, err
	}
	if first.Has(probe.EventTimer) {
		if second, err := a.run(ctx, spec.With(probe.PatientVariable)); err != nil || shows(second) {
			return second, err
		}
	}
	if first.Has(probe.EventImpatient) {
		return a.run(ctx, spec.With(probe.StubbornVariable))
	}
	return first, nil
}

func (r run) row(name, outcome string, failed bool) lab.Row {
	return lab.Row{Name: name, Outcome: outcome, Failed: failed, CPU: r.CPU}
}

// unwatched says why some visit to the start may have escaped the probe, or returns "".
func (r run) unwatched() string {
	if event, ok := r.Last(probe.EventUnwatched); ok {
		return event.Detail
	}
	return ""
}
