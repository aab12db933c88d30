package spin

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

// A loop is the syntax of a site: a for statement, the label of a goto cycle,
// or a call of another package's loop, which the compiler inlines or which is given a closed channel.
type loop struct {
	site.Loop
	at         inspector.Cursor
	node       ast.Node  // all of the cycle that is in this function
	enter      token.Pos // before the statement and its labels
	pass       token.Pos // at the top of the body; invalid for a call
	tested     bool      // a pass begins only after the exit was refused
	directives []*ast.Comment

	// For a call, the callee's loop, if its rounds can be counted without changing the answer.
	callee     *lab.Source
	calleePass token.Pos

	file        string // as stacks name it
	first, last int    // lines
}

func findLoop(s *lab.Subject) (*loop, error) {
	at, ok := s.Node(s.Site.Stmt)
	if !ok || s.Site.Loop == nil {
		return nil, errors.New("the loop is no longer where it was found")
	}
	if at.ParentEdgeKind() == edge.LabeledStmt_Label {
		at = at.Parent()
	}
	l := &loop{Loop: *s.Site.Loop, at: at, node: at.Node()}
	switch n := at.Node().(type) {
	case *ast.ForStmt:
		l.pass, l.tested = n.Body.Lbrace+1, n.Cond != nil
	case *ast.RangeStmt:
		l.pass, l.tested = n.Body.Lbrace+1, true
	case *ast.LabeledStmt:
		l.pass, l.node = n.Colon+1, cycleOf(at, n)
	}
	if l.isCall() {
		l.Polled = []site.Span{s.Site.Stmt} // whatever it polls comes from its arguments
	}
	for outer := range at.Enclosing() {
		if kind := outer.ParentEdgeKind(); kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body {
			l.enter = outer.Node().Pos()
			break
		}
	}
	if !l.enter.IsValid() {
		return nil, errors.New("the site is not in a function")
	}
	from, to := s.Fset.Position(l.node.Pos()), s.Fset.Position(l.node.End())
	l.file, l.first, l.last = from.Filename, from.Line, to.Line

	l.addDirectives(at)
	for _, host := range l.Hosts {
		if name, ok := s.Node(host); ok {
			l.addDirectives(name)
		}
	}
	return l, nil
}

// cycleOf returns a block of the statements from a label to the last one that jumps back to it.
func cycleOf(at inspector.Cursor, label *ast.LabeledStmt) ast.Node {
	var statements []ast.Stmt
	length := 1
	for next, ok := at, true; ok; next, ok = next.NextSibling() {
		statement, isStatement := next.Node().(ast.Stmt)
		if !isStatement {
			break
		}
		statements = append(statements, statement)
		for jump := range next.Preorder((*ast.BranchStmt)(nil)) {
			if jump := jump.Node().(*ast.BranchStmt); jump.Tok == token.GOTO && jump.Label.Name == label.Label.Name {
				length = len(statements)
			}
		}
	}
	return &ast.BlockStmt{Lbrace: label.Pos(), List: statements[:length], Rbrace: statements[length-1].End() - 1}
}

// addDirectives notes the nosplit directives of the function around a node,
// which may stand anywhere between it and the declaration before it.
func (l *loop) addDirectives(at inspector.Cursor) {
	for fn := range at.Enclosing((*ast.FuncDecl)(nil)) {
		file := fn.Parent().Node().(*ast.File)
		after := file.Package
		if previous, ok := fn.PrevSibling(); ok {
			after = previous.Node().End()
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if after <= comment.Pos() && comment.End() <= fn.Node().Pos() && strings.Fields(comment.Text)[0] == "//go:nosplit" && !slices.Contains(l.directives, comment) {
					l.directives = append(l.directives, comment)
				}
			}
		}
	}
}

// isCall reports whether the loop itself is in another package.
func (l *loop) isCall() bool { return !l.pass.IsValid() }

