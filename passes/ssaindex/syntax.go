package ssaindex

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"
)

// Syntax finds the source of instructions. It indexes only the top-level declarations that it is asked about.
type Syntax struct {
	files []*ast.File // by position
	decls *sync.Map   // from ast.Decl to *declSyntax
}

// A declSyntax indexes one declaration. A search from its root would pass every statement on the way.
type declSyntax struct {
	root       inspector.Cursor
	statements []inspector.Cursor // by their start
}

func newSyntax(files []*ast.File) Syntax {
	return Syntax{slices.SortedFunc(slices.Values(files), func(a, b *ast.File) int { return int(a.FileStart - b.FileStart) }), new(sync.Map)}
}

// SyntaxOf returns the syntax of a pass that requires [Analyzer].
func SyntaxOf(pass *analysis.Pass) Syntax { return Of(pass).syntax }

// File returns the file that holds pos, or nil.
func (c Syntax) File(pos token.Pos) *ast.File {
	if i := sort.Search(len(c.files), func(i int) bool { return c.files[i].FileEnd >= pos }); i < len(c.files) && c.files[i].FileStart <= pos {
		return c.files[i]
	}
	return nil
}

// Decl returns the top-level declaration that holds pos, or nil.
func (c Syntax) Decl(pos token.Pos) ast.Decl {
	if file := c.File(pos); file != nil {
		if i := declAt(file, pos); i < len(file.Decls) && file.Decls[i].Pos() <= pos {
			return file.Decls[i]
		}
	}
	return nil
}

func declAt(file *ast.File, pos token.Pos) int {
	return sort.Search(len(file.Decls), func(i int) bool { return file.Decls[i].End() > pos })
}

func (c Syntax) indexed(pos token.Pos) *declSyntax {
	decl := c.Decl(pos)
	if decl == nil {
		return nil
	}
	known, ok := c.decls.Load(decl)
	if !ok {
		alone := *c.File(pos)
		// The inspector reserves room for all from the package clause on.
		alone.Doc, alone.Package, alone.Decls = nil, decl.Pos(), []ast.Decl{decl}
		d := &declSyntax{root: inspector.New([]*ast.File{&alone}).Root()}
		for cur := range d.root.Preorder() {
			if _, ok := cur.Node().(ast.Stmt); ok {
				d.statements = append(d.statements, cur)
			}
		}
		known, _ = c.decls.LoadOrStore(decl, d)
	}
	return known.(*declSyntax)
}

// Root returns a cursor whose one child is a file with nothing but the declaration at pos.
func (c Syntax) Root(pos token.Pos) (inspector.Cursor, bool) {
	if d := c.indexed(pos); d != nil {
		return d.root, true
	}
	return inspector.Cursor{}, false
}

// around returns the innermost node that spans start to end.
func (c Syntax) around(start, end token.Pos) (inspector.Cursor, bool) {
	d := c.indexed(start)
	if d == nil {
		return inspector.Cursor{}, false
	}
	if after := sort.Search(len(d.statements), func(i int) bool { return d.statements[i].Node().Pos() > start }); after > 0 {
		for outer := range d.statements[after-1].Enclosing() {
			if outer.Node().End() >= end {
				return outer.FindByPos(start, end)
			}
		}
	}
	return d.root.FindByPos(start, end)
}

// Node returns the cursor of a node. Cursors of two declarations cannot be compared by Contains.
func (c Syntax) Node(node ast.Node) (inspector.Cursor, bool) {
	if inner, ok := c.around(node.Pos(), node.End()); ok {
		for cur := range inner.Enclosing() {
			if cur.Node() == node {
				return cur, true
			}
		}
	}
	// A node with no extent of its own, or with one that overlaps another's, as a function's type and name do.
	root, ok := c.Root(node.Pos())
	if !ok {
		return root, false
	}
	return root.FindNode(node)
}

// At returns the node that has a token at pos. For the name in a selector, it is
// the whole selector.
func (c Syntax) At(pos token.Pos) (inspector.Cursor, bool) {
	cur, ok := c.around(pos, pos+1)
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
