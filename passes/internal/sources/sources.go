// Package sources traces funcs, interfaces and channels back to the expressions
// that made them, as far as one package shows. It ignores the order of statements.
package sources

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/internal/walk"
)

// An Index holds the assignments of a package.
type Index struct {
	pass     *analysis.Pass
	info     *types.Info
	assigned map[*types.Var][]ast.Expr // variables, fields, parameters and results
	open     map[*types.Var]bool       // it may also get values that are not listed
	called   map[*ast.Ident]bool
	invoked  map[string][]*ast.CallExpr // calls through interfaces, by method
	typeArgs map[*types.TypeParam][]types.Type
	closes   []closing
	closed   map[*types.Var][]closing // those that the channel in it reaches
	stops    []ast.Expr               // the channels of the cases that only break out of their select
	atomics  map[*types.Var][]*ast.CallExpr
}

func New(pass *analysis.Pass) *Index {
	x := &Index{
		pass: pass, info: pass.TypesInfo,
		assigned: make(map[*types.Var][]ast.Expr), open: make(map[*types.Var]bool),
		called: make(map[*ast.Ident]bool), invoked: make(map[string][]*ast.CallExpr),
		typeArgs: make(map[*types.TypeParam][]types.Type), atomics: make(map[*types.Var][]*ast.CallExpr),
	}
	for _, file := range pass.Files {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			x.visit(node, stack)
			return true
		})
	}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := x.info.Defs[decl.Name].(*types.Func); ok && x.CalledUnseen(fn) {
					x.openParams(fn)
				}
			}
		}
	}
	x.closed = make(map[*types.Var][]closing)
	for _, c := range x.closes {
		for _, v := range x.trace(c.call.Args[0]).through {
			x.closed[v] = append(x.closed[v], c)
		}
	}
	return x
}

// Importable reports whether other packages can name obj.
func (x *Index) Importable(obj types.Object) bool {
	return obj.Pkg() != x.pass.Pkg || obj.Exported() && x.pass.Pkg.Name() != "main"
}

// CalledUnseen reports whether fn may be called by an importer or through an interface.
func (x *Index) CalledUnseen(fn *types.Func) bool {
	return x.Importable(fn) || fn.Signature().Recv() != nil && len(x.invoked[fn.Name()]) > 0
}

// Invoked reports whether a call through an interface can reach the method with no wrapper between.
func (x *Index) Invoked(method *types.Func) bool {
	return slices.ContainsFunc(x.invoked[method.Name()], func(call *ast.CallExpr) bool {
		targets := x.Targets(call)
		return targets == nil || slices.ContainsFunc(targets, func(t walk.Target) bool { return t.Func.Origin() == method && !t.Wrapped })
	})
}

func (x *Index) visit(node ast.Node, stack []ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, lhs := range node.Lhs {
			x.assignFrom(x.Variable(lhs), i, node.Rhs, len(node.Lhs))
		}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			x.assignFrom(x.Variable(name), i, node.Values, len(node.Names))
		}
	case *ast.RangeStmt:
		x.open[x.Variable(node.Key)], x.open[x.Variable(node.Value)] = true, true
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			x.open[x.Variable(node.X)] = true
		}
	case *ast.CompositeLit:
		x.visitStruct(node)
	case *ast.ReturnStmt:
		if results := x.resultsAt(stack); results != nil {
			for i := range results.Len() {
				x.assignFrom(results.At(i), i, node.Results, results.Len())
			}
		}
	case *ast.CallExpr:
		x.visitCall(node, stack)
	case *ast.CommClause:
		x.visitCase(node)
	case *ast.Ident:
		x.visitName(node)
	}
}

func (x *Index) assignFrom(v *types.Var, i int, values []ast.Expr, count int) {
	if len(values) == count {
		x.assign(v, values[i])
	} else if len(values) > 0 {
		x.open[v] = true
	}
}

