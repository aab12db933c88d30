package driver

import (
	"context"
	"fmt"
	"go/types"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers"
	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver/golist"
	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/passes/target"
)

// A run lints one graph of packages.
type run struct {
	Config
	graph   *golist.Graph
	sizes   types.Sizes
	options map[*golist.Package]analyzers.Options

	// What runs on a package that is reported on, and on one that is not, each after its requirements.
	checks, factPasses []*analysis.Analyzer
	// What, besides a package and its imports, decides its findings and its summary.
	findingsSalt, summarySalt store.Digest

	cache  *store.Store
	shared sync.Map // store.Digest to what the variants of a package have in common
	// unsteady is set once a file turns out not to be what its cache key says.
	unsteady atomic.Bool
}

// A node is a package during a run.
type node struct {
	*golist.Package
	index    int          // in the graph
	imports  []dependency // once it is planned, only those that it needs
	below    []int        // all its imports, its original, and the variant that it is processed with
	imported bool         // it is below another
	// editable is set for code that the user works on. Its results depend on
	// just the imported names that it mentions, not on whole packages.
	editable bool

	// A package and its test variant, if they are processed together.
	plain, variant *node

	unit     *unit // from when it is planned until it is processed
	findings findings
	holed    bool // see [summary.Holed]
	export   *export
}

type dependency struct {
	*node
	spelling string // of its path in the importer's source
}

// trimmed reports whether the package is cut down to what importers can depend on.
func (n *node) trimmed() bool { return !n.Root && n.Foreign() }

// holedImport returns an import that has holes, or nil.
func (n *node) holedImport() *node {
	for _, dep := range n.imports {
		if dep.holed {
			return dep.node
		}
	}
	return nil
}

// findings are what one package adds to the outcome.
type findings struct {
	Outcome
	Blocked bool // it needs something that is missing from the types of an import
}

// A result is the outcome of a whole graph.
type result struct {
	Outcome Outcome
	NeedCgo []string // the dependencies whose C declarations turned out to be needed
}

func newRun(cfg Config, graph *golist.Graph, cache *store.Store) (*run, error) {
	t := graph.Target()
	t.Explains = cfg.AllSites
	options, err := cfg.choose(graph)
	if err != nil {
		return nil, err
	}
	cfg.Analyzers = target.Bind(t, cfg.Analyzers...)
	r := &run{Config: cfg, graph: graph, options: options, cache: cache, sizes: types.SizesFor("gc", t.GOARCH)}
	if r.sizes == nil {
		return nil, fmt.Errorf("unknown target %s: go tool dist list prints the known ones", t)
	}
	r.checks = withRequirements(cfg.Analyzers)
	r.factPasses = withRequirements(slices.DeleteFunc(slices.Clone(r.checks), func(a *analysis.Analyzer) bool { return len(a.FactTypes) == 0 }))
	r.summarySalt = saltOf(t, r.factPasses).Text("summary").Sum()
	r.findingsSalt = saltOf(t, r.checks).Text("findings").Text(names(cfg.Analyzers)...).Bool(cfg.AllSites).Sum()
	return r, nil
}

// choose drops the analyzers that no package of the graph needs, and returns each root's options.
func (cfg *Config) choose(graph *golist.Graph) (map[*golist.Package]analyzers.Options, error) {
	if cfg.Choose == nil {
		return nil, nil
	}
	options := map[*golist.Package]analyzers.Options{}
	var needed []*analysis.Analyzer
	for _, pkg := range graph.Packages {
		if pkg.Root && pkg.Dir != "" {
			checks, own, err := cfg.Choose(pkg.Dir, pkg.Sources)
			if err != nil {
				return nil, err
			}
			needed, options[pkg] = append(needed, checks...), own
		}
	}
	cfg.Analyzers = slices.DeleteFunc(slices.Clone(cfg.Analyzers), func(a *analysis.Analyzer) bool { return !slices.Contains(needed, a) })
	return options, nil
}

func (r *run) result(ctx context.Context) (*result, error) {
	key := r.graphKey()
	if cached := store.Get[result](r.cache, key); cached != nil {
		return cached, nil
	}
	nodes := newNodes(r.graph)
	if err := schedule(ctx, nodes, r.plan, r.process, r.Progress); err != nil {
		return nil, err
	}
	total := new(result)
	for _, n := range nodes {
		total.Outcome.add(&n.findings.Outcome)
		if n.findings.Blocked {
			total.blame(n)
		}
	}
	save(r, key, total)
	return total, nil
}

