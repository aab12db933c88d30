package vet

import "golang.org/x/tools/go/analysis"

// factsOnly returns a stand-in for a check, with its name and flags, that runs
// only the passes with facts. When go vet asks for a dependency's facts,
// unitchecker would run the whole check and drop what it found.
func factsOnly(check *analysis.Analyzer) *analysis.Analyzer {
	standIn := *check
	standIn.Requires, standIn.ResultType = factPasses(check), nil
	standIn.Run = func(*analysis.Pass) (any, error) { return nil, nil }
	return &standIn
}

func factPasses(a *analysis.Analyzer) []*analysis.Analyzer {
	if len(a.FactTypes) > 0 {
		return []*analysis.Analyzer{a}
	}
	var passes []*analysis.Analyzer
	for _, required := range a.Requires {
		passes = append(passes, factPasses(required)...)
	}
	return passes
}
