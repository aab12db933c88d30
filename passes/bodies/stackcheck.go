package bodies

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const (
	inlineBudget = 80
	formatCost   = 45 // with its arguments, a call of package fmt costs more than this
	// likelyCallCost is charged for a call that cannot be a conversion. A real
	// call costs 57 and the cheapest inlined one nothing, so this is a bet, which
	// the compiler oracle measures. Losing it makes a callee count as a point.
	likelyCallCost = 8
	// A call that is made for its effect, or for several results, is seldom cheap.
	likelyStatementCost = 14
	// A longer leaf, or one that inlines more calls, is too rare to look for.
	maxLeafCost  = 600
	maxLeafCalls = 3
)

// MayLackStackCheck reports whether a call of the function could run without a
// stack check: it may be inlined, be a leaf, or be marked nosplit. It reads no
// more of a body than it takes to rule those out.
func MayLackStackCheck(decl *ast.FuncDecl) bool {
	if decl.Body == nil {
		return false
	}
	if decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:nosplit") }) {
		return true
	}
	var e estimate
	for _, fields := range []*ast.FieldList{decl.Recv, decl.Type.Params, decl.Type.Results} {
		if fields != nil {
			for _, field := range fields.List {
				e.declare(field.Names...)
			}
		}
	}
	ast.Walk(&e, decl.Body)
	return !e.ruledOut()
}

// An estimate is a low guess at the inlining cost of a body. Without types, any
// name that the function does not declare may be a constant or a type.
type estimate struct {
	cost      int
	calls     int  // those that are certainly neither conversions nor intrinsics
	callsOut  bool // it certainly calls the runtime
	variables []string
}

func (e *estimate) ruledOut() bool {
	return e.cost > maxLeafCost || e.cost > inlineBudget && (e.callsOut || e.calls > maxLeafCalls)
}

func (e *estimate) declare(names ...*ast.Ident) {
	for _, name := range names {
		e.variables = append(e.variables, name.Name)
	}
}

func (e *estimate) define(targets ...ast.Expr) {
	for _, target := range targets {
		if id, ok := target.(*ast.Ident); ok && id.Name != "_" && !slices.Contains(e.variables, id.Name) {
			e.declare(id)
			e.cost += 2
		}
	}
}

func (e *estimate) walk(nodes ...ast.Node) {
	for _, n := range nodes {
		if n != nil {
			ast.Walk(e, n)
		}
	}
}

func (e *estimate) Visit(n ast.Node) ast.Visitor {
	if n == nil || e.ruledOut() {
		return nil
	}
	switch n := n.(type) {
	case ast.Expr:
		e.expr(n)
		return nil
	case *ast.GoStmt, *ast.DeferStmt:
		e.cost += maxLeafCost
	case *ast.GenDecl:
		if n.Tok != token.VAR {
			return nil
		}
	case *ast.ValueSpec:
		e.declare(n.Names...)
		e.cost += 3 * len(n.Names)
		e.exprs(n.Values)
		return nil
	case *ast.ExprStmt:
		e.statement(n.X)
	case *ast.AssignStmt:
		e.cost++
		if len(n.Lhs) > len(n.Rhs) {
			e.statement(n.Rhs[0])
		}
		if n.Tok == token.DEFINE {
			e.define(n.Lhs...)
		}
	case *ast.RangeStmt:
		e.cost++
		e.define(n.Key, n.Value)
	case *ast.IfStmt:
		return e.choice(n.Init, n.Cond, n.Body, n.Else)
	case *ast.SwitchStmt:
		if n.Tag != nil {
			return e.choice(n.Init, n.Tag, n.Body, nil)
		}
	case *ast.TypeSwitchStmt:
		e.walk(n.Init, n.Assign)
		for _, clause := range n.Body.List {
			e.walk(&ast.CaseClause{Body: clause.(*ast.CaseClause).Body})
		}
		return nil
	case *ast.SendStmt:
		e.cost++
		e.callsOut = true
	case *ast.ReturnStmt:
		e.cost++
		e.callsOut = e.callsOut || slices.ContainsFunc(n.Results, allocates)
	case *ast.ForStmt, *ast.BranchStmt, *ast.IncDecStmt, *ast.CaseClause, *ast.CommClause:
		e.cost++
	}
	return e
}

// statement adds the extra bet for a call that is a statement of its own.
func (e *estimate) statement(x ast.Expr) {
	call, ok := x.(*ast.CallExpr)
	if !ok {
		return
	}
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		if types.Universe.Lookup(fun.Name) != nil {
			return
		}
	case *ast.SelectorExpr:
		if isInstruction(fun) {
			return
		}
	}
	e.cost += likelyStatementCost
	if len(call.Args) == 1 {
		e.calls++
	}
}

