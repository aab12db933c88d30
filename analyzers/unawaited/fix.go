package unawaited

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/conc"
)

// maxFixes is the most findings in one function that are fixed one by one.
const maxFixes = 32

// fix returns a change that cures a finding and is safe to apply unread, or nil.
func (c *checker) fix(start ast.Node, j judgement) *site.Fix {
	stmt, isGo := start.(*ast.GoStmt)
	decl := c.declAt(start.Pos())
	c.findings[decl]++
	switch {
	case j.Nested || j.Shutdown || c.findings[decl] > maxFixes:
	case j.Untimely && j.Flaw == conc.LateAdd && isGo:
		return c.moveAdd(stmt)
	case j.Untimely && isGo:
		return c.deferDone(stmt, j)
	case j.Release != nil:
	case j.Flaw == conc.NotJoined:
		return c.addWait(start, j)
	case j.Flaw == conc.NoSignal && isGo:
		return c.addGroup(stmt, j)
	}
	return nil
}

// withholdPartialFixes drops the fixes of a function that has a finding with
// none, since one wait for all its goroutines is then the better cure.
func withholdPartialFixes(sites []site.Site, declAt func(token.Pos) *ast.FuncDecl) {
	unfixed := map[*ast.FuncDecl]bool{}
	for _, s := range sites {
		if s.Verdict == site.Hazard && s.Fix == nil {
			unfixed[declAt(s.At.Pos())] = true
		}
	}
	for i, s := range sites {
		if s.Fix != nil && unfixed[declAt(s.At.Pos())] {
			sites[i].Fix = nil
		}
	}
}

// groupCall returns the receiver of a call of a WaitGroup's method, or nil.
func (c *checker) groupCall(n ast.Node, method string) ast.Expr {
	if call := callOf(n); call != nil {
		selector, ok := call.Fun.(*ast.SelectorExpr)
		if fn := typeutil.StaticCallee(c.pass.TypesInfo, call); ok && fn != nil && fn.FullName() == "(*sync.WaitGroup)."+method {
			return selector.X
		}
	}
	return nil
}

// started returns the literal or declaration that a go statement runs, or nil.
func (c *checker) started(stmt *ast.GoStmt) ast.Node {
	if literal, ok := stmt.Call.Fun.(*ast.FuncLit); ok {
		return literal
	}
	if fn := typeutil.StaticCallee(c.pass.TypesInfo, stmt.Call); fn != nil && fn.Pkg() == c.pass.Pkg {
		if decl := c.declAt(fn.Pos()); decl != nil && decl.Body != nil {
			return decl
		}
	}
	return nil
}

// atStart rewrites a variable or field path in a started function for use at
// the go statement. It returns the variable there and the path, or nil.
func (c *checker) atStart(e ast.Expr, stmt *ast.GoStmt) (*types.Var, string) {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		v, path := c.atStart(selector.X, stmt)
		return v, path + "." + selector.Sel.Name
	}
	v, fn := c.variable(e), c.started(stmt)
	if v == nil {
		return nil, ""
	}
	if fn.Pos() <= v.Pos() && v.Pos() < fn.End() {
		if _, isPointer := v.Type().(*types.Pointer); !isPointer || c.changes(fn, v) {
			return nil, ""
		}
		v = c.variable(c.argumentFor(v, stmt.Call))
	}
	if v == nil || !c.visible(v, stmt.Pos()) {
		return nil, ""
	}
	return v, v.Name()
}

