package unawaited

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// returning lists, by package, the prefixes of the standard functions that
// return without the help of another goroutine, a peer or the user.
var returning = map[string][]string{
	"fmt":           {"Print", "Sprint", "Errorf", "Append"},
	"log":           {"Print", "Fatal"},
	"log/slog":      {""},
	"os":            {"WriteFile", "Create", "Rename", "Remove", "Mkdir", "Getenv", "TempDir"},
	"time":          {"Sleep", "Now", "Since", "Format", "String", "Sub", "Unix"},
	"errors":        {"New", "Is", "Join"},
	"encoding/json": {"Marshal"},
	"path/filepath": {"Join", "Base", "Dir", "Ext", "Clean"},
	"strings":       {""},
	"strconv":       {""},
	"math":          {""},
	"sync/atomic":   {""},
	"sync":          {"Done"},
}

// finite reports whether code plainly ends by itself, so that a wait for it cannot block for ever.
func (c *checker) finite(code ast.Node, callers []*types.Func) bool {
	info := c.pass.TypesInfo
	for n := range ast.Preorder(code) {
		ok := true
		switch n := n.(type) {
		case *ast.SendStmt, *ast.SelectStmt, *ast.GoStmt, *ast.LabeledStmt:
			ok = false
		case *ast.UnaryExpr:
			ok = n.Op != token.ARROW
		case *ast.ForStmt:
			ok = c.counted(n)
		case *ast.RangeStmt:
			switch info.TypeOf(n.X).Underlying().(type) {
			case *types.Chan, *types.Signature, *types.Interface:
				ok = false
			}
		case *ast.CallExpr:
			ok = c.returns(n, callers)
		}
		if !ok {
			return false
		}
	}
	return true
}

// counted reports whether a loop has the form "for ...; i < n; i++", and nothing else sets i.
func (c *checker) counted(loop *ast.ForStmt) bool {
	step, isStep := loop.Post.(*ast.IncDecStmt)
	cond, isCompare := loop.Cond.(*ast.BinaryExpr)
	if !isStep || !isCompare || step.Tok != token.INC || cond.Op != token.LSS && cond.Op != token.LEQ {
		return false
	}
	counter := c.variable(step.X)
	return counter != nil && counter == c.variable(cond.X) && types.Identical(counter.Type(), types.Typ[types.Int]) && !c.changes(loop.Body, counter)
}

func (c *checker) returns(call *ast.CallExpr, callers []*types.Func) bool {
	info := c.pass.TypesInfo
	if _, literal := call.Fun.(*ast.FuncLit); literal || info.Types[call.Fun].IsType() || info.Types[call.Fun].IsBuiltin() {
		return true
	}
	if method, ok := typeutil.Callee(info, call).(*types.Func); ok && method.FullName() == "(context.Context).Err" {
		return true
	}
	fn := typeutil.StaticCallee(info, call)
	switch {
	case fn == nil || slices.Contains(callers, fn):
		return false
	case fn.Pkg() == c.pass.Pkg:
		decl := c.declAt(fn.Pos())
		return len(callers) < maxCallDepth && decl != nil && decl.Body != nil && c.finite(decl.Body, append(callers, fn))
	case strings.HasPrefix(fn.FullName(), "fmt.Fprint"):
		to := types.ExprString(call.Args[0])
		return to == "os.Stdout" || to == "os.Stderr"
	}
	return slices.ContainsFunc(returning[fn.Pkg().Path()], func(prefix string) bool { return strings.HasPrefix(fn.Name(), prefix) })
}

const maxCallDepth = 4

// variable returns the variable that an expression names or takes the address of, or nil.
func (c *checker) variable(e ast.Expr) *types.Var {
	if addr, ok := e.(*ast.UnaryExpr); ok && addr.Op == token.AND {
		e = addr.X
	}
	id, _ := e.(*ast.Ident)
	v, _ := c.pass.TypesInfo.Uses[id].(*types.Var)
	return v
}

// changes reports whether code assigns to v or a part of it, or takes its address.
func (c *checker) changes(code ast.Node, v *types.Var) bool {
	for n := range ast.Preorder(code) {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		case *ast.RangeStmt:
			targets = []ast.Expr{n.Key, n.Value}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				targets = []ast.Expr{n.X}
			}
		}
		if slices.ContainsFunc(targets, func(e ast.Expr) bool { return c.variable(e) == v }) {
			return true
		}
	}
	return false
}
