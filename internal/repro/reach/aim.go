package reach

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/lab"
)

// An aim collects the settings under which the branches of a function go one way. It solves
// comparisons of a variable with a constant or nil, and leaves all other conditions to chance.
type aim struct {
	stores
	source    *lab.Source
	settings  map[*types.Var]setting
	arguments map[*types.Var]ast.Expr // for the parameters of the calls on the way
	depth     int                     // of the definitions and calls that have been looked into
}

// maxAimDepth also ends a walk through recursive functions.
const maxAimDepth = 4

func (g *generator) newAim() aim {
	return aim{stores: g.stores, source: g.source, settings: map[*types.Var]setting{}, arguments: map[*types.Var]ast.Expr{}}
}

// aimAt returns the settings that lead to some statements. The last one's nearest branch has the last word.
func (g *generator) aimAt(goals ...inspector.Cursor) map[*types.Var]setting {
	a := g.newAim()
	for _, goal := range goals {
		for cur := range goal.Enclosing((*ast.CallExpr)(nil)) {
			a.enter(cur.Node().(*ast.CallExpr))
			break
		}
	}
	for _, goal := range goals {
		a.reach(goal)
	}
	return a.settings
}

func (a aim) reach(goal inspector.Cursor) {
	for _, cur := range slices.Backward(slices.Collect(goal.Enclosing())) {
		for earlier, ok := cur.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
			a.pass(earlier)
		}
		switch cur.ParentEdgeKind() {
		case edge.IfStmt_Body, edge.IfStmt_Else:
			a.solve(cur.Parent().ChildAt(edge.IfStmt_Cond, -1), cur.ParentEdgeKind() == edge.IfStmt_Body)
		case edge.CaseClause_Body:
			clause := cur.Parent()
			choice, ok := clause.Parent().Parent().Node().(*ast.SwitchStmt)
			if values := clause.Node().(*ast.CaseClause).List; ok && values != nil && choice.Tag == nil {
				a.solve(clause.ChildAt(edge.CaseClause_List, 0), true)
			} else if ok && values != nil {
				a.compare(choice.Tag, values[0], true)
			}
		case edge.RangeStmt_Body:
			a.set(cur.Parent().Node().(*ast.RangeStmt).X, setting{kind: nonzero})
		case edge.ForStmt_Body:
			if limit, ok := cur.Parent().Node().(*ast.ForStmt).Cond.(*ast.BinaryExpr); ok && limit.Op == token.LSS {
				a.set(limit.Y, setting{kind: nonzero})
			}
		}
	}
}

// wayTo returns a statement, and all that comes before it in its declaration.
func wayTo(goal inspector.Cursor) []ast.Node {
	way := []ast.Node{goal.Node()}
	for cur := range goal.Enclosing() {
		if cur.ParentEdgeKind() == edge.File_Decls {
			break
		}
		for earlier, ok := cur.PrevSibling(); ok; earlier, ok = earlier.PrevSibling() {
			way = append(way, earlier.Node())
		}
	}
	return way
}

// aimThrough returns the settings under which a function gets past its checks of its arguments.
func (g *generator) aimThrough(function *types.Func) map[*types.Var]setting {
	a := g.newAim()
	if declaration, ok := g.source.Declaration(function); ok {
		for stmt := range declaration.ChildAt(edge.FuncDecl_Body, -1).Children() {
			a.pass(stmt)
		}
	}
	return a.settings
}

