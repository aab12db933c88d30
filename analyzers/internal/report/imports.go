package report

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strconv"
	"strings"
)

// Qualified returns the expression that means, at pos, a member of a standard
// package, such as "runtime.Gosched". It adds an import if one is needed.
func (f *Fix) Qualified(pos token.Pos, pkgPath, member string) string {
	src := f.source(pos)
	if src == nil {
		return ""
	}
	if f.r.pass.Pkg.Path() == pkgPath {
		return member
	}
	for _, spec := range src.syntax.Imports {
		imported := f.r.pass.TypesInfo.PkgNameOf(spec)
		if imported == nil || imported.Imported().Path() != pkgPath {
			continue
		}
		if imported.Name() == "." && f.r.lookup(pos, member) == imported.Imported().Scope().Lookup(member) {
			return member
		}
		if f.r.lookup(pos, imported.Name()) == imported {
			return imported.Name() + "." + member
		}
	}
	// A name that is free in the whole file serves all of the file's fixes.
	name, spec := path.Base(pkgPath), strconv.Quote(pkgPath)
	if scope := f.r.pass.TypesInfo.Scopes[src.syntax]; clashes(scope, name) || f.r.Code().DeclaredElsewhere(name) {
		name = fresh(scope, "go"+name)
		spec = name + " " + spec
		f.impossible = f.impossible || f.r.Code().DeclaredElsewhere(name)
	}
	f.addImport(src, pkgPath, spec)
	return name + "." + member
}

// FreshName returns name, with a number if that is needed to declare it at pos
// without hiding anything or being hidden.
func (r *Reporter) FreshName(pos token.Pos, name string) string {
	return fresh(r.pass.Pkg.Scope().Innermost(pos), name)
}

func (r *Reporter) lookup(pos token.Pos, name string) types.Object {
	_, obj := r.pass.Pkg.Scope().Innermost(pos).LookupParent(name, pos)
	return obj
}

func fresh(scope *types.Scope, base string) string {
	name := base
	for n := 2; clashes(scope, name); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

func clashes(scope *types.Scope, name string) bool {
	_, outer := scope.LookupParent(name, token.NoPos)
	return outer != nil || declaredWithin(scope, name)
}

func declaredWithin(scope *types.Scope, name string) bool {
	for child := range scope.Children() {
		if child.Lookup(name) != nil || declaredWithin(child, name) {
			return true
		}
	}
	return false
}

func (f *Fix) addImport(src *source, pkgPath, spec string) {
	nl := src.newline
	decl := firstImport(src.syntax)
	switch {
	case decl == nil && src.endsLine(src.syntax.Name.End()):
		f.insert(src.nextLine(src.syntax.Name.End()), nl+"import "+spec+nl)
	case decl == nil:
		f.insert(src.syntax.Name.End(), "; import "+spec)
	case decl.Lparen.IsValid() && oneSpecPerLine(src, decl):
		f.addToGroup(src, decl, pkgPath, spec)
	case !decl.Lparen.IsValid() && src.endsLine(decl.End()) && src.between(decl.Pos(), decl.Specs[0].Pos()) == "import ":
		f.makeGroup(src, decl.Specs[0].(*ast.ImportSpec), pkgPath, spec)
	default:
		f.insert(decl.Pos(), "import "+spec+nl)
	}
}

func (f *Fix) addToGroup(src *source, decl *ast.GenDecl, pkgPath, spec string) {
	var previous ast.Spec
	for _, other := range decl.Specs {
		if sortsBefore(other.(*ast.ImportSpec), pkgPath) {
			previous = other
		}
	}
	if previous != nil {
		f.insert(src.nextLine(previous.End()), src.lines(src.indent(previous.Pos()), spec))
		return
	}
	first := decl.Specs[0].(*ast.ImportSpec)
	text := src.lines(src.indent(first.Pos()), spec)
	if !isStandard(first) {
		text += src.newline
	}
	f.insert(src.nextLine(decl.Lparen), text)
}

// makeGroup puts parentheses around a lone import. They come in edits of their
// own, which are the same whatever is imported, so that fixes can be combined.
func (f *Fix) makeGroup(src *source, lone *ast.ImportSpec, pkgPath, spec string) {
	nl, end := src.newline, src.lineEnd(lone.End())
	f.edit(lone.Pos()-1, lone.Pos(), " ("+nl+"\t")
	switch {
	case sortsBefore(lone, pkgPath):
		f.insert(end, nl+"\t"+spec)
	case isStandard(lone):
		f.insert(lone.Pos(), spec+nl+"\t")
	default:
		f.insert(lone.Pos(), spec+nl+nl+"\t")
	}
	f.edit(end, src.nextLine(end), nl+")"+nl)
}

func firstImport(file *ast.File) *ast.GenDecl {
	if len(file.Decls) > 0 {
		if decl, ok := file.Decls[0].(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			return decl
		}
	}
	return nil
}

func oneSpecPerLine(src *source, decl *ast.GenDecl) bool {
	for _, spec := range decl.Specs {
		if !src.startsLine(spec.Pos()) || !src.endsLine(spec.End()) {
			return false
		}
	}
	return len(decl.Specs) > 0 && src.endsLine(decl.Lparen+1)
}

func sortsBefore(spec *ast.ImportSpec, pkgPath string) bool {
	return isStandard(spec) && importPath(spec) <= pkgPath
}

func isStandard(spec *ast.ImportSpec) bool {
	first, _, _ := strings.Cut(importPath(spec), "/")
	return !strings.Contains(first, ".")
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }
