// Package ssaindex builds a package's one SSA, when it is first asked for, and
// answers what every pass needs to know of it: loops, guards, counters, static
// callees and syntax. It alone reads go/ssa's debug strings.
package ssaindex

import (
	"go/ast"
	"go/types"
	"reflect"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/target"
)

// Analyzer's result is an *Index.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpssaindex",
	Doc:        "build and index the package's SSA on demand",
	Requires:   []*analysis.Analyzer{contain.Analyzer, target.Analyzer},
	ResultType: reflect.TypeFor[*Index](),
	Run:        run,
}

// An Index gives the SSA and the syntax of one package. It is safe for concurrent use.
type Index struct {
	pass    *analysis.Pass
	program func() *Program
	idle    func() map[ast.Decl]bool
	syntax  Syntax
}

// Of returns the index of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) *Index { return pass.ResultOf[Analyzer].(*Index) }

func run(pass *analysis.Pass) (any, error) {
	x := &Index{pass: pass, syntax: newSyntax(pass.Files)}
	x.idle = sync.OnceValue(func() map[ast.Decl]bool { return findIdleTests(pass) })
	x.program = sync.OnceValue(func() *Program {
		return x.Excerpt(func(n ast.Node) bool {
			if x.IsIdle(n.Pos()) {
				return false
			}
			decl, ok := n.(*ast.FuncDecl)
			return ok && !bodies.Dropped(decl) || !ok && !isTable(pass.TypesInfo, n)
		})
	})
	return x, nil
}

// Program returns the SSA of the whole package, which all passes and checks share.
// Only idle tests, and initial values that are mere tables of constants, are left out.
func (x *Index) Program() *Program { return x.program() }

// Excerpt builds a separate SSA of the declarations that wanted accepts. It offers
// each *ast.FuncDecl that has a body, and the initial value (an ast.Expr) of each
// package-level variable. It is for the facts of a [bodies.Foreign] package, which
// must be cheap, and the same whether or not a driver has dropped other bodies.
func (x *Index) Excerpt(wanted func(ast.Node) bool) *Program {
	p := new(Program)
	if len(x.pass.Files) > 0 {
		contain.Of(x.pass).Run(x.pass.Files[0].Package, func() {
			if built := build(x.pass, wanted); built != nil {
				p = built
			}
		})
	}
	return p
}

// minTable is the number of elements from which a literal's SSA is worth saving.
const minTable = 64

// isTable matches a large literal that refers to no code and no variable:
//
//	var crc = [256]uint32{0x0, 0x77073096, ...}
func isTable(info *types.Info, value ast.Node) bool {
	elements := 0
	for n := range ast.Preorder(value) {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CompositeLit:
			elements += len(n.Elts)
		case *ast.Ident:
			switch obj := info.Uses[n].(type) {
			case *types.Func, *types.Builtin:
				return false
			case *types.Var:
				if !obj.IsField() {
					return false
				}
			}
		}
	}
	return elements >= minTable
}

// A Program is SSA of one package, without DebugRefs. A function that is not in
// Funcs, of this package or another, has no blocks or is a wrapper. It is safe
// for concurrent use.
type Program struct {
	Pkg *ssa.Package // nil if Funcs is empty
	// Funcs has the declared functions and all function literals inside them,
	// parents first. The package initializer comes first, if it sets a variable.
	Funcs []*ssa.Function

	// NonTest has those of Funcs that are not in a test file.
	NonTest []*ssa.Function

	declared map[*types.Func]*ssa.Function
	forests  sync.Map // from *ssa.Function to *Forest
	mentions sync.Map // from *ssa.Function to []*ssa.Function
}