// pass gets past x.(T), and past "if cond { ...; return }" and the same with a panic or a jump.
func (a aim) pass(stmt inspector.Cursor) {
	for cur := range stmt.Preorder((*ast.TypeAssertExpr)(nil)) {
		assertion := cur.Node().(*ast.TypeAssertExpr)
		if _, checked := a.info.TypeOf(assertion).(*types.Tuple); !checked && assertion.Type != nil {
			a.set(assertion.X, setting{kind: concrete, typ: a.info.TypeOf(assertion.Type)})
		}
	}
	branch, ok := stmt.Node().(*ast.IfStmt)
	if !ok || len(branch.Body.List) == 0 {
		return
	}
	switch last := branch.Body.List[len(branch.Body.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
	case *ast.ExprStmt:
		if call, ok := last.X.(*ast.CallExpr); !ok || types.ExprString(call.Fun) != "panic" {
			return
		}
	default:
		return
	}
	a.solve(stmt.ChildAt(edge.IfStmt_Cond, -1), false)
}

func (a aim) solve(cond inspector.Cursor, want bool) {
	first, _ := cond.FirstChild()
	switch n := cond.Node().(type) {
	case *ast.ParenExpr:
		a.solve(first, want)
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			a.solve(first, !want)
		}
	case *ast.BinaryExpr:
		switch n.Op {
		case token.LAND, token.LOR:
			if a.solve(first, want); want == (n.Op == token.LAND) {
				a.solve(cond.ChildAt(edge.BinaryExpr_Y, -1), want)
			}
		case token.EQL, token.NEQ:
			a.compare(n.X, n.Y, want == (n.Op == token.EQL))
		case token.GTR, token.LEQ:
			if limit := a.info.Types[n.Y].Value; limit != nil && limit.ExactString() == "0" {
				a.compare(n.X, n.Y, want == (n.Op == token.LEQ))
			}
		case token.GEQ, token.LSS:
			if limit := a.info.Types[n.Y].Value; limit != nil && limit.ExactString() == "1" && want == (n.Op == token.GEQ) {
				a.set(n.X, setting{kind: nonzero})
			}
		}
	case ast.Expr:
		switch source, second := a.sourceOf(n); {
		case !source.Valid():
			a.set(n, setting{kind: assign, value: strconv.FormatBool(want)})
		case !second:
			a.deeper().solve(source, want)
		case want:
			a.succeed(source.Node())
		}
	}
}

func (a aim) compare(x, y ast.Expr, equal bool) {
	switch operand := a.info.Types[y]; {
	case operand.IsNil() && equal && a.info.TypeOf(x) == errorType:
		if source, _ := a.definition(x); source.Valid() {
			a.succeed(source.Node())
		}
	case operand.IsNil() && equal:
		a.set(x, setting{kind: flip})
	case operand.Value != nil && equal:
		a.set(x, setting{kind: assign, value: operand.Value.ExactString()})
	case operand.IsNil(), operand.Value != nil && slices.Contains([]string{"0", `""`}, operand.Value.ExactString()):
		a.set(x, setting{kind: nonzero})
	}
}

// set looks through x.Load(), and for what is not zero through len(x) and ctx.Err().
func (a aim) set(x ast.Expr, s setting) {
	if source, second := a.sourceOf(x); source.Valid() && !second {
		a.deeper().set(source.Node().(ast.Expr), s)
		return
	}
	if argument := a.arguments[a.slot(x)]; argument != nil && a.depth < maxAimDepth {
		a.deeper().set(argument, s)
	}
	// v := m[k]; v != nil
	if element, ok := ast.Unparen(x).(*ast.IndexExpr); ok && s.kind == flip && isMap(a.info.TypeOf(element.X)) {
		return // generated keys are not among those looked up
	}
	if call, ok := ast.Unparen(x).(*ast.CallExpr); ok && s.kind == nonzero && len(call.Args) == 1 && !a.info.Types[call.Fun].IsValue() {
		a.set(call.Args[0], s)
		return
	} else if ok {
		method, ok := call.Fun.(*ast.SelectorExpr)
		if ok && method.Sel.Name == "Err" && s.kind == nonzero && isNamed(a.info.TypeOf(method.X), "context", "Context") && a.slot(method.X) != nil {
			a.settings[a.slot(method.X).Origin()] = setting{kind: flip}
		}
		if !ok || method.Sel.Name != "Load" || s.kind == flip {
			return
		}
		x = method.X
	}
	v := a.slot(x)
	if v == nil || v.Kind() == types.LocalVar || v.Kind() == types.ResultVar {
		return
	}
	// A channel or a context is flipped by closing it.
	if _, isChannel := v.Type().Underlying().(*types.Chan); s.kind != flip || !isChannel && !isNamed(v.Type(), "context", "Context") {
		a.settings[v.Origin()] = s
	}
}
