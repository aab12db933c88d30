package starts

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/edit"
)

// instrument places the probes. In a control, each goroutine gets a copy of the storage as it was at its start.
func (sh *sharing) instrument(e editor, control bool) {
	copyName := func(i int) string { return fmt.Sprintf("gmplintCopy%d", i) }
	// What goes at the top of a block comes before what goes ahead of its first statement.
	for i, u := range sh.uses {
		if control && !u.handed {
			e.AtTop(edit.BodyAround(u.at), "%[1]s := %[2]s; gmplint.Restore(%[3]d, &%[1]s)", copyName(i), u.operand, i)
		}
	}
	for _, write := range sh.writes {
		sh.probeWrite(e, write)
	}
	for i, u := range sh.uses {
		seen := u.String()
		// for s.serveOne(buf) == nil {...} needs a copy each time that its header runs.
		if stmt, _ := edit.StatementOf(u.at); control && u.handed && !u.address && isFor(stmt) {
			e.Surround(u.expr, fmt.Sprintf("gmplint.HandCopy(%d, ", i), ").("+e.TypeText(u.at, e.Pkg.TypesInfo.TypeOf(u.expr))+")")
			continue
		}
		if control {
			seen = copyName(i)
			e.Replace(u.expr, u.through(seen))
		}
		if !u.handed {
			for _, starter := range u.sharers {
				e.Before(starter, "gmplint.Share(%d, %s)", i, u.operand)
			}
			for _, branch := range branchesAround(u.at) {
				e.Before(branch, "if gmplint.AtBranches { gmplint.Use(%d, %s) }", i, seen)
			}
			e.Before(u.at, "gmplint.Use(%d, %s)", i, seen)
			continue
		}
		if control {
			e.Before(u.at, "%[1]s := %[2]s; gmplint.Detach(&%[1]s)", seen, u.operand)
		}
		e.Before(u.at, "gmplint.Hand(%d, %s)", i, seen)
		sh.probeParameter(e, i, u)
	}
	if send, ok := sh.start.Node().(*ast.SendStmt); ok && len(sh.launches) == 0 {
		sh.probeChannel(e, send)
	}
	e.follow(sh.start, sh.launches)
	for function := range sh.start.Enclosing((*ast.FuncDecl)(nil)) {
		e.watchTimers(function, func(inspector.Cursor) bool { return true })
	}
}

func isFor(stmt inspector.Cursor) bool {
	_, ok := stmt.Node().(*ast.ForStmt)
	return ok
}

// branchesAround returns the if and switch statements, in its own function, that decide whether a use is run.
func branchesAround(use inspector.Cursor) (branches []inspector.Cursor) {
	own, _ := edit.StatementOf(use)
	for branch := range own.Enclosing((*ast.IfStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil)) {
		if branch != own && edit.IsListed(branch) && edit.BodyAround(branch) == edit.BodyAround(use) {
			branches = append(branches, branch)
		}
	}
	return branches
}

func (sh *sharing) probeWrite(e editor, write inspector.Cursor) {
	switch write.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		p, ok := pathOf(sh.source, write.Node())
		if ok && p.last() == write.Node() && e.After(write.Parent(), "gmplint.Wrote(&"+types.ExprString(p.last())+")") {
			return
		}
	}
	var operands []string
	for name := range write.Preorder((*ast.Ident)(nil)) {
		if p, ok := pathOf(sh.source, widened(sh.source, name).Node()); ok && name.ParentEdgeKind() != edge.SelectorExpr_Sel && p.visibleBefore(sh.source, write) {
			operands = append(operands, p.direct().referent().String(), "&"+types.ExprString(p.direct().last()))
		}
	}
	probe := "gmplint.Writing(" + strings.Join(slices.Compact(operands), ", ") + ")"
	e.Before(write, "%s", probe)
	// A loop's header also runs at the end of each round.
	holder, _ := edit.StatementOf(write)
	for loop := range write.Enclosing((*ast.ForStmt)(nil)) {
		if node := loop.Node().(*ast.ForStmt); holder.Contains(loop) && node.Cond != nil {
			e.Surround(node.Cond, probe+" && (", ")")
		}
	}
}

