// Package stalls finds the work of a package that no signal can interrupt, and
// says whether its length can grow with the input.
package stalls

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/flow"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/loops"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/size"
	"gmplint.example/gmplint/passes/ssaindex"
	"gmplint.example/gmplint/passes/target"
)

// Analyzer computes a *Result. It has no facts, and traces values only in the
// few packages that have such work.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpstalls",
	Doc:        "find uninterruptible work and what bounds its length",
	Requires:   []*analysis.Analyzer{contain.Analyzer, preempt.Analyzer, loops.Analyzer, ssaindex.Analyzer, flow.Analyzer, target.Analyzer},
	ResultType: reflect.TypeFor[*Result](),
	Run:        run,
}

// A Result lists the uninterruptible work of a package, its tests aside.
type Result struct{ Works []*Work }

// A Work is a call of an assembly function that loops, or a loop that is
// compiled into a nosplit function.
type Work struct {
	Node     ast.Node      // an *ast.CallExpr, *ast.ForStmt or *ast.RangeStmt
	Assembly *types.Func   // that the call reaches
	Scans    bool          // and that runs at the speed of memory
	Host     *ast.FuncDecl // that the loop is compiled into

	Operands []ast.Expr // all that say how long it runs
	Operand  ast.Expr   // the one that Size is about; nil if there is none
	Size     size.Size
	// Inputs are the parameters (by name) that importers choose and the calls that
	// read whole files, from which an operand derives, bounded on the way or not.
	Inputs []ast.Expr
	// OtherInputs is set if one derives from a parsed number, the size of a file or a copied stream.
	OtherInputs bool
}

type finder struct {
	pass     *analysis.Pass
	compiler *preempt.Result
	syntax   ssaindex.Syntax
	flow     *flow.Index
}

func run(pass *analysis.Pass) (any, error) {
	result := new(Result)
	// Without a second thread nobody waits, and the runtime knows what it does.
	if !target.Of(pass).HasSysmon() || knowledge.IsScheduler(pass.Pkg.Path()) {
		return result, nil
	}
	f := &finder{pass: pass, compiler: pass.ResultOf[preempt.Analyzer].(*preempt.Result), syntax: ssaindex.SyntaxOf(pass)}
	nosplit := f.nosplitLoops()
	if len(nosplit) == 0 && !f.namesSweeper() {
		return result, nil
	}
	f.flow = flow.Of(pass, token.NoPos)
	add := func(pos token.Pos, judge func(*size.Tracer) *Work) {
		contain.Of(pass).Run(pos, func() {
			t := size.New(pass, pos, small)
			if work := judge(t); work != nil {
				work.OtherInputs = t.OtherInputs
				for _, input := range t.Inputs {
					if expr := f.exprAt(input); expr != nil {
						work.Inputs = append(work.Inputs, expr)
					}
				}
				result.Works = append(result.Works, work)
			}
		})
	}
	for _, fn := range f.flow.Functions() {
		for call := range ssaindex.Instructions[*ssa.Call](fn) {
			if !f.flow.Live(call.Block()) || ssaindex.InTestFile(pass.Fset, call.Pos()) {
				continue
			}
			if callee := f.sweeperOf(call); callee != nil {
				add(call.Pos(), func(t *size.Tracer) *Work { return f.call(t, call, callee) })
			}
		}
	}
	for _, loop := range nosplit {
		add(loop.Node.Pos(), func(t *size.Tracer) *Work { return f.loop(t, loop) })
	}
	return result, nil
}

// small is the number of bytes or iterations that takes a few milliseconds at most.
const small = 8 << 20

// exprAt returns the expression that has a token at pos, or nil.
func (f *finder) exprAt(pos token.Pos) ast.Expr {
	if cur, ok := f.syntax.At(pos); ok {
		expr, _ := cur.Node().(ast.Expr)
		return expr
	}
	return nil
}

// nosplitLoops leaves out those that nosplitloop reports, and those whose
// directive importers are likely to inline away.
func (f *finder) nosplitLoops() (found []*loops.Loop) {
	for _, loop := range loops.Of(f.pass).Loops {
		if len(loop.Hosts) > 0 && !loop.UnlessInlined && loop.Tight == nil && !ssaindex.InTestFile(f.pass.Fset, loop.Node.Pos()) {
			found = append(found, loop)
		}
	}
	return found
}

func (f *finder) namesSweeper() bool {
	for _, obj := range f.pass.TypesInfo.Uses {
		if fn, ok := obj.(*types.Func); ok && f.sweeps(fn) != 0 {
			return true
		}
	}
	return false
}

// sweeps is [preempt.Func.Sweeps] for the functions of the package's own module.
// A library's exported assembly is its author's to cut into chunks.
func (f *finder) sweeps(fn *types.Func) uint64 {
	if fn.Pkg() == nil || fn.Signature().Recv() != nil || !f.sameModule(fn.Pkg()) {
		return 0
	}
	return f.compiler.Func(fn).Sweeps
}

func (f *finder) sameModule(pkg *types.Package) bool {
	if module := f.pass.Module; module != nil && module.Path != "" && strings.HasPrefix(pkg.Path()+"/", module.Path+"/") {
		return true
	}
	// The standard library has no path of its own, and only it can import its internal packages.
	return pkg == f.pass.Pkg || strings.Contains("/"+pkg.Path(), "/internal/")
}
