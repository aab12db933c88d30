package starts

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// A sharing is a site.Capture in terms of syntax.
type sharing struct {
	source   *lab.Source
	name     string
	start    inspector.Cursor
	launches []launch
	writes   []inspector.Cursor
	uses     []use // a probe knows each by its index
}

// A use is a place where the goroutine names the storage, or is handed a reference to it.
type use struct {
	at inspector.Cursor
	operand
	handed  bool
	sharers []inspector.Cursor // if it is not handed: the starts ahead of which the operand can be evaluated
}

func newSharing(ctx context.Context, s *lab.Subject, capture *site.Capture) (*sharing, error) {
	start, err := startOf(s)
	if err != nil {
		return nil, err
	}
	sh := &sharing{source: s.Source, name: capture.Name, start: start, launches: launchesOf(ctx, s, start), writes: s.Nodes(capture.Writes)}
	if _, sends := start.Node().(*ast.SendStmt); !sends && len(sh.launches) == 0 {
		return nil, errors.New("the goroutine is started where no probe can be placed")
	}
	var variable types.Object
	if decl, ok := s.Node(capture.Decl); ok {
		name, _ := decl.Node().(*ast.Ident)
		variable = s.Pkg.TypesInfo.ObjectOf(name)
	}
	for _, cur := range s.Nodes(capture.Uses) {
		for _, cur := range sh.spelledOut(cur, variable) {
			if u, ok := sh.newUse(cur, variable, capture.Contents); ok && !slices.ContainsFunc(sh.uses, u.overlaps) {
				sh.uses = append(sh.uses, u)
			}
		}
	}
	if len(sh.uses) == 0 {
		return nil, fmt.Errorf("no probe can be placed where the goroutine uses %s", capture.Name)
	}
	return sh, nil
}

func (u use) isConditional() bool { return !u.handed && branchesAround(u.at) != nil }

func (u use) overlaps(other use) bool {
	return u.expr.Pos() < other.expr.End() && other.expr.Pos() < u.expr.End()
}

// spelledOut turns a call that leads to a package's variable into the places that name it.
func (sh *sharing) spelledOut(cur inspector.Cursor, variable types.Object) []inspector.Cursor {
	if _, ok := pathOf(sh.source, cur.Node()); ok || variable == nil || variable.Parent() != sh.source.Pkg.Types.Scope() {
		return []inspector.Cursor{cur}
	}
	var found []inspector.Cursor
	for _, function := range reachable(sh.source, cur) {
		found = append(found, mentions(sh.source, function, variable)...)
	}
	return found
}

// reachable returns root and the functions of the package that it names, directly or not.
func reachable(source *lab.Source, root inspector.Cursor) []inspector.Cursor {
	functions := []inspector.Cursor{root}
	for i := 0; i < len(functions); i++ {
		for name := range functions[i].Preorder((*ast.Ident)(nil)) {
			function, ok := source.Declaration(source.Pkg.TypesInfo.Uses[name.Node().(*ast.Ident)])
			if ok && !slices.Contains(functions, function) {
				functions = append(functions, function)
			}
		}
	}
	return functions
}

// starters returns the start, and those of its launches that are in this package.
func (sh *sharing) starters() []inspector.Cursor {
	starters := []inspector.Cursor{sh.start}
	for _, l := range sh.launches {
		if l.shared && l.source == sh.source {
			starters = append(starters, l.at)
		}
	}
	return starters
}

func (sh *sharing) newUse(cur inspector.Cursor, variable types.Object, contents bool) (use, bool) {
	expr, ok := cur.Node().(ast.Expr)
	if !ok {
		return use{}, false
	}
	u := use{at: cur}
	u.handed = slices.ContainsFunc(sh.starters(), func(starter inspector.Cursor) bool { return edit.BodyAround(starter) == edit.BodyAround(cur) })
	if u.handed && isBuffer(sh.source.Pkg.TypesInfo.TypeOf(expr)) {
		u.operand = operand{expr: expr}
		return u, true
	}
	p, ok := pathOf(sh.source, widened(sh.source, cur).Node())
	if !ok || !p.visibleBefore(sh.source, cur) {
		return use{}, false
	}
	unary, _ := expr.(*ast.UnaryExpr)
	switch {
	case unary != nil && unary.Op == token.AND && !contents:
		u.operand = operand{p.last(), true}
	case contents || u.handed || p.root != variable || sh.writesThrough(variable):
		u.operand = p.referent()
		u.address = u.address || !contents && !u.handed && len(p.steps) > 1
	default:
		u.operand = operand{p.direct().last(), true}
	}
	for _, starter := range sh.starters() {
		if p.visibleBefore(sh.source, starter) {
			u.sharers = append(u.sharers, starter)
		}
	}
	return u, u.handed || len(u.sharers) > 0
}

// writesThrough reports whether the loop changes what a pointer variable refers to, and never the variable.
func (sh *sharing) writesThrough(variable types.Object) bool {
	if len(sh.writes) == 0 {
		return false
	}
	for _, write := range sh.writes {
		if call, ok := write.Node().(*ast.CallExpr); ok {
			if !is[*types.Pointer](variable.Type()) || strings.Contains(types.ExprString(call), "&"+variable.Name()+")") {
				return false
			}
		} else if p, ok := pathOf(sh.source, write.Node()); ok && p.root == variable && len(p.direct().steps) == len(p.steps) {
			return false
		}
	}
	return true
}
