package goroutineleak

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/internal/witness"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

//go:embed doc.go
var doc string

var Analyzer = &analysis.Analyzer{
	Name:       "goroutineleak",
	Doc:        report.Doc(doc),
	Requires:   report.Requires(simulate.Analyzer),
	ResultType: report.ResultType,
	Run:        run,
}

type checker struct {
	*report.Reporter
	source witness.Source
}

func run(pass *analysis.Pass) (any, error) {
	c := checker{report.New(pass), witness.New(pass)}
	result := simulate.Of(pass)
	leaksIn := map[*ssa.Function]int{}
	for _, leak := range result.Leaks {
		leaksIn[leak.Start.Parent()]++
	}
	judged := map[ssa.Instruction]bool{}
	for _, leaks := range byBug(result.Leaks) {
		leak := leaks[0]
		s := c.hazard(leak)
		// A leaking sibling may keep the goroutine from its send, and then a buffer only hides the finding.
		if !leak.Starter && leaksIn[leak.Start.Parent()] == 1 {
			s.Fix = c.addBuffer(leak)
		}
		for _, other := range leaks[1:] {
			alike := c.hazard(other)
			s.Reasons = append(s.Reasons, site.Reason{At: alike.At, Text: "this goroutine is left behind too"})
			c.AddRepeat(alike, s.At, "this start, which the same path abandons")
			judged[other.Start] = true
		}
		c.Add(s)
		judged[leak.Start] = true
	}
	for node, message := range c.source.Unjudged(result.Starts, judged, "left the goroutine blocked") {
		c.Add(site.Site{Verdict: site.Unknown, At: c.head(node), Stmt: c.Span(node), Message: message, Leak: new(site.Leak)})
	}
	return c.Finish(), nil
}

// byBug groups the leaks that one change cures: one return abandons them, and
// they wait on one channel or are all a callee's, whose result is dropped. One that
// waits for the others, as in go func() { wg.Wait(); close(out) }(), goes with them.
func byBug(leaks []simulate.Leak) (bugs [][]simulate.Leak) {
	follows := func(l simulate.Leak) bool {
		wait := l.Blocked.Last()
		// A send after the wait would still be stuck once the others are mended.
		return l.Operation == simulate.WaitsForGroup && wait != nil && len(slices.Collect(ssaindex.Instructions[*ssa.Send](wait.Parent()))) == 0
	}
	leading := slices.DeleteFunc(slices.Clone(leaks), follows)
	following := slices.DeleteFunc(slices.Clone(leaks), func(l simulate.Leak) bool { return !follows(l) })
	for _, leak := range slices.Concat(leading, following) {
		i := slices.IndexFunc(bugs, func(bug []simulate.Leak) bool {
			first := bug[0]
			inCallee := func(l simulate.Leak) bool { return ssaindex.Outermost(l.Start.Parent()) != ssaindex.Outermost(l.Root) }
			return leak.Exit != nil && first.Exit == leak.Exit && (first.Made.Last() != nil && first.Made.Last() == leak.Made.Last() || inCallee(first) && inCallee(leak) || follows(leak) && !follows(first))
		})
		if i < 0 {
			i, bugs = len(bugs), append(bugs, nil)
		}
		bugs[i] = append(bugs[i], leak)
	}
	return bugs
}

// head is a start without the body of its func literal.
func (c checker) head(start ast.Node) site.Span {
	for node := range ast.Preorder(start) {
		if literal, ok := node.(*ast.FuncLit); ok {
			return c.Between(start.Pos(), literal.Type.End())
		}
	}
	return c.Span(start)
}

// maxPath is how many of the last decisions a finding shows.
const maxPath = 3

func (c checker) hazard(leak simulate.Leak) site.Site {
	start, blocked := c.source.Node(leak.Start), c.source.Node(leak.Blocked.Last())
	operation, object := operationOf(leak, blocked)
	s := site.Site{
		Verdict: site.Hazard, At: c.head(start), Stmt: c.Span(start), Subject: cmp.Or(object, operation),
		Leak: &site.Leak{
			Blocks: c.source.SpanOf(blocked), Operation: operation,
			Object: c.source.Span(leak.Made.Last()), Leaves: c.source.Span(leak.Exit), Starter: leak.Starter,
		},
	}
	waiting := waitingFor(operation, object)
	if leak.Blocked.Foreign != "" {
		waiting += " in " + witness.ShortName(leak.Blocked.Foreign)
	}
	reason := func(at site.Span, text string) {
		if at.IsValid() {
			s.Reasons = append(s.Reasons, site.Reason{At: at, Text: text})
		}
	}
	root := witness.FuncName(leak.Root)
	reason(s.Leak.Object, made(leak, operation))
	if leak.Starter {
		s.Message = fmt.Sprintf("goroutine can return without waking %s, which then blocks for ever %s", root, waiting)
		s.Remedy = "signal on every path of the goroutine, best with defer"
		reason(s.Leak.Leaves, "the goroutine returns here")
		reason(s.Leak.Blocks, root+" stays here")
		return s
	}
	s.Message = fmt.Sprintf("goroutine can block for ever %s, %s", waiting, cause(leak, operation, root))
	if leak.Ticks {
		s.Message = "goroutine can wait for the next tick for ever, " + cause(leak, "stop", root)
	}
	s.Remedy = remedy(leak, operation)
	reason(s.Leak.Blocks, "the goroutine stays here")
	for i, decision := range leak.Path {
		if at := c.source.Branch(decision.Instr, decision.Side); at.IsValid() {
			if s.Leak.Path = append(s.Leak.Path, at); i >= len(leak.Path)-maxPath {
				reason(at, taken(decision))
			}
		}
	}
	reason(c.source.Span(leak.Partner), "the goroutine at the other end returns here")
	if leak.Exit != nil {
		reason(s.Leak.Leaves, witness.FuncName(leak.Exit.Parent())+" returns here, and nothing is left that could wake it")
	}
	return s
}

