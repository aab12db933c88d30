package busywait

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/types"
	"strings"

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
	for _, loop := range loops.Of(pass).Loops {
		_, counted := loop.Node.(*ast.RangeStmt)
		switch {
		case loop.Tight != nil || loop.Holds:
		case loop.Busy != nil:
			r.Add(hazard(r, loop))
		case !counted:
			s := spin.Site(r, loop, loop.Waits)
			s.Message = "loop blocks, yields, does work or makes progress on every pass"
			if loop.BusyDoubt != "" {
				if s.Verdict, s.Message = site.Unknown, loop.BusyDoubt; loop.Waits == nil {
					s.Loop.Ending = ""
				}
			}
			r.Add(s)
		}
	}
	return r.Finish(), nil
}

// failures words a loop that goes round on a call that fails. Each %s is the function called.
var failures = map[loops.Form]struct{ message, reason, remedy string }{
	loops.AtEnd: {
		"loop calls %s again at the end of the input, and then burns a core",
		"from then on %s returns at once, and nothing in the loop leaves or pauses",
		"leave the loop on io.EOF, and test the error before the data",
	},
	loops.AfterClose: {
		"loop calls %s again after a close, and then burns a core",
		"from then on %s fails at once, and nothing in the loop leaves or pauses",
		"leave the loop on every error but those that are known to pass, such as a timeout",
	},
	loops.AfterError: {
		"loop calls %s again after an error that stays, and then burns a core",
		"after a broken connection or malformed input, %s gives the same error at once",
		"leave the loop on any error from the stream",
	},
	loops.AfterCancel: {
		"loop calls %s again when its context is done, and then burns a core",
		"from then on %s returns at once, and nothing in the loop leaves or pauses",
		"leave the loop when ctx.Err() is not nil",
	},
	loops.Redials: {
		"loop calls %s again with no pause, and burns a core while connections are refused",
		"%s fails at once for as long as nothing listens",
		"wait between tries, and longer each time",
	},
	loops.Reconnects: {
		"loop calls %s again with no pause, and burns a core while the peer hangs up at once",
		"the loop comes back to %s as soon as the stream ends",
		"wait between tries, and longer each time",
	},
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
		if call, ok := loop.Node.(*ast.CallExpr); ok {
			s.Message = "loop in " + types.ExprString(call.Fun) + strings.TrimPrefix(s.Message, "loop")
		}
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
	case loops.Polls:
		s.Message = s.Subject + " never blocks and burns a core while it waits"
		s.Reasons = spin.Evidence(r, busy)
		s.Remedy = "block on a channel, ctx.Done() or a sync.Cond, or sleep between tries"
	default:
		words, callee := failures[busy.Form], busy.Names[0]
		s.Message, s.Remedy = fmt.Sprintf(words.message, callee), words.remedy
		s.Reasons = append(s.Reasons, site.Reason{At: r.Span(busy.Polled[0]), Text: fmt.Sprintf(words.reason, callee)})
		s.Subject = "loop retrying " + callee
	}
	if busy.Closer != nil {
		s.Reasons = append(s.Reasons, site.Reason{At: r.Span(busy.Closer), Text: "this can happen while the loop has no other way out"})
	}
	return s
}