func newNodes(graph *golist.Graph) []*node {
	reported := map[string]bool{}
	for _, pkg := range graph.Packages {
		reported[pkg.Path] = reported[pkg.Path] || pkg.Root
	}
	nodes := make([]*node, len(graph.Packages))
	for i, pkg := range graph.Packages {
		nodes[i] = &node{Package: pkg, index: i, editable: reported[pkg.Path] || !pkg.Foreign()}
		for _, edge := range pkg.Imports {
			nodes[i].imports = append(nodes[i].imports, dependency{nodes[edge.Index], edge.Path})
			nodes[i].below = append(nodes[i].below, edge.Index)
		}
		if pkg.Original >= 0 {
			nodes[i].below = append(nodes[i].below, pkg.Original)
		}
		for _, index := range nodes[i].below {
			nodes[index].imported = true
		}
	}
	pairVariants(nodes)
	return nodes
}

// blame records why a blocked package could not be linted.
func (total *result) blame(blocked *node) {
	seen := map[*node]bool{}
	var findFakes func(*node)
	findFakes = func(n *node) {
		for _, dep := range n.imports {
			if dep.holed && !seen[dep.node] {
				seen[dep.node] = true
				if dep.FakeC {
					total.NeedCgo = append(total.NeedCgo, dep.Path)
				}
				findFakes(dep.node)
			}
		}
	}
	findFakes(blocked)
	if blocked.Root {
		total.Outcome.Problems = append(total.Outcome.Problems, site.Problem{
			Message: fmt.Sprintf("%s was not linted: it imports %s, which is missing or has errors", blocked.Path, blocked.holedImport().Path),
		})
	}
}

// plan takes from a node the imports that it does not need. In a large graph,
// half of the packages serve only code that trimming removes, and are never read.
func (r *run) plan(n *node) {
	n.unit = &unit{run: r, node: n}
	if n.trimmed() && n.Problem == nil {
		needed := n.unit.neededImports()
		n.imports = slices.DeleteFunc(n.imports, func(dep dependency) bool { return !slices.Contains(needed, dep.spelling) })
	}
}

// process gives a node its findings and its export, from the cache if it can.
func (r *run) process(n *node) {
	u := n.unit
	if n.unit = nil; n.export != nil {
		return // with its test variant
	}
	r.complete(u, nil)
	if n.plain != nil && u.sound && len(u.problems) == 0 {
		plain := &unit{run: r, node: n.plain}
		plain.borrowFiles(u)
		r.complete(plain, u)
	}
}

// complete does the work of [run.process]. It takes the facts from the test variant, if that is not nil.
func (r *run) complete(u, variant *unit) {
	n := u.node
	if n.Problem != nil {
		n.findings.Problems = []site.Problem{*n.Problem}
		n.adopt(&summary{Holed: true}, nil)
		return
	}
	u.visible = n.reach()
	inputs := u.key()
	findingsKey := store.NewHasher().Digest(r.findingsSalt, inputs).Text(r.options[n.Package].List()...).Sum()
	summaryKey := store.NewHasher().Digest(r.summarySalt, inputs).Sum()

	var found *findings
	var summed *summary
	if n.Root {
		found = store.Get[findings](r.cache, findingsKey)
	}
	if n.imported {
		summed = recall[summary](r, summaryKey)
	}
	needFindings, needSummary := n.Root && found == nil, n.imported && summed == nil
	if needFindings || needSummary && (variant == nil || !u.borrowFacts(variant)) {
		u.analyze(needFindings)
	}
	// The wording of a type error can depend on imported names that the key leaves out.
	lasting := len(u.typeErrors) == 0 || !n.editable
	if needFindings {
		if found = u.findings(); lasting {
			save(r, findingsKey, found)
		}
	}
	if needSummary {
		if summed = u.summarize(); lasting {
			keep(r, n, summaryKey, summed)
		}
	} else if n.imported {
		n.adopt(summed, u.visible)
	}
	if n.Root {
		n.findings = *found
	} else {
		n.findings = findings{Outcome{Problems: summed.Problems}, summed.Blocked}
	}
}

func save[T any](r *run, key store.Digest, value *T) {
	if !r.unsteady.Load() {
		store.Put(r.cache, key, value)
	}
}

// keep saves a value, and holds on to it if a test variant of n may ask for it.
func keep[T any](r *run, n *node, key store.Digest, value *T) {
	save(r, key, value)
	if n.editable {
		r.shared.Store(key, value)
	}
}

// recall returns a value that was kept, or nil.
func recall[T any](r *run, key store.Digest) *T {
	if value, ok := r.shared.Load(key); ok {
		return value.(*T)
	}
	return store.Get[T](r.cache, key)
}
