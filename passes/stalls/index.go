package stalls

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/ssaindex"
)

// A place is a variable in memory: a local or global one, or a field of any
// value of its struct type.
type place struct {
	variable ssa.Value
	field    *types.Var
}

// An index holds the flows of values through a package. It ignores the order of statements.
type index struct {
	pkg       *types.Package
	sizes     types.Sizes
	calls     []call
	callers   map[*ssa.Function][]ssa.CallInstruction
	invokers  map[string][]ssa.CallInstruction // through an interface, by method
	stores    map[place][]*ssa.Store
	loads     map[reading][]*ssa.UnOp
	live      map[spot]bool          // the blocks and edges that no constant condition rules out
	mentioned map[*ssa.Function]bool // by live code
	bindings  map[*ssa.FreeVar]ssa.Value
	values    map[ast.Expr]*ssa.DebugRef
	syntax    map[token.Pos]ast.Expr // calls by their opening parenthesis, and parameters
}

// A reading is a place as one function sees it.
type reading struct {
	place
	reader *ssa.Function
}

type call struct {
	instr   ssa.CallInstruction
	syntax  *ast.CallExpr
	targets []*ssa.Function
}

func newIndex(pass *analysis.Pass, funcs []*ssa.Function) *index {
	x := &index{
		pkg:       pass.Pkg,
		sizes:     pass.TypesSizes,
		callers:   map[*ssa.Function][]ssa.CallInstruction{},
		invokers:  map[string][]ssa.CallInstruction{},
		stores:    map[place][]*ssa.Store{},
		loads:     map[reading][]*ssa.UnOp{},
		live:      map[spot]bool{},
		mentioned: map[*ssa.Function]bool{},
		bindings:  map[*ssa.FreeVar]ssa.Value{},
		values:    map[ast.Expr]*ssa.DebugRef{},
		syntax:    map[token.Pos]ast.Expr{},
	}
	for _, file := range pass.Files {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.CallExpr:
				x.syntax[n.Lparen] = n
			case *ast.Field:
				for _, name := range n.Names {
					x.syntax[name.Pos()] = name
				}
			}
		}
	}
	// Parents come first, so a closure's variables are bound before it is read.
	for _, fn := range funcs {
		if fn.Parent() == nil || x.mentioned[fn] {
			x.addLive(fn)
		}
	}
	for i, c := range x.calls {
		x.calls[i].targets = x.targets(c.instr.Common().Value, map[ssa.Value]bool{})
		for _, fn := range x.calls[i].targets {
			x.callers[fn] = append(x.callers[fn], c.instr)
		}
	}
	return x
}

// addLive adds the code of fn that can run, which leaves out what "if debug" guards.
func (x *index) addLive(fn *ssa.Function) {
	x.live[spot{block: fn.Blocks[0]}] = true
	for pending := fn.Blocks[:1:1]; len(pending) > 0; pending = pending[1:] {
		block := pending[0]
		for _, instr := range block.Instrs {
			x.add(instr)
		}
		for _, next := range successors(block) {
			x.live[spot{block, next}] = true
			if !x.live[spot{block: next}] {
				x.live[spot{block: next}] = true
				pending = append(pending, next)
			}
		}
	}
}

func successors(block *ssa.BasicBlock) []*ssa.BasicBlock {
	if branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If); ok {
		if c, ok := branch.Cond.(*ssa.Const); ok && c.Value != nil {
			if constant.BoolVal(c.Value) {
				return block.Succs[:1]
			}
			return block.Succs[1:]
		}
	}
	return block.Succs
}

