package races

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"gmplint.example/gmplint/internal/repro/trial"
)

// A report is one of the race detector's.
type report struct {
	accesses [2]access
	creators []trial.Frame // the stacks that started the two goroutines
}

type access struct {
	kind  string // such as "write" or "previous read"
	stack []trial.Frame
}

var accessHeader = regexp.MustCompile(`^([A-Za-z ]+) at 0x[0-9a-f]+ by `)

// parseReports reads the format of the race runtime, Go 1.21 to 1.27.
func parseReports(output string) (reports []report) {
	for _, text := range strings.Split(output, "WARNING: DATA RACE\n")[1:] {
		text, _, _ = strings.Cut(text, "==================")
		var r report
		count := 0
		for block := range strings.SplitSeq(text, "\n\n") {
			stack := trial.ParseStack(strings.NewReplacer("\n      ", "\n\t", "\n  ", "\n").Replace(block))
			if m := accessHeader.FindStringSubmatch(block); m != nil && count < len(r.accesses) {
				r.accesses[count] = access{strings.ToLower(m[1]), stack}
				count++
			} else {
				r.creators = append(r.creators, stack...)
			}
		}
		if count == len(r.accesses) {
			reports = append(reports, r)
		}
	}
	return reports
}

// symptom returns a regular expression for a report whose two stacks pass through two lines, in either order.
func symptom(lines [2]trial.Frame) string {
	stack := func(f trial.Frame) string {
		return fmt.Sprintf(`.* by .*\n(?:  .*\n)* .*/%s:%d\b.*\n(?:  .*\n)*\n`, regexp.QuoteMeta(path.Base(f.File)), f.Line)
	}
	return fmt.Sprintf(`DATA RACE\n(?:%[1]s%[2]s|%[2]s%[1]s)`, stack(lines[0]), stack(lines[1]))
}
