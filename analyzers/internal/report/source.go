package report

import (
	"bytes"
	"go/ast"
	"go/token"
	"os"
	"strings"

	"gmplint.example/gmplint/passes/bodies"
)

// A source is the text of a file, addressed by position.
type source struct {
	syntax  *ast.File
	file    *token.File
	text    []byte
	newline string
}

// source returns the text that holds pos, or nil if that is not the user's own file.
func (r *Reporter) source(pos token.Pos) *source {
	syntax := r.File(pos)
	if syntax == nil {
		return nil
	}
	src, seen := r.sources[syntax]
	if !seen {
		src = r.readSource(syntax)
		r.sources[syntax] = src
	}
	return src
}

func (r *Reporter) readSource(syntax *ast.File) *source {
	// For cgo the parsed text is a temporary copy, which it is no use to edit.
	if ast.IsGenerated(syntax) || bodies.Foreign(r.pass) {
		return nil
	}
	file := r.pass.Fset.File(syntax.FileStart)
	read := r.pass.ReadFile
	if read == nil { // as under Bazel's nogo
		read = os.ReadFile
	}
	text, err := read(file.Name())
	if err != nil || len(text) != file.Size() {
		return nil
	}
	newline := "\n"
	if first, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		newline = "\r\n"
	}
	return &source{syntax: syntax, file: file, text: text, newline: newline}
}

func (s *source) between(pos, end token.Pos) string {
	return string(s.text[s.file.Offset(pos):s.file.Offset(end)])
}

// line ignores //line directives.
func (s *source) line(pos token.Pos) int { return s.file.PositionFor(pos, false).Line }

func (s *source) lineStart(pos token.Pos) token.Pos { return s.file.LineStart(s.line(pos)) }

// nextLine returns the start of the following line, or the end of the file.
func (s *source) nextLine(pos token.Pos) token.Pos {
	if line := s.line(pos); line < s.file.LineCount() {
		return s.file.LineStart(line + 1)
	}
	return s.syntax.FileEnd
}

// lineEnd returns the position of the line ending that follows pos.
func (s *source) lineEnd(pos token.Pos) token.Pos {
	return pos + token.Pos(len(strings.TrimRight(s.between(pos, s.nextLine(pos)), "\r\n")))
}

func (s *source) indent(pos token.Pos) string {
	before := s.between(s.lineStart(pos), pos)
	return strings.TrimSuffix(before, strings.TrimLeft(before, " \t"))
}

func (s *source) startsLine(pos token.Pos) bool {
	return strings.TrimSpace(s.between(s.lineStart(pos), pos)) == ""
}

// endsLine reports whether at most a line comment follows pos.
func (s *source) endsLine(pos token.Pos) bool {
	rest := strings.TrimSpace(s.between(pos, s.lineEnd(pos)))
	return rest == "" || strings.HasPrefix(rest, "//")
}

// above returns the start of pos's line, or of the comment that stands over it.
func (s *source) above(pos token.Pos) token.Pos {
	for _, group := range s.syntax.Comments {
		if s.line(group.End()) == s.line(pos)-1 && s.startsLine(group.Pos()) && s.endsLine(group.End()) {
			return s.lineStart(group.Pos())
		}
	}
	return s.lineStart(pos)
}

// lines returns code as whole lines at the given indentation.
func (s *source) lines(indent, code string) string {
	return indent + strings.ReplaceAll(code, "\n", s.newline+indent) + s.newline
}
