package repro

import (
	"fmt"
	"go/format"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gmplint.example/gmplint/internal/repro/lab"
)

// advice says what was tried on a site that has no verdict, and what would settle it.
func advice(s *lab.Subject) []lab.Section {
	const limit = 6
	if len(s.Attempts) == 0 || s.Command != nil {
		return nil
	}
	tried := lab.Section{Title: "what was tried"}
	for _, a := range s.Attempts[:min(len(s.Attempts), limit)] {
		if a.Reached {
			tried.Lines = append(tried.Lines, fmt.Sprintf("%s: %s", a.Entry.Description, a.Outcome))
		} else {
			tried.Lines = append(tried.Lines, fmt.Sprintf("%s, which %s", a.Entry.Description, a.Outcome))
		}
	}
	if more := len(s.Attempts) - limit; more > 0 {
		tried.Lines = append(tried.Lines, fmt.Sprintf("and %d more", more))
	}
	return []lab.Section{tried, settling(s)}
}

// settling prefers a command that runs the user's own code with what the sandbox lacks, and else drafts a test.
func settling(s *lab.Subject) lab.Section {
	// The report shortens the path only if it is written out whole.
	position := shellquote.Join(fmt.Sprintf("%s:%d", s.Site.At.File, s.Site.At.Line))
	rerun := func(command ...string) string {
		return fmt.Sprintf("gmplint repro -run=%s %s", shellquote.Join(shellquote.Join(command...)), position)
	}
	first := func(wanted func(lab.Attempt) bool) (lab.Attempt, bool) {
		if i := slices.IndexFunc(s.Attempts, wanted); i >= 0 {
			return s.Attempts[i], true
		}
		return lab.Attempt{}, false
	}
	if a, ok := first(func(a lab.Attempt) bool { return a.Entry.Main }); ok {
		return lab.Section{Title: "to settle it, add the arguments that lead there; this has no sandbox", Lines: []string{rerun("go", "run", a.Host.Package.ImportPath)}}
	}
	if a, ok := first(func(a lab.Attempt) bool { return !a.Entry.Real }); ok {
		draft, _ := format.Source(fmt.Appendf(nil, "func TestSite(t *testing.T) {\n%s\n}", a.Entry.Body))
		return lab.Section{
			Title: "to settle it, give this test the values that your program would, add it to the package, and run gmplint repro again",
			Lines: strings.Split(strings.ReplaceAll(strings.TrimSpace(string(draft)), "\t", "    "), "\n"),
		}
	}
	return lab.Section{Title: "to settle it, run a test that leads there; this has no sandbox", Lines: []string{rerun("go", "test", s.Attempts[0].Host.Package.ImportPath)}}
}