func (x *index) add(instr ssa.Instruction) {
	for _, operand := range instr.Operands(nil) {
		if fn, ok := (*operand).(*ssa.Function); ok {
			x.mentioned[fn] = true
		}
	}
	switch instr := instr.(type) {
	case *ssa.DebugRef:
		if !instr.IsAddr {
			x.values[instr.Expr] = instr
		}
	case *ssa.MakeClosure:
		for i, variable := range instr.Fn.(*ssa.Function).FreeVars {
			x.bindings[variable] = instr.Bindings[i]
		}
	case *ssa.Store:
		if p, ok := x.placeAt(instr.Addr); ok {
			x.stores[p] = append(x.stores[p], instr)
		}
	case *ssa.UnOp:
		if p, ok := x.loadedFrom(instr); ok {
			r := reading{p, instr.Parent()}
			x.loads[r] = append(x.loads[r], instr)
		}
	case ssa.CallInstruction:
		common := instr.Common()
		if common.IsInvoke() {
			x.invokers[common.Method.Name()] = append(x.invokers[common.Method.Name()], instr)
		} else if syntax, ok := x.syntax[common.Pos()].(*ast.CallExpr); ok {
			x.calls = append(x.calls, call{instr: instr, syntax: syntax})
		}
	}
}

func (x *index) placeAt(address ssa.Value) (place, bool) {
	switch address := address.(type) {
	case *ssa.Alloc, *ssa.Global:
		return place{variable: address}, true
	case *ssa.FreeVar:
		return x.placeAt(x.bindings[address])
	case *ssa.FieldAddr:
		if pointer, ok := address.X.Type().Underlying().(*types.Pointer); ok {
			return fieldOf(pointer.Elem(), address.Field)
		}
	}
	return place{}, false
}

func (x *index) loadedFrom(v ssa.Value) (place, bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return x.placeAt(v.X)
		}
	case *ssa.Field:
		return fieldOf(v.X.Type(), v.Field)
	}
	return place{}, false
}

func fieldOf(t types.Type, i int) (place, bool) {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return place{}, false
	}
	return place{field: fields.Field(i).Origin()}, true
}

// targets returns the functions that a func value is seen to hold.
func (x *index) targets(v ssa.Value, seen map[ssa.Value]bool) (found []*ssa.Function) {
	if seen[v] {
		return nil
	}
	seen[v] = true
	var sources []ssa.Value
	switch v := v.(type) {
	case *ssa.Function:
		if origin := v.Origin(); origin != nil {
			return []*ssa.Function{origin}
		}
		return []*ssa.Function{v}
	case *ssa.MakeClosure:
		sources = []ssa.Value{v.Fn}
	case *ssa.ChangeType:
		sources = []ssa.Value{v.X}
	case *ssa.Phi:
		sources = v.Edges
	default:
		if p, ok := x.loadedFrom(v); ok {
			for _, store := range x.stores[p] {
				sources = append(sources, store.Val)
			}
		}
	}
	for _, source := range sources {
		found = append(found, x.targets(source, seen)...)
	}
	return found
}

// aliases returns v, and the other loads of the same place in its function.
func (x *index) aliases(v ssa.Value) []ssa.Value {
	all := []ssa.Value{v}
	if p, ok := x.loadedFrom(v); ok {
		for _, load := range x.loads[reading{p, v.Parent()}] {
			if load != v {
				all = append(all, load)
			}
		}
	}
	return all
}

// same reports whether two values are computed alike, since go/ssa shares no subexpressions.
func (x *index) same(a, b ssa.Value) bool {
	switch a := a.(type) {
	case *ssa.Const:
		b, ok := b.(*ssa.Const)
		return ok && a.Value == b.Value
	case *ssa.BinOp:
		b, ok := b.(*ssa.BinOp)
		return ok && a.Op == b.Op && x.same(a.X, b.X) && x.same(a.Y, b.Y)
	case *ssa.Convert:
		b, ok := b.(*ssa.Convert)
		return ok && x.same(a.X, b.X)
	}
	if operand := ssaindex.LengthOperand(a); operand != nil && ssaindex.LengthOperand(b) != nil {
		return x.same(operand, ssaindex.LengthOperand(b))
	}
	return slices.Contains(x.aliases(a), b)
}

// importable reports whether another package can call, or set, obj. An exported
// method counts on any type, since an interface may carry it out.
func (x *index) importable(obj types.Object) bool {
	return obj != nil && obj.Exported() && obj.Pkg() == x.pkg && x.pkg.Name() != "main"
}

func builtin(call *ssa.Call) string {
	if b, ok := call.Call.Value.(*ssa.Builtin); ok {
		return b.Name()
	}
	return ""
}