func (x *Index) assign(v *types.Var, value ast.Expr) {
	if v == nil {
		return
	}
	switch v.Type().Underlying().(type) {
	case *types.Signature, *types.Interface, *types.Chan, *types.Basic:
		x.assigned[v.Origin()] = append(x.assigned[v.Origin()], value)
	}
}

func (x *Index) visitStruct(literal *ast.CompositeLit) {
	t := x.info.TypeOf(literal)
	if t == nil {
		return
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			x.assign(x.Variable(pair.Key), pair.Value)
		} else {
			x.assign(fields.Field(i), element)
		}
	}
}

func (x *Index) resultsAt(stack []ast.Node) *types.Tuple {
	if len(stack) > 1 {
		if decl, ok := stack[1].(*ast.FuncDecl); ok {
			for _, node := range stack {
				if _, ok := node.(*ast.FuncLit); ok {
					return nil
				}
			}
			if fn, ok := x.info.Defs[decl.Name].(*types.Func); ok {
				return fn.Signature().Results()
			}
		}
	}
	return nil
}

func (x *Index) visitCall(call *ast.CallExpr, stack []ast.Node) {
	x.called[Name(call.Fun)] = true
	var signature *types.Signature
	switch callee := typeutil.Callee(x.info, call).(type) {
	case *types.Builtin:
		if callee.Name() == "close" {
			x.closes = append(x.closes, newClosing(call, stack))
		}
	case *types.Func:
		if recv := callee.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
			x.invoked[callee.Name()] = append(x.invoked[callee.Name()], call)
		} else if v := x.holder(AtomicOperand(x.info, call)); v != nil {
			x.atomics[v] = append(x.atomics[v], call)
		} else if callee.Pkg() == x.pass.Pkg {
			signature = callee.Origin().Signature()
		}
	default:
		if literal, ok := ast.Unparen(call.Fun).(*ast.FuncLit); ok {
			signature, _ = x.info.TypeOf(literal).(*types.Signature)
		}
	}
	if signature == nil {
		return
	}
	params := signature.Params()
	for i := range params.Len() {
		if x.assignFrom(params.At(i), i, call.Args, params.Len()); signature.Variadic() {
			x.open[params.At(i)] = true
		}
	}
}

func (x *Index) visitName(id *ast.Ident) {
	fn, ok := x.info.Uses[id].(*types.Func)
	if !ok || fn.Pkg() != x.pass.Pkg {
		return
	}
	if !x.called[id] {
		x.openParams(fn)
	}
	if instance, ok := x.info.Instances[id]; ok {
		for i := range instance.TypeArgs.Len() {
			param := fn.Origin().Signature().TypeParams().At(i)
			x.typeArgs[param] = append(x.typeArgs[param], instance.TypeArgs.At(i))
		}
	}
}

func (x *Index) openParams(fn *types.Func) {
	for param := range fn.Origin().Signature().Params().Variables() {
		x.open[param] = true
	}
}

// Variable returns the variable or field that expr names, or nil.
func (x *Index) Variable(expr ast.Expr) *types.Var {
	var id *ast.Ident
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		id = expr
	case *ast.SelectorExpr:
		id = expr.Sel
	}
	if v, ok := x.info.ObjectOf(id).(*types.Var); ok {
		return v.Origin()
	}
	return nil
}

// holder is like Variable, but takes an element to stand for its whole array or slice.
func (x *Index) holder(expr ast.Expr) *types.Var {
	if element, ok := ast.Unparen(expr).(*ast.IndexExpr); ok {
		return x.holder(element.X)
	}
	return x.Variable(expr)
}

// Name returns the last identifier of a function's name, without type arguments.
func Name(fun ast.Expr) *ast.Ident {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return fun
	case *ast.SelectorExpr:
		return fun.Sel
	case *ast.IndexExpr:
		return Name(fun.X)
	case *ast.IndexListExpr:
		return Name(fun.X)
	}
	return nil
}
