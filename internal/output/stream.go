// Package output writes findings in the formats that people and programs read.
package output

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/fatih/color"
	"golang.org/x/term"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/source"
)

// A Stream is a destination for text, and how things are shown on it.
type Stream struct {
	io.Writer
	Dir      string // paths are shown relative to this
	Terminal bool
	Color    bool

	files source.Files
}

// NewStream inspects w and the environment.
func NewStream(w io.Writer, dir string) *Stream {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	colored := terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Stream{Writer: w, Dir: dir, Terminal: terminal, Color: colored}
}

// ReadThrough makes the stream quote source as the overlay has it.
func (s *Stream) ReadThrough(overlay source.Overlay) { s.files = source.Files{Overlay: overlay} }

// A Tone is the part that a piece of text plays.
type Tone color.Attribute

const (
	Strong  = Tone(color.Bold)
	Faint   = Tone(color.Faint)
	Bad     = Tone(color.FgRed)
	Good    = Tone(color.FgGreen)
	Unsure  = Tone(color.FgYellow)
	Heading = Tone(color.FgCyan)
)

// Paint returns text in the given tone, if the stream shows colours.
func (s *Stream) Paint(tone Tone, text string) string {
	if !s.Color {
		return text
	}
	paint := color.New(color.Attribute(tone))
	paint.EnableColor()
	return paint.Sprint(text)
}

// Path returns a file's name as it is shown.
func (s *Stream) Path(file string) string {
	if relative, err := filepath.Rel(s.Dir, file); err == nil {
		return relative
	}
	return file
}

// Position returns the start of a span as path:line:column. Text under a
// //line directive may have no column.
func (s *Stream) Position(at site.Span) string {
	if at.Column == 0 {
		return fmt.Sprintf("%s:%d", s.Path(at.File), at.Line)
	}
	return fmt.Sprintf("%s:%d:%d", s.Path(at.File), at.Line, at.Column)
}

// Count returns a number with its noun, such as "1 finding" or "2 findings".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
