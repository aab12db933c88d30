// Package spin holds the wording that the checks of loops share.
package spin

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/loops"
)

var endings = map[loops.Ending]site.Ending{
	loops.EndsItself: site.EndsItself, loops.EndsByOther: site.EndsByOther,
	loops.EndsNever: site.EndsNever, loops.EndsLate: site.EndsLate,
}

// Site returns a safe site for the loop, with the details of spin, which may be nil.
func Site(r *report.Reporter, loop *loops.Loop, spin *loops.Spin) site.Site {
	details := &site.Loop{Ending: site.EndsItself, Nosplit: len(loop.Hosts) > 0, Pinned: loop.Pin != nil}
	for _, host := range loop.Hosts {
		details.Hosts = append(details.Hosts, r.Span(host.Name))
	}
	s := site.Site{Verdict: site.Safe, At: Header(r, loop.Node), Stmt: r.Span(loop.Node), Subject: "loop", Loop: details}
	if spin != nil {
		details.Ending, s.Subject = endings[spin.Ending], Subject(loop, spin)
		details.Idle, details.Closed = spin == loop.Busy || !spin.Works, spin == loop.Busy && spin.Form == loops.ClosedArm
		details.Fails = spin.Form.Fails()
		for _, expr := range spin.Polled {
			details.Polled = append(details.Polled, r.Span(expr))
		}
	}
	return s
}

// Header returns the part of a loop at which a finding is shown, and all of any other node.
func Header(r *report.Reporter, node ast.Node) site.Span {
	switch node := node.(type) {
	case *ast.ForStmt:
		return r.Between(node.For, node.Body.Lbrace+1)
	case *ast.RangeStmt:
		return r.Between(node.For, node.Body.Lbrace+1)
	case *ast.LabeledStmt:
		return r.Span(node.Label)
	}
	return r.Span(node)
}

// Subject names a loop by what keeps it going, as in "loop polling done".
func Subject(loop *loops.Loop, spin *loops.Spin) string {
	if call, ok := loop.Node.(*ast.CallExpr); ok {
		return "loop inlined from " + types.ExprString(call.Fun)
	}
	switch {
	case spin.Ending == loops.EndsLate:
		return fmt.Sprintf("loop of %.3g passes", float64(spin.Count))
	case spin.Ending == loops.EndsNever:
		return "endless loop"
	case len(spin.Names) == 0:
		return "waiting loop"
	}
	return "loop polling " + Names(spin)
}

// Names lists what a loop polls.
func Names(spin *loops.Spin) string {
	return strings.Join(spin.Names[:min(len(spin.Names), 2)], " and ")
}

// Reasons converts notes.
func Reasons(r *report.Reporter, notes []loops.Note) []site.Reason {
	reasons := make([]site.Reason, len(notes))
	for i, note := range notes {
		reasons[i].Text = note.Text
		if note.Node != nil {
			reasons[i].At = r.Span(note.Node)
		}
	}
	return reasons
}

// Evidence argues that a tight loop keeps its processor.
func Evidence(r *report.Reporter, spin *loops.Spin) []site.Reason {
	return append(Reasons(r, spin.Notes), ending(r, spin))
}

func ending(r *report.Reporter, spin *loops.Spin) site.Reason {
	switch {
	case spin.Ending == loops.EndsLate:
		return site.Reason{Text: "its constant count keeps the processor for a second or more"}
	case spin.Wraps && spin.Ending == loops.EndsNever:
		return site.Reason{Text: "its counter wraps round without ever meeting the bound"}
	case spin.Ending == loops.EndsNever:
		return site.Reason{Text: "no pass changes anything that could end the loop"}
	case len(spin.Names) == 0:
		return site.Reason{Text: "only another goroutine can end the loop"}
	}
	return site.Reason{At: r.Span(spin.Polled[0]), Text: "only another goroutine can change " + Names(spin)}
}

// Safe returns the site of a loop that is not tight, and says why not.
func Safe(r *report.Reporter, loop *loops.Loop) site.Site {
	spin := loop.Busy
	if spin == nil {
		spin = loop.Waits
	}
	s := Site(r, loop, spin)
	s.Reasons = Reasons(r, loop.Notes)
	switch {
	case loop.Holds:
		s.Loop.Ending, s.Message = "", "loop holds another that has no preemption point; a yield in that one serves both"
	case loop.TightDoubt != "":
		if s.Verdict, s.Message = site.Unknown, loop.TightDoubt; spin == nil {
			s.Loop.Ending = ""
		}
	case !loop.Unchecked && len(loop.Notes) > 0:
		s.Message = s.Subject + " has a preemption point on every pass"
	case spin != nil:
		s.Message = s.Subject + " reaches a preemption point while it runs"
	default:
		s.Message = "loop ends by its own progress, or reaches a preemption point"
		s.Reasons = append(s.Reasons, site.Reason{Text: "no pass can repeat with nothing changed, and no constant count is huge"})
	}
	return s
}
