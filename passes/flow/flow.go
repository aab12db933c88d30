// Package flow answers where a value comes from within one package, where it goes,
// and so what a dynamic call can reach.
//
// It is flow-insensitive (the order of statements is ignored), context-insensitive
// (a parameter stands for the arguments of all calls) and field-based (a field
// stands for that field of every object). Code behind a constant condition is left
// out. Each answer says whether it is open: whether importers, a pointer or a
// budget may add to what it lists. Package reflect and package unsafe are not modelled.
package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/ssaindex"
)

// Analyzer computes nothing until [Of] is called.
var Analyzer = &analysis.Analyzer{
	Name:       "gmpflow",
	Doc:        "trace values and dynamic calls within a package",
	Requires:   []*analysis.Analyzer{ssaindex.Analyzer},
	ResultType: reflect.TypeFor[Views[*Index]](),
	Run: func(pass *analysis.Pass) (any, error) {
		ssa := ssaindex.Of(pass)
		return NewViews(pass, func(tests bool) *Index { return newIndex(pass, ssa.Program(), tests) }), nil
	},
}

// Of returns the index for the code at pos, to a pass that requires [Analyzer]. The first
// call builds the whole package's SSA, so no fact of a foreign package may depend on it.
func Of(pass *analysis.Pass, pos token.Pos) *Index {
	return pass.ResultOf[Analyzer].(Views[*Index]).At(pos)
}

// Views are an index of a package without its tests, and one with them. What tests store,
// call and close counts only for tests, so all else gets the same facts and findings in a test binary.
type Views[T any] struct {
	fset          *token.FileSet
	Without, With func() T
}

// NewViews builds each view when it is first asked for.
func NewViews[T any](pass *analysis.Pass, build func(tests bool) T) Views[T] {
	return Views[T]{pass.Fset, sync.OnceValue(func() T { return build(false) }), sync.OnceValue(func() T { return build(true) })}
}

// At returns the view for the code at pos.
func (v Views[T]) At(pos token.Pos) T {
	if ssaindex.InTestFile(v.fset, pos) {
		return v.With()
	}
	return v.Without()
}

// An Index answers for the values of [ssaindex.Index.Program]. It is safe for
// concurrent use. The slices that it returns are shared, and must not be changed.
type Index struct {
	Program *ssaindex.Program

	fset     *token.FileSet
	tests    bool
	isIdle   func(token.Pos) bool
	pkg      *types.Package
	info     *types.Info
	dead     map[*ssa.BasicBlock]bool
	holders  map[Holder]*accesses
	bindings map[*ssa.FreeVar]ssa.Value
	mentions map[*ssa.Function][]ssa.Instruction // go/ssa lists no referrers of a declared function
	forms    map[*ssa.Function][]*ssa.Function   // the values that stand for a body: itself, instances, wrappers
	invokes  map[string][]ssa.CallInstruction    // calls through interfaces, by method
	boxed    []types.Type                        // those converted to an interface

	zeroed       func() map[Holder]bool
	exposed      func() map[*types.Func]bool
	instances    func() map[types.Object][]*types.TypeList
	methodSets   typeutil.MethodSetCache
	origins      sync.Map // from query to *Origins
	implementers sync.Map // from *types.Named to []types.Type
	indexing     sync.Once
	byMethod     map[methodKey][]types.Type // pointers to the types of the package that have it
	dispatches   sync.Map                   // from dispatch to reached
	callers      sync.Map                   // from *ssa.Function to callers
}

func newIndex(pass *analysis.Pass, program *ssaindex.Program, tests bool) *Index {
	x := &Index{
		Program: program, fset: pass.Fset, tests: tests, isIdle: ssaindex.Of(pass).IsIdle, pkg: pass.Pkg, info: pass.TypesInfo,
		dead: map[*ssa.BasicBlock]bool{}, holders: map[Holder]*accesses{}, bindings: map[*ssa.FreeVar]ssa.Value{},
		mentions: map[*ssa.Function][]ssa.Instruction{}, forms: map[*ssa.Function][]*ssa.Function{},
		invokes: map[string][]ssa.CallInstruction{},
	}
	x.zeroed, x.exposed, x.instances = sync.OnceValue(x.findZeroed), sync.OnceValue(x.findExposed), sync.OnceValue(x.findInstances)
	var operands []*ssa.Value
	// Parents come first, so a literal is mentioned and bound before it is read.
	for _, fn := range x.Functions() {
		x.markDead(fn)
		for instr := range x.instructions(fn) {
			if x.Live(instr.Block()) {
				operands = instr.Operands(operands[:0])
				x.add(instr, operands)
			}
		}
	}
	x.openTables()
	return x
}

