package gcstall_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/analyzers/gcstall"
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
	analysistest.Run(t, dir, gcstall.Analyzer, ".")
}
