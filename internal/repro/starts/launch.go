package starts

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
)

// A launch is a place where the probe can take hold of a goroutine's function:
// a go statement, or a func value that is given to something else to run.
type launch struct {
	source *lab.Source
	at     inspector.Cursor
	shared bool // it is in a function that others may call too
}

// maxDescent is the number of calls followed from a start to its go statements.
const maxDescent = 4

// launchesOf finds the launches of a start.
func launchesOf(ctx context.Context, s *lab.Subject, start inspector.Cursor) []launch {
	if _, ok := start.Node().(*ast.GoStmt); ok {
		return []launch{{s.Source, start, false}}
	}
	d := newDescent(ctx, s)
	for _, value := range funcValues(s.Source, start) {
		d.found = append(d.found, launch{s.Source, value, false})
	}
	if len(d.found) == 0 {
		d.follow(s.Source, start, maxDescent)
	}
	if len(d.found) == 0 && s.Site.Start != nil {
		// The way there leads through an interface, or into another module.
		if source, holder, ok := s.Function(ctx, s.Site.Start.Holder); ok {
			d.search(source, holder, 1)
		}
	}
	return d.found
}

// goroutinesOf is launchesOf for whole goroutines: it prefers a go statement to a func that the goroutine calls.
func goroutinesOf(ctx context.Context, s *lab.Subject, start inspector.Cursor) []launch {
	d := newDescent(ctx, s)
	if d.follow(s.Source, start, maxDescent); len(d.found) > 0 {
		return d.found
	}
	return launchesOf(ctx, s, start)
}

// funcValues returns the funcs among the operands of a call or a send, also inside literals.
func funcValues(source *lab.Source, start inspector.Cursor) []inspector.Cursor {
	var values []inspector.Cursor
	for child := range start.Children() {
		switch child.ParentEdgeKind() {
		case edge.CallExpr_Fun, edge.SendStmt_Chan, edge.CompositeLit_Type, edge.KeyValueExpr_Key, edge.SelectorExpr_X, edge.SelectorExpr_Sel:
			continue
		}
		expr, ok := child.Node().(ast.Expr)
		if operand := source.Pkg.TypesInfo.Types[expr]; ok && operand.IsValue() && is[*types.Signature](operand.Type) {
			values = append(values, child)
		} else if ok {
			values = append(values, funcValues(source, child)...)
		}
	}
	return values
}

func is[T types.Type](typ types.Type) bool {
	if typ == nil {
		return false
	}
	_, ok := typ.Underlying().(T)
	return ok
}

// A descent follows calls into the functions of a module.
type descent struct {
	ctx     context.Context
	subject *lab.Subject
	seen    map[ast.Node]bool
	found   []launch
}

func newDescent(ctx context.Context, s *lab.Subject) *descent {
	return &descent{ctx: ctx, subject: s, seen: map[ast.Node]bool{}}
}

// follow collects the launches that a call leads to, within its module.
func (d *descent) follow(source *lab.Source, call inspector.Cursor, depth int) {
	if depth == 0 {
		return
	}
	if source, function, ok := d.resolve(source, call); ok && !d.seen[function.Node()] {
		d.search(source, function, depth)
	}
}

func (d *descent) search(source *lab.Source, function inspector.Cursor, depth int) {
	d.seen[function.Node()] = true
	function.Inspect([]ast.Node{(*ast.GoStmt)(nil), (*ast.CallExpr)(nil)}, func(cur inspector.Cursor) bool {
		if _, ok := cur.Node().(*ast.GoStmt); ok {
			d.found = append(d.found, launch{source, cur, true})
			return false
		}
		// WaitGroup.Go and its kin. A func that is called on the spot never becomes a task.
		if values := funcValues(source, cur); len(values) > 0 && strings.HasSuffix(source.CalledName(cur.Node()), "Go") {
			d.found = append(d.found, launch{source, values[0], true})
			return false
		}
		d.follow(source, cur, depth-1)
		return true
	})
}

// resolve finds the function that a call runs, in any package of the module.
func (d *descent) resolve(source *lab.Source, call inspector.Cursor) (*lab.Source, inspector.Cursor, bool) {
	if _, ok := call.Node().(*ast.CallExpr); !ok {
		return nil, call, false
	}
	if function, ok := source.CalleeOf(call); ok || len(d.found) > 0 {
		return source, function, ok
	}
	return d.subject.Callee(d.ctx, source, call)
}

// follow makes the goroutines of a start into tasks of the probe.
func (e editor) follow(start inspector.Cursor, launches []launch) {
	if slices.ContainsFunc(launches, func(l launch) bool { return l.shared }) {
		e.Before(start, "gmplint.Enter()")
		if stmt, _ := edit.StatementOf(start); edit.IsSimple(stmt.Node()) {
			e.After(stmt, "gmplint.Leave()")
		}
	}
	for _, l := range launches {
		if stmt, ok := l.at.Node().(*ast.GoStmt); ok {
			e.in(l.source).followGo(l.at, stmt, l.shared)
		} else {
			e.in(l.source).followValue(l.at, l.shared)
		}
	}
}

func (e editor) followValue(value inspector.Cursor, shared bool) {
	typ := e.TypeText(value, e.Pkg.TypesInfo.TypeOf(value.Node().(ast.Expr)))
	if literal, ok := value.Node().(*ast.FuncLit); ok {
		typ = types.ExprString(literal.Type)
	}
	e.Surround(value.Node(), "gmplint.Followed(", fmt.Sprintf(", %t).(%s)", shared, typ))
}

// followGo turns "go f(x)" into "{ run := f; Follow(&run); go run(x) }", which
// evaluates the receiver and the arguments when the original does.
func (e editor) followGo(cur inspector.Cursor, stmt *ast.GoStmt, shared bool) {
	launch := fmt.Sprintf("; gmplint.Follow(&gmplintRun, %t); go gmplintRun", shared)
	keywordEnd := stmt.Go + token.Pos(len("go"))
	callee := typeutil.Callee(e.Pkg.TypesInfo, stmt.Call)
	if _, builtin := callee.(*types.Builtin); builtin || callee != nil && strings.HasPrefix(callee.Name(), "_Cfunc_") {
		// These cannot be values.
		e.Harness.ReplaceIn(e.Source, stmt.Go, keywordEnd, "{ gmplintRun := func() {")
		e.Suffix(stmt, " }"+launch+"() }")
		return
	}
	e.Harness.ReplaceIn(e.Source, stmt.Go, keywordEnd, "{ gmplintRun :=")
	e.Harness.ReplaceIn(e.Source, stmt.Call.Lparen, stmt.Call.Lparen, e.inferredTypes(cur, stmt.Call.Fun)+launch)
	e.Suffix(stmt, " }")
}

// inferredTypes returns the type arguments that a generic function needs to be a value.
func (e editor) inferredTypes(cur inspector.Cursor, function ast.Expr) string {
	if qualified, ok := function.(*ast.SelectorExpr); ok {
		function = qualified.Sel
	}
	name, _ := function.(*ast.Ident)
	var args []string
	for typ := range e.Pkg.TypesInfo.Instances[name].TypeArgs.Types() {
		args = append(args, e.TypeText(cur, typ))
	}
	if len(args) == 0 {
		return ""
	}
	return "[" + strings.Join(args, ", ") + "]"
}
