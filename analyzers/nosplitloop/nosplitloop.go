package nosplitloop

import (
	_ "embed"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/spin"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/loops"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "nosplitloop",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(loops.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

func run(pass *analysis.Pass) (any, error) {
	r := report.New(pass)
	for _, loop := range loops.Of(pass).Loops {
		switch {
		case !loop.RefusesSignal():
		case loop.Tight == nil:
			r.Add(spin.Safe(r, loop))
		default:
			r.Add(hazard(r, loop))
		}
	}
	return r.Finish(), nil
}

func hazard(r *report.Reporter, loop *loops.Loop) site.Site {
	s := spin.Site(r, loop, loop.Tight)
	s.Verdict, s.Reasons = site.Hazard, spin.Evidence(r, loop.Tight)
	harm := " and can hang the program under default settings"
	if loop.Tight.Ending == loops.EndsLate {
		harm = " and can stall the program under default settings"
	}
	if loop.Pin != nil {
		s.Message = s.Subject + " runs pinned to its processor" + harm
		s.Reasons = append(s.Reasons, site.Reason{At: r.Span(loop.Pin), Text: "this call pins the goroutine, which turns off both kinds of preemption"})
		s.Remedy = "unpin before waiting; a yield while pinned crashes the runtime"
		return s
	}
	s.Message = s.Subject + " cannot be preempted in nosplit function " + loop.Hosts[0].Name.Name + harm
	if loop.UnlessInlined {
		s.Message += ", unless inlined"
	}
	for _, host := range loop.Hosts {
		text := host.Name.Name + " is marked //go:nosplit, so it refuses the preemption signal"
		if loop.Node.Pos() < host.Pos() || host.End() < loop.Node.Pos() {
			text = "the loop is inlined into " + host.Name.Name + ", which is marked //go:nosplit and refuses the preemption signal"
		}
		s.Reasons = append(s.Reasons, site.Reason{At: r.Span(host.Name), Text: text})
	}
	s.Remedy = "call runtime.Gosched in the loop, and remove //go:nosplit if it is not needed"
	return s
}
