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

// Report gives a driver the findings and the problems as diagnostics.
func (r *Result) Report(pass *analysis.Pass) {
	for _, s := range r.Sites {
		if s.IsFinding() {
			pass.Report(s.Diagnostic())
		}
	}
	for _, problem := range r.Problems {
		pass.Report(analysis.Diagnostic{Pos: problem.At.Pos(), Message: problem.Message})
	}
}
