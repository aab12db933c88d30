package goroutineleak_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/goroutineleak"
)

var fixtures, _ = filepath.Abs("../../testdata/src/goroutineleak")

func TestFindings(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, fixtures, goroutineleak.Analyzer, ".", "./commands")
}
