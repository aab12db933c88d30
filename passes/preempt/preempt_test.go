package preempt_test

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// probe runs ask on each function that a fixture package declares, on linux/amd64.
func probe(t *testing.T, dir, pkg string, ask func(*analysis.Pass, *preempt.Result, *ast.FuncDecl)) {
	useTarget(t, "linux", "amd64")
	t.Setenv("GOOS", "linux")
	t.Setenv("GOARCH", "amd64")
	analysistest.Run(t, dir, &analysis.Analyzer{
		Name:     "probe",
		Doc:      "report the model's answers",
		Requires: []*analysis.Analyzer{preempt.Analyzer, ssaindex.Analyzer},
		Run: func(pass *analysis.Pass) (any, error) {
			for _, file := range pass.Files {
				for _, decl := range file.Decls {
					if decl, ok := decl.(*ast.FuncDecl); ok {
						ask(pass, pass.ResultOf[preempt.Analyzer].(*preempt.Result), decl)
					}
				}
			}
			return nil, nil
		},
	}, pkg)
}

var fixtures, _ = filepath.Abs("../../testdata/src/preempt")

func TestFunc(t *testing.T) {
	probe(t, fixtures, "./funcs", func(pass *analysis.Pass, r *preempt.Result, decl *ast.FuncDecl) {
		f := r.Func(pass.TypesInfo.Defs[decl.Name].(*types.Func))
		inlining := f.NotInlinable
		if f.Assembly {
			inlining = "assembly"
		} else if f.Inlinable == preempt.Yes {
			inlining = "inlinable"
		}
		prologue := map[preempt.Answer]string{preempt.No: "unchecked", preempt.Yes: "checked"}[f.StackCheck]
		if f.Nosplit {
			prologue = "nosplit"
		}
		pass.Reportf(decl.Pos(), "%s, %s, %v", inlining, prologue, f.Points)
	})
}

func TestCycle(t *testing.T) {
	probe(t, fixtures, "./cycles", func(pass *analysis.Pass, r *preempt.Result, decl *ast.FuncDecl) {
		for n := range ast.Preorder(decl) {
			switch n.(type) {
			case *ast.ForStmt, *ast.RangeStmt:
				if always, at, why := r.Cycle(decl, n.(ast.Stmt)); always {
					pass.Reportf(n.Pos(), "%s", why)
					if at.Pos() < n.Pos() || at.End() > n.End() {
						t.Errorf("%v: the point lies outside the loop", pass.Fset.Position(n.Pos()))
					}
				}
			}
		}
	})
}

func TestHidden(t *testing.T) {
	probe(t, fixtures, "./hidden", func(pass *analysis.Pass, r *preempt.Result, decl *ast.FuncDecl) {
		for _, fn := range ssaindex.Of(pass).Excerpt(func(n ast.Node) bool { return n == decl }).Funcs {
			for _, block := range fn.Blocks {
				for _, instr := range block.Instrs {
					if why := r.Hidden(instr); why != "" {
						pass.Reportf(max(instr.Pos(), decl.Pos()), "%s", why)
					}
				}
			}
		}
	})
}

func reportInlined(pass *analysis.Pass, r *preempt.Result, decl *ast.FuncDecl) {
	ast.Inspect(decl, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && r.Inlined(decl, call) != preempt.No {
			pass.Reportf(call.Pos(), "%v", r.Inlined(decl, call))
		}
		_, isLiteral := n.(*ast.FuncLit)
		return !isLiteral
	})
}

func TestInlined(t *testing.T) { probe(t, fixtures, "./inlined", reportInlined) }

func TestBigCallerInlinesOnlyTheCheapest(t *testing.T) {
	const source = `package big

var n int

func cheap()  { n++ }
func medium() { n++; n++; n++; n++; n++; n++; n++; n++ }

func ordinary() {
	medium() // want "yes"
	%s
}

func big() {
	cheap() // want "yes"
	medium()
	%s
}
`
	dir, cleanup, err := analysistest.WriteFiles(map[string]string{
		"big/big.go": fmt.Sprintf(source, strings.Repeat("n++;", 1600), strings.Repeat("n++;", 1700)),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	probe(t, dir, "big", reportInlined)
}
