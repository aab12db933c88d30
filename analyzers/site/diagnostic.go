package site

import "golang.org/x/tools/go/analysis"

// Diagnostic returns the site in the form that go/analysis drivers take. It is
// meaningful only in the process that made the site.
func (s *Site) Diagnostic() analysis.Diagnostic {
	// go vet prints no analyzer name, so the message carries it.
	d := analysis.Diagnostic{Pos: s.At.Pos(), End: s.At.End(), Message: s.Message + " (" + s.Check + ")"}
	for _, reason := range s.Reasons {
		if reason.At.Pos().IsValid() {
			d.Related = append(d.Related, analysis.RelatedInformation{Pos: reason.At.Pos(), End: reason.At.End(), Message: reason.Text})
		}
	}
	if s.Fix != nil {
		fix := analysis.SuggestedFix{Message: s.Fix.Message}
		for _, edit := range s.Fix.Edits {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: edit.At.Pos(), End: edit.At.End(), NewText: []byte(edit.NewText)})
		}
		d.SuggestedFixes = []analysis.SuggestedFix{fix}
	}
	return d
}
