package loopcapture

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"go/version"
	"slices"

	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/target"
)

// actor names the goroutine as the user thinks of it.
func (g *goroutine) actor() string {
	if len(g.starts) == 0 {
		return "receiver"
	}
	switch g.starts[0].Kind {
	case conc.Subtest:
		return "parallel subtest"
	case conc.Timer:
		return "callback"
	}
	return "goroutine"
}

func (c *checker) finding(g *goroutine, s *shared) site.Site {
	first := s.conflicts[0]
	found := site.Site{
		Verdict: site.Hazard,
		At:      c.Span(first.expr.Node()),
		Stmt:    c.Span(g.syntax.Node()),
		Subject: s.name,
		Capture: c.capture(g, s),
	}
	found.Message, found.Remedy = c.message(g, s)
	if text := c.lifetime(g, s); found.Capture.Decl.IsValid() && text != "" {
		found.Reasons = append(found.Reasons, site.Reason{At: found.Capture.Decl, Text: text})
	}
	found.Reasons = append(found.Reasons, c.startReason(g))
	if write, ok := c.writeSyntax(first.writes[0]); ok {
		text := "the loop then writes " + s.name
		if call, ok := write.Node().(*ast.CallExpr); ok {
			text = fmt.Sprintf("%s then overwrites %s", types.ExprString(call.Fun), s.name)
		}
		if len(first.joins) > 0 {
			text += ", on a path that does not wait"
		} else {
			text += " without waiting"
		}
		found.Reasons = append(found.Reasons, site.Reason{At: c.Span(write.Node()), Text: text})
	}
	return found
}

func (c *checker) message(g *goroutine, s *shared) (message, remedy string) {
	first := s.conflicts[0]
	verb := "uses"
	if first.handed {
		verb = "is handed"
		if !first.isContents() && isVariable(first.use.Place) {
			verb = "is handed a reference to"
		}
	}
	subject := fmt.Sprintf("%s %s", g.actor(), verb)
	switch {
	case first.isContents():
		return fmt.Sprintf("%s %s, whose contents the loop can overwrite while they are still in use", subject, s.name),
			"hand over a clone, or make a new buffer in each iteration"
	case c.sharesLoopVariable(g, first):
		return fmt.Sprintf("%s loop variable %s, which iterations share before Go 1.22, and can see a later value", subject, s.name),
			fmt.Sprintf("copy it with %s := %[1]s, pass it as an argument, or move to go 1.22", s.name)
	case first.use.Is(access.Write) && !first.handed && !first.use.Is(access.Atomic) && !readsFirst(s):
		return fmt.Sprintf("%s assigns %s while the loop does too, so either can lose its value", g.actor(), s.name),
			fmt.Sprintf("declare a separate %s in the %s", s.name, g.actor())
	}
	return fmt.Sprintf("%s %s, which the loop goes on changing, and can see a later value", subject, s.name),
		fmt.Sprintf("give each %s its own copy of %s, or wait for it before the next write", g.actor(), s.name)
}

// readsFirst tells n++ from err = f().
func readsFirst(s *shared) bool {
	first := s.conflicts[0].expr
	return slices.ContainsFunc(s.conflicts, func(k conflict) bool {
		return !k.use.Is(access.Write) && first.Parent().Contains(k.expr)
	})
}

func (c *checker) goVersion(g *goroutine) string {
	return c.pass.TypesInfo.FileVersions[c.File(g.syntax.Node().Pos())]
}

func (c *checker) sharesLoopVariable(g *goroutine, k conflict) bool {
	_, ok := c.headerLoop(k)
	return ok && target.Of(c.pass).SharesLoopVariables(c.pass, c.File(g.syntax.Node().Pos()))
}