// argumentFor returns what a call passes for a parameter or receiver, or nil.
func (c *checker) argumentFor(param *types.Var, call *ast.CallExpr) ast.Expr {
	sig, _ := c.pass.TypesInfo.TypeOf(call.Fun).(*types.Signature)
	if fn := typeutil.StaticCallee(c.pass.TypesInfo, call); fn != nil {
		sig = fn.Signature()
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && sig.Recv() == param {
		return selector.X
	}
	if i := slices.Index(slices.Collect(sig.Params().Variables()), param); i >= 0 && len(call.Args) == sig.Params().Len() {
		return call.Args[i]
	}
	return nil
}

func (c *checker) visible(v *types.Var, pos token.Pos) bool {
	_, found := c.pass.Pkg.Scope().Innermost(pos).LookupParent(v.Name(), pos)
	return found == v
}

// uses returns the identifiers in the package that refer to an object.
func (c *checker) uses(obj types.Object) []*ast.Ident {
	var ids []*ast.Ident
	for id, used := range c.pass.TypesInfo.Uses {
		if used == obj {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *checker) isOne(e ast.Expr) bool {
	value := c.pass.TypesInfo.Types[e].Value
	return value != nil && value.String() == "1"
}

// moveAdd moves the Add(1) with which a goroutine begins ahead of its go statement.
func (c *checker) moveAdd(stmt *ast.GoStmt) *site.Fix {
	fn := c.started(stmt)
	if fn == nil {
		return nil
	}
	if decl, ok := fn.(*ast.FuncDecl); ok && (len(c.uses(c.pass.TypesInfo.Defs[decl.Name])) > 1 || decl.Recv != nil && decl.Name.IsExported()) {
		return nil // another caller would lose its Add
	}
	for _, first := range bodyOf(fn).List {
		if _, deferred := first.(*ast.DeferStmt); deferred {
			continue
		}
		group := c.groupCall(first, "Add")
		if group == nil || !c.isOne(callOf(first).Args[0]) {
			break
		}
		if v, path := c.atStart(group, stmt); v != nil && c.doneOnce(stmt) == path {
			fix := c.Fix("call Add before the go statement")
			fix.Delete(first)
			fix.InsertBefore(stmt, path+".Add(1)")
			return fix.Done()
		}
		break
	}
	return nil
}

// deferDone makes a Done that comes too early the goroutine's very last step.
func (c *checker) deferDone(stmt *ast.GoStmt, j judgement) *site.Fix {
	if c.doneOnce(stmt) == "" || !c.finite(stmt.Call, nil) {
		return nil
	}
	body := bodyOf(c.started(stmt))
	for i, done := range body.List {
		if c.groupCall(done, "Done") == nil || callOf(done) != callOf(c.syntax(j.Signal)) {
			continue
		}
		fix := c.Fix("call Done after the work")
		if deferred := "defer " + fix.Text(callOf(done)); i == 0 {
			fix.Replace(done.Pos(), done.End(), deferred)
		} else {
			fix.Delete(done)
			fix.Prepend(body, deferred)
		}
		return fix.Done()
	}
	return nil
}

// doneOnce returns the WaitGroup, as named at the go statement, on which the goroutine is sure to call Done once.
func (c *checker) doneOnce(stmt *ast.GoStmt) (group string) {
	body := bodyOf(c.started(stmt))
	if body == nil {
		return ""
	}
	var done ast.Node
	returned := false
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			returned = returned || done == nil
		case *ast.CallExpr:
			if c.groupCall(n, "Done") != nil {
				if done != nil {
					return ""
				}
				done = n
			}
		}
	}
	if done == nil || returned || !slices.ContainsFunc(body.List, func(s ast.Stmt) bool { return callOf(s) == done }) {
		return ""
	}
	if v, path := c.atStart(c.groupCall(done, "Done"), stmt); v != nil {
		return path
	}
	return ""
}

// addWait waits on the WaitGroup that already counts the goroutine.
func (c *checker) addWait(start ast.Node, j judgement) *site.Fix {
	group := c.variable(c.groupCall(start, "Go"))
	if stmt, ok := start.(*ast.GoStmt); ok {
		_, obj := c.pass.Pkg.Scope().Innermost(stmt.Pos()).LookupParent(c.doneOnce(stmt), stmt.Pos())
		group, _ = obj.(*types.Var)
	}
	if group == nil || group.Exported() || group.Kind() == types.ParamVar || !c.allEnd(group) {
		return nil
	}
	if group.Kind() != types.PackageVar {
		var found bool
		if j, found = c.judgementIn(j.Origin, c.funcAt(group.Pos())); !found {
			return nil
		}
	}
	fix := c.Fix("wait for " + group.Name() + " before the exit")
	return c.waitAtLeaves(fix, j, group.Name(), func(pos token.Pos) bool { return c.visible(group, pos) })
}

// funcAt returns the innermost function declaration or literal around a position.
func (c *checker) funcAt(pos token.Pos) ast.Node {
	path := c.path(pos)
	if i := slices.IndexFunc(path, func(n ast.Node) bool { return bodyOf(n) != nil }); i >= 0 {
		return path[i]
	}
	return nil
}

func (c *checker) judgementIn(origin ssa.Instruction, fn ast.Node) (judgement, bool) {
	for _, j := range c.judgements[origin] {
		if j.in.Syntax() == fn && j.Fate == conc.Abandoned {
			return j, true
		}
	}
	return judgement{}, false
}

// allEnd reports whether every use of a WaitGroup is understood, and each count goes with a goroutine that ends.
func (c *checker) allEnd(group *types.Var) bool {
	for _, id := range c.uses(group) {
		path := c.path(id.Pos())
		call := enclosing[*ast.CallExpr](path)
		switch {
		case call == nil:
			return false
		case c.groupCall(call, "Wait") == id, c.groupCall(call, "Done") == id:
		case c.groupCall(call, "Go") == id:
			if literal, ok := call.Args[0].(*ast.FuncLit); !ok || !c.finite(literal, nil) {
				return false
			}
		case c.groupCall(call, "Add") == id:
			stmt := c.countedStart(call, path)
			if stmt == nil || c.doneOnce(stmt) != group.Name() || !c.finite(stmt.Call, nil) {
				return false
			}
		default:
			if stmt := enclosing[*ast.GoStmt](path); stmt == nil || stmt.Call != call {
				return false
			}
		}
	}
	return true
}

// countedStart returns the go statement that follows Add(1), or that is all of a range over xs after Add(len(xs)).
func (c *checker) countedStart(add *ast.CallExpr, path []ast.Node) *ast.GoStmt {
	list := enclosing[*ast.BlockStmt](path).List
	i := slices.IndexFunc(list, func(s ast.Stmt) bool { return callOf(s) == add })
	if i < 0 || i+1 == len(list) {
		return nil
	}
	next := list[i+1]
	if loop, ok := next.(*ast.RangeStmt); ok && len(loop.Body.List) == 1 && c.variable(loop.X) != nil && types.ExprString(add.Args[0]) == "len("+types.ExprString(loop.X)+")" {
		if _, isSlice := c.variable(loop.X).Type().Underlying().(*types.Slice); isSlice {
			next = loop.Body.List[0]
		}
	} else if !c.isOne(add.Args[0]) {
		return nil
	}
	stmt, _ := next.(*ast.GoStmt)
	return stmt
}

// waitAtLeaves inserts a Wait wherever the function ends without a join.
func (c *checker) waitAtLeaves(fix *report.Fix, j judgement, group string, inScope func(token.Pos) bool) *site.Fix {
	body := bodyOf(j.in.Syntax())
	for _, leaf := range j.Leaves {
		if !leaf.Pos().IsValid() {
			if !inScope(body.Rbrace) {
				return nil
			}
			fix.Append(body, group+".Wait()")
			continue
		}
		stmt := enclosing[ast.Stmt](c.path(leaf.Pos()))
		_, returns := stmt.(*ast.ReturnStmt)
		if _, calls := stmt.(*ast.ExprStmt); !returns && !calls || !inScope(stmt.Pos()) || c.callsLocal(stmt) {
			return nil
		}
		fix.InsertBefore(stmt, group+".Wait()")
	}
	return fix.Done()
}

// callsLocal reports whether a statement calls into this package, where the goroutine might only be started.
func (c *checker) callsLocal(stmt ast.Stmt) bool {
	for n := range ast.Preorder(stmt) {
		if call, ok := n.(*ast.CallExpr); ok {
			if callee := typeutil.Callee(c.pass.TypesInfo, call); callee != nil && callee.Pkg() == c.pass.Pkg {
				return true
			}
		}
	}
	return false
}

// addGroup counts the goroutine in a new WaitGroup. It does so only in main or
// a function that stands for it: any other is meant to return at once.
func (c *checker) addGroup(stmt *ast.GoStmt, root judgement) *site.Fix {
	fn := c.funcAt(stmt.Pos())
	j, found := c.judgementIn(root.Origin, fn)
	if !found || j.role == helper && !c.givesStatus(fn, root) || !c.finite(stmt.Call, nil) {
		return nil
	}
	body := bodyOf(fn)
	group := c.FreshName(body.Lbrace+1, "wg")
	for n := range ast.Preorder(body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == group {
			return nil
		}
	}
	fix := c.Fix("wait for the goroutine before the exit")
	fix.Prepend(body, "var "+group+" "+fix.Qualified(body.Lbrace+1, "sync", "WaitGroup"))
	if literal, ok := stmt.Call.Fun.(*ast.FuncLit); ok {
		fix.InsertBefore(stmt, group+".Add(1)")
		fix.Prepend(literal.Body, "defer "+group+".Done()")
	} else if !c.steady(stmt.Call, fn) {
		return nil
	} else if c.atLeast(stmt.Pos(), "go1.25") {
		fix.Replace(stmt.Pos(), stmt.End(), group+".Go(func() { "+fix.Text(stmt.Call)+" })")
	} else {
		fix.Replace(stmt.Pos(), stmt.End(), group+".Add(1)\ngo func() {\n\tdefer "+group+".Done()\n\t"+fix.Text(stmt.Call)+"\n}()")
	}
	return c.waitAtLeaves(fix, j, group, func(token.Pos) bool { return true })
}

// givesStatus reports whether fn has one result and is called once, by main itself, as in os.Exit(run()).
func (c *checker) givesStatus(fn ast.Node, root judgement) bool {
	decl, ok := fn.(*ast.FuncDecl)
	if !ok || decl.Type.Results.NumFields() != 1 {
		return false
	}
	if result := types.ExprString(decl.Type.Results.List[0].Type); result != "int" && result != "error" {
		return false
	}
	uses, list := c.uses(c.pass.TypesInfo.Defs[decl.Name]), bodyOf(root.in.Syntax()).List
	last := list[len(list)-1]
	return len(uses) == 1 && last.Pos() <= uses[0].Pos() && uses[0].Pos() < last.End() && enclosing[*ast.BlockStmt](c.path(uses[0].Pos())) == bodyOf(root.in.Syntax())
}

func (c *checker) atLeast(pos token.Pos, release string) bool {
	return version.Compare(c.pass.TypesInfo.FileVersions[c.File(pos)], release) >= 0
}

// steady reports whether a call's receiver and arguments have the same value whenever they are evaluated.
func (c *checker) steady(call *ast.CallExpr, fn ast.Node) bool {
	operands := call.Args
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && c.pass.TypesInfo.Selections[selector] != nil {
		operands = append([]ast.Expr{selector.X}, operands...)
	}
	return !slices.ContainsFunc(operands, func(e ast.Expr) bool {
		if c.pass.TypesInfo.Types[e].Value != nil {
			return false
		}
		v := c.variable(e)
		if v == nil || v.Kind() == types.PackageVar || c.changes(fn, v) {
			return true
		}
		switch v.Type().Underlying().(type) {
		case *types.Struct, *types.Array: // a field may be set after the copy was due
			return true
		}
		_, ranges := enclosing[ast.Stmt](c.path(v.Pos())).(*ast.RangeStmt)
		return ranges && !c.atLeast(v.Pos(), "go1.22")
	})
}
