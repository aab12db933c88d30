package gcstall

import (
	_ "embed"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/spin"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/stalls"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "gcstall",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(stalls.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

func run(pass *analysis.Pass) (any, error) {
	r := report.New(pass)
	for _, work := range pass.ResultOf[stalls.Analyzer].(*stalls.Result).Works {
		r.Add(judge(r, work))
	}
	return r.Finish(), nil
}

func judge(r *report.Reporter, work *stalls.Work) site.Site {
	s := describe(r, work)
	for _, step := range work.Size.Trail {
		s.Reasons = append(s.Reasons, site.Reason{At: r.Between(step.Pos, step.Pos), Text: step.Text})
	}
	switch work.Size.Kind {
	case stalls.Bounded:
		s.Verdict, s.Message = site.Safe, s.Subject+" does a bounded amount of work between preemption points"
	case stalls.Unbounded:
		s.Verdict = site.Hazard
		s.Message = s.Subject + " cannot be preempted, so a large " + operandName(work.Operand) + " stalls every goroutine at the next garbage collection"
		s.Remedy = "work in chunks of about 64 KiB, and pass each through a //go:noinline function"
		if work.Host != nil {
			s.Remedy = "remove //go:nosplit, or " + s.Remedy
		}
	default:
		s.Verdict, s.Message = site.Unknown, s.Subject+" cannot be preempted, but nothing shows that it can run long"
	}
	return s
}

func describe(r *report.Reporter, work *stalls.Work) site.Site {
	s := site.Site{At: spin.Header(r, work.Node), Stmt: r.Span(work.Node), Stall: &site.Stall{OtherInputs: work.OtherInputs}}
	for _, operand := range work.Operands {
		s.Stall.Operands = append(s.Stall.Operands, r.Span(operand))
	}
	for _, input := range work.Inputs {
		s.Stall.Inputs = append(s.Stall.Inputs, r.Span(input))
	}
	if work.Host != nil {
		name := work.Host.Name.Name
		s.Subject = "loop in nosplit function " + name
		s.Reasons = []site.Reason{{At: r.Span(work.Host.Name), Text: name + " is marked //go:nosplit, so it refuses the preemption signal"}}
		return s
	}
	name := work.Assembly.Name()
	s.Subject = "call of assembly function " + name
	s.Reasons = []site.Reason{{At: r.Span(work.Operand), Text: name + " loops over this, and assembly refuses the preemption signal"}}
	return s
}

// operandName returns what the user calls the data behind an operand such as uint(len(p[8:])).
func operandName(operand ast.Expr) string {
	switch e := ast.Unparen(operand).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return types.ExprString(e)
	case *ast.SliceExpr:
		return operandName(e.X)
	case *ast.BinaryExpr:
		return operandName(e.X)
	case *ast.CallExpr:
		if len(e.Args) == 1 {
			return operandName(e.Args[0])
		}
	}
	return "input"
}
