// Package report is the one way in which a check emits its sites.
package report

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sort"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/internal/premise"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

// ResultType is the result type of every check.
var ResultType = reflect.TypeFor[*site.Result]()

// Requires returns a check's own requirements together with those that every check has.
func Requires(passes ...*analysis.Analyzer) []*analysis.Analyzer {
	return slices.Concat(passes, []*analysis.Analyzer{contain.Analyzer, ssaindex.Analyzer, target.Analyzer})
}

// A Reporter collects the sites of one check on one package.
type Reporter struct {
	pass    *analysis.Pass
	result  site.Result
	sources map[*ast.File]*source
	code    *premise.Code
}

// New returns a reporter for the check that pass runs.
func New(pass *analysis.Pass) *Reporter {
	return &Reporter{pass: pass, sources: map[*ast.File]*source{}}
}

// Span returns the extent of a node.
func (r *Reporter) Span(node analysis.Range) site.Span { return r.Between(node.Pos(), node.End()) }

// Between returns the span from pos to end.
func (r *Reporter) Between(pos, end token.Pos) site.Span {
	return site.NewSpan(r.pass.Fset, pos, end)
}

// Add records a site, filling in its check, package and function.
func (r *Reporter) Add(s site.Site) {
	s.Check = r.pass.Analyzer.Name
	s.Package = r.pass.Pkg.Path()
	s.Func = r.enclosing(s.At.Pos())
	r.result.Sites = append(r.result.Sites, s)
}

// AddRepeat records a hazard that the finding at another site stands for, and why that does.
func (r *Reporter) AddRepeat(s site.Site, finding site.Span, why string) {
	s.Verdict, s.Remedy, s.Reasons = site.Unknown, "", append(s.Reasons, site.Reason{At: finding, Text: "the finding is at " + why})
	r.Add(s)
}

// Finish emits the findings as diagnostics and returns the check's result.
func (r *Reporter) Finish() *site.Result {
	r.suppressAll()
	slices.SortStableFunc(r.result.Sites, func(a, b site.Site) int { return int(a.At.Pos() - b.At.Pos()) })
	for _, failure := range contain.Of(r.pass).Drain() {
		message := fmt.Sprintf("gmplint skipped %s: %s", r.enclosing(failure.Pos), failure.Reason)
		r.result.Problems = append(r.result.Problems, site.Problem{At: r.Between(failure.Pos, failure.Pos), Message: message})
	}
	r.result.Report(r.pass)
	return &r.result
}

func (r *Reporter) suppressAll() {
	byFile := map[*token.File][]*site.Site{}
	for i, s := range r.result.Sites {
		file := r.pass.Fset.File(s.At.Pos())
		byFile[file] = append(byFile[file], &r.result.Sites[i])
	}
	var faults []site.Site
	for _, file := range r.pass.Files {
		faults = append(faults, r.suppress(file, byFile[r.pass.Fset.File(file.FileStart)])...)
	}
	for _, fault := range faults {
		r.Add(fault)
	}
}

// File returns the file of the package that holds pos, or nil.
func (r *Reporter) File(pos token.Pos) *ast.File { return ssaindex.SyntaxOf(r.pass).File(pos) }

// enclosing names the top-level declaration that holds pos.
func (r *Reporter) enclosing(pos token.Pos) string {
	file := r.File(pos)
	if file == nil {
		return ""
	}
	i := sort.Search(len(file.Decls), func(i int) bool { return file.Decls[i].End() >= pos })
	if i == len(file.Decls) {
		return ""
	}
	switch decl := file.Decls[i].(type) {
	case *ast.FuncDecl:
		return receiverPrefix(r.pass.TypesInfo.Defs[decl.Name]) + decl.Name.Name
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if value, ok := spec.(*ast.ValueSpec); ok && pos <= value.End() {
				return value.Names[0].Name
			}
		}
	}
	return ""
}

func receiverPrefix(obj types.Object) string {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return ""
	}
	recv := types.Unalias(fn.Signature().Recv().Type())
	if pointer, ok := recv.(*types.Pointer); ok {
		recv = types.Unalias(pointer.Elem())
	}
	if named, ok := recv.(*types.Named); ok {
		return named.Obj().Name() + "."
	}
	return ""
}
