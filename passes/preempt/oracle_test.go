package preempt_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/target"
)

var (
	sweep = flag.String("sweep", "", "compare all of std with the compiler, and keep the compiler's output in this `folder`")
	list  = flag.Bool("disagreements", false, "list each function on which the model and the compiler differ")
)

// slice holds packages that compile quickly and that wait loops call.
var slice = []string{
	"bufio", "bytes", "container/list", "context", "encoding/binary", "internal/sync", "io",
	"math", "math/bits", "sort", "strings", "sync", "sync/atomic", "time", "unicode/utf8",
}

// smallCost bounds the functions that decide findings.
const smallCost = 160

// TestOracle compares the model with the compiler of the toolchain that runs the test.
func TestOracle(t *testing.T) {
	patterns := slice
	if *sweep != "" {
		patterns = []string{"std"}
	}
	for _, goarch := range []string{"amd64", "arm64"} {
		t.Run(goarch, func(t *testing.T) {
			to := useTarget(t, "linux", goarch)
			verdicts := askCompiler(t, to, patterns)
			pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Env: environment(to)}, patterns...)
			if err != nil || packages.PrintErrors(pkgs) > 0 {
				t.Fatalf("loading %v failed: %v", patterns, err)
			}

			t.Run("dependency", func(t *testing.T) { compare(t, pkgs, verdicts).report(t) })
			for pkg := range packages.Postorder(pkgs) {
				pkg.Module = &packages.Module{Path: "example.com/own", Main: true}
			}
			t.Run("own", func(t *testing.T) { compare(t, pkgs, verdicts).report(t) })
		})
	}
}

func useTarget(t *testing.T, goos, goarch string) target.Target {
	t.Setenv("GOOS", goos)
	t.Setenv("GOARCH", goarch)
	return target.FromEnvironment()
}

// A tally counts the answers to one question. One that is too close to call does not agree.
type tally struct{ agree, tooClose, wrongYes, wrongNo int }

func (c *tally) add(model preempt.Answer, compiler bool) (agrees bool) {
	switch {
	case model == preempt.TooClose:
		c.tooClose++
	case (model == preempt.Yes) == compiler:
		c.agree++
		return true
	case compiler:
		c.wrongNo++
	default:
		c.wrongYes++
	}
	return false
}

func (c tally) total() int       { return c.agree + c.tooClose + c.wrongYes + c.wrongNo }
func (c tally) percent() float64 { return 100 * float64(c.agree) / float64(c.total()) }

func (c tally) String() string {
	return fmt.Sprintf("%.2f%% of %d (too close %d, wrong yes %d, wrong no %d)", c.percent(), c.total(), c.tooClose, c.wrongYes, c.wrongNo)
}

type score struct {
	inlinable, stackCheck           tally
	smallInlinable, smallStackCheck tally
	costs, exactCosts               int
	bytes, admittedBytes            int
}

func compare(t *testing.T, pkgs []*packages.Package, verdicts map[place]*verdict) *score {
	graph, err := checker.Analyze([]*analysis.Analyzer{preempt.Analyzer, contain.Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := new(score)
	for _, action := range graph.Roots {
		pkg := action.Package
		switch result := action.Result.(type) {
		case *contain.Log:
			for _, failure := range result.Drain() {
				t.Errorf("%v: %s", pkg.Fset.Position(failure.Pos), failure.Reason)
			}
		case *preempt.Result:
			for _, file := range pkg.Syntax {
				for n := range ast.Preorder(file) {
					s.function(t, pkg, result, n, verdicts)
				}
			}
		default:
			t.Fatalf("%v: %v", action, action.Err)
		}
	}
	return s
}

func (s *score) function(t *testing.T, pkg *packages.Package, result *preempt.Result, n ast.Node, verdicts map[place]*verdict) {
	var model preempt.Func
	var where token.Position
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Body == nil || n.Name.Name == "_" {
			return
		}
		model, where = result.Func(pkg.TypesInfo.Defs[n.Name].(*types.Func)), pkg.Fset.Position(n.Pos())
		s.bytes += int(n.Body.End() - n.Body.Pos())
		if bodies.MayLackStackCheck(n) {
			s.admittedBytes += int(n.Body.End() - n.Body.Pos())
		}
	case *ast.FuncLit:
		model, where = result.Literal(n), pkg.Fset.Position(n.Pos())
	default:
		return
	}
	_, isLiteral := n.(*ast.FuncLit)
	v := verdicts[place{belowSrc(where.Filename), where.Line, isLiteral}]
	if v == nil {
		return // a generic function that nothing instantiates, or dead code
	}
	small := v.inlinable && v.cost <= smallCost || 0 < v.cost && v.cost <= smallCost
	differ := func(question string) {
		if *list {
			t.Logf("%v: %s: model %+v, compiler %+v", where, question, model, *v)
		}
	}
	if v.decided && !s.inlinable.add(model.Inlinable, v.inlinable) {
		differ("inlinable")
	}
	if v.compiled && !s.stackCheck.add(model.StackCheck, v.stackCheck) {
		differ("stack check")
	}
	if !small {
		return
	}
	s.smallInlinable.add(model.Inlinable, v.inlinable)
	if v.compiled {
		s.smallStackCheck.add(model.StackCheck, v.stackCheck)
	}
	s.costs++
	if model.Cost == v.cost {
		s.exactCosts++
	} else {
		differ("cost")
	}
}

func (s *score) report(t *testing.T) {
	t.Logf("can be inlined:    %v", s.inlinable)
	t.Logf("  small functions: %v", s.smallInlinable)
	t.Logf("has a stack check: %v", s.stackCheck)
	t.Logf("  small functions: %v", s.smallStackCheck)
	t.Logf("exact cost: %d of %d small functions", s.exactCosts, s.costs)
	t.Logf("bodies that a dependency keeps: %.1f%% of their bytes", 100*float64(s.admittedBytes)/float64(s.bytes))

	// The slice is rich in leaves, which are the hard part of stack checks.
	inlinable, stackCheck := 99.0, 98.0
	if *sweep != "" {
		inlinable, stackCheck = 97, 99
	}
	if s.inlinable.total() < 500 || s.stackCheck.total() < 500 {
		t.Fatal("too few functions were found: has the compiler's output changed its form?")
	}
	if s.inlinable.percent() < inlinable {
		t.Errorf("can be inlined: want %v%%, got %v", inlinable, s.inlinable)
	}
	if s.stackCheck.percent() < stackCheck {
		t.Errorf("has a stack check: want %v%%, got %v", stackCheck, s.stackCheck)
	}
	// Few verdicts flip when a release reprices a construct, but many costs do.
	if 100*s.exactCosts < 95*s.costs {
		t.Errorf("want the exact cost of 95%% of small functions, got %d of %d", s.exactCosts, s.costs)
	}
}
