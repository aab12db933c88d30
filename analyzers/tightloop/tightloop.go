package tightloop

import (
	_ "embed"
	"go/ast"
	"go/token"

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
	Analyzer.Flags.BoolVar(&loops.Audit, "all", false, "also list tight loops whose length depends on input")
}

func run(pass *analysis.Pass) (any, error) {
	r := report.New(pass)
	for _, loop := range pass.ResultOf[loops.Analyzer].(*loops.Result).Loops {
		switch {
		case loop.Tight != nil && loop.RefusesSignal():
			// nosplitloop has it.
		case loop.Tight != nil:
			r.Add(hazard(r, loop))
		case loops.Audit && loop.Unchecked && !loop.Constant && loop.Busy == nil && loop.Waits == nil:
			r.Add(audited(r, loop))
		case !loop.RefusesSignal():
			r.Add(spin.Safe(r, loop))
		}
	}
	return r.Finish(), nil
}

func hazard(r *report.Reporter, loop *loops.Loop) site.Site {
	tight := loop.Tight
	s := spin.Site(r, loop, tight)
	s.Verdict, s.Reasons = site.Hazard, spin.Evidence(r, tight)
	harm := "hang"
	if tight.Ending == loops.EndsLate {
		harm = "stall"
	}
	switch t := target.Current; {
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

// yieldFix yields wherever a pass ends, so that a wait that is over at once costs nothing.
func yieldFix(r *report.Reporter, node ast.Node) *site.Fix {
	loop, ok := node.(*ast.ForStmt)
	if !ok {
		return nil
	}
	fix := r.Fix("yield in the loop")
	yield := func(pos token.Pos) string { return fix.Qualified(pos, "runtime", "Gosched") + "()" }
	var labelled bool
	ast.PreorderStack(loop.Body, nil, func(node ast.Node, stack []ast.Node) bool {
		if jump, ok := node.(*ast.BranchStmt); ok && jump.Tok == token.CONTINUE {
			if jump.Label != nil {
				labelled = true
			} else if !insideLoop(stack) {
				fix.InsertBefore(jump, yield(jump.Pos()))
			}
		}
		return true
	})
	if labelled {
		// The label may be this loop's, so only the top is sure to be passed.
		fix = r.Fix("yield in the loop")
		fix.Prepend(loop.Body, yield(loop.Body.Lbrace+1))
	} else if !endsInJump(loop.Body) {
		fix.Append(loop.Body, yield(loop.Body.Rbrace-1))
	}
	return fix.Done()
}

func insideLoop(stack []ast.Node) bool {
	for _, node := range stack {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		}
	}
	return false
}

func endsInJump(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return false
	}
	switch body.List[len(body.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
