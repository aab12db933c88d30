package gcstall

import (
	"cmp"
	_ "embed"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/spin"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/size"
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
	works := slices.Clone(pass.ResultOf[stalls.Analyzer].(*stalls.Result).Works)
	slices.SortStableFunc(works, func(a, b *stalls.Work) int {
		x, y := pass.Fset.PositionFor(a.Node.Pos(), false), pass.Fset.PositionFor(b.Node.Pos(), false)
		return cmp.Or(cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Offset, y.Offset))
	})
	// One wrapper that cuts the work serves all the calls of a routine.
	first := map[*types.Func]site.Span{}
	for _, work := range works {
		s := judge(r, work)
		if at, seen := first[work.Assembly]; s.Verdict == site.Hazard && seen {
			r.AddRepeat(s, at, "this call of the same function")
			continue
		} else if s.Verdict == site.Hazard && work.Assembly != nil {
			first[work.Assembly] = s.At
		}
		r.Add(s)
	}
	return r.Finish(), nil
}

func judge(r *report.Reporter, work *stalls.Work) site.Site {
	s := describe(r, work)
	for _, step := range work.Size.Trail {
		s.Reasons = append(s.Reasons, site.Reason{At: r.Between(step.Pos, step.Pos), Text: step.Text})
	}
	switch kind := work.Size.Kind; {
	case kind == size.Small, kind == size.PerProcessor:
		s.Verdict, s.Message = site.Safe, s.Subject+" does a bounded amount of work between preemption points"
	case kind == size.Large && work.Scans:
		s.Verdict, s.Message = site.Unknown, s.Subject+" cannot be preempted, but it runs at the speed of memory, as the runtime's own copying does"
	case kind == size.Large:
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
