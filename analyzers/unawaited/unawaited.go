package unawaited

import (
	_ "embed"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "unawaited",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(conc.Analyzer, access.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

// A role is what a function's return means for the program.
type role int

const (
	helper  role = iota // its callers go on
	command             // the body of a cobra or urfave/cli command
	entry               // main
)

// A judgement is a goroutine's fate in one function that leads to its start.
type judgement struct {
	goroutine
	in   *ssa.Function
	role role
}

type checker struct {
	pass *analysis.Pass
	*report.Reporter
	judgements map[ssa.Instruction][]judgement // by origin
	nodes      map[token.Pos]ast.Node          // by the position that SSA gives them
	findings   map[*ast.FuncDecl]int
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		pass: pass, Reporter: report.New(pass), nodes: map[token.Pos]ast.Node{},
		judgements: map[ssa.Instruction][]judgement{}, findings: map[*ast.FuncDecl]int{},
	}
	if bodies.Foreign(pass) && pass.Pkg.Name() != "main" && !slices.ContainsFunc(pass.Files, hasGoStatement) {
		return c.Finish(), nil // spare it the SSA, which no fact needed
	}
	var sites []site.Site
	for _, origin := range c.judge() {
		contain.Of(pass).Run(origin.Pos(), func() {
			// A loop over an iterator has no position, but the starts in its body have their own sites.
			if stmt := c.syntax(origin); stmt != nil {
				sites = append(sites, c.site(stmt, c.judgements[origin]))
			}
		})
	}
	withholdPartialFixes(sites, c.declAt)
	for _, s := range sites {
		c.Add(s)
	}
	return c.Finish(), nil
}

func (c *checker) inTest(pos token.Pos) bool { return ssaindex.InTestFile(c.pass.Fset, pos) }

func hasGoStatement[T ast.Node](root T) bool {
	for n := range ast.Preorder(root) {
		if _, ok := n.(*ast.GoStmt); ok {
			return true
		}
	}
	return false
}

// judge fills in the judgements, and returns their origins.
func (c *checker) judge() (origins []ssa.Instruction) {
	spawned := c.pass.ResultOf[conc.Analyzer].(*conc.Result)
	judgeAs := func(role role) func(*conc.Order) {
		return func(order *conc.Order) {
			for _, g := range goroutinesIn(order, func(start conc.Node) bool { return role != helper || order.Decides(start) }) {
				if c.inTest(g.Origin.Pos()) {
					continue
				}
				if c.judgements[g.Origin] == nil {
					origins = append(origins, g.Origin)
				}
				c.judgements[g.Origin] = append(c.judgements[g.Origin], judgement{g, order.Func(), role})
			}
		}
	}
	for _, fn := range spawned.Funcs() {
		if c.inTest(fn.Pos()) {
			for start := range ssaindex.Instructions[*ssa.Go](fn) {
				origins = append(origins, start)
			}
			continue
		}
		role := helper
		if ssaindex.IsMain(fn) {
			role = entry
		}
		contain.Of(c.pass).Run(fn.Pos(), func() {
			if role == entry || spawned.Decides(fn) {
				spawned.Inspect(fn, judgeAs(role))
			}
		})
	}
	for _, body := range c.commands(spawned) {
		contain.Of(c.pass).Run(body.fn.Pos(), func() {
			if body.holder != nil {
				spawned.InspectCall(body.holder, body.value, body.fn, judgeAs(command))
			} else {
				spawned.Inspect(body.fn, judgeAs(command))
			}
		})
	}
	return origins
}

// isHazard reports whether the program can end with the function, and nothing later can join the goroutine.
func (c *checker) isHazard(j judgement) bool {
	if j.verdict != abandoned {
		return false
	}
	return j.role == entry || (j.role == command || j.Shutdown) && !j.Escapes
}

// weight orders the judgements of one start by how much they say.
func (c *checker) weight(j judgement) int {
	switch {
	case c.isHazard(j):
		return 5
	case j.role != helper && len(j.work) > 0:
		return 4
	case j.verdict == joined || j.verdict == presumedJoined:
		return 3
	case j.role != helper:
		return 2
	case len(j.work) > 0:
		return 1
	}
	return 0
}

func (c *checker) site(stmt ast.Node, all []judgement) site.Site {
	s := site.Site{At: c.headline(stmt), Stmt: c.Span(stmt), Subject: c.subject(stmt)}
	if len(all) == 0 {
		s.Verdict, s.Message = site.Unknown, s.Subject+" is in a test, which this check leaves alone"
		s.Reasons = []site.Reason{{Text: "the program does not end when a test returns"}}
		return s
	}
	j := slices.MaxFunc(all, func(a, b judgement) int { return c.weight(a) - c.weight(b) })
	s.Start = c.details(j, all)
	if c.isHazard(j) {
		c.describeHazard(&s, j)
		s.Fix = c.fix(stmt, j)
		return s
	}
	if start, ok := j.Origin.(*ssa.Go); ok {
		if found := c.collection(start); found != nil {
			c.describeCollection(&s, found)
			return s
		}
	}
	c.describeOther(&s, j)
	return s
}

func (c *checker) details(j judgement, all []judgement) *site.Start {
	start := &site.Start{Holder: j.Holder, Joins: c.spans(j.Joins), Exit: c.exitSpan(j)}
	if len(j.Runs) > 0 && j.Runs[0].Func.Syntax() != nil {
		start.Body = c.Span(j.Runs[0].Func.Syntax())
	}
	var work []ssa.Instruction
	for _, other := range all {
		for _, w := range other.work {
			work = append(work, w.Instrs...)
			start.Effects = append(start.Effects, w.Name)
		}
	}
	start.Work = c.spans(work)
	slices.Sort(start.Effects)
	start.Effects = slices.Compact(start.Effects)
	start.Opaque = len(work) == 0 && j.Opaque && (j.verdict == noWork || j.verdict == joined || j.verdict == presumedJoined)
	excused := j.verdict == timesOut || j.verdict == inFlight || j.verdict == mayServe || j.verdict == pending
	start.Daemon = len(work) == 0 || excused
	return start
}