// enterCallee finds the loop that a call's closed channel feeds: the first that receives.
func (l *loop) enterCallee(ctx context.Context, s *lab.Subject) {
	if _, ok := l.node.(*ast.CallExpr); !ok {
		return
	}
	source, function, ok := s.Callee(ctx, s.Source, l.at)
	if !ok {
		return
	}
	for cur := range function.Preorder((*ast.ForStmt)(nil)) {
		for operation := range cur.Preorder((*ast.UnaryExpr)(nil)) {
			if operation.Node().(*ast.UnaryExpr).Op == token.ARROW {
				l.callee, l.calleePass = source, cur.Node().(*ast.ForStmt).Body.Lbrace+1
				return
			}
		}
	}
}

// instrument adds the probes that count the loop's rounds and can make it yield, and drops its directives.
func (l *loop) instrument(h *lab.Harness) {
	h.Insert(l.enter, lab.ProbeName+".Enter(); ")
	if !l.isCall() {
		h.Insert(l.pass, " "+lab.ProbeName+".Pass();")
	} else if l.callee != nil {
		h.ReplaceIn(l.callee, l.calleePass, l.calleePass, " "+lab.ProbeName+".Pass();")
	}
	for start := range l.at.Enclosing((*ast.GoStmt)(nil)) {
		h.Insert(start.Node().End(), "; "+lab.ProbeName+".Started()")
	}
	for _, directive := range l.directives {
		h.Replace(directive.Pos(), directive.End(), "// The nosplit directive was here.")
	}
}

// holds reports whether a frame is in the loop.
func (l *loop) holds(frame trial.Frame) bool {
	return frame.File == l.file && l.first <= frame.Line && frame.Line <= l.last
}

// stuckIn returns the goroutine that was running in the loop when a run hung, or nil.
func (l *loop) stuckIn(record *trial.Record) *trial.Goroutine {
	for _, g := range record.Dump.Running() {
		if slices.ContainsFunc(g.Stack, l.holds) && !isParking(g) {
			return g
		}
	}
	return nil
}

// claimEmptyLoop moves to this loop a frame on line 1 of its file. The compiler gives that line
// to a loop that it has reduced to a jump, so only a scout can tell which loop it is.
func (l *loop) claimEmptyLoop(record *trial.Record) {
	for _, g := range record.Dump.Running() {
		if len(g.Stack) > 0 && g.Stack[0].File == l.file && g.Stack[0].Line == 1 {
			g.Stack[0].Line = l.first
		}
	}
}

// A detour is another loop, which hangs before the one under test gets its turn and so is made to yield.
type detour struct {
	file       string
	line, last int // of the statement
	offset     int // of the inside of its brace
}

// findDetour returns the innermost loop that a hung run is in, of the user's code or the site's package.
func (e *experiment) findDetour(record *trial.Record) (detour, bool) {
	for _, g := range record.Dump.Running() {
		for _, frame := range g.Stack {
			standard := strings.HasPrefix(frame.File, e.Toolchain.GOROOT) && filepath.Dir(frame.File) != e.Listing.Dir
			if lab.IsHarness(frame) || standard {
				continue
			}
			if found, ok := loopAround(frame); ok {
				return found, true
			}
		}
	}
	return detour{}, false
}

func loopAround(frame trial.Frame) (found detour, ok bool) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, frame.File, nil, parser.SkipObjectResolution)
	if err != nil {
		return detour{}, false
	}
	for n := range ast.Preorder(file) {
		var body *ast.BlockStmt
		switch n := n.(type) {
		case *ast.ForStmt:
			body = n.Body
		case *ast.RangeStmt:
			body = n.Body
		default:
			continue
		}
		if first, last := fset.Position(n.Pos()).Line, fset.Position(n.End()).Line; first <= frame.Line && frame.Line <= last {
			found, ok = detour{frame.File, first, last, fset.Position(body.Lbrace).Offset + 1}, true
		}
	}
	return found, ok
}

func (d detour) instrument(h *lab.Harness) {
	h.ReplaceBytes(d.file, d.offset, d.offset, " "+lab.ProbeName+".Detour();")
}
