package sharedwrite_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/sharedwrite"
)

var fixtures, _ = filepath.Abs("../../testdata/src/sharedwrite")

func TestFindings(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, fixtures, sharedwrite.Analyzer, ".")
}
