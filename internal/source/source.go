// Package source reads the text that sites point to.
package source

import (
	"bytes"
	"strings"

	"gmplint.example/gmplint/analyzers/site"
)

// Files holds the files that were read. Its zero value is ready for use. A file
// that cannot be read counts as empty: a //line directive may name anything.
type Files struct {
	Overlay Overlay

	lines map[string][]string // with their endings
}

func (f *Files) read(name string) []string {
	lines, seen := f.lines[name]
	if seen {
		return lines
	}
	if f.Overlay.IsFile(name) {
		text, _ := f.Overlay.ReadFile(name)
		for line := range bytes.Lines(text) {
			lines = append(lines, string(line))
		}
	}
	if f.lines == nil {
		f.lines = map[string][]string{}
	}
	f.lines[name] = lines
	return lines
}

// Content returns a whole file.
func (f *Files) Content(name string) string { return strings.Join(f.read(name), "") }

// Line returns a line without its ending, or "" if there is none.
func (f *Files) Line(name string, number int) string {
	lines := f.read(name)
	if number < 1 || number > len(lines) {
		return ""
	}
	return strings.TrimRight(lines[number-1], "\r\n")
}

// Before returns the text of a line ahead of a column.
func (f *Files) Before(name string, line, column int) string {
	text := f.Line(name, line)
	return text[:min(max(column-1, 0), len(text))]
}

// Text returns the whole lines that a span touches.
func (f *Files) Text(span site.Span) string {
	var text strings.Builder
	for line := span.Line; line <= min(span.EndLine, len(f.read(span.File))); line++ {
		text.WriteString(f.Line(span.File, line) + "\n")
	}
	return text.String()
}

// Physical returns a span's place in the parsed file, whatever //line directives say.
func (f *Files) Physical(span site.Span) site.Span {
	span.File = span.Source
	span.Line, span.Column = f.locate(span.Source, span.Offset)
	span.EndLine, span.EndColumn = f.locate(span.Source, span.EndOffset)
	return span
}

func (f *Files) locate(name string, offset int) (line, column int) {
	for _, text := range f.read(name) {
		if offset < len(text) || !strings.HasSuffix(text, "\n") {
			break
		}
		offset -= len(text)
		line++
	}
	return line + 1, offset + 1
}
