package plugin

import (
	"cmp"
	"fmt"
	"go/version"
	"os/exec"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/target"
)

// setTarget asks the go command, because the environment lacks what go env -w set.
func setTarget(setting string) error {
	out, err := exec.Command("go", "env", "GOOS", "GOARCH", "GOVERSION").Output()
	env := strings.Fields(string(out))
	if err != nil || len(env) < 3 {
		return fmt.Errorf("go env gave no target: %v", err)
	}
	target.Current.Toolchain = cmp.Or(version.Lang(env[2]), target.Current.Toolchain)
	return target.Current.Set(cmp.Or(setting, env[0]+"/"+env[1]))
}

// keyedByTarget keeps golangci-lint from replaying the results of one target
// for another. Its cache knows nothing of GOOS and GOARCH, but files facts under
// their analyzer's name, and issues under the names of all that it was given.
func keyedByTarget(root *analysis.Analyzer) []*analysis.Analyzer {
	t := target.Current
	suffix := "_" + t.GOOS + "_" + t.GOARCH + "_" + strings.ReplaceAll(t.Toolchain, ".", "_")
	seen := map[*analysis.Analyzer]bool{}
	var rename func(*analysis.Analyzer)
	rename = func(a *analysis.Analyzer) {
		if seen[a] {
			return
		}
		seen[a] = true
		if len(a.FactTypes) > 0 && !strings.HasSuffix(a.Name, suffix) {
			a.Name += suffix
		}
		for _, required := range a.Requires {
			rename(required)
		}
	}
	rename(root)
	marker := &analysis.Analyzer{
		Name: name + suffix,
		Doc:  "put the target into the key of golangci-lint's cache",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}
	return []*analysis.Analyzer{root, marker}
}
