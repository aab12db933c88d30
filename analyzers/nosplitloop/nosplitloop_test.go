package nosplitloop_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/nosplitloop"
)

var fixtures, _ = filepath.Abs("../../testdata/src/nosplitloop")

func TestFindings(t *testing.T) { analysistest.Run(t, fixtures, nosplitloop.Analyzer, ".") }
