package lab

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/trial"
)

// A Subject is a site with the code around it.
type Subject struct {
	*Lab
	*Source
	Site site.Site
	Temp string // a folder for its harnesses, removed by Close

	Attempts []Attempt // see Tried
	built    func()    // starts the clock of its budget
}

// A Source is a package with syntax and types. It is shared, so never change it.
type Source struct {
	Listing *Listing
	Tests   Tests // which test files Pkg needs
	Pkg     *packages.Package
	Fset    *token.FileSet
	Root    inspector.Cursor // of Pkg.Syntax

	files   trial.View
	derived *sync.Map // see Derived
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
	return &Subject{Lab: l, Source: source, Site: s, Temp: temp, built: func() {}}, nil
}

// Close removes the subject's harnesses and binaries.
func (s *Subject) Close() error { return os.RemoveAll(s.Temp) }

// ErrTimeUp is the cause of a context whose budget is used up.
var ErrTimeUp = errors.New("time is up")

// WithBudget returns a context that ends so long after the subject's next build, which may have to compile all
// its dependencies. A budget of zero is no limit.
func (s *Subject) WithBudget(ctx context.Context, budget time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.built = sync.OnceFunc(func() {
		if budget > 0 {
			timer := time.AfterFunc(budget, func() { cancel(ErrTimeUp) })
			context.AfterFunc(ctx, func() { timer.Stop() })
		}
	})
	return ctx, func() { cancel(nil) }
}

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
	return l.sources.get(ctx, l, fmt.Sprint(pattern, tests), func(ctx context.Context) (*Source, error) { return l.load(ctx, pattern, path, tests) })
}

func (l *Lab) load(ctx context.Context, pattern, path string, tests Tests) (*Source, error) {
	listings, err := l.list(ctx, pattern)
	if err != nil {
		return nil, err
	}
	overlay := map[string][]byte{}
	for file := range l.Files {
		text, err := l.Files.ReadFile(file)
		if err != nil {
			text = []byte("//go:build ignore\n\npackage deleted\n") // go/packages has no way to delete a file
		}
		overlay[file] = text
	}
	pkgs, err := packages.Load(&packages.Config{
		Context: ctx, Dir: l.Dir, Env: l.Env, BuildFlags: l.buildFlags(noProfile), Overlay: overlay, Tests: tests != NoTests,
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
	return &Source{listings[0], tests, pkg, pkg.Fset, inspector.New(pkg.Syntax).Root(), l.Files, new(sync.Map)}, nil
}

// Derived returns what compute makes of a source, once for all its sites. There is one value of each type.
func Derived[T any](s *Source, compute func() T) T {
	value, _ := s.derived.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(compute))
	return value.(func() T)()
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
	text, err := s.files.ReadFile(file)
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
	text, _ := s.files.ReadFile(written.Filename) // an unreadable file is reported when it is edited
	lines := strings.SplitAfter(string(text), "\n")
	for _, line := range lines[:min(written.Line-1, len(lines))] {
		offset += len(line)
	}
	return written.Filename, offset + written.Column - 1
}