// probeParameter gates the callee's uses of what it is handed, since it may let the loop go on before them.
func (sh *sharing) probeParameter(e editor, index int, u use) {
	stmt, _ := edit.StatementOf(u.at)
	if _, ok := stmt.Node().(*ast.GoStmt); !ok {
		return
	}
	call := stmt.ChildAt(edge.GoStmt_Call, -1)
	function, ok := sh.source.CalleeOf(call)
	if !ok {
		return
	}
	parameter := sh.parameterFor(call, function, u.expr)
	if parameter == nil || !isReference(parameter.Type()) {
		return
	}
	for _, cur := range mentions(sh.source, function, parameter) {
		p, ok := pathOf(sh.source, cur.Node())
		if !ok || !p.visibleBefore(sh.source, cur) || slices.Contains([]string{"len", "cap"}, callerName(cur)) {
			continue
		}
		if isBuffer(parameter.Type()) {
			e.Before(cur, "gmplint.Use(%d, %s)", index, parameter.Name())
		} else if len(p.steps) > 1 {
			e.Before(cur, "if %s != nil { gmplint.Use(%d, %s) }", parameter.Name(), index, operand{p.steps[1], true})
		}
	}
}

// callerName returns the name of the function that cur is an argument of.
func callerName(cur inspector.Cursor) string {
	if cur.ParentEdgeKind() != edge.CallExpr_Args {
		return ""
	}
	return types.ExprString(cur.Parent().Node().(*ast.CallExpr).Fun)
}

// parameterFor returns the receiver or the parameter of function that gets expr.
func (sh *sharing) parameterFor(call, function inspector.Cursor, expr ast.Expr) *types.Var {
	var typ types.Type
	switch function := function.Node().(type) {
	case *ast.FuncDecl:
		typ = sh.source.Pkg.TypesInfo.TypeOf(function.Name)
	case *ast.FuncLit:
		typ = sh.source.Pkg.TypesInfo.TypeOf(function)
	}
	signature, node := typ.(*types.Signature), call.Node().(*ast.CallExpr)
	i := slices.IndexFunc(node.Args, func(arg ast.Expr) bool { return arg.Pos() <= expr.Pos() && expr.End() <= arg.End() })
	switch {
	case i < 0:
		return signature.Recv()
	case i < signature.Params().Len():
		return signature.Params().At(i)
	}
	return nil
}

// probeChannel makes a task of each value that is sent, which begins when the package receives it.
func (sh *sharing) probeChannel(e editor, send *ast.SendStmt) {
	element := func(channel ast.Expr) types.Type {
		if typ, ok := sh.source.Pkg.TypesInfo.TypeOf(channel).Underlying().(*types.Chan); ok {
			return typ.Elem()
		}
		return types.Typ[types.Invalid]
	}
	if sending := "gmplint.Sending(" + types.ExprString(send.Chan) + ")"; sh.start.ParentEdgeKind() == edge.CommClause_Comm {
		e.After(sh.start, sending) // the select may take another case
	} else {
		e.Before(sh.start, "%s", sending)
	}
	for cur := range sh.source.Root.Preorder((*ast.RangeStmt)(nil), (*ast.UnaryExpr)(nil)) {
		var channel ast.Expr
		if loop, ok := cur.Node().(*ast.RangeStmt); ok {
			channel = loop.X
		} else if receive := cur.Node().(*ast.UnaryExpr); receive.Op == token.ARROW && cur.ParentEdgeKind() == edge.AssignStmt_Rhs {
			channel, cur = receive.X, cur.Parent()
		}
		if p, ok := pathOf(sh.source, channel); ok && p.last() == channel && types.Identical(element(channel), element(send.Chan)) {
			e.After(cur, "gmplint.Received("+types.ExprString(channel)+")")
		}
	}
}
