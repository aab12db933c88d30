package output

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"gmplint.example/gmplint/analyzers/site"
)

// Text writes one line for each finding. On a terminal its detail follows.
func Text(s *Stream, findings []site.Site) error {
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(s.Headline(finding) + "\n")
		if s.Terminal {
			text.WriteString(s.Detail(finding) + "\n")
		}
	}
	_, err := io.WriteString(s, text.String())
	return err
}

// Headline returns "path:line:col: message (check)".
func (s *Stream) Headline(of site.Site) string {
	return s.Paint(Strong, printable(s.Position(of.At))+":") + " " + printable(of.Message) + " " + s.Paint(Faint, "("+of.Check+")")
}

// Detail returns a site's source line, its chain of reasons and its remedy, as whole lines.
func (s *Stream) Detail(of site.Site) string {
	margin := strings.Repeat(" ", max(len(strconv.Itoa(of.At.Line)), 4)+1)
	text := s.excerpt(of, margin)
	for i, step := range of.Reasons {
		mark := "→"
		if i == 0 {
			mark = "·"
		}
		text += margin + s.Paint(Heading, mark) + " " + printable(step.Text) + s.elsewhere(step.At, of.At) + "\n"
	}
	if of.Verdict == site.Safe || of.Verdict == site.Unknown {
		return text
	}
	if of.Remedy != "" {
		text += margin + s.Paint(Good, "remedy:") + " " + printable(of.Remedy) + "\n"
	}
	if of.Fix != nil && !of.Ignored {
		text += margin + s.Paint(Good, "-fix:") + " " + printable(of.Fix.Message) + "\n"
	}
	return text
}

// excerpt returns the first line of a site with a caret under it.
func (s *Stream) excerpt(of site.Site, margin string) string {
	at := of.At
	line := s.files.Line(at.File, at.Line)
	code := strings.TrimSpace(line)
	if code == "" {
		return ""
	}
	width := func(prefix string) int { return uniseg.StringWidth(printable(strings.TrimLeft(prefix, " \t"))) }
	from, to := width(s.files.Before(at.File, at.Line, at.Column)), width(code)
	if at.EndLine == at.Line && at.EndColumn > 0 {
		to = width(s.files.Before(at.File, at.Line, at.EndColumn))
	}
	tone := cmp.Or(map[site.Verdict]Tone{site.Safe: Good, site.Unknown: Unsure}[of.Verdict], Bad)
	return s.Paint(Faint, fmt.Sprintf("%*d │", len(margin)-1, at.Line)) + " " + printable(code) + "\n" +
		s.Paint(Faint, margin+"│") + " " + strings.Repeat(" ", from) + s.Paint(tone, "^"+strings.Repeat("~", max(to-from-1, 0))) + "\n"
}

// elsewhere names the place of a reason, unless that is the line shown.
func (s *Stream) elsewhere(at, shown site.Span) string {
	switch {
	case !at.IsValid() || at.File == shown.File && at.Line == shown.Line:
		return ""
	case at.File == shown.File:
		return s.Paint(Faint, fmt.Sprintf(" (line %d)", at.Line))
	}
	return s.Paint(Faint, fmt.Sprintf(" (%s:%d)", printable(s.Path(at.File)), at.Line))
}

// printable keeps the user's text from breaking a line or steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
