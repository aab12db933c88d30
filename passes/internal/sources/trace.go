package sources

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/walk"
	"gmplint.example/gmplint/passes/knowledge"
)

// A trace is where a value can come from.
type trace struct {
	origins []ast.Expr
	through []*types.Var
	open    bool // it may also come from where the package does not show
}

// maxTrace bounds the variables that one trace visits.
const maxTrace = 64

func (x *Index) trace(expr ast.Expr) *trace {
	t := new(trace)
	x.follow(expr, t)
	return t
}

func (x *Index) follow(expr ast.Expr, t *trace) {
	expr = ast.Unparen(expr)
	v := x.Variable(expr)
	if call, ok := expr.(*ast.CallExpr); ok {
		if x.info.Types[call.Fun].IsType() && x.isReference(call.Args[0]) {
			x.follow(call.Args[0], t)
			return
		}
		if fn := typeutil.StaticCallee(x.info, call); fn != nil && fn.Pkg() == x.pass.Pkg && fn.Signature().Results().Len() == 1 {
			v = fn.Origin().Signature().Results().At(0)
		}
	}
	switch {
	case v == nil || !x.isReference(expr):
		t.origins = append(t.origins, expr)
	case len(t.through) > maxTrace:
		t.open = true
	case !slices.Contains(t.through, v):
		t.through = append(t.through, v)
		t.open = t.open || x.isOpen(v)
		for _, value := range x.assigned[v] {
			x.follow(value, t)
		}
	}
}

func (x *Index) isOpen(v *types.Var) bool {
	return x.open[v] || len(x.assigned[v]) == 0 || (v.IsField() || v.Kind() == types.PackageVar) && x.Importable(v)
}

func (x *Index) isReference(expr ast.Expr) bool {
	switch x.info.TypeOf(expr).Underlying().(type) {
	case *types.Signature, *types.Interface, *types.Chan:
		return true
	}
	return false
}

// Targets returns all that a dynamic call can reach, or nil if the package does not show it.
func (x *Index) Targets(call *ast.CallExpr) []walk.Target {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if selection := x.info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
			return x.methods(selector.X, selection.Obj())
		}
	}
	t := x.trace(call.Fun)
	if t.open {
		return nil
	}
	var targets []walk.Target
	for _, origin := range t.origins {
		if literal, ok := origin.(*ast.FuncLit); ok {
			targets = append(targets, walk.Target{Literal: literal})
		} else if fn, ok := x.info.Uses[Name(origin)].(*types.Func); ok {
			targets = append(targets, walk.Target{Func: fn, Wrapped: fn.Signature().Recv() != nil})
		} else if !x.info.Types[origin].IsNil() {
			return nil
		}
	}
	return targets
}

func (x *Index) methods(receiver ast.Expr, method types.Object) []walk.Target {
	t := x.trace(receiver)
	if t.open {
		return nil
	}
	var dynamic []types.Type
	for _, origin := range t.origins {
		if !x.info.Types[origin].IsNil() {
			dynamic = append(dynamic, x.info.TypeOf(origin))
		}
	}
	if param, ok := types.Unalias(x.info.TypeOf(receiver)).(*types.TypeParam); ok {
		dynamic = x.typeArgs[param]
	}
	var targets []walk.Target
	for _, typ := range dynamic {
		obj, path, _ := types.LookupFieldOrMethod(typ, false, method.Pkg(), method.Name())
		fn, ok := obj.(*types.Func)
		if !ok || types.IsInterface(fn.Signature().Recv().Type()) {
			return nil
		}
		_, byPointer := types.Unalias(fn.Signature().Recv().Type()).(*types.Pointer)
		targets = append(targets, walk.Target{Func: fn, Wrapped: !byPointer || len(path) > 1})
	}
	return targets
}

// Constant returns the value of a parameter for which every caller passes the same constant.
func (x *Index) Constant(param *types.Var) constant.Value {
	if x.isOpen(param) {
		return nil
	}
	value := x.info.Types[x.assigned[param][0]].Value
	for _, arg := range x.assigned[param] {
		if other := x.info.Types[arg].Value; value == nil || other == nil || !constant.Compare(value, token.EQL, other) {
			return nil
		}
	}
	return value
}

// Stored returns the integer constants passed to atomic operations on the variable that expr names.
func (x *Index) Stored(expr ast.Expr) []int64 {
	var values []int64
	for _, call := range x.atomics[x.holder(expr)] {
		for _, arg := range call.Args {
			if value := x.info.Types[arg].Value; value != nil && value.Kind() == constant.Int {
				n, _ := constant.Int64Val(value)
				values = append(values, n)
			}
		}
	}
	return values
}

// AtomicOperand returns the variable on which a call of sync/atomic works, or nil.
func AtomicOperand(info *types.Info, call *ast.CallExpr) ast.Expr {
	fn := typeutil.StaticCallee(info, call)
	if fn == nil || knowledge.AtomicOpOf(fn) == "" {
		return nil
	}
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
		return selector.X
	}
	operand := ast.Unparen(call.Args[0])
	for {
		switch inner := operand.(type) {
		case *ast.UnaryExpr:
			return inner.X
		case *ast.CallExpr:
			if info.Types[inner.Fun].IsType() {
				operand = ast.Unparen(inner.Args[0])
				continue
			}
		}
		return operand
	}
}
