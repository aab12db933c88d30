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

// targetOf asks the go command, because the environment lacks what go env -w set.
func targetOf(setting string) (target.Target, error) {
	out, err := exec.Command("go", "env", "GOOS", "GOARCH", "GOVERSION").Output()
	env := strings.Fields(string(out))
	if err != nil || len(env) < 3 {
		return target.Target{}, fmt.Errorf("go env gave no target: %v", err)
	}
	t := target.FromEnvironment()
	t.Toolchain = cmp.Or(version.Lang(env[2]), t.Toolchain)
	err = t.Set(cmp.Or(setting, env[0]+"/"+env[1]))
	return t, err
}

// keyedByTarget keeps golangci-lint from replaying the results of one target
// for another. Its cache knows nothing of GOOS and GOARCH, but files facts under
// their analyzer's name, and issues under the names of all that it was given.
func keyedByTarget(t target.Target, root *analysis.Analyzer) []*analysis.Analyzer {
	root = target.Bind(t, root)[0]
	suffix := "_" + t.GOOS + "_" + t.GOARCH + "_" + strings.ReplaceAll(t.Toolchain, ".", "_")
	seen := map[*analysis.Analyzer]bool{}
	var rename func(*analysis.Analyzer)
	rename = func(a *analysis.Analyzer) {
		if seen[a] {
			return
		}
		seen[a] = true
		if len(a.FactTypes) > 0 {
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
