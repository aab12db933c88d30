package preempt

import (
	"go/ast"
	"go/types"
)

// A callee is what the compiler knows of the target of a call.
type callee struct {
	summary *summary    // nil if the target is unknown
	fn      *types.Func // nil unless the target is a declared function or method
	literal bool
	once    bool // it is a literal with no other call
	remote  bool // it is a literal whose variables belong to another frame than the caller's
	// parameter is set for a parameter or a captured variable, which is cheap to call.
	parameter bool
	supplied  bool // it is the caller's own parameter, or a method of a type parameter
	variable  bool // it is reached through a variable, which rules out an intrinsic
}

// resolve finds the target of a call of fun that is written in caller
// (inlCallee in cmd/compile/internal/inline/inl.go).
func (m *model) resolve(caller ast.Node, fun ast.Expr) callee {
	switch e := m.unconverted(fun).(type) {
	case *ast.FuncLit:
		return callee{summary: &m.bodyOf(e).summary, literal: true, once: true, remote: m.bodyOf(e).captures && !within(e.Pos(), caller)}
	case *ast.IndexExpr:
		if is[*types.Signature](m.info.TypeOf(e.X)) {
			return m.resolve(caller, e.X)
		}
	case *ast.IndexListExpr:
		return m.resolve(caller, e.X)
	case *ast.Ident, *ast.SelectorExpr:
		if fn, ok := m.object(e).(*types.Func); ok {
			return m.resolveFunc(fn, e)
		}
		if v := m.local(e); v != nil {
			return m.resolveVariable(caller, v)
		}
	}
	return callee{}
}

func (m *model) resolveFunc(fn *types.Func, e ast.Expr) callee {
	if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		return callee{supplied: isTypeParam(m.info.TypeOf(e.(*ast.SelectorExpr).X))}
	}
	return callee{summary: m.summaryOf(fn), fn: fn}
}

func (m *model) resolveVariable(caller ast.Node, v *types.Var) callee {
	captured := !within(v.Pos(), caller)
	isParameter := v.Kind() == types.ParamVar || v.Kind() == types.RecvVar
	var c callee
	if !isParameter {
		if use := m.variablesAt(v.Pos())[v]; use.value != nil && !use.changes && !m.isMethodValue(use.value) {
			c = m.resolve(caller, use.value)
			c.once = c.once && use.calls == 1
		}
	}
	c.variable, c.parameter, c.supplied = true, isParameter || captured, c.supplied || isParameter && !captured
	return c
}

func (m *model) isMethodValue(e ast.Expr) bool {
	selector, ok := m.unconverted(e).(*ast.SelectorExpr)
	return ok && m.info.Selections[selector] != nil && m.info.Selections[selector].Kind() == types.MethodVal
}

func (c callee) intrinsic() bool { return c.summary != nil && c.summary.Intrinsic && !c.variable }

// inlined follows inlineCostOK.
func (c callee) inlined(bigCaller bool) Answer {
	if c.summary == nil || c.summary.Inlinable == No || c.intrinsic() || c.remote {
		return No
	}
	budget := inlineBudget
	if bigCaller {
		budget = bigCallerBudget
	}
	if c.literal {
		budget *= 2
		if c.once {
			budget = calledOnceBudget
		}
	}
	return c.summary.fits(budget)
}

// run returns the levels of a call, and whether they come from the callee's stack check.
func (c callee) run(bigCaller bool) (l levels, checked bool) {
	switch {
	case c.supplied:
		return supplied, false
	case c.summary == nil:
		return presumed, false
	}
	l = c.summary.Levels
	inlined := c.inlined(bigCaller)
	switch {
	case c.intrinsic(), inlined == Yes, c.summary.StackCheck == No:
	case inlined == No && c.summary.StackCheck == Yes:
		l, checked = certain, true
	default:
		l = presumed.then(l)
	}
	if c.literal || c.variable {
		l = l.replace(certain, presumed)
	}
	return l, checked
}

// unconverted strips parentheses and the conversions that change no bits.
func (m *model) unconverted(e ast.Expr) ast.Expr {
	for {
		e = ast.Unparen(e)
		call, ok := e.(*ast.CallExpr)
		if !ok || len(call.Args) != 1 {
			return e
		}
		if to := m.info.Types[call.Fun]; !to.IsType() || !m.isNoOp(m.info.TypeOf(call.Args[0]), to.Type) {
			return e
		}
		e = call.Args[0]
	}
}

// isNoOp reports whether a conversion is an OCONVNOP, which costs nothing.
func (m *model) isNoOp(from, to types.Type) bool {
	switch {
	case hasInfo(from, types.IsFloat|types.IsComplex) || hasInfo(to, types.IsFloat|types.IsComplex):
		return false // it rounds
	case hasInfo(from, types.IsInteger) && hasInfo(to, types.IsInteger):
		return m.layoutOf(from).size == m.layoutOf(to).size && hasInfo(from, types.IsUnsigned) == hasInfo(to, types.IsUnsigned)
	case is[*types.Interface](to):
		return from == types.Typ[types.UntypedNil] || types.Identical(core(from), core(to))
	}
	return hasInfo(from, types.IsString) == hasInfo(to, types.IsString) && (!is[*types.Slice](from) || is[*types.Slice](to))
}
