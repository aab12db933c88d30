package threadhog

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/threads"
)

//go:embed doc.go
var doc string

// Analyzer reports loops that start any number of goroutines which each hold a thread.
var Analyzer = &analysis.Analyzer{
	Name:       "threadhog",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(conc.Analyzer, access.Analyzer, threads.Analyzer, flow.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

type checker struct {
	*report.Reporter
	pass    *analysis.Pass
	code    ssaindex.Syntax
	spawn   *conc.Result
	storage *access.Result
	threads *threads.Result
	program *ssaindex.Program
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		Reporter: report.New(pass),
		pass:     pass,
		code:     ssaindex.SyntaxOf(pass),
		spawn:    pass.ResultOf[conc.Analyzer].(*conc.Result),
		storage:  pass.ResultOf[access.Analyzer].(*access.Result),
		threads:  pass.ResultOf[threads.Analyzer].(*threads.Result),
		program:  ssaindex.Of(pass).Program(),
	}
	for _, fn := range c.spawn.Funcs() {
		contain.Of(pass).Run(fn.Pos(), func() { c.function(fn) })
	}
	return c.Finish(), nil
}

func (c *checker) function(fn *ssa.Function) {
	if len(c.program.Forest(fn).Loops) == 0 {
		return
	}
	sites := map[ssa.Instruction]site.Site{}
	var order []ssa.Instruction
	for _, start := range c.spawn.Starts(fn, func(instr ssa.Instruction) bool { return c.program.Innermost(instr.Block()) != nil }) {
		loops := slices.Collect(c.program.Innermost(start.Instr.Block()).Outwards())
		if _, direct := start.Instr.(*ssa.Go); !direct && len(start.Runs) == 0 {
			continue
		}
		stmt, ok := c.code.Start(start.Instr)
		if !ok {
			continue
		} else if _, iterates := stmt.Node().(*ast.RangeStmt); iterates {
			continue // the iterator's body has the site
		}
		s := c.judge(start, loops)
		s.At, s.Stmt = c.Span(stmt.Node()), c.Span(stmt.Node())
		if loop, ok := ssaindex.EnclosingLoop(stmt); ok && s.Threads != nil {
			s.Threads.Loop = c.Span(loop.Node())
		}
		if earlier, seen := sites[start.Instr]; !seen {
			order = append(order, start.Instr)
		} else if earlier.Verdict == site.Hazard {
			continue
		}
		sites[start.Instr] = s
	}
	for _, instr := range order {
		c.Add(sites[instr])
	}
}

func (c *checker) judge(start *conc.Start, loops []*ssaindex.Natural) site.Site {
	s := site.Site{Verdict: site.Safe, Subject: "goroutine"}
	holds, open := c.holds(start, loops)
	if len(holds) == 0 && open {
		s.Verdict, s.Message = site.Unknown, "goroutine is not seen to hold a thread for long, but it makes calls that may"
		return s
	} else if len(holds) == 0 {
		s.Message = "goroutine gives up its thread whenever it waits"
		s.Reasons = []site.Reason{{Text: "no call of cgo or of a blocking system call was found on its usual path"}}
		return s
	}
	hold := holds[0]
	s.Subject, s.Threads = hold.Name, &site.Threads{ByInput: c.isPerItem(hold, start, c.iterations(start, loops[0]))}
	for _, other := range holds {
		if call, ok := c.code.At(other.Call.Common().Pos()); ok {
			s.Threads.Calls = append(s.Threads.Calls, c.Span(call.Node()))
		}
	}
	s.Reasons = []site.Reason{{At: c.spanOf(hold.Call), Text: c.describe(hold)}}
	count := c.count(start, hold, loops)
	s.Reasons = append(s.Reasons, count.reason)
	if count.verdict != site.Hazard {
		s.Verdict, s.Message = count.verdict, fmt.Sprintf("goroutine holds a thread in %s, but not many are known to do so at once", hold.Name)
		return s
	}
	s.Verdict = site.Hazard
	s.Message = fmt.Sprintf("loop starts %s, and each holds an OS thread in %s; the runtime dies at 10,000 threads", count.text, hold.Name)
	s.Remedy = "limit them with a semaphore, a pool of workers or errgroup's SetLimit"
	return s
}

// holds returns the blocking calls that a goroutine is expected to make, those
// that nothing limits first. It reports whether there may be others.
func (c *checker) holds(start *conc.Start, loops []*ssaindex.Natural) (holds []threads.Hold, open bool) {
	runs := start.Runs
	if _, direct := start.Instr.(*ssa.Go); direct && len(runs) > 1 {
		runs = runs[:1] // the others are called from it, behind its gates
	}
	for _, run := range runs {
		all, unseen := c.threads.Holds(run.Func)
		open = open || unseen || len(all) > 0
		for _, hold := range all {
			if hold.Usual {
				holds = append(holds, hold)
			}
		}
	}
	if origin, ok := start.Origin.(*ssa.Go); ok && len(start.Runs) == 0 {
		if hold, ok := c.threads.HoldOf(origin); ok {
			holds = append(holds, hold)
		}
		open = len(holds) > 0 || c.threads.Opaque(origin)
	}
	// A list is likely to be long, and a disk to be slow, if it is a list of files.
	holds = slices.DeleteFunc(holds, func(hold threads.Hold) bool { return hold.IsBrief() && !c.takesItem(hold.Call, loops[len(loops)-1]) })
	rank := func(hold threads.Hold) int {
		switch {
		case hold.Gate != nil:
			return 2
		case hold.IsBrief():
			return 1
		}
		return 0
	}
	slices.SortStableFunc(holds, func(a, b threads.Hold) int { return rank(a) - rank(b) })
	return holds, open
}

// takesItem reports whether an operand of call may differ from round to round.
func (c *checker) takesItem(call ssa.Instruction, loop *ssaindex.Natural) bool {
	seen := map[ssa.Value]bool{}
	var varies func(ssa.Value) bool
	anyVaries := func(instr ssa.Instruction) bool {
		return slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool { return *operand != nil && varies(*operand) })
	}
	varies = func(v ssa.Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		switch v := v.(type) {
		case *ssa.Parameter:
			_, starts := call.(*ssa.Go)
			recursive := v.Parent() == call.Parent() && !starts
			return v.Parent() != loop.Header.Parent() || recursive || ssaindex.IsLoopBody(v.Parent())
		case *ssa.FreeVar:
			root := c.storage.Of(v).Root
			return root == v || varies(root)
		case *ssa.Alloc:
			stores, _ := c.storage.Assignments(v)
			return slices.ContainsFunc(stores, func(store *ssa.Store) bool { return varies(store.Val) })
		case ssa.Instruction:
			return loop.Contains(v.Block()) && !isPure(v) || anyVaries(v)
		}
		return false
	}
	return anyVaries(call)
}

// isPure reports whether instr gives the same result for the same operands.
func isPure(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.Call, *ssa.Next, *ssa.Select:
		return false
	case *ssa.UnOp:
		return instr.Op != token.ARROW
	}
	return true
}

func (c *checker) describe(hold threads.Hold) string {
	if hold.Indirect {
		callee := "this call"
		if cur, ok := c.code.At(hold.Call.Common().Pos()); ok {
			if call, ok := cur.Node().(*ast.CallExpr); ok && !strings.Contains(types.ExprString(call.Fun), "func(") {
				callee = types.ExprString(call.Fun)
			}
		}
		return fmt.Sprintf("%s leads to %s, and %s", callee, hold.Name, hold.Why())
	}
	return fmt.Sprintf("%s keeps its thread: %s", hold.Name, hold.Why())
}

func (c *checker) spanOf(instr ssa.Instruction) site.Span {
	if cur, ok := c.code.Near(instr); ok {
		return c.Span(cur.Node())
	}
	return site.Span{}
}
