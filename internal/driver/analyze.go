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

// An action is the run of one analyzer on one package.
type action struct {
	done    chan struct{}
	skipped bool // something that it requires failed
	result  any
	err     error
}

// runAnalyzers runs each analyzer as soon as those that it requires are done,
// which shortens the wait for one large package. One that fails stops only those
// that require it, and is a problem unless the package is known to be unsound.
func (u *unit) runAnalyzers(analyzers []*analysis.Analyzer) {
	u.facts = map[factKey]analysis.Fact{}
	actions := map[*analysis.Analyzer]*action{}
	for _, a := range analyzers {
		actions[a] = &action{done: make(chan struct{})}
	}
	for _, a := range analyzers {
		go func() {
			if slices.Contains(u.run.Analyzers, a) {
				u.idleErrors() // a fix reads the scopes that they add
			}
			actions[a].run(u.newPass(a), actions)
		}()
	}
	for _, a := range analyzers {
		act := actions[a]
		if <-act.done; act.err != nil {
			u.failed(a, act.err)
		} else if found, ok := act.result.(*site.Result); ok && found != nil && slices.Contains(u.run.Analyzers, a) {
			u.collect(found)
		}
	}
}

func (act *action) run(pass *analysis.Pass, actions map[*analysis.Analyzer]*action) {
	defer close(act.done)
	defer func() {
		if cause := recover(); cause != nil {
			act.err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	for _, a := range pass.Analyzer.Requires {
		required := actions[a]
		if <-required.done; required.skipped || required.err != nil {
			act.skipped = true
			return
		}
		pass.ResultOf[a] = required.result
	}
	act.result, act.err = pass.Analyzer.Run(pass)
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

func (u *unit) newPass(a *analysis.Analyzer) *analysis.Pass {
	pass := &analysis.Pass{
		Analyzer: u.run.options[u.Package].Apply(a), Fset: u.fset, Files: u.files, OtherFiles: u.AsmFiles, Module: u.Module,
		Pkg: u.pkg, TypesInfo: u.info, TypesSizes: u.run.sizes,
		ResultOf: map[*analysis.Analyzer]any{},
		Report:   func(analysis.Diagnostic) {}, // the sites say more
		ReadFile: u.readFile,
	}
	u.provideFacts(pass)
	return pass
}
