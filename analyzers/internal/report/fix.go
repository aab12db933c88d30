package report

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/site"
)

// A Fix gathers the edits of one fix. Its methods take code without
// indentation, with "\n" between statements, and follow the file's layout.
// Equal edits of different fixes are applied once, under every driver.
type Fix struct {
	r          *Reporter
	fix        site.Fix
	impossible bool
}

// Fix starts a fix. The message is an imperative, such as "yield in the loop".
func (r *Reporter) Fix(message string) *Fix { return &Fix{r: r, fix: site.Fix{Message: message}} }

// Done returns the fix, or nil if one of its edits could not be made.
func (f *Fix) Done() *site.Fix {
	if f.impossible || len(f.fix.Edits) == 0 {
		return nil
	}
	return &f.fix
}

// Code returns the package's code, for showing that a fix is safe.
func (r *Reporter) Code() *premise.Code {
	if r.code == nil {
		r.code = premise.New(r.pass)
	}
	return r.code
}

// Wrap puts code on either side of a node, whose own text stays as it is.
func (f *Fix) Wrap(node ast.Node, before, after string) {
	f.Replace(node.Pos(), node.Pos(), before)
	f.Replace(node.End(), node.End(), after)
}

// Replace puts code in the place of the text from pos to end.
func (f *Fix) Replace(pos, end token.Pos, code string) {
	if src := f.source(pos); src != nil {
		f.edit(pos, end, strings.ReplaceAll(code, "\n", src.newline+src.indent(pos)))
	}
}

// InsertBefore adds statements ahead of stmt and of the comment over it.
func (f *Fix) InsertBefore(stmt ast.Stmt, code string) {
	switch src := f.listed(stmt); {
	case src == nil:
	case src.startsLine(stmt.Pos()):
		f.insert(src.above(stmt.Pos()), src.lines(indentOf(src, stmt), code))
	default:
		f.Replace(stmt.Pos(), stmt.Pos(), code+"; ")
	}
}

// InsertAfter adds statements behind stmt.
func (f *Fix) InsertAfter(stmt ast.Stmt, code string) {
	switch src := f.listed(stmt); {
	case src == nil:
	case src.endsLine(stmt.End()):
		f.insert(src.nextLine(stmt.End()), src.lines(indentOf(src, stmt), code))
	default:
		f.Replace(stmt.End(), stmt.End(), "; "+code)
	}
}

// Prepend adds statements at the top of a block.
func (f *Fix) Prepend(block *ast.BlockStmt, code string) {
	if len(block.List) == 0 {
		f.Append(block, code)
	} else {
		f.InsertBefore(block.List[0], code)
	}
}

// Append adds statements at the bottom of a block.
func (f *Fix) Append(block *ast.BlockStmt, code string) {
	switch src := f.source(block.Pos()); {
	case src == nil:
	case len(block.List) > 0:
		f.InsertAfter(block.List[len(block.List)-1], code)
	case src.startsLine(block.Rbrace):
		f.insert(src.lineStart(block.Rbrace), src.lines(src.indent(block.Rbrace)+"\t", code))
	default:
		outer := src.indent(block.Rbrace)
		f.insert(block.Rbrace, src.newline+src.lines(outer+"\t", code)+outer)
	}
}

// Delete removes a statement, and its line if nothing else stands there.
func (f *Fix) Delete(stmt ast.Stmt) {
	src := f.listed(stmt)
	if src == nil {
		return
	}
	pos, end := stmt.Pos(), stmt.End()
	rest := src.between(end, src.lineEnd(end))
	kept := strings.TrimLeft(rest, "; \t")
	if kept == "" && src.startsLine(pos) {
		f.edit(src.lineStart(pos), src.nextLine(end), "")
	} else {
		f.edit(pos, end+token.Pos(len(rest)-len(kept)), "")
	}
}

// indentOf looks past labels, which stand further out than their statements.
func indentOf(src *source, stmt ast.Stmt) string {
	if labeled, ok := stmt.(*ast.LabeledStmt); ok {
		return indentOf(src, labeled.Stmt)
	}
	return src.indent(stmt.Pos())
}

// listed returns the source of a statement that has room for neighbours.
// One in a header has none, nor has one under a label: pass the labelled one.
func (f *Fix) listed(stmt ast.Stmt) *source {
	src := f.source(stmt.Pos())
	if src == nil {
		return nil
	}
	switch f.r.Code().Find(stmt).ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
		return src
	}
	f.impossible = true
	return nil
}

func (f *Fix) source(pos token.Pos) *source {
	src := f.r.source(pos)
	f.impossible = f.impossible || src == nil
	return src
}

func (f *Fix) insert(pos token.Pos, text string) { f.edit(pos, pos, text) }

// edit gives up the fix rather than lose a comment.
func (f *Fix) edit(pos, end token.Pos, text string) {
	lost := func(group *ast.CommentGroup) bool { return pos <= group.Pos() && group.Pos() < end }
	f.impossible = f.impossible || slices.ContainsFunc(f.r.File(pos).Comments, lost)
	if edit := (site.Edit{At: f.r.Between(pos, end), NewText: text}); !slices.Contains(f.fix.Edits, edit) {
		f.fix.Edits = append(f.fix.Edits, edit)
	}
}
