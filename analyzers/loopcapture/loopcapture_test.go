package loopcapture_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/loopcapture"
)

func module(t *testing.T, name string) string {
	dir, err := filepath.Abs(filepath.Join("../../testdata/src/loopcapture", name))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFindings(t *testing.T) {
	for _, name := range []string{"go121", "go126"} {
		t.Run(name, func(t *testing.T) { analysistest.Run(t, module(t, name), loopcapture.Analyzer, ".") })
	}
}

func TestFixes(t *testing.T) {
	for name, pattern := range map[string]string{"go116": ".", "go121": "./fixes", "go126": "./fixes"} {
		t.Run(name, func(t *testing.T) {
			analysistest.RunWithSuggestedFixes(t, module(t, name), loopcapture.Analyzer, pattern)
		})
	}
}
