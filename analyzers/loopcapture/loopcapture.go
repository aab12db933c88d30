package loopcapture

import (
	_ "embed"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
)

//go:embed doc.go
var doc string

// Analyzer reports goroutines that share storage which their loop goes on changing.
var Analyzer = &analysis.Analyzer{
	Name:       "loopcapture",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(conc.Analyzer, access.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

type checker struct {
	*report.Reporter
	pass    *analysis.Pass
	code    ssaindex.Syntax
	spawn   *conc.Result
	storage *access.Result

	reported   map[ast.Node]bool // the uses that have a finding
	copies     map[copyName]bool // the names that fixes declare
	iterations map[*ast.BlockStmt]*iterationCopy
	passed     map[*ssa.Function]map[*ssa.Function][]access.Operand // see [checker.funcOperands]
	followed   map[loopVariable]bool                                // see [fixer.wantsLatest]
}

func run(pass *analysis.Pass) (any, error) {
	c := &checker{
		Reporter:   report.New(pass),
		pass:       pass,
		code:       ssaindex.SyntaxOf(pass),
		spawn:      pass.ResultOf[conc.Analyzer].(*conc.Result),
		storage:    pass.ResultOf[access.Analyzer].(*access.Result),
		reported:   map[ast.Node]bool{},
		copies:     map[copyName]bool{},
		iterations: map[*ast.BlockStmt]*iterationCopy{},
		passed:     map[*ssa.Function]map[*ssa.Function][]access.Operand{},
		followed:   map[loopVariable]bool{},
	}
	// Inner functions come first, so that a finding goes to the nearest loop.
	for _, fn := range slices.Backward(c.spawn.Funcs()) {
		contain.Of(pass).Run(fn.Pos(), func() { c.function(fn) })
	}
	for _, copied := range c.iterations {
		c.addIterationCopy(copied)
	}
	return c.Finish(), nil
}

func (c *checker) function(fn *ssa.Function) {
	c.writer(fn)
	c.handlers(fn)
	loops := c.findLoops(fn)
	if loops == nil {
		return
	}
	// A go statement that a break follows is in no cycle, but explain has an answer for it.
	repeats := func(instr ssa.Instruction) bool {
		_, direct := instr.(*ssa.Go)
		return direct || loops.cycles[instr.Block().Index] != nil
	}
	starts := c.spawn.Starts(fn, repeats)
	judged := map[ssa.Instruction]*goroutine{}
	var goroutines []*goroutine
	for _, start := range starts {
		if call, ok := start.Instr.(*ssa.Call); ok && isWriteMethod(ssaindex.Callee(&call.Call)) {
			continue // the fault is that method's
		}
		g := judged[start.Instr]
		if g == nil {
			if g = c.newGoroutine(start.Instr, loops); g == nil {
				continue
			}
		}
		uses := slices.DeleteFunc(c.storage.Uses(start.Launch), func(use access.Access) bool { return c.isOwnBusiness(g, use) })
		if !isGivenFunc(start) && (!slices.ContainsFunc(uses, isKnown) || !c.isGivenBuffer(start, uses) && !start.IsCertain()) {
			continue // the callee keeps this goroutine to itself, or decides whether there is one
		}
		if len(g.starts) == 0 {
			g.loop, judged[start.Instr] = loops.around(start.Instr.Block()), g
			goroutines = append(goroutines, g)
		}
		g.starts = append(g.starts, start)
		c.findShared(g, start, uses)
	}
	for send := range ssaindex.Instructions[ssa.Instruction](fn) {
		// A test drives both ends in step, so what it sends is read in time.
		if judged[send] != nil || loops.cycles[send.Block().Index] == nil || ssaindex.InTest(fn) {
			continue
		}
		uses := loops.handOvers(send)
		if len(uses) == 0 {
			continue
		}
		if g := c.newGoroutine(send, loops); g != nil {
			g.loop = loops.around(send.Block())
			c.findShared(g, nil, uses)
			goroutines = append(goroutines, g)
		}
	}
	for _, g := range goroutines {
		c.emit(g)
	}
}

func isKnown(use access.Access) bool { return !use.IsGap() }

// A goroutine is what one instruction in a loop starts, or sends a value to.
type goroutine struct {
	instr  ssa.Instruction
	starts []*conc.Start    // none for a send
	syntax inspector.Cursor // the go statement, the call or the send
	around inspector.Cursor // the innermost loop, or the label of a goto cycle
	loop   *loop
	shared []*shared

	doubt string // why the absence of a finding proves nothing
}

// newGoroutine returns nil for an instruction that is not in a loop.
func (c *checker) newGoroutine(instr ssa.Instruction, loops *loops) *goroutine {
	g := &goroutine{instr: instr}
	var ok bool
	if g.syntax, ok = c.code.Start(instr); !ok {
		return nil
	}
	if g.around, ok = ssaindex.EnclosingLoop(g.syntax); !ok && loops.cycles[instr.Block().Index] != nil {
		if g.around, ok = ssaindex.Label(g.syntax); loops.callback {
			g.around, ok = c.code.Node(instr.Parent().Syntax())
		}
	}
	if !ok {
		return nil
	}
	return g
}

func (c *checker) emit(g *goroutine) {
	hazards := false
	for _, s := range g.shared {
		if s.outcome != overwritten {
			continue
		}
		hazards = true
		if use := s.conflicts[0].expr.Node(); !c.reported[use] {
			c.reported[use] = true
			if finding := c.finding(g, s); g.loop.callback || len(g.loop.lent) > 0 {
				c.Add(finding) // the fixes reason about loop statements
			} else if !c.copyPerIteration(finding, s) {
				finding.Fix = c.fix(g, s)
				c.Add(finding)
			}
		}
	}
	// The call of an iterator has no statement of its own: its body has the site.
	if _, iterates := g.syntax.Node().(*ast.RangeStmt); !hazards && !iterates && len(g.starts) > 0 {
		c.Add(c.safeSite(g))
	}
}

func (c *checker) capture(g *goroutine, s *shared) *site.Capture {
	capture := &site.Capture{Name: s.name, Loop: c.Span(g.around.Node()), Contents: s.conflicts[0].isContents()}
	if decl, ok := c.declaration(s.conflicts[0]); ok {
		capture.Decl = c.Span(decl)
	}
	add := func(spans *[]site.Span, node ast.Node) {
		if span := c.Span(node); !slices.Contains(*spans, span) {
			*spans = append(*spans, span)
		}
	}
	for _, conflict := range s.conflicts {
		add(&capture.Uses, conflict.expr.Node())
		for _, write := range conflict.writes {
			if expr, ok := c.writeSyntax(write); ok {
				add(&capture.Writes, expr.Node())
			}
		}
	}
	return capture
}
