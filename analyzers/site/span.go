package site

import (
	"fmt"
	"go/token"
	"path/filepath"
	"strings"
)

// A Span is a range of source text.
type Span struct {
	// What the user is shown. These follow //line directives, so in a cgo
	// package they name the user's file. Columns count bytes from 1.
	File               string
	Line, Column       int
	EndLine, EndColumn int

	// The bytes that were parsed, for edits and probes.
	Source            string
	Offset, EndOffset int

	pos, end token.Pos // lost in serialisation
}

// NewSpan returns the span from pos to end, or the empty one if pos is invalid.
func NewSpan(fset *token.FileSet, pos, end token.Pos) Span {
	file := fset.File(pos)
	if file == nil {
		return Span{}
	}
	end = max(pos, end)
	from, to := file.Position(pos), file.Position(end)
	return Span{
		File: from.Filename, Line: from.Line, Column: from.Column,
		EndLine: to.Line, EndColumn: to.Column,
		Source: file.Name(), Offset: from.Offset, EndOffset: to.Offset,
		pos: pos, end: end,
	}
}

// IsValid reports whether the span names a place.
func (s Span) IsValid() bool { return s.File != "" }

// Pos and End are meaningful only in the process that made the span.
func (s Span) Pos() token.Pos { return s.pos }
func (s Span) End() token.Pos { return s.end }

func (s Span) String() string { return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Column) }

// UserFile returns the Go file as the user has it: the one that was parsed, unless that is cgo's copy.
func (s Span) UserFile() string {
	if filepath.Ext(s.Source) != ".go" || strings.HasSuffix(s.Source, ".cgo1.go") {
		return s.File
	}
	return s.Source
}
