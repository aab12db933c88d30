package accuracy_test

import (
	"os"
	"path/filepath"
	"testing"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/internal/driver"
)

// lint runs every check, with a cache in the given folder.
func lint(tb testing.TB, cache string, cfg driver.Config) *driver.Outcome {
	tb.Helper()
	cfg.Env = append(os.Environ(), "GMPLINT_CACHE="+cache, "GOWORK=", "GOPROXY=off")
	for _, check := range analyzers.All {
		cfg.Analyzers = append(cfg.Analyzers, check.Analyzer)
	}
	out, err := driver.Run(tb.Context(), cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

// tempDir returns a folder under the name that findings in it will have.
func tempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

func writeFile(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		tb.Fatal(err)
	}
}