// operationOf returns how the goroutine blocks, and on what, if that has a name.
func operationOf(leak simulate.Leak, blocked ast.Node) (operation, object string) {
	operation = string(leak.Operation)
	if leak.Blocked.Foreign != "" {
		return operation, ""
	}
	switch node := blocked.(type) {
	case *ast.SendStmt:
		object = witness.Text(node.Chan)
	case *ast.UnaryExpr:
		object = witness.Text(node.X)
	case *ast.RangeStmt:
		operation, object = "range", witness.Text(node.X)
	case *ast.CallExpr, *ast.DeferStmt:
		if leak.Operation == simulate.WaitsForGroup || leak.Operation == simulate.WaitsOnCond {
			object = witness.Receiver(node)
		}
	}
	return operation, object
}

func waitingFor(operation, object string) string {
	switch simulate.Operation(operation) {
	case simulate.Sends:
		return "sending on " + cmp.Or(object, "a channel")
	case simulate.Receives:
		return "receiving from " + cmp.Or(object, "a channel")
	case simulate.Selects:
		return "in a select"
	case simulate.WaitsForGroup:
		return "in " + cmp.Or(object, "WaitGroup") + ".Wait"
	case simulate.WaitsOnCond:
		return "in " + cmp.Or(object, "Cond") + ".Wait"
	case simulate.WritesPipe:
		return "writing to a pipe"
	case simulate.ReadsPipe:
		return "reading from a pipe"
	}
	return "ranging over " + cmp.Or(object, "a channel")
}

func cause(leak simulate.Leak, operation, root string) string {
	switch {
	case leak.Cause == simulate.Stopped:
		return "because stopping a timer or ticker does not close its channel"
	case leak.Closer != nil:
		if leak.Ticks {
			return "because " + leak.Closer.Name() + " does not stop it"
		}
		return "because " + leak.Closer.Name() + " does not wake it"
	case leak.Cause == simulate.Deserted:
		return "because the goroutine at the other end can return first"
	case leak.Cause == simulate.Deadlocked:
		return "while " + root + " is blocked too"
	case leak.Exit == nil:
		return "because " + root + " can go on without it"
	case leak.Cause == simulate.Uncancelled:
		return "because " + root + " can return without cancelling its context"
	}
	undone := map[string]string{
		"send": "receiving", "receive": "sending or closing", "range": "closing it", "select": "waking it", "stop": "stopping it",
		"WaitGroup.Wait": "a Done for each Add", "Cond.Wait": "signalling", "pipe write": "closing the reader", "pipe read": "closing the writer",
	}
	return "because " + root + " can return without " + undone[operation]
}

func made(leak simulate.Leak, operation string) string {
	switch {
	case operation != string(simulate.Sends):
		return "what it waits on is made here"
	case leak.Capacity == 0:
		return "the channel has no buffer"
	}
	return "the channel's buffer can fill up"
}

func taken(decision simulate.Decision) string {
	if _, isSelect := decision.Instr.(*ssa.Select); isSelect {
		return "this case is taken"
	}
	return fmt.Sprintf("this is %t", decision.Side == 0)
}

func remedy(leak simulate.Leak, operation string) string {
	switch {
	case leak.Cause == simulate.Stopped:
		return "select on a second channel too, and close that where the timer is stopped"
	case leak.Closer != nil:
		return "make " + leak.Closer.Name() + " close the channel or cancel the context that the goroutine waits on"
	case leak.Cause == simulate.Uncancelled:
		return "cancel the context on every path, best with defer"
	case operation == string(simulate.Sends):
		return "give the channel room for every send, or send in a select with a context that is cancelled on return"
	}
	return "wake the goroutine on every path, best with defer, or start it after the last early return"
}