// lifetime says why two iterations have the same storage.
func (c *checker) lifetime(g *goroutine, s *shared) string {
	first := s.conflicts[0]
	switch {
	case c.sharesLoopVariable(g, first):
		return fmt.Sprintf("this file is %s, so the loop has one %s for all iterations", version.Lang(c.goVersion(g)), s.name)
	case first.isContents():
		return s.name + " does not have memory of its own"
	case !isVariable(first.use.Place):
		return s.name + " is the same object in each iteration"
	case isDeclaredIn(g.loop, first.use.Place):
		return s.name + " is not declared again between the start and the write"
	}
	return s.name + " is declared outside the loop"
}

func (c *checker) startReason(g *goroutine) site.Reason {
	reason := site.Reason{At: c.Span(g.syntax.Node()), Text: "the goroutine starts here"}
	call, ok := g.syntax.Node().(*ast.CallExpr)
	switch {
	case len(g.starts) == 0:
		reason.Text = "the send passes a reference, not a copy"
	case g.starts[0].Kind == conc.Subtest:
		reason.Text = "a parallel subtest resumes only after the whole loop"
	case ok:
		reason.Text = types.ExprString(call.Fun) + " returns while the function may still run on another goroutine"
	}
	return reason
}

func (c *checker) safeSite(g *goroutine) site.Site {
	stmt := c.Span(g.syntax.Node())
	safe := site.Site{
		Verdict: site.Safe, At: stmt, Stmt: stmt, Subject: g.actor(),
		Message: g.actor() + " shares nothing that the loop changes under it",
	}
	// The experiment watches one variable: the one that comes nearest to a hazard.
	rank := func(s *shared) int {
		if _, ok := c.headerLoop(s.conflicts[0]); ok {
			return 2 * int(s.outcome)
		}
		return 2*int(s.outcome) + 1
	}
	slices.SortStableFunc(g.shared, func(a, b *shared) int { return cmp.Compare(rank(a), rank(b)) })
	for _, s := range g.shared {
		safe.Reasons = append(safe.Reasons, c.safeReason(g, s))
		if safe.Capture == nil && s.outcome != synchronised {
			safe.Capture = c.capture(g, s)
		}
	}
	switch {
	case g.doubt != "":
		safe.Verdict, safe.Message = site.Unknown, g.actor()+" may share something that the loop changes under it"
		safe.Reasons = []site.Reason{{At: stmt, Text: g.doubt}}
	case len(safe.Reasons) > 0:
	case g.isDynamic():
		safe.Verdict, safe.Message = site.Unknown, g.actor()+" runs a function that cannot be followed"
		safe.Reasons = []site.Reason{{At: stmt, Text: "the loop changes none of the operands, but what the function captures is not known"}}
	default:
		safe.Reasons = []site.Reason{{At: stmt, Text: "it gets copies, or memory that the loop does not write"}}
	}
	return safe
}

func (g *goroutine) isDynamic() bool {
	start, ok := g.instr.(*ssa.Go)
	return ok && !start.Call.IsInvoke() && start.Call.StaticCallee() == nil && len(g.starts[0].Runs) == 0
}

func (c *checker) safeReason(g *goroutine, s *shared) site.Reason {
	first := s.conflicts[0]
	reason := site.Reason{At: c.Span(first.expr.Node())}
	switch s.outcome {
	case joined:
		reason.Text = fmt.Sprintf("the loop waits for the last use of %s before it writes again", s.name)
		if len(first.joins) == 0 {
			reason.Text = fmt.Sprintf("no path that goes on running leads to a write of %s", s.name)
		} else if join, ok := c.code.Near(first.joins[0]); ok {
			reason.At = c.Span(join.Node())
		}
	case left:
		reason.Text = fmt.Sprintf("the loop ends before it writes %s again", s.name)
	case renewed:
		reason.Text = "each iteration has its own " + s.name
		if _, ok := c.headerLoop(first); ok && !c.sharesLoopVariable(g, first) {
			reason.Text += ", as in every file from Go 1.22"
		}
		if decl, ok := c.declaration(first); ok {
			reason.At = c.Span(decl)
		}
	case synchronised:
		reason.Text = s.name + " is atomic or under a lock on both sides"
	}
	return reason
}
