package driver_test

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/target"
)

// The tests run a probe: a check whose findings show what the driver let it see.

// A weight counts the ++ statements that a call runs, through any callees.
type weight struct{ N int }

func (*weight) AFact() {}

// visits lists the packages that weigh ran on.
var visits struct {
	sync.Mutex
	paths []string
}

var weigh = &analysis.Analyzer{
	Name: "weigh", Doc: "weigh functions", FactTypes: []analysis.Fact{new(weight)},
	ResultType: reflect.TypeFor[func(*ast.CallExpr) int](),
	Run: func(pass *analysis.Pass) (any, error) {
		visits.Lock()
		visits.paths = append(visits.paths, pass.Pkg.Path())
		visits.Unlock()
		weightOf := func(call *ast.CallExpr) int {
			var fact weight
			if callee := typeutil.StaticCallee(pass.TypesInfo, call); callee != nil {
				pass.ImportObjectFact(callee.Origin(), &fact)
			}
			return fact.N
		}
		for _, fn := range find[*ast.FuncDecl](pass.Files) {
			if fn.Body == nil || bodies.Foreign(pass) && !bodies.Matters(fn) {
				continue
			}
			total := len(find[*ast.IncDecStmt]([]*ast.FuncDecl{fn}))
			for _, call := range find[*ast.CallExpr]([]*ast.FuncDecl{fn}) {
				total += weightOf(call)
			}
			if total > 0 {
				pass.ExportObjectFact(pass.TypesInfo.Defs[fn.Name], &weight{total})
			}
		}
		return weightOf, nil
	},
}

// probe reports each go statement, with its callee's weight and what it passes.
var probe = &analysis.Analyzer{
	Name: "probe", Doc: "describe go statements", Requires: []*analysis.Analyzer{weigh, target.Analyzer},
	ResultType: reflect.TypeFor[*site.Result](),
	Run: func(pass *analysis.Pass) (any, error) {
		result := new(site.Result)
		for _, file := range pass.Files {
			for _, stmt := range find[*ast.GoStmt]([]*ast.File{file}) {
				message := fmt.Sprint(pass.ResultOf[weigh].(func(*ast.CallExpr) int)(stmt.Call))
				for _, arg := range stmt.Call.Args {
					message += " " + describe(pass, pass.TypesInfo.Types[arg])
				}
				if *verbose {
					message += fmt.Sprintf(" %s %s", pass.TypesInfo.FileVersions[file], target.Of(pass))
				}
				verdict := site.Hazard
				if message == "0" {
					verdict = site.Safe
				}
				at := site.NewSpan(pass.Fset, stmt.Pos(), stmt.End())
				result.Sites = append(result.Sites, site.Site{Check: "probe", Verdict: verdict, At: at, Message: message})
			}
		}
		return result, nil
	},
}

var verbose = new(bool)

func init() { probe.Flags.BoolVar(verbose, "verbose", false, "show the Go version and the target") }

func beVerbose(t *testing.T) {
	*verbose = true
	t.Cleanup(func() { *verbose = false })
}

func describe(pass *analysis.Pass, value types.TypeAndValue) string {
	if value.Value != nil {
		return "=" + value.Value.String()
	}
	return fmt.Sprintf("%dB", pass.TypesSizes.Sizeof(value.Type))
}

func find[T, Root ast.Node](roots []Root) (found []T) {
	for _, root := range roots {
		for node := range ast.Preorder(root) {
			if match, ok := node.(T); ok {
				found = append(found, match)
			}
		}
	}
	return found
}

// A tree is a folder of sources, with a cache of its own.
type tree struct {
	*testing.T
	root string
	driver.Config
}

func newTree(t *testing.T, archive string) *tree {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	tr := &tree{t, root, driver.Config{Dir: root, Env: os.Environ(), Tests: true, Analyzers: []*analysis.Analyzer{probe}}}
	tr.setenv("GMPLINT_CACHE="+t.TempDir(), "GOFLAGS=-trimpath", "GOWORK=", "GOPROXY=off", "GOTOOLCHAIN=local")
	tr.extract(archive)
	return tr
}

func (tr *tree) setenv(entries ...string) { tr.Env = slices.Concat(tr.Env, entries) }

func (tr *tree) path(name string) string { return filepath.Join(tr.root, name) }

func (tr *tree) check(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr *tree) extract(archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		tr.write(file.Name, string(file.Data))
	}
}

// write gives every file and folder the same old time: the cache may then
// store what it sees at once, and can learn nothing from times.
func (tr *tree) write(name, content string) {
	tr.check(os.MkdirAll(filepath.Dir(tr.path(name)), 0o777))
	tr.check(os.WriteFile(tr.path(name), []byte(content), 0o666))
	tr.backdate(name)
}

func (tr *tree) remove(name string) {
	tr.check(os.RemoveAll(tr.path(name)))
	tr.backdate(filepath.Dir(name))
}

func (tr *tree) backdate(name string) {
	old := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for path := tr.path(name); strings.HasPrefix(path, tr.root); path = filepath.Dir(path) {
		_ = os.Chtimes(path, old, old) // it may be gone
	}
}

// lint returns a line for each finding and problem, or for the error.
func (tr *tree) lint(patterns ...string) string {
	cfg := tr.Config
	cfg.Patterns = patterns
	outcome, err := driver.Run(tr.Context(), cfg)
	if err != nil {
		return tr.shorten("error: " + err.Error())
	}
	var lines []string
	for _, s := range outcome.Sites {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", s.At.File, s.At.Line, s.Message))
	}
	for _, p := range outcome.Problems {
		lines = append(lines, fmt.Sprintf("problem %s:%d: %s", p.At.File, p.At.Line, p.Message))
	}
	return tr.shorten(strings.Join(lines, "\n"))
}

func (tr *tree) shorten(text string) string {
	return strings.ReplaceAll(filepath.ToSlash(text), filepath.ToSlash(tr.root)+"/", "")
}

// expect lints twice, the second time from the cache. A line of want that ends in ... is a prefix.
func (tr *tree) expect(patterns string, want ...string) {
	tr.Helper()
	for range 2 {
		got := tr.lint(strings.Fields(patterns)...)
		matches := slices.EqualFunc(strings.FieldsFunc(got, func(r rune) bool { return r == '\n' }), want, func(got, want string) bool {
			prefix, open := strings.CutSuffix(want, "...")
			return got == want || open && strings.HasPrefix(got, prefix)
		})
		if !matches {
			tr.Fatalf("linting %q gave\n%s\nwant\n%s", patterns, got, strings.Join(want, "\n"))
		}
	}
}

// analyzed returns the packages that a run did not find in the cache.
func (tr *tree) analyzed() string {
	visits.paths = nil
	tr.lint()
	return strings.Join(slices.Sorted(slices.Values(visits.paths)), " ")
}
