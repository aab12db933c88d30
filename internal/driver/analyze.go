package driver

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/site"
)

// withRequirements returns the analyzers and all that they require, each after its requirements.
func withRequirements(analyzers []*analysis.Analyzer) []*analysis.Analyzer {
	var order []*analysis.Analyzer
	var add func([]*analysis.Analyzer)
	add = func(analyzers []*analysis.Analyzer) {
		for _, a := range analyzers {
			if !slices.Contains(order, a) {
				add(a.Requires)
				order = append(order, a)
			}
		}
	}
	add(analyzers)
	return order
}

// runAnalyzers runs analyzers in order. One that fails stops only those that
// require it, and is a problem unless the package is known to be unsound.
func (u *unit) runAnalyzers(analyzers []*analysis.Analyzer) {
	u.facts = map[factKey]analysis.Fact{}
	results := map[*analysis.Analyzer]any{}
	for _, a := range analyzers {
		if slices.ContainsFunc(a.Requires, func(required *analysis.Analyzer) bool { _, ok := results[required]; return !ok }) {
			continue
		}
		result, err := runPass(u.newPass(a, results))
		if err != nil {
			u.failed(a, err)
			continue
		}
		results[a] = result
		if found, ok := result.(*site.Result); ok && found != nil && slices.Contains(u.run.Analyzers, a) {
			u.collect(found)
		}
	}
}

func (u *unit) failed(a *analysis.Analyzer, err error) {
	problem := site.Problem{Message: fmt.Sprintf("%s failed on %s: %v", a.Name, u.Path, err)}
	switch {
	case !u.sound:
	case slices.Contains(u.run.factPasses, a):
		u.problems = append(u.problems, problem)
	default:
		u.checked.Problems = append(u.checked.Problems, problem)
	}
}

func (u *unit) collect(found *site.Result) {
	u.checked.Problems = append(u.checked.Problems, found.Problems...)
	for _, s := range found.Sites {
		if u.run.AllSites || s.IsFinding() {
			u.checked.Sites = append(u.checked.Sites, s)
		}
	}
}

func (u *unit) newPass(a *analysis.Analyzer, results map[*analysis.Analyzer]any) *analysis.Pass {
	pass := &analysis.Pass{
		Analyzer: a, Fset: u.fset, Files: u.files, OtherFiles: u.AsmFiles, Module: u.Module,
		Pkg: u.pkg, TypesInfo: u.info, TypesSizes: u.run.sizes,
		ResultOf: map[*analysis.Analyzer]any{},
		Report:   func(analysis.Diagnostic) {}, // the sites say more
		ReadFile: u.readFile,
	}
	for _, required := range a.Requires {
		pass.ResultOf[required] = results[required]
	}
	u.provideFacts(pass)
	return pass
}

func runPass(pass *analysis.Pass) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return pass.Analyzer.Run(pass)
}
