package tightloop_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/tightloop"
	"gmplint.example/gmplint/passes/target"
)

var fixtures, _ = filepath.Abs("../../testdata/src/tightloop")

func TestFindings(t *testing.T) { analysistest.Run(t, fixtures, tightloop.Analyzer, ".") }

func TestFixes(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, fixtures, tightloop.Analyzer, "./fixes/...")
}

func TestAll(t *testing.T) {
	flags := &tightloop.Analyzer.Flags
	if err := flags.Set("all", "true"); err != nil {
		t.Fatal(err)
	}
	defer flags.Set("all", "false")
	analysistest.Run(t, fixtures, tightloop.Analyzer, "./audit")
}

func TestTargets(t *testing.T) {
	for pattern, platform := range map[string]string{"./wasm": "js/wasm", "./plan9": "plan9/amd64"} {
		var to target.Target
		if err := to.Set(platform); err != nil {
			t.Fatal(err)
		}
		t.Setenv("GOOS", to.GOOS)
		t.Setenv("GOARCH", to.GOARCH)
		analysistest.Run(t, fixtures, tightloop.Analyzer, pattern)
	}
}
