package unawaited

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"time"

	"gmplint.example/gmplint/analyzers/internal/premise"
)

// An allowance is what a goroutine may still spend and count as brief.
type allowance struct {
	*premise.Code
	sleep  time.Duration
	calls  int
	except []*ast.CallExpr // its Add and Done
}

const (
	maxSleep      = 500 * time.Millisecond
	maxCalls      = 32 // also stops at recursion
	maxIterations = 10_000
)

// brief reports whether code plainly ends soon and by itself. It then cannot
// wait for what follows a Wait, and has no way to learn that it should stop: it
// uses no channel, lock, atomic, context or stream. Nor does it end the program,
// as a watchdog would. times is how often it runs, as far as constants show.
func (a *allowance) brief(code ast.Node, times int64) bool {
	if times > maxIterations {
		return false
	}
	ok := true
	ast.Inspect(code, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt, *ast.LabeledStmt:
			ok = false
		case *ast.Ident: // a count or a delay may differ in another build
			_, isConst := a.Uses[n].(*types.Const)
			ok = ok && !(isConst && a.DeclaredElsewhere(n.Name))
		case *ast.ForStmt:
			ok = ok && a.brief(n.Body, times*a.count(n)) && a.brief(n.Init, times) && a.brief(n.Cond, times)
			return false
		case *ast.RangeStmt:
			ok = ok && a.brief(n.X, times) && a.brief(n.Body, times*a.length(n.X))
			return false
		case *ast.CallExpr:
			ok = ok && a.returns(n, times)
		default:
			ok = ok && !premise.Waits(n)
		}
		return ok
	})
	return ok
}

// count returns a bound for "for i := 0; i < N; i++", in which nothing else sets i.
func (a *allowance) count(loop *ast.ForStmt) int64 {
	init, isInit := loop.Init.(*ast.AssignStmt)
	cond, isCompare := loop.Cond.(*ast.BinaryExpr)
	step, isStep := loop.Post.(*ast.IncDecStmt)
	if isInit && isCompare && isStep && init.Tok == token.DEFINE && cond.Op == token.LSS && step.Tok == token.INC {
		i := a.Var(init.Lhs[0])
		if first, known := a.constant(init.Rhs[0]); known && first >= 0 && i != nil && i == a.Var(cond.X) && i == a.Var(step.X) && !slices.ContainsFunc(a.Within(loop.Body, i), a.Writes) {
			return a.length(cond.Y)
		}
	}
	return maxIterations + 1
}

// length returns how many iterations a range over e is charged for. Data that
// is already in memory passes, but counts as many.
func (a *allowance) length(e ast.Expr) int64 {
	if n, known := a.constant(e); known {
		return min(max(n, 1), maxIterations+1)
	} else if t := a.TypeOf(e); premise.Is[*types.Slice](t) || premise.Is[*types.Array](t) || premise.Is[*types.Map](t) {
		return maxIterations
	}
	return maxIterations + 1
}

func (a *allowance) constant(e ast.Expr) (int64, bool) {
	if value := a.Types[e].Value; value != nil {
		return constant.Int64Val(constant.ToInt(value))
	}
	return 0, false
}

func (a *allowance) returns(call *ast.CallExpr, times int64) bool {
	if a.Name(call) == "time.Sleep" {
		delay, known := a.constant(call.Args[0])
		a.sleep -= time.Duration(times) * min(time.Duration(max(delay, 0)), maxSleep+1)
		return known && a.sleep >= 0
	}
	if _, literal := call.Fun.(*ast.FuncLit); literal || slices.Contains(a.except, call) {
		return true // the walk goes on into a literal
	} else if a.Prompt(call) {
		return a.Name(call) != "close" // that would wake code which did not run before
	}
	_, body := a.Callee(call)
	a.calls--
	return body != nil && a.calls >= 0 && a.brief(body, times)
}