// Functions returns those of the program that the index covers.
func (x *Index) Functions() []*ssa.Function {
	if x.tests {
		return x.Program.Funcs
	}
	return x.Program.NonTest
}

func (x *Index) sees(pos token.Pos) bool { return x.tests || !ssaindex.InTestFile(x.fset, pos) }

// instructions yields those of fn that the index covers. The package's initializer serves test files too.
func (x *Index) instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	if fn.Syntax() != nil || x.tests {
		return ssaindex.Instructions[ssa.Instruction](fn)
	}
	all, seen := slices.Collect(ssaindex.Instructions[ssa.Instruction](fn)), true
	for i, instr := range slices.Backward(all) {
		if instr.Pos().IsValid() { // an implicit one serves the next
			seen = x.sees(instr.Pos())
		}
		if !seen {
			all[i] = nil
		}
	}
	return slices.Values(slices.DeleteFunc(all, func(instr ssa.Instruction) bool { return instr == nil }))
}

// Live reports whether a block can run, which what "if debug" guards cannot.
func (x *Index) Live(block *ssa.BasicBlock) bool { return !x.dead[block] }

// Taken reports whether control can go from a block to one of its successors.
func (x *Index) Taken(from, to *ssa.BasicBlock) bool {
	holds, constant := ssaindex.Bool(ssaindex.Condition(from))
	return x.Live(from) && (!constant || holds && from.Succs[0] == to || !holds && from.Succs[1] == to)
}

func (x *Index) markDead(fn *ssa.Function) {
	live := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		live[block.Index] = true
		for _, next := range block.Succs {
			if !live[next.Index] && x.Taken(block, next) {
				visit(next)
			}
		}
	}
	if fn.Parent() == nil || x.mentions[fn] != nil {
		visit(fn.Blocks[0])
		if fn.Recover != nil {
			visit(fn.Recover)
		}
	}
	for _, block := range fn.Blocks {
		if !live[block.Index] {
			x.dead[block] = true
		}
	}
}

func (x *Index) add(instr ssa.Instruction, operands []*ssa.Value) {
	for _, operand := range operands {
		switch v := (*operand).(type) {
		case *ssa.Function:
			if body := x.Program.Body(v); body != nil {
				if x.mentions[v] == nil {
					x.forms[body] = append(x.forms[body], v)
				}
				x.mentions[v] = append(x.mentions[v], instr)
			}
		case *ssa.Alloc, *ssa.Global, *ssa.FreeVar, *ssa.FieldAddr, *ssa.IndexAddr:
			x.addAccess(instr, v)
		}
	}
	switch instr := instr.(type) {
	case *ssa.MakeClosure:
		if fn := instr.Fn.(*ssa.Function); fn.Parent() != nil {
			for i, variable := range fn.FreeVars {
				x.bindings[variable] = instr.Bindings[i]
			}
		}
	case *ssa.Field:
		if h, ok := x.HolderOf(instr); ok {
			x.accessesOf(h).loads = append(x.accessesOf(h).loads, instr)
		}
	case *ssa.ChangeType:
		// A conversion between struct types fills the fields of one from those of the other.
		if from, to := structOf(instr.X.Type()), structOf(instr.Type()); from != to && from != nil && to != nil {
			eachField(from, x.open)
			eachField(to, x.open)
		}
	case *ssa.MakeInterface:
		x.boxed = append(x.boxed, instr.X.Type())
	case ssa.CallInstruction:
		if call := instr.Common(); call.IsInvoke() {
			x.invokes[call.Method.Name()] = append(x.invokes[call.Method.Name()], instr)
		}
	}
}

// openTables opens what is set by an initial value that the SSA leaves out.
func (x *Index) openTables() {
	for _, initializer := range x.info.InitOrder {
		if x.Program.Pkg == nil || x.Program.Pkg.Var(initializer.Lhs[0].Name()) == nil || !x.sees(initializer.Rhs.Pos()) {
			continue
		}
		h := Holder{Variable: x.Program.Pkg.Var(initializer.Lhs[0].Name())}
		if a := x.accessesOf(h); !a.initialized {
			a.open = true
			for n := range ast.Preorder(initializer.Rhs) {
				if literal, ok := n.(*ast.CompositeLit); ok && structOf(x.info.TypeOf(literal)) != nil {
					eachField(structOf(x.info.TypeOf(literal)), x.open)
				}
			}
		}
	}
}

// Importable reports whether another package can call, read or set obj, which
// may be nil. An exported method or field counts on any type, since a value of
// that type may get out.
func (x *Index) Importable(obj types.Object) bool {
	return obj != nil && (obj.Pkg() != x.pkg || obj.Exported() && x.pkg.Name() != "main")
}
