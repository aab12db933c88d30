// Package witness puts what the passes say of instructions into the terms of the user's source.
package witness

import (
	"go/ast"
	"go/types"
	"iter"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/simulate"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A Source finds the code of instructions in one package.
type Source struct {
	ssaindex.Syntax
	pass *analysis.Pass
}

// New returns the source of a pass that requires ssaindex.
func New(pass *analysis.Pass) Source { return Source{ssaindex.SyntaxOf(pass), pass} }

// Node returns the code of an instruction, which may be nil. That of an implicit return is its function's body.
func (s Source) Node(instr ssa.Instruction) ast.Node {
	if instr == nil {
		return nil
	}
	if cur, ok := s.Start(instr); ok {
		return cur.Node()
	}
	if _, returns := instr.(*ssa.Return); !returns {
		if cur, ok := s.Near(instr); ok {
			return cur.Node()
		}
	}
	switch fn := instr.Parent().Syntax().(type) {
	case *ast.FuncDecl:
		return fn.Body
	case *ast.FuncLit:
		return fn.Body
	case *ast.RangeStmt:
		return fn.Body
	}
	return nil
}

// Span is the extent of [Source.Node]: for a body its closing brace, and for a compound statement its head.
func (s Source) Span(instr ssa.Instruction) site.Span { return s.SpanOf(s.Node(instr)) }

// SpanOf is Span for a node, which may be nil.
func (s Source) SpanOf(node ast.Node) site.Span {
	switch node := node.(type) {
	case nil:
		return site.Span{}
	case *ast.BlockStmt:
		return site.NewSpan(s.pass.Fset, node.Rbrace, node.End())
	case *ast.RangeStmt:
		return site.NewSpan(s.pass.Fset, node.Pos(), node.X.End())
	case *ast.SelectStmt:
		return site.NewSpan(s.pass.Fset, node.Pos(), node.Body.Lbrace)
	}
	return site.NewSpan(s.pass.Fset, node.Pos(), node.End())
}

// Branch returns the condition of an if, or a case of a select, counted as go/ssa does: -1 is default.
func (s Source) Branch(instr ssa.Instruction, side int) site.Span {
	switch instr := instr.(type) {
	case *ssa.If:
		if cond, ok := instr.Cond.(ssa.Instruction); ok && instr.Cond.Pos().IsValid() {
			return s.Span(cond)
		}
	case *ssa.Select:
		stmt, ok := s.Node(instr).(*ast.SelectStmt)
		if !ok {
			break
		}
		n := 0
		for _, clause := range stmt.Body.List {
			clause := clause.(*ast.CommClause)
			if clause.Comm == nil && side < 0 || clause.Comm != nil && n == side {
				return site.NewSpan(s.pass.Fset, clause.Pos(), clause.Colon+1)
			}
			if clause.Comm != nil {
				n++
			}
		}
	}
	return site.Span{}
}

// Unjudged yields the other starts, each with why it has no verdict. fault is what no run did.
func (s Source) Unjudged(starts []simulate.Start, judged map[ssa.Instruction]bool, fault string) iter.Seq2[ast.Node, string] {
	return func(yield func(ast.Node, string) bool) {
		for _, start := range starts {
			why := "no abstract run " + fault + ", but the runs cover only some paths"
			if start.Runs == 0 {
				why = "no abstract run reached this start"
			}
			if node := s.Node(start.Instr); node != nil && !judged[start.Instr] && !yield(node, why) {
				return
			}
		}
	}
}

// FuncName names a function as its author would: a literal by the declaration that holds it.
func FuncName(fn *ssa.Function) string {
	for ssaindex.IsLoopBody(fn) {
		fn = fn.Parent()
	}
	if fn.Parent() == nil {
		return fn.Name()
	}
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Syntax() == nil {
		return "its starter" // in a variable's initial value
	}
	return "the func in " + fn.Name()
}

// ShortName turns "(*example.com/p.T).M" into "T.M", and "example.com/p.F" into "p.F".
func ShortName(full string) string {
	name := full[strings.LastIndexByte(full, '/')+1:]
	if receiver, method, ok := strings.Cut(name, ")."); ok {
		receiver, _, _ = strings.Cut(receiver, "[")
		return receiver[strings.LastIndexByte(receiver, '.')+1:] + "." + method
	}
	return name
}

// maxText keeps a message on one line.
const maxText = 48

// Text returns an expression as it is written, or "" if it is too long to be a name.
func Text(e ast.Expr) string {
	if text := types.ExprString(ast.Unparen(e)); len(text) <= maxText {
		return text
	}
	return ""
}

// Callee returns what a call, go or defer statement calls, as it is written, or "" for a literal.
func Callee(node ast.Node) string {
	switch node := node.(type) {
	case *ast.GoStmt:
		return Callee(node.Call)
	case *ast.DeferStmt:
		return Callee(node.Call)
	case *ast.RangeStmt:
		return Callee(node.X)
	case *ast.CallExpr:
		if _, literal := ast.Unparen(node.Fun).(*ast.FuncLit); !literal {
			return Text(node.Fun)
		}
	}
	return ""
}

// Receiver returns x for a statement or call that is x.M(...), and otherwise "".
func Receiver(node ast.Node) string {
	callee := Callee(node)
	return callee[:max(0, strings.LastIndexByte(callee, '.'))]
}
