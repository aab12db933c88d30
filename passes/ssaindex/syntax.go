package ssaindex

import (
	"go/ast"
	"go/token"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"
)

// Syntax finds the source of instructions. It indexes only the files that it is asked about.
type Syntax struct{ files []indexedFile }

type indexedFile struct {
	*ast.File
	root func() inspector.Cursor
}

func newSyntax(files []*ast.File) (s Syntax) {
	for _, file := range files {
		s.files = append(s.files, indexedFile{file, sync.OnceValue(func() inspector.Cursor { return inspector.New([]*ast.File{file}).Root() })})
	}
	return s
}

// SyntaxOf returns the syntax of a pass that requires [Analyzer].
func SyntaxOf(pass *analysis.Pass) Syntax { return Of(pass).syntax }

func (c Syntax) rootAt(pos token.Pos) (inspector.Cursor, bool) {
	for _, file := range c.files {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return file.root(), true
		}
	}
	return inspector.Cursor{}, false
}

// Node returns the cursor of a node. Cursors of two files cannot be compared by Contains.
func (c Syntax) Node(node ast.Node) (inspector.Cursor, bool) {
	root, ok := c.rootAt(node.Pos())
	if !ok {
		return root, false
	}
	return root.FindNode(node)
}

// At returns the node that has a token at pos. For the name in a selector, it is
// the whole selector.
func (c Syntax) At(pos token.Pos) (inspector.Cursor, bool) {
	root, ok := c.rootAt(pos)
	if !ok {
		return root, false
	}
	cur, ok := root.FindByPos(pos, pos+1)
	if ok && cur.ParentEdgeKind() == edge.SelectorExpr_Sel {
		cur = cur.Parent()
	}
	return cur, ok
}

// Near returns the syntax of instr, or if it is implicit, of what it is done for.
func (c Syntax) Near(instr ssa.Instruction) (inspector.Cursor, bool) {
	if step, ok := instr.(*ssa.Next); ok {
		return c.At(step.Iter.Pos())
	}
	instrs := instr.Block().Instrs
	for _, next := range instrs[slices.Index(instrs, instr):] {
		if next.Pos().IsValid() {
			return c.At(next.Pos())
		}
	}
	return inspector.Cursor{}, false
}

// Start returns the go statement, call or send of instr. For the call of an
// iterator it is the range statement.
func (c Syntax) Start(instr ssa.Instruction) (inspector.Cursor, bool) {
	if call, ok := instr.(*ssa.Call); ok && len(call.Call.Args) == 1 {
		if closure, ok := call.Call.Args[0].(*ssa.MakeClosure); ok && IsLoopBody(closure.Fn.(*ssa.Function)) {
			return c.Node(closure.Fn.(*ssa.Function).Syntax())
		}
	}
	return c.At(instr.Pos())
}

// EnclosingLoop returns the innermost loop that repeats cur, in its own function.
func EnclosingLoop(cur inspector.Cursor) (inspector.Cursor, bool) {
	for outer := range cur.Enclosing() {
		switch outer.ParentEdgeKind() {
		case edge.ForStmt_Body, edge.ForStmt_Cond, edge.ForStmt_Post, edge.RangeStmt_Body:
			return outer.Parent(), true
		case edge.FuncLit_Body:
			return inspector.Cursor{}, false
		}
	}
	return inspector.Cursor{}, false
}

// Label returns the last labelled statement at or ahead of cur, in its function.
func Label(cur inspector.Cursor) (inspector.Cursor, bool) {
	for outer := range cur.Enclosing() {
		for stmt, ok := outer, true; ok; stmt, ok = stmt.PrevSibling() {
			if _, labelled := stmt.Node().(*ast.LabeledStmt); labelled {
				return stmt, true
			}
		}
		if kind := outer.ParentEdgeKind(); kind == edge.FuncLit_Body || kind == edge.FuncDecl_Body {
			break
		}
	}
	return inspector.Cursor{}, false
}
