package lab

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers/site"
)

// A Subject is a site with the code around it.
type Subject struct {
	*Lab
	*Source
	Site site.Site
	Temp string // a folder for its harnesses, removed by Close
}

// A Source is a package with syntax and types. It is shared, so never change it.
type Source struct {
	Listing *Listing
	Tests   Tests // which test files Pkg needs
	Pkg     *packages.Package
	Fset    *token.FileSet
	Root    inspector.Cursor // of Pkg.Syntax
}

// Tests says which of a package's test files take part.
type Tests int

const (
	NoTests       Tests = iota
	InternalTests       // those in the package itself
	ExternalTests       // those in package NAME_test too
)

// Subject loads the package that holds a site. The caller must close the subject.
func (l *Lab) Subject(ctx context.Context, s site.Site) (*Subject, error) {
	// Loading would compile the standard library for a target that cannot run here.
	if _, err := l.launcher(); err != nil {
		return nil, err
	}
	source, err := l.Load(ctx, s.Package, s.At.File)
	if err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "gmplint-")
	if err != nil {
		return nil, err
	}
	return &Subject{l, source, s, temp}, nil
}

// Close removes the subject's harnesses and binaries.
func (s *Subject) Close() error { return os.RemoveAll(s.Temp) }

// Load loads a package by its import path: the variant that holds file, if that is a test file.
func (l *Lab) Load(ctx context.Context, path, file string) (*Source, error) {
	pattern, tests := path, NoTests
	if strings.HasSuffix(file, "_test.go") {
		tests = InternalTests
		if tested, ok := strings.CutSuffix(path, "_test"); ok {
			pattern, tests = tested, ExternalTests
		}
	}
	if pattern == adHoc {
		pattern = file
	}
	return l.sources.get(fmt.Sprint(pattern, tests), func() (*Source, error) { return l.load(ctx, pattern, path, tests) })
}

func (l *Lab) load(ctx context.Context, pattern, path string, tests Tests) (*Source, error) {
	listings, err := l.list(ctx, pattern)
	if err != nil {
		return nil, err
	}
	pkgs, err := packages.Load(&packages.Config{
		Context: ctx, Dir: l.Dir, Env: l.Env, BuildFlags: l.buildFlags(), Tests: tests != NoTests,
		Mode: packages.LoadSyntax | packages.NeedForTest,
	}, pattern)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(pkgs, func(p *packages.Package) bool { return p.PkgPath == path && (p.ForTest == "") == (tests == NoTests) })
	if i < 0 || len(listings) != 1 {
		return nil, fmt.Errorf("cannot load package %s", path)
	}
	pkg := pkgs[i]
	if len(pkg.Errors) > 0 {
		return nil, fmt.Errorf("package %s does not build: %s", path, firstLines(pkg.Errors[0].Msg))
	}
	return &Source{listings[0], tests, pkg, pkg.Fset, inspector.New(pkg.Syntax).Root()}, nil
}

// Node returns the innermost syntax that covers a span of this package.
func (s *Source) Node(span site.Span) (inspector.Cursor, bool) {
	for file := range s.Root.Children() {
		start := file.Node().Pos()
		if tokens := s.Fset.File(start); tokens.Name() == span.Source && span.EndOffset <= tokens.Size() {
			return file.FindByPos(tokens.Pos(span.Offset), tokens.Pos(span.EndOffset))
		}
		if s.Fset.Position(start).Filename == span.File {
			return s.nodeByLine(file, span)
		}
	}
	return inspector.Cursor{}, false
}

// nodeByLine serves cgo packages, whose parsed files have other names on each load.
func (s *Source) nodeByLine(file inspector.Cursor, span site.Span) (found inspector.Cursor, ok bool) {
	for cursor := range file.Preorder() {
		from, to := s.Fset.Position(cursor.Node().Pos()), s.Fset.Position(cursor.Node().End())
		if from.Line == span.Line && from.Column == span.Column && (!ok || to.Line == span.EndLine && to.Column == span.EndColumn) {
			found, ok = cursor, true
		}
	}
	return found, ok
}

// Text returns a node as the user wrote it.
func (s *Source) Text(node ast.Node) string {
	file, start := s.locate(node.Pos())
	_, end := s.locate(node.End())
	text, err := os.ReadFile(file)
	if err != nil || start > end || end > len(text) {
		return ""
	}
	return string(text[start:end])
}

// locate returns the user's file and the offset in it of a position, looking through cgo's rewriting.
func (s *Source) locate(pos token.Pos) (file string, offset int) {
	parsed := s.Fset.PositionFor(pos, false)
	if slices.Contains(s.Pkg.GoFiles, parsed.Filename) {
		return parsed.Filename, parsed.Offset
	}
	written := s.Fset.Position(pos)
	text, _ := os.ReadFile(written.Filename) // an unreadable file is reported when it is edited
	lines := strings.SplitAfter(string(text), "\n")
	for _, line := range lines[:min(written.Line-1, len(lines))] {
		offset += len(line)
	}
	return written.Filename, offset + written.Column - 1
}
