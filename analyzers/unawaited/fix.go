package unawaited

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/internal/report"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/conc"
)

// maxFixes is the most findings in one function that are fixed one by one.
const maxFixes = 32

// fix returns a change that cures a finding and is safe to apply unread, or nil.
//
// Each of these fixes makes a function wait where it did not. That is safe when
// all that it waits for is brief, so that the wait ends soon whatever comes
// after it, and when the program's own text shows that the wait was meant.
func (c *checker) fix(start ast.Node, j judgement) *site.Fix {
	decl := c.declAt(start.Pos())
	if c.findings[decl]++; j.Nested || j.Shutdown || c.findings[decl] > maxFixes || callOf(start) == nil {
		return nil
	}
	f := fixer{Reporter: c.Reporter, Code: c.Code(), pkg: c.pass.Pkg}
	f.fn = premise.Func(f.Find(start))
	for _, own := range c.judgements[j.Origin] {
		if own.in.Syntax() == f.fn && own.verdict == abandoned {
			for _, leaf := range own.Leaves {
				f.exits = append(f.exits, leaf.Pos())
			}
		}
	}
	switch {
	case f.fn == nil:
	case j.Untimely:
		return f.reorder(start)
	case j.Release != nil:
	case j.Flaw == conc.NotJoined:
		return f.addWait(start)
	case j.Flaw == conc.NoSignal:
		return f.addGroup(start)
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

// A fixer builds the fixes of one start from syntax and types.
type fixer struct {
	*report.Reporter
	*premise.Code
	pkg   *types.Package
	fn    ast.Node    // the function that holds the start
	exits []token.Pos // where it ends without a join; NoPos is its closing brace
}

// A member is a brief goroutine that a WaitGroup counts exactly once.
type member struct {
	group     *types.Var
	body      *ast.BlockStmt
	add, done ast.Stmt // its own; add is nil if the starter makes it, and both are for WaitGroup.Go
}

// receiver returns x for a statement or call x.method() of a WaitGroup, or nil.
func (f fixer) receiver(n ast.Node, method string) *types.Var {
	if call := callOf(n); call != nil && f.Name(call) == "(*sync.WaitGroup)."+method {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok && premise.IsLocal(f.Var(selector.X)) {
			return f.Var(selector.X)
		}
	}
	return nil
}

func (f fixer) addsOne(stmt ast.Node, group *types.Var) bool {
	_, plain := stmt.(*ast.ExprStmt)
	return plain && f.receiver(stmt, "Add") == group && types.ExprString(callOf(stmt).Args[0]) == "1"
}

// member returns what a start runs, or nil if that is not a member of a group.
func (f fixer) member(start ast.Node) *member {
	call, a := callOf(start), allowance{Code: f.Code, sleep: maxSleep, calls: maxCalls}
	if _, isGo := start.(*ast.GoStmt); !isGo {
		if group := f.receiver(call, "Go"); group != nil && bodyOf(call.Args[0]) != nil && a.brief(call.Args[0], 1) {
			return &member{group: group}
		}
		return nil
	}
	params, body := f.Callee(call)
	if body == nil || f.Acts(call.Args...) {
		return nil
	}
	i := slices.IndexFunc(body.List, func(s ast.Stmt) bool { return f.receiver(s, "Done") != nil })
	if i < 0 || slices.ContainsFunc(body.List[:i], func(s ast.Stmt) bool { return premise.Has[*ast.ReturnStmt](s, nil) }) {
		return nil
	}
	m := &member{group: f.receiver(body.List[i], "Done"), body: body, done: body.List[i]}
	a.except = []*ast.CallExpr{callOf(m.done)}
	if i := slices.IndexFunc(body.List[:min(2, len(body.List))], func(s ast.Stmt) bool { return f.addsOne(s, m.group) }); i == 0 || i == 1 && body.List[0] == m.done {
		m.add, a.except = body.List[i], append(a.except, callOf(body.List[i]))
	}
	if len(f.Within(body, m.group)) != len(a.except) || !a.brief(body, 1) {
		return nil
	}
	if i := slices.Index(slices.Collect(params.Variables()), m.group); i >= 0 {
		if len(call.Args) != params.Len() {
			return nil
		}
		address, ok := call.Args[i].(*ast.UnaryExpr)
		if !ok {
			return nil
		}
		m.group = f.Var(address.X)
	}
	return m
}

// settled returns the member that start runs, if its group's count is sure to
// reach zero soon: the group is a variable of the function, and is only waited
// on or used for members. The function may start nothing else, which a wait
// would give the time to act.
func (f fixer) settled(start ast.Node) *member {
	m := f.member(start)
	if m == nil || !premise.IsLocal(m.group) || m.group.Kind() != types.LocalVar || !premise.Holds(f.fn, m.group.Pos()) || premise.Is[*types.Pointer](m.group.Type()) {
		return nil
	}
	var understood []ast.Node
	for _, cur := range f.starts() {
		other := f.member(cur.Node())
		if other == nil || premise.Func(cur) != f.fn {
			return nil
		}
		understood = append(understood, cur.Node())
		if other.done != nil && other.add == nil {
			add := f.addFor(cur, other.group)
			if add == nil {
				return nil
			}
			understood = append(understood, add)
		}
	}
	for _, use := range f.Mentions(m.group) {
		if f.receiver(use.Parent().Parent().Node(), "Wait") == nil && !slices.ContainsFunc(understood, func(n ast.Node) bool { return premise.Holds(n, use.Node().Pos()) }) {
			return nil
		}
	}
	return m
}

// starts returns the function's go statements, and its calls of WaitGroup.Go and of AfterFuncs.
func (f fixer) starts() (starts []inspector.Cursor) {
	for cur := range f.Find(f.fn).Preorder((*ast.GoStmt)(nil), (*ast.CallExpr)(nil)) {
		if call, ok := cur.Node().(*ast.CallExpr); !ok || slices.Contains([]string{"(*sync.WaitGroup).Go", "time.AfterFunc", "context.AfterFunc"}, f.Name(call)) {
			starts = append(starts, cur)
		}
	}
	return starts
}

// addFor returns the Add(1) just ahead of a go statement, or the Add(len(xs))
// just ahead of a range over xs whose whole body it is.
func (f fixer) addFor(start inspector.Cursor, group *types.Var) ast.Node {
	if before, ok := start.PrevSibling(); ok && f.addsOne(before.Node(), group) {
		return before.Node()
	}
	outer := start.Parent().Parent()
	loop, isRange := outer.Node().(*ast.RangeStmt)
	if before, ok := outer.PrevSibling(); ok && isRange && len(loop.Body.List) == 1 && f.Steady(loop.X) && premise.Is[*types.Slice](f.TypeOf(loop.X)) {
		if add, ok := before.Node().(*ast.ExprStmt); ok && f.receiver(add, "Add") == group && types.ExprString(callOf(add).Args[0]) == "len("+types.ExprString(loop.X)+")" {
			return add
		}
	}
	return nil
}

// reorder moves the Add with which a goroutine begins ahead of its go
// statement, or else makes its deferred Done the last call that it runs. A Done
// that is not deferred stays, since it may mean "started".
//
// Both edit the goroutine's function, which must therefore have no other caller.
func (f fixer) reorder(start ast.Node) *site.Fix {
	m := f.settled(start)
	if m == nil || m.done == nil || !premise.Holds(start, m.body.Pos()) && !f.calledOnce(f.Find(m.body).Parent().Node()) {
		return nil
	}
	if _, deferred := m.done.(*ast.DeferStmt); m.add != nil {
		fix := f.Fix("call Add before the go statement")
		fix.Delete(m.add)
		fix.InsertBefore(start.(ast.Stmt), m.group.Name()+".Add(1)")
		if f.visible(m.group, start.Pos()) && (deferred || m.done == m.body.List[len(m.body.List)-1]) {
			return fix.Done()
		}
	} else if deferred && m.done != m.body.List[0] {
		fix := f.Fix("call Done after the other deferred calls")
		fix.Delete(m.done)
		fix.Prepend(m.body, "defer "+types.ExprString(callOf(m.done)))
		return fix.Done()
	}
	return nil
}

// calledOnce reports whether fn is a function with one mention in any build.
// An interface may call a method, and a directive may export a function.
func (f fixer) calledOnce(fn ast.Node) bool {
	decl, ok := fn.(*ast.FuncDecl)
	return ok && decl.Recv == nil && !decl.Name.IsExported() && len(f.Mentions(f.Defs[decl.Name])) == 1 && !f.NamedElsewhere(decl.Name.Name) && !f.Linked(decl.Name.Name)
}

func (f fixer) visible(v *types.Var, pos token.Pos) bool {
	_, found := f.pkg.Scope().Innermost(pos).LookupParent(v.Name(), pos)
	return found == v
}

// isLast reports whether the program ends with the function: it is main, or run in os.Exit(run()).
func (f fixer) isLast() bool {
	decl, ok := f.fn.(*ast.FuncDecl)
	if !ok || decl.Recv != nil {
		return false
	} else if !f.calledOnce(decl) {
		return decl.Name.Name == "main" && f.pkg.Name() == "main"
	}
	name := f.Mentions(f.Defs[decl.Name])[0]
	exit, ok := name.Parent().Parent().Node().(*ast.CallExpr)
	return ok && name.ParentEdgeKind() == edge.CallExpr_Fun && f.Name(exit) == "os.Exit"
}

// addWait waits on the WaitGroup that already counts the goroutine. A function
// whose callers go on must wait on some path already, or it may be meant to
// return at once.
func (f fixer) addWait(start ast.Node) *site.Fix {
	m := f.settled(start)
	if m == nil || m.add != nil || !f.isLast() && !premise.Has(f.fn, func(call *ast.CallExpr) bool { return f.receiver(call, "Wait") == m.group }) {
		return nil
	}
	if slices.ContainsFunc(f.exits, func(pos token.Pos) bool { return !f.visible(m.group, cmp.Or(pos, bodyOf(f.fn).Rbrace)) }) {
		return nil
	}
	return f.waitAtExits(f.Fix("wait for "+m.group.Name()+" before the exit"), m.group.Name())
}

// addGroup counts the goroutine in a new WaitGroup. Nothing shows that it was
// meant to finish, so it may not sleep at all, as a hint or a timeout does.
func (f fixer) addGroup(start ast.Node) *site.Fix {
	stmt, isGo := start.(*ast.GoStmt)
	body := bodyOf(f.fn)
	group := f.FreshName(body.Lbrace+1, "wg")
	if !isGo || !f.isLast() || premise.Has(f.fn, func(id *ast.Ident) bool { return id.Name == group }) {
		return nil
	}
	for _, other := range f.starts() {
		if a := (allowance{Code: f.Code, calls: maxCalls}); !a.brief(callOf(other.Node()), 1) {
			return nil
		}
	}
	fix := f.Fix("wait for the goroutine before the exit")
	fix.Prepend(body, "var "+group+" "+fix.Qualified(body.Lbrace+1, "sync", "WaitGroup"))
	method, _ := stmt.Call.Fun.(*ast.SelectorExpr)
	switch literal := bodyOf(stmt.Call.Fun); {
	case literal != nil:
		fix.InsertBefore(stmt, group+".Add(1)")
		fix.Prepend(literal, "defer "+group+".Done()")
	case f.Selections[method] != nil, slices.ContainsFunc(stmt.Call.Args, func(e ast.Expr) bool { return !f.Steady(e) }):
		return nil // a closure would evaluate the receiver or an argument later than the go statement does
	case f.AtLeast(stmt, "go1.25"):
		fix.Replace(stmt.Pos(), stmt.Call.Pos(), group+".Go(func() { ")
		fix.Replace(stmt.End(), stmt.End(), " })")
	default:
		fix.InsertBefore(stmt, group+".Add(1)")
		fix.Wrap(stmt.Call, "func() {\n\tdefer "+group+".Done()\n\t", "\n}()")
	}
	return f.waitAtExits(fix, group)
}

// waitAtExits inserts a Wait wherever the function ends without a join. The
// Wait must be its last step, so that all else still runs beside the goroutine:
// no operand of the exit may be computed, and no call deferred.
func (f fixer) waitAtExits(fix *report.Fix, group string) *site.Fix {
	body := bodyOf(f.fn)
	defers := premise.Has(body, func(s *ast.DeferStmt) bool { return premise.Func(f.Find(s)) == f.fn })
	for _, pos := range f.exits {
		if !pos.IsValid() && !defers {
			fix.Append(body, group+".Wait()")
			continue
		}
		cur, ok := f.Find(body).FindByPos(pos, pos+1)
		if !ok || premise.Func(cur) != f.fn {
			return nil
		}
		var operands []ast.Expr
		if ret, ok := cur.Node().(*ast.ReturnStmt); ok && !defers {
			operands = ret.Results
		} else if call, ok := cur.Node().(*ast.CallExpr); ok && f.Name(call) == "os.Exit" && cur.ParentEdgeKind() == edge.ExprStmt_X {
			operands, cur = call.Args, cur.Parent()
		} else {
			return nil
		}
		if slices.ContainsFunc(operands, func(e ast.Expr) bool { return !f.Steady(e) }) {
			return nil
		}
		fix.InsertBefore(cur.Node().(ast.Stmt), group+".Wait()")
	}
	if len(f.exits) == 0 {
		return nil
	}
	return fix.Done()
}
