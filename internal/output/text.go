package output

import (
	"fmt"

	"gmplint.example/gmplint/analyzers/site"
)

// Text writes one line for each finding.
func Text(s *Stream, findings []site.Site) error {
	for _, finding := range findings {
		if _, err := fmt.Fprintln(s, s.Headline(finding)); err != nil {
			return err
		}
	}
	return nil
}

// Headline returns "path:line:col: message (check)".
func (s *Stream) Headline(at site.Site) string {
	return s.Paint(Strong, s.Position(at.At)+":") + " " + at.Message + " " + s.Paint(Faint, "("+at.Check+")")
}
