package golist

import (
	"context"
	"path/filepath"
	"slices"

	"gmplint.example/gmplint/analyzers/site"
)

// runCgo replaces the files that import "C" by cgo's output, in the packages
// that are reported on or are the user's own. Dependencies do without, because
// go would compile all their C as well.
func (q *Query) runCgo(ctx context.Context, b *builder) error {
	variants := map[string][]int{}
	var patterns []string
	for i, pkg := range b.graph.Packages {
		if pkg.FakeC && pkg.Problem == nil && (pkg.Root || !pkg.Foreign() || slices.Contains(q.Cgo, pkg.Path)) {
			if variants[pkg.Path] == nil {
				patterns = append(patterns, pkg.Path)
			}
			variants[pkg.Path] = append(variants[pkg.Path], i)
		}
	}
	if variants["command-line-arguments"] != nil {
		patterns = q.Patterns
	}
	if len(patterns) == 0 {
		return nil
	}
	// With -trimpath, go reuses the output for a copy in another folder, whose name is in its //line directives.
	list, err := q.list(ctx, patterns, "-compiled", "-trimpath=false")
	if err != nil {
		return err
	}
	for _, compiled := range list {
		// cgo's output lies in the build cache; go names the other files relative to their folder.
		generated := slices.DeleteFunc(compiled.CompiledGoFiles, func(name string) bool { return !filepath.IsAbs(name) })
		for _, i := range variants[compiled.ImportPath] {
			pkg, source := b.graph.Packages[i], b.source[i]
			pkg.GoFiles, pkg.AsmFiles, pkg.FakeC = source.absolute(source.GoFiles, generated), nil, false
			if pkg.Problem = compiled.problem(q.Dir); pkg.Problem == nil && len(generated) == 0 {
				pkg.Problem = &site.Problem{Message: pkg.Path + ": go did not run cgo on it; go build says why"}
			}
		}
	}
	return nil
}
