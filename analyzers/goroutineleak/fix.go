package goroutineleak

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

// addBuffer matches
//
//	ch := make(chan T)
//	go func() { ...; ch <- v }()
//
// and makes room for the one send. That is safe because only two things tell a
// buffered channel from an unbuffered one: what a sender does after its send,
// which here is nothing, and len and cap, which are not used. A receiver cannot tell.
func (c checker) addBuffer(leak simulate.Leak) *site.Fix {
	maker, _ := leak.Made.Last().(*ssa.MakeChan)
	start, _ := leak.Start.(*ssa.Go)
	if maker == nil || start == nil || leak.Operation != simulate.Sends || maker.Parent() != start.Parent() {
		return nil
	}
	closure, _ := start.Call.Value.(*ssa.MakeClosure)
	call, _ := c.source.Node(maker).(*ast.CallExpr)
	if closure == nil || call == nil || len(call.Args) != 1 || repeatsWithout(start, maker) {
		return nil
	}
	body := closure.Fn.(*ssa.Function)
	code := c.Code()
	declaration, _ := code.Find(call).Parent().Node().(*ast.AssignStmt)
	if declaration == nil || declaration.Tok != token.DEFINE || len(declaration.Lhs) != len(declaration.Rhs) {
		return nil
	}
	name := declaration.Lhs[slices.Index(declaration.Rhs, ast.Expr(call))].(*ast.Ident)
	variable := code.Var(name)
	if !premise.IsLocal(variable) || variable.Pos() != name.Pos() {
		return nil
	}
	for _, mention := range code.Mentions(variable) {
		switch parent := mention.Parent().Node().(type) {
		case *ast.SendStmt:
			if mention.ParentEdgeKind() != edge.SendStmt_Chan || premise.Func(mention) != body.Syntax() || mention.Parent().ParentEdgeKind() == edge.CommClause_Comm {
				return nil
			}
		case *ast.UnaryExpr:
			if parent.Op != token.ARROW {
				return nil
			}
		default:
			if mention.Node() != name {
				return nil
			}
		}
	}
	for send := range ssaindex.Instructions[*ssa.Send](body) {
		if !isLast(send) {
			return nil
		}
	}
	fix := c.Fix("give the channel a buffer")
	fix.Wrap(call.Args[0], "", ", 1")
	return fix.Done()
}

// repeatsWithout reports whether start can run twice for one run of maker.
func repeatsWithout(start, maker ssa.Instruction) (repeats bool) {
	ssaindex.Walk(start, func(next ssa.Instruction) bool {
		repeats = repeats || next == start
		return next != maker
	})
	return repeats
}

// isLast reports whether the goroutine does nothing after the send, not even a deferred call.
func isLast(send *ssa.Send) bool {
	last := true
	for range ssaindex.Instructions[*ssa.Defer](send.Parent()) {
		last = false
	}
	ssaindex.Walk(send, func(next ssa.Instruction) bool {
		switch next.(type) {
		case *ssa.Jump, *ssa.Return:
		default:
			last = false
		}
		return last
	})
	return last
}