func allocates(result ast.Expr) bool {
	address, ok := result.(*ast.UnaryExpr)
	if !ok || address.Op != token.AND {
		return false
	}
	_, ok = address.X.(*ast.CompositeLit)
	return ok
}

// choice counts the branches of an if or switch unless constants may decide it.
func (e *estimate) choice(init ast.Stmt, cond ast.Expr, body, otherwise ast.Stmt) ast.Visitor {
	e.walk(init)
	before := *e
	if e.undecided(cond) {
		e.cost++
		e.walk(body, otherwise)
	} else {
		*e = before
	}
	return nil
}

// undecided counts a condition, and reports whether no part of it may be constant.
func (e *estimate) undecided(cond ast.Expr) bool {
	if logical, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && (logical.Op == token.LAND || logical.Op == token.LOR) {
		e.cost++
		return e.undecided(logical.X) && e.undecided(logical.Y)
	}
	return e.expr(cond)
}

func (e *estimate) exprs(list []ast.Expr) (varies bool) {
	for _, x := range list {
		if x != nil && !e.ruledOut() && e.expr(x) {
			varies = true
		}
	}
	return varies
}

// expr counts an expression, and reports whether it is certainly not constant.
func (e *estimate) expr(x ast.Expr) (varies bool) {
	before := e.cost
	e.cost++
	switch x := x.(type) {
	case *ast.Ident:
		varies = x.Name == "nil" || slices.Contains(e.variables, x.Name)
	case *ast.ParenExpr:
		e.cost--
		varies = e.expr(x.X)
	case *ast.SelectorExpr:
		varies = e.expr(x.X)
	case *ast.StarExpr:
		varies = e.expr(x.X)
	case *ast.UnaryExpr:
		if x.Op == token.AND {
			e.cost -= 2 // the address of a first field is free
		}
		e.callsOut = e.callsOut || x.Op == token.ARROW
		varies = e.expr(x.X)
	case *ast.BinaryExpr:
		varies = e.exprs([]ast.Expr{x.X, x.Y})
	case *ast.KeyValueExpr:
		e.expr(x.Value)
		varies = true
	case *ast.IndexExpr:
		varies = e.exprs([]ast.Expr{x.X, x.Index})
	case *ast.SliceExpr:
		e.exprs([]ast.Expr{x.X, x.Low, x.High, x.Max})
		varies = true
	case *ast.TypeAssertExpr:
		e.expr(x.X)
		varies = true
	case *ast.CompositeLit:
		e.exprs(x.Elts)
		varies = true
	case *ast.FuncLit:
		e.cost += 15
		varies = true
	case *ast.CallExpr:
		varies = e.call(x)
	}
	if !varies {
		e.cost = before + 1
	}
	return varies
}

func (e *estimate) call(call *ast.CallExpr) (varies bool) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		if builtin, ok := types.Universe.Lookup(fun.Name).(*types.Builtin); ok {
			switch builtin.Name() {
			case "append", "copy", "make", "panic", "delete", "close", "print", "println":
				e.callsOut = true
			}
			return e.exprs(call.Args)
		}
		if slices.Contains(e.variables, fun.Name) {
			e.calls++
		}
	case *ast.SelectorExpr:
		pkg, _ := fun.X.(*ast.Ident)
		switch {
		case isInstruction(fun):
			return e.exprs(call.Args)
		case pkg == nil || slices.Contains(e.variables, pkg.Name):
			e.cost += likelyCallCost
			e.calls++
			e.expr(fun.X)
			e.exprs(call.Args)
			return true
		case pkg.Name == "fmt":
			e.cost += formatCost
			e.callsOut = true
		case pkg.Name == "errors":
			e.callsOut = true
		}
	}
	if len(call.Args) == 1 {
		e.cost-- // it may be a free conversion
		return e.expr(call.Args[0])
	}
	e.cost += 1 + likelyCallCost
	e.calls++
	e.exprs(call.Args)
	return true
}

// isInstruction guesses from its name that a function is an intrinsic, or is as cheap.
func isInstruction(fun *ast.SelectorExpr) bool {
	switch x := fun.X.(type) {
	case *ast.Ident:
		return slices.Contains([]string{"atomic", "bits", "byteorder", "math", "unsafe"}, x.Name)
	case *ast.SelectorExpr:
		return strings.HasSuffix(x.Sel.Name, "Endian") || slices.Contains([]string{"Load", "Store", "Add", "Swap", "CompareAndSwap"}, fun.Sel.Name)
	}
	return false
}
