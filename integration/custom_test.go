// Package integration tests gmplint against programs and data that the main
// module should not depend on.
package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestCustomBuild follows docs/golangci-lint.md with the example files. The
// clone that "golangci-lint custom" makes is redirected to the module cache's copy.
func TestCustomBuild(t *testing.T) {
	work := t.TempDir()
	upstream, user := filepath.Join(work, "upstream"), filepath.Join(work, "user")
	check(t, os.CopyFS(filepath.Join(work, "gmplint"), os.DirFS(".."))) // the builder refuses a link
	check(t, os.CopyFS(user, os.DirFS("../docs/examples")))
	check(t, os.CopyFS(user, os.DirFS("../testdata/example")))
	run(t, user, "go", "mod", "init", "user")

	const golangci = "github.com/golangci/golangci-lint"
	version, source, _ := strings.Cut(run(t, ".", "go", "list", "-m", "-f={{.Version}} {{.Dir}}", golangci+"/v2"), " ")
	check(t, os.CopyFS(upstream, os.DirFS(source)))
	run(t, upstream, "git", "init", "-q")
	run(t, upstream, "git", "add", "-Af")
	run(t, upstream, "git", "-c", "user.name=test", "-c", "user.email=test@gmplint.example", "commit", "-qm", version)
	run(t, upstream, "git", "tag", version)

	builder := filepath.Join(work, "golangci-lint")
	run(t, ".", "go", "build", "-o", builder, "./golangci-gmplint")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+upstream+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://"+golangci+".git")
	t.Setenv("GOLANGCI_LINT_CACHE", t.TempDir())
	run(t, user, builder, "custom")

	issues := run(t, user, filepath.Join(user, "custom-gcl"), "run", "--issues-exit-code=0")
	for _, name := range []string{"tightloop", "nosplitloop", "loopcapture", "unawaited"} {
		if strings.Count(issues, ": "+name+": ") != 1 {
			t.Errorf("want one issue of %s in\n%s", name, issues)
		}
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
