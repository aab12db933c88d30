package gcstall_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/gcstall"
	"gmplint.example/gmplint/analyzers/site"
)

func Test(t *testing.T) {
	dir, err := filepath.Abs("../../testdata/src/gcstall")
	if err != nil {
		t.Fatal(err)
	}
	// The fixtures' assembly is for one architecture.
	t.Setenv("GOOS", "linux")
	t.Setenv("GOARCH", "amd64")
	t.Setenv("CGO_ENABLED", "0")
	// The fixtures mark each call with a large operand, of which only the first for each routine is a finding.
	analysistest.Run(t, dir, &analysis.Analyzer{
		Name: "large", Doc: "report every stall", Requires: []*analysis.Analyzer{gcstall.Analyzer},
		Run: func(pass *analysis.Pass) (any, error) {
			findings := map[string]int{}
			for _, s := range pass.ResultOf[gcstall.Analyzer].(*site.Result).Sites {
				if !strings.Contains(s.Message, "stalls every goroutine") {
					continue
				}
				n := findings[s.Subject]
				if s.Verdict == site.Hazard {
					n++
				}
				findings[s.Subject] = n
				if !s.Ignored {
					pass.Reportf(s.At.Pos(), "%s ", s.Message)
				}
			}
			for subject, n := range findings {
				if n != 1 {
					t.Errorf("%s has %d findings", subject, n)
				}
			}
			return nil, nil
		},
	}, ".")
}
