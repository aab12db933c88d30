package effects

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/contain"
	"gmplint.example/gmplint/passes/internal/steady"
	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/preempt"
	"gmplint.example/gmplint/passes/ssaindex"
)

// standalone resolves no dynamic call, so that a fact rests on its function's callees alone.
type standalone struct{ *Result }

func (standalone) Targets(*ast.CallExpr) []walk.Target { return nil }
func (standalone) Closed(ast.Expr) bool                { return false }

func (r *Result) summarise(funcs, getters []*types.Func, facts map[*types.Func]*fact) {
	all := slices.Concat(funcs, getters)
	if len(all) == 0 {
		return
	}
	wanted := make(map[ast.Node]bool)
	for _, fn := range all {
		r.include(fn, wanted)
	}
	log := contain.Of(r.pass)
	log.Run(all[0].Pos(), func() {
		set := ssaindex.Build(r.pass, 0, func(node ast.Node) bool { return wanted[node] })
		engine := &walk.Engine{Preempt: r.compiler, Package: standalone{r}, Sizes: r.pass.TypesSizes}
		engine.Add(set.Funcs)
		spins := make(map[*ssa.Function]steady.Ending)
		for _, fn := range funcs {
			log.Run(fn.Pos(), func() {
				body := set.Pkg.Prog.FuncValue(fn)
				facts[fn].Effect.Summary = engine.Function(body).Summary()
				if r.compiler.Func(fn).Inlinable == preempt.Yes {
					facts[fn].Spins = r.spinOf(engine, body, spins)
				}
			})
		}
		engine = &walk.Engine{Regime: walk.Parking, Preempt: r.compiler, Package: standalone{r}, Sizes: r.pass.TypesSizes}
		engine.Add(set.Funcs)
		for _, fn := range getters {
			log.Run(fn.Pos(), func() {
				if summary := engine.Function(set.Pkg.Prog.FuncValue(fn)).Summary(); summary != nil && summary.Returns() {
					facts[fn].Effect.Polling = summary
				}
			})
		}
	})
}

// MaxGetterBytes is the length of a function that takes a lock to read a field or two.
const MaxGetterBytes = 1000

// isGetter reports whether fn is small, has a result, and looks at a lock, a context or a channel.
func (r *Result) isGetter(fn *types.Func) bool {
	body := r.decls[fn].Body
	if fn.Signature().Results().Len() == 0 || body.End()-body.Pos() > MaxGetterBytes {
		return false
	}
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.SelectStmt:
			return true
		case *ast.CallExpr:
			switch callee := typeutil.Callee(r.pass.TypesInfo, node).(type) {
			case *types.Func:
				if conduct := knowledge.ConductOf(callee); conduct == knowledge.Locks || conduct == knowledge.ReadsContext {
					return true
				}
			case *types.Builtin:
				if callee.Name() != "len" {
					continue
				}
				if _, ok := r.pass.TypesInfo.TypeOf(node.Args[0]).Underlying().(*types.Chan); ok {
					return true
				}
			}
		}
	}
	return false
}

// include adds a function to wanted, with the callees that a path can pass through.
func (r *Result) include(fn *types.Func, wanted map[ast.Node]bool) {
	decl := r.decls[fn]
	if decl == nil || wanted[decl] {
		return
	}
	wanted[decl] = true
	for _, callee := range Callees(r.pass.TypesInfo, decl.Body) {
		if callee.Pkg() == r.pass.Pkg && r.MayRunUnchecked(callee) {
			r.include(callee, wanted)
		}
	}
}

// spinOf finds a tight loop in an inlinable function, or in what it inlines.
func (r *Result) spinOf(engine *walk.Engine, fn *ssa.Function, known map[*ssa.Function]steady.Ending) steady.Ending {
	if ending, ok := known[fn]; ok || fn == nil || fn.Blocks == nil {
		return ending
	}
	known[fn] = steady.Itself
	for _, loop := range engine.Function(fn).Loops {
		if spin := (steady.Judge{}).Find(loop); spin != nil {
			known[fn] = spin.Ending
		}
	}
	for _, callee := range Callees(r.pass.TypesInfo, fn.Syntax()) {
		if known[fn] == steady.Itself && r.compiler.Func(callee).Inlinable == preempt.Yes {
			if known[fn] = r.Spins(callee); callee.Pkg() == r.pass.Pkg {
				known[fn] = r.spinOf(engine, fn.Prog.FuncValue(callee), known)
			}
		}
	}
	return known[fn]
}

// Callees returns the functions, as declared, that the code under root calls directly.
func Callees(info *types.Info, root ast.Node) []*types.Func {
	var callees []*types.Func
	ast.Inspect(root, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if fn := typeutil.StaticCallee(info, call); fn != nil {
				callees = append(callees, fn.Origin())
			}
		}
		return true
	})
	return callees
}
