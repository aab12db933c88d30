package reach_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
)

// Real packages have more kinds of parameter and field than any fixture: every
// loop in them is treated as a wait on all that it mentions.
func TestGeneratedCallsAreValidGo(t *testing.T) {
	bench, err := lab.New(t.Context(), lab.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"bufio", "container/ring", "context", "internal/sync", "maps", "sync"} {
		t.Run(path, func(t *testing.T) {
			source, err := bench.Load(t.Context(), path, "")
			if err != nil {
				t.Fatal(err)
			}
			checker := newChecker(t, source)
			calls := 0
			for loop := range source.Root.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
				span := site.NewSpan(source.Fset, loop.Node().Pos(), loop.Node().End())
				subject := &lab.Subject{Lab: bench, Source: withoutTests(source), Site: site.Site{Stmt: span}}
				for _, hold := range []*reach.Hold{nil, {Loop: loop.Node(), Polled: []site.Span{span}, Closed: true}} {
					for host := range reach.Hosts(t.Context(), subject, reach.Options{Generate: true, Hold: hold}) {
						for _, entry := range host.Entries {
							calls++
							checker.check(t, entry)
						}
					}
				}
			}
			if calls == 0 {
				t.Error("no calls were generated")
			}
		})
	}
}

func withoutTests(source *lab.Source) *lab.Source {
	copied, listing := *source, *source.Listing
	listing.TestGoFiles, listing.XTestGoFiles = nil, nil
	copied.Listing = &listing
	return &copied
}

// A checker type-checks entries as if they were in a package.
type checker struct {
	source *lab.Source
	known  map[string]*types.Package
	seen   map[string]bool
}

func newChecker(t *testing.T, source *lab.Source) *checker {
	c := &checker{source, map[string]*types.Package{"unsafe": types.Unsafe}, map[string]bool{}}
	var add func(*types.Package)
	add = func(pkg *types.Package) {
		if c.known[pkg.Path()] == nil {
			c.known[pkg.Path()] = pkg
			for _, imported := range pkg.Imports() {
				add(imported)
			}
		}
	}
	add(source.Pkg.Types)
	others, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, "bytes", "runtime", "strings", "time", "errors")
	if err != nil {
		t.Fatal(err)
	}
	for _, pkg := range others {
		if source.Pkg.Imports[pkg.Types.Path()] == nil {
			c.known[pkg.Types.Path()] = pkg.Types
		}
	}
	return c
}

func (c *checker) Import(path string) (*types.Package, error) {
	if pkg := c.known[path]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("%s is not a dependency", path)
}

func (c *checker) check(t *testing.T, entry lab.Entry) {
	if c.seen[entry.Body] || t.Failed() {
		return
	}
	c.seen[entry.Body] = true
	var text strings.Builder
	fmt.Fprintln(&text, "package", c.source.Pkg.Name)
	for _, imported := range entry.Imports {
		fmt.Fprintln(&text, "import", imported)
	}
	fmt.Fprintf(&text, "func _() {\n%s\n}\n", entry.Body)
	file, err := parser.ParseFile(c.source.Fset, "entry.go", text.String(), 0)
	if err == nil {
		err = types.NewChecker(&types.Config{Importer: c}, c.source.Fset, c.source.Pkg.Types, nil).Files([]*ast.File{file})
	}
	if err != nil {
		t.Errorf("%s: %v\n%s", entry.Description, err, &text)
	}
}
