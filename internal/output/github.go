package output

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"gmplint.example/gmplint/analyzers/site"
)

// Escaped like this, the user's text cannot end a workflow command or start another.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes a workflow command for each finding, which GitHub Actions shows
// as an annotation. The text repeats the position, because a step gets only a few
// annotations, and its log shows nothing but the text.
func GitHub(s *Stream, findings []site.Site) error {
	for _, finding := range findings {
		at := finding.At
		place := fmt.Sprintf("file=%s,line=%d", githubProperty.Replace(filepath.ToSlash(s.Path(at.File))), at.Line)
		if at.Column > 0 {
			place += fmt.Sprintf(",col=%d", utf8.RuneCountInString(s.files.Before(at.File, at.Line, at.Column))+1)
		}
		lines := []string{filepath.ToSlash(s.Position(at)) + ": " + finding.Message + " (" + finding.Check + ")"}
		for _, step := range finding.Reasons {
			lines = append(lines, "- "+step.Text)
		}
		if finding.Remedy != "" {
			lines = append(lines, "Remedy: "+finding.Remedy)
		}
		_, err := fmt.Fprintf(s, "::error %s,title=gmplint (%s)::%s\n", place, finding.Check, githubMessage.Replace(strings.Join(lines, "\n")))
		if err != nil {
			return err
		}
	}
	return nil
}
