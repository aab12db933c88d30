package tightloop

import (
	_ "embed"
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/spin"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/loops"
	"gmplint.example/gmplint/passes/target"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "tightloop",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(loops.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

func init() {
	Analyzer.Flags.Bool("all", false, "also list tight loops whose length depends on input")
}

func run(pass *analysis.Pass) (any, error) {
	r := report.New(pass)
	find, all := loops.Of, r.Enabled("all")
	if all {
		find = loops.Audit
	}
	for _, loop := range find(pass).Loops {
		_, isCall := loop.Node.(*ast.CallExpr)
		switch {
		case isCall && loop.Tight == nil:
			// The loop is another package's.
		case loop.Tight != nil && loop.RefusesSignal():
			// nosplitloop has it.
		case loop.Tight != nil:
			r.Add(hazard(r, loop, target.Of(pass)))
		case all && loop.Unchecked && !loop.Constant && loop.Busy == nil && loop.Waits == nil:
			r.Add(audited(r, loop))
		case !loop.RefusesSignal():
			r.Add(spin.Safe(r, loop))
		}
	}
	return r.Finish(), nil
}

func hazard(r *report.Reporter, loop *loops.Loop, t target.Target) site.Site {
	tight := loop.Tight
	s := spin.Site(r, loop, tight)
	s.Verdict, s.Reasons = site.Hazard, spin.Evidence(r, tight)
	harm := "hang"
	if tight.Ending == loops.EndsLate {
		harm = "stall"
	}
	switch {
	case !t.HasSysmon():
		s.Message = s.Subject + " never yields or parks and can " + harm + " the program, because " + t.GOARCH + " has no preemption"
	case !t.HasSignals():
		s.Message = s.Subject + " has no preemption point and can " + harm + " the program with no special setting, because " + t.GOOS + " has no async preemption"
	default:
		s.Message = s.Subject + " has no preemption point and can " + harm + " the program when async preemption is off"
	}
	switch {
	case tight.Ending == loops.EndsNever && !tight.Works:
		s.Remedy = "give the loop an exit that it can reach or, to block for ever, write select {}"
	case tight.Ending == loops.EndsByOther && !tight.Works:
		s.Remedy = "wait on a channel or a sync.Cond, or call runtime.Gosched in the loop"
		s.Fix = yieldFix(r, loop.Node)
	default:
		s.Remedy = "call runtime.Gosched every few thousand passes"
	}
	return s
}

func audited(r *report.Reporter, loop *loops.Loop) site.Site {
	s := spin.Site(r, loop, nil)
	s.Verdict, s.Reasons = site.Hazard, spin.Reasons(r, loop.Notes)
	s.Message = "loop has no preemption point and runs for as long as its input needs, which delays other goroutines when async preemption is off"
	s.Remedy = "if the input can be large, work in chunks and call runtime.Gosched between them"
	return s
}
