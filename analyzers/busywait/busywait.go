package busywait

import (
	_ "embed"
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/spin"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/loops"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "busywait",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(loops.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

func run(pass *analysis.Pass) (any, error) {
	r := report.New(pass)
	for _, loop := range pass.ResultOf[loops.Analyzer].(*loops.Result).Loops {
		_, counted := loop.Node.(*ast.RangeStmt)
		switch {
		case loop.Tight != nil || loop.Holds || counted:
		case loop.Busy != nil:
			r.Add(hazard(r, loop))
		default:
			s := spin.Site(r, loop, loop.Waits)
			s.Message = "loop blocks, yields, does work or makes progress on every pass that can be followed"
			r.Add(s)
		}
	}
	return r.Finish(), nil
}

func hazard(r *report.Reporter, loop *loops.Loop) site.Site {
	busy := loop.Busy
	s := spin.Site(r, loop, busy)
	s.Verdict, s.Reasons = site.Hazard, spin.Reasons(r, busy.Notes)
	switch busy.Form {
	case loops.ClosedArm:
		channel, at := "its channel", site.Span{}
		if len(busy.Names) > 0 {
			channel, at = busy.Names[0], r.Span(busy.Polled[0])
		}
		s.Subject = "loop receiving from " + channel
		s.Message = "loop does not end when " + channel + " is closed, and then burns a core"
		s.Reasons = append(s.Reasons, site.Reason{At: at, Text: "a receive from a closed channel returns at once, and the loop goes round again"})
		s.Remedy = "return, break out of the loop by a label, or set the channel to nil"
	case loops.EmptyDefault:
		s.Subject = "loop polling a select"
		s.Message = "loop falls through the default of its select and burns a core while no channel is ready"
		s.Reasons = append(s.Reasons, site.Reason{At: r.Between(busy.Select.Select, busy.Select.Body.Lbrace), Text: "a select with a default never blocks"})
		s.Remedy = "drop the default so that the select blocks, or add a case for a ticker"
		s.Fix = dropDefault(r, loop.Node, busy.Select)
	case loops.PollsClock:
		s.Subject = "loop polling the clock"
		s.Message = s.Subject + " never blocks and burns a core until the time comes"
		s.Remedy = "use time.Sleep or a timer"
	default:
		s.Message = s.Subject + " never blocks and burns a core while it waits"
		s.Reasons = spin.Evidence(r, busy)
		s.Remedy = "block on a channel, ctx.Done() or a sync.Cond, or sleep between tries"
	}
	return s
}
