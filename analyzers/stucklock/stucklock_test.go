package stucklock_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/stucklock"
)

var fixtures, _ = filepath.Abs("../../testdata/src/stucklock")

func TestFindings(t *testing.T) { analysistest.Run(t, fixtures, stucklock.Analyzer, ".") }
