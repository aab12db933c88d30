package plugin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/passes/target"
)

// targetOf asks the go command, because the environment lacks what go env -w set.
func targetOf(setting string) (target.Target, error) {
	out, err := exec.Command("go", append([]string{"env", "-json"}, target.Variables()...)...).Output()
	var env map[string]string
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		return target.Target{}, fmt.Errorf("go env gave no target: %w", err)
	}
	t := target.From(func(name string) string { return env[name] })
	err = t.Set(cmp.Or(setting, t.String()))
	return t, err
}

// keyed keeps golangci-lint from replaying results whose other inputs have changed.
// Its cache knows only Go files, but files facts under their analyzer's name,
// and issues under the names of all that it was given.
func (l linter) keyed(root *analysis.Analyzer) []*analysis.Analyzer {
	root = target.Bind(l.target, root)[0]
	suffix := fmt.Sprintf("_%.8x", store.NewHasher().Text(l.target.Key()).Digest(l.survey.Build).Sum())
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
		Name: fmt.Sprintf("%s%s_%.8x", name, suffix, l.survey.Settings),
		Doc:  "put the other inputs into the key of golangci-lint's cache",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}
	return []*analysis.Analyzer{root, marker}
}
