package driver

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// A package with tests is in the graph twice: with them, for its findings, and without, for
// its importers. Test files change no fact of the rest, so one analysis serves both.

// pairVariants makes each package wait for its test variant, and be processed with that.
// Where the tests of two packages import each other's package, only the larger one can.
func pairVariants(nodes []*node) {
	var variants []*node
	plain := map[string]*node{}
	for _, n := range nodes {
		if n.Root && n.Problem == nil {
			variants = append(variants, n)
		} else if n.imported && n.Original < 0 && n.Problem == nil && !n.trimmed() {
			plain[n.Path] = n
		}
	}
	slices.SortStableFunc(variants, func(a, b *node) int { return cmp.Compare(len(b.GoFiles), len(a.GoFiles)) })
	for _, variant := range variants {
		p := plain[variant.Path]
		if p == nil || slices.ContainsFunc(p.below, func(index int) bool { return !slices.Contains(variant.below, index) }) {
			continue
		}
		if !leadsTo(nodes, variant, p, make([]bool, len(nodes))) {
			variant.plain, p.variant, p.below = p, variant, append(p.below, variant.index)
		}
	}
}

func leadsTo(nodes []*node, from, to *node, seen []bool) bool {
	if seen[from.index] {
		return false
	}
	seen[from.index] = true
	return from == to || slices.ContainsFunc(from.below, func(index int) bool { return leadsTo(nodes, nodes[index], to, seen) })
}

// borrowFiles spares a package the parsing of what its test variant has parsed.
func (u *unit) borrowFiles(variant *unit) {
	u.fset = variant.fset
	u.files = slices.DeleteFunc(slices.Clone(variant.files), func(file *ast.File) bool {
		return !slices.Contains(u.GoFiles, u.fset.File(file.FileStart).Name())
	})
}

// borrowFacts checks the declarations alone, and gives them the facts that they have in the variant.
// It reports whether they stand without the test files.
func (u *unit) borrowFacts(variant *unit) bool {
	defs := map[*ast.Ident]types.Object{}
	config := u.config()
	config.IgnoreFuncBodies = true
	if u.pkg, _ = config.Check(u.Path, u.fset, u.files, &types.Info{Defs: defs}); len(u.typeErrors) > 0 {
		u.typeErrors = nil
		return false
	}
	declared := make(map[token.Pos]types.Object, len(defs))
	for name, obj := range defs {
		declared[name.Pos()] = obj
	}
	u.sound, u.facts = true, map[factKey]analysis.Fact{}
	for key, fact := range variant.facts {
		if key.object == nil {
			u.facts[key] = fact
		} else if obj := declared[key.object.Pos()]; obj != nil {
			u.facts[factKey{obj, key.kind}] = fact
		}
	}
	return true
}
