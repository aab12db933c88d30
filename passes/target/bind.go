package target

import "golang.org/x/tools/go/analysis"

// Bind returns copies of the analyzers, and of all that they require, that work
// for t whatever the environment says. The copies share their flags with the originals.
func Bind(t Target, analyzers ...*analysis.Analyzer) []*analysis.Analyzer {
	copies := map[*analysis.Analyzer]*analysis.Analyzer{}
	var bind func([]*analysis.Analyzer) []*analysis.Analyzer
	bind = func(originals []*analysis.Analyzer) (bound []*analysis.Analyzer) {
		for _, original := range originals {
			if copies[original] == nil {
				a := *original
				copies[original], a.Requires = &a, bind(original.Requires)
				a.Run = func(pass *analysis.Pass) (any, error) {
					if original == Analyzer {
						return t, nil
					}
					// The original looks its inputs up under the originals that it requires.
					for i, required := range original.Requires {
						pass.ResultOf[required] = pass.ResultOf[a.Requires[i]]
					}
					return original.Run(pass)
				}
			}
			bound = append(bound, copies[original])
		}
		return bound
	}
	return bind(analyzers)
}
