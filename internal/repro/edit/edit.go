// Package edit places probes in the user's code. No edit changes a line's number.
package edit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/lab"
)

// An Editor places probes in one package of a harness.
type Editor struct {
	Harness *lab.Harness
	*lab.Source
}

// In returns an editor of another package.
func (e Editor) In(source *lab.Source) Editor { return Editor{e.Harness, source} }

// Prefix adds text ahead of a node.
func (e Editor) Prefix(node ast.Node, text string) {
	e.Harness.ReplaceIn(e.Source, node.Pos(), node.Pos(), text)
}

// Suffix adds text behind a node.
func (e Editor) Suffix(node ast.Node, text string) {
	e.Harness.ReplaceIn(e.Source, node.End(), node.End(), text)
}

// Surround adds text on both sides of a node, inside what has been added around it before.
func (e Editor) Surround(node ast.Node, prefix, suffix string) {
	e.Prefix(node, prefix)
	e.Harness.InsertFirst(e.Source, node.End(), suffix)
}

// Replace puts text, of as many lines, in place of a node.
func (e Editor) Replace(node ast.Node, text string) {
	e.Harness.ReplaceIn(e.Source, node.Pos(), node.End(), text)
}

// Before adds a statement ahead of the one that holds cur, if there is one.
func (e Editor) Before(cur inspector.Cursor, format string, args ...any) {
	if stmt, ok := StatementOf(cur); ok {
		e.Prefix(stmt.Node(), fmt.Sprintf(format, args...)+"; ")
	}
}

// AtTop adds a statement at the start of a block or a case.
func (e Editor) AtTop(node ast.Node, format string, args ...any) {
	at := node.Pos()
	switch clause := node.(type) {
	case *ast.CommClause:
		at = clause.Colon
	case *ast.CaseClause:
		at = clause.Colon
	}
	e.Harness.ReplaceIn(e.Source, at+1, at+1, " "+fmt.Sprintf(format, args...)+";")
}

// AtEnd adds a statement at the end of a block, which must not be the body of a function that has results.
func (e Editor) AtEnd(block *ast.BlockStmt, text string) {
	e.Harness.ReplaceIn(e.Source, block.Rbrace, block.Rbrace, "; "+text+" ")
}

// After adds a statement that runs as soon as a simple statement, or a range clause, has.
// It reports false for a declaration in the header of an if, for or switch.
func (e Editor) After(stmt inspector.Cursor, text string) bool {
	assignment, assigns := stmt.Node().(*ast.AssignStmt)
	loop, ranges := stmt.Node().(*ast.RangeStmt)
	switch kind := stmt.ParentEdgeKind(); {
	case ranges:
		e.AtTop(loop.Body, "%s", text)
	case kind == edge.CommClause_Comm:
		e.AtTop(stmt.Parent().Node(), "%s", text)
	case IsListed(stmt) || kind == edge.LabeledStmt_Stmt:
		e.Suffix(stmt.Node(), "; "+text)
	case assigns && assignment.Tok == token.DEFINE:
		return false
	default:
		e.Surround(stmt.Node(), "func() { ", "; "+text+" }()")
	}
	return true
}

// IsSimple reports whether a statement is a call or an assignment.
func IsSimple(stmt ast.Node) bool {
	switch stmt.(type) {
	case *ast.ExprStmt, *ast.AssignStmt:
		return true
	}
	return false
}

// MayTerminate reports whether the compiler may count on a statement to be the last of its block.
func MayTerminate(stmt inspector.Cursor) bool {
	if _, followed := stmt.NextSibling(); followed {
		return false
	}
	switch node := stmt.Node().(type) {
	case *ast.ExprStmt:
		call, ok := node.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "panic"
	case *ast.IfStmt:
		return node.Else != nil
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeclStmt, *ast.GoStmt, *ast.DeferStmt, *ast.RangeStmt:
		return false
	}
	return true
}

// IsListed reports whether cur is a statement that others can be put beside.
func IsListed(cur inspector.Cursor) bool {
	switch cur.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	kind := cur.ParentEdgeKind()
	return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
}

// StatementOf returns the innermost listed statement that holds cur.
func StatementOf(cur inspector.Cursor) (inspector.Cursor, bool) {
	for outer := range cur.Enclosing() {
		if IsListed(outer) {
			return outer, true
		}
	}
	return cur, false
}

// BodyAround returns the body of the innermost function that holds cur, or nil.
func BodyAround(cur inspector.Cursor) *ast.BlockStmt {
	for outer := range cur.Enclosing((*ast.BlockStmt)(nil)) {
		if kind := outer.ParentEdgeKind(); kind == edge.FuncLit_Body || kind == edge.FuncDecl_Body {
			return outer.Node().(*ast.BlockStmt)
		}
	}
	return nil
}

// TypeText writes a type as the file that holds cur must.
func (e Editor) TypeText(cur inspector.Cursor, typ types.Type) string {
	return types.TypeString(typ, func(pkg *types.Package) string {
		for file := range cur.Enclosing((*ast.File)(nil)) {
			for _, spec := range file.Node().(*ast.File).Imports {
				if name := e.Pkg.TypesInfo.PkgNameOf(spec); name != nil && name.Imported() == pkg && name.Name() != "." && name.Name() != "_" {
					return name.Name()
				}
			}
		}
		return ""
	})
}
