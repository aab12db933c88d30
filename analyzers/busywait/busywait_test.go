package busywait_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/busywait"
)

var fixtures, _ = filepath.Abs("../../testdata/src/busywait")

func TestFindings(t *testing.T) { analysistest.Run(t, fixtures, busywait.Analyzer, ".", "./exit") }

func TestFixes(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, fixtures, busywait.Analyzer, "./fixes")
}
