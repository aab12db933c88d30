package threadhog_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/threadhog"
)

func Test(t *testing.T) {
	dir, err := filepath.Abs("../../testdata/src/threadhog")
	if err != nil {
		t.Fatal(err)
	}
	analysistest.Run(t, dir, threadhog.Analyzer, ".")
}
