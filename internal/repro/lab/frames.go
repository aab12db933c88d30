package lab

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"gmplint.example/gmplint/internal/repro/trial"
)

// OwnFrames returns the frames that are neither gmplint's nor, for a site outside it, the standard library's.
func (s *Subject) OwnFrames(stack []trial.Frame) []trial.Frame {
	return slices.DeleteFunc(slices.Clone(stack), func(f trial.Frame) bool {
		file := filepath.FromSlash(f.File)
		return IsHarness(f) || trial.Within(file, s.Toolchain.GOROOT) && filepath.Dir(file) != s.Listing.Dir
	})
}

// Stack returns the innermost of those frames as evidence.
func (s *Subject) Stack(title string, stack []trial.Frame) Section {
	const limit = 6
	frames, width := s.OwnFrames(stack), 0
	frames = frames[:min(len(frames), limit)]
	for _, f := range frames {
		width = max(width, len(ShortName(f.Func)))
	}
	section := Section{Title: title}
	for _, f := range frames {
		section.Lines = append(section.Lines, fmt.Sprintf("%-*s  %s:%d", width, ShortName(f.Func), f.File, f.Line))
	}
	return section
}

// ShortName drops the folders of a function's package.
func ShortName(name string) string {
	path, _, _ := strings.Cut(name, "[")
	return name[strings.LastIndex(path, "/")+1:]
}

// FuncPattern returns a regular expression for the line by which a stack trace names a frame's function.
// It leaves out what a harness changes: the name of the package, an entry that it is inlined in, and the number of a literal.
func FuncPattern(frame trial.Frame) string {
	_, name, _ := strings.Cut(ShortName(frame.Func), ".")
	name = entryPrefix.ReplaceAllString(name, "")
	if outer := literalSuffix.ReplaceAllString(name, ""); outer != name {
		return `\S*\.` + regexp.QuoteMeta(outer) + `\.func[.\d]+\(`
	}
	return `\S*\.` + regexp.QuoteMeta(name) + `\(`
}

var (
	entryPrefix   = regexp.MustCompile(`^GmplintEntry\d+\.`)
	literalSuffix = regexp.MustCompile(`\.func[.\d]+$`)
)

// Covers reports whether a frame is on one of a node's lines.
func (s *Source) Covers(node ast.Node, frame trial.Frame) bool {
	from, to := s.Fset.Position(node.Pos()), s.Fset.Position(node.End())
	return from.Filename == filepath.FromSlash(frame.File) && from.Line <= frame.Line && frame.Line <= to.Line
}

// StatementAt returns the innermost statement of a block or a case that covers a frame's line.
func (s *Source) StatementAt(frame trial.Frame) (found inspector.Cursor, ok bool) {
	s.Root.Inspect(nil, func(cur inspector.Cursor) bool {
		if !s.Covers(cur.Node(), frame) {
			return false
		}
		switch cur.Node().(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		case ast.Stmt:
			switch parent := cur.Parent().Node().(type) {
			case *ast.BlockStmt, *ast.CaseClause:
				found, ok = cur, true
			case *ast.CommClause:
				if parent.Comm != cur.Node() {
					found, ok = cur, true
				}
			}
		}
		return true
	})
	return found, ok
}
