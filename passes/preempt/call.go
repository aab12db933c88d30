package preempt

import (
	"go/ast"
	"go/types"

	"gmplint.example/gmplint/passes/knowledge"
)

const (
	temporaryCost  = 5 // to declare, set and use a variable
	dictionaryCost = 5 // to load a type or a method from a generic function's dictionary
)

func (w *walker) call(e *ast.CallExpr, escapes bool) {
	fun := w.info.Types[e.Fun]
	switch {
	case fun.IsType():
		w.convert(e, fun.Type, escapes)
		return
	case fun.IsBuiltin():
		w.builtinExpr(e, escapes)
		return
	}
	signature := core(fun.Type).(*types.Signature)
	c := w.resolve(w.fn, e.Fun)
	retains := c.summary == nil || c.summary.Retains
	leaks := retains || escapes && w.hasPointers(signature.Results())
	w.Retains = w.Retains || retains && (!c.variable || c.literal || w.hasPointers(signature.Params()))
	w.count(1)
	w.function(e.Fun, c, leaks)
	w.arguments(e, signature, leaks)
	w.charge(c)
	w.enter(e, c)
}

func (m *model) hasPointers(list *types.Tuple) bool {
	for v := range list.Variables() {
		if m.layoutOf(v.Type()).pointers {
			return true
		}
	}
	return false
}

// function evaluates the part of a call before its arguments.
func (w *walker) function(fun ast.Expr, c callee, leaks bool) {
	if selector, ok := ast.Unparen(fun).(*ast.SelectorExpr); ok && w.isMethodValue(selector) {
		w.receiver(selector, w.info.Selections[selector], leaks)
		if c.supplied {
			w.count(dictionaryCost)
		} else if c.fn == nil {
			w.count(1)
		}
	} else {
		w.confined(fun)
	}
	if c.fn == nil && !c.supplied && w.hasCall(fun) {
		w.count(temporaryCost)
	}
	if c.fn != nil && !c.variable && isGeneric(c.fn) {
		w.count(2) // the address of a dictionary
		if isGenericSignature(w.signature) {
			w.count(2) // which is more likely loaded from the caller's own
		}
	}
}

func isGeneric(fn *types.Func) bool { return isGenericSignature(fn.Origin().Signature()) }

func isGenericSignature(s *types.Signature) bool {
	return s.TypeParams().Len() > 0 || s.RecvTypeParams().Len() > 0
}

// receiver evaluates the x of x.m, with the implicit steps to what m takes.
func (w *walker) receiver(e *ast.SelectorExpr, selection *types.Selection, escapes bool) {
	embedded := selection.Index()[:len(selection.Index())-1]
	t, indirect := w.info.TypeOf(e.X), false
	for _, i := range embedded {
		indirect = indirect || is[*types.Pointer](t)
		t = core(pointee(t)).(*types.Struct).Field(i).Type()
	}
	w.count(len(embedded))
	switch has, wants := is[*types.Pointer](t), is[*types.Pointer](selection.Obj().(*types.Func).Signature().Recv().Type()); {
	case has && !wants && !isTypeParam(t):
		w.dereference(e.X)
	case wants && !has:
		w.count(1)
		w.confined(e.X)
		w.discountFirstField(e.X, embedded)
		w.expose(e.X, escapes && !indirect)
	default:
		w.evaluate(e.X, escapes)
	}
}

func (w *walker) arguments(e *ast.CallExpr, signature *types.Signature, leaks bool) {
	params := signature.Params()
	fixed := params.Len()
	if signature.Variadic() && !e.Ellipsis.IsValid() {
		fixed--
		w.count(1) // the slice, or nil
		if len(e.Args) > fixed {
			w.Cost++
			w.allocate(e, leaks, 0)
		}
	}
	typeOf := func(i int) types.Type {
		if i < fixed {
			return params.At(i).Type()
		}
		return core(params.At(fixed).Type()).(*types.Slice).Elem()
	}
	if leaks || len(e.Args) == 1 && is[*types.Tuple](w.info.TypeOf(e.Args[0])) {
		w.values(e.Args, typeOf)
		return
	}
	for i, arg := range e.Args {
		w.confined(arg)
		w.convertsToInterface(w.info.TypeOf(arg), typeOf(i))
	}
}

// charge adds what the inliner asks for a call, beyond its nodes.
func (w *walker) charge(c callee) {
	if c.fn != nil && !c.variable {
		pkg, name := c.fn.Pkg().Path(), c.fn.Name()
		if knowledge.ReadsCallerFrame(pkg, name) {
			w.forbidInlining("it calls " + name)
		}
		if c.intrinsic() && !knowledge.FoldedLate(pkg, name) || knowledge.CheapCall(pkg, name, w.arch) {
			return
		}
	}
	realCall := realCallCost
	if c.parameter {
		realCall = parameterCallCost
	}
	c.once = false // calls are not counted yet when the compiler adds up costs
	switch c.inlined(w.big) {
	case Yes:
		w.Cost += c.summary.Cost
		w.Slack += c.summary.Slack
	case No:
		w.Cost += realCall
	case TooClose:
		w.Cost += realCall
		w.Slack += inlineBudget - realCall
	}
}

// enter follows a call into its callee.
func (w *walker) enter(e *ast.CallExpr, c callee) {
	switch inlined := c.inlined(w.big); {
	case c.intrinsic():
		w.noteCall(c.summary.Calls)
	case inlined == Yes && (w.fitsWord(e, c) || w.comparesInline(e, c)):
	case inlined == Yes:
		w.noteCall(c.summary.Calls)
		w.Locals += c.summary.Locals
	case inlined == TooClose && c.summary.Calls != Yes:
		w.noteCall(TooClose)
	default:
		w.noteCall(Yes)
	}
	if c.fn != nil && !c.variable && c.summary.Compares {
		w.compareInstance(e, c.fn)
	}
	l, checked := c.run(w.big)
	if l&supplied != 0 && !c.supplied {
		l = l.replace(supplied, w.suppliedBy(e))
	}
	w.cross(l, witness{at: e, checked: checked})
}

// comparesInline reports whether a call looks for an affix that is a short constant.
func (w *walker) comparesInline(e *ast.CallExpr, c callee) bool {
	if c.fn == nil || !knowledge.TestsAffix(c.fn.Pkg().Path(), c.fn.Name()) || len(e.Args) != 2 {
		return false
	}
	return w.equality(types.Typ[types.String], w.constant(e.Args[1])) == nil
}

// compareInstance adds what a generic callee's comparisons become for the type
// arguments of a call.
func (w *walker) compareInstance(e *ast.CallExpr, fn *types.Func) {
	arguments := w.info.Instances[lastName(e.Fun)].TypeArgs
	if recv := fn.Signature().Recv(); recv != nil {
		if named, ok := types.Unalias(pointee(recv.Type())).(*types.Named); ok {
			arguments = named.TypeArgs()
		}
	}
	for t := range arguments.Types() {
		w.compare(e, t, w.equality(t, nil))
	}
}

// suppliedBy returns the levels of calling the functions that a call passes.
func (w *walker) suppliedBy(e *ast.CallExpr) levels {
	var l levels
	for _, arg := range e.Args {
		if is[*types.Signature](w.info.TypeOf(arg)) {
			c := w.resolve(w.fn, arg)
			run, _ := c.run(w.big)
			if !c.supplied {
				run = run.replace(supplied, presumed)
			}
			l |= run.replace(certain, presumed)
		}
	}
	if l == 0 {
		return presumed
	}
	return l
}

func (w *walker) convert(e *ast.CallExpr, to types.Type, escapes bool) {
	operand := e.Args[0]
	from := w.info.TypeOf(operand)
	if w.isNoOp(from, to) {
		w.evaluate(operand, escapes && !hasInfo(to, types.IsInteger))
		return
	}
	w.count(1)
	w.expr(operand)
	if w.constant(operand) == nil || is[*types.Slice](to) && escapes {
		w.emit(e, w.conversion(from, to))
	}
}

func (w *walker) builtinExpr(e *ast.CallExpr, escapes bool) {
	w.count(1)
	name := w.builtin(e)
	switch name {
	case "new":
		if !w.info.Types[e.Args[0]].IsType() {
			w.count(temporaryCost)
			w.expr(e.Args[0])
		} else if w.layoutOf(w.info.TypeOf(e.Args[0])).generic {
			w.count(dictionaryCost)
		}
		if size := w.layoutOf(w.info.TypeOf(e.Args[0])).size; size > 0 {
			w.allocate(e, escapes, size)
		}
		return
	case "make":
		w.makeExpr(e, escapes)
		return
	case "Sizeof", "Alignof", "Offsetof":
		return
	case "append", "delete":
		w.values(e.Args, func(i int) types.Type { return w.elementType(e, i) })
	default:
		for _, arg := range e.Args {
			w.evaluate(arg, escapes && name != "len" && name != "cap" && name != "copy")
		}
	}
	var first types.Type
	if len(e.Args) > 0 {
		first = w.info.TypeOf(e.Args[0])
	}
	if name != "clear" || !w.isShortSlice(e.Args[0]) {
		w.emit(e, w.builtinCall(name, first))
	}
	switch name {
	case "append":
		w.emit(e, growth)
	case "recover":
		w.forbidInlining("it calls recover")
	case "panic":
		w.Cost++
		w.here = paths{}
	}
}

// elementType returns the type to which append or delete converts an argument, or nil.
func (w *walker) elementType(e *ast.CallExpr, i int) types.Type {
	if i == 0 || e.Ellipsis.IsValid() {
		return nil
	}
	switch t := core(w.info.TypeOf(e.Args[0])).(type) {
	case *types.Slice:
		return t.Elem()
	case *types.Map:
		return t.Key()
	}
	return nil
}

func (w *walker) makeExpr(e *ast.CallExpr, escapes bool) {
	for _, size := range e.Args[1:] {
		w.expr(size)
	}
	if len(e.Args) == 1 {
		w.count(1) // the size 0
	}
	switch t := core(w.info.TypeOf(e)).(type) {
	case *types.Map:
		w.emit(e, mapMake)
	case *types.Chan:
		w.emit(e, chanMake)
	case *types.Slice:
		capacity, known := w.integer(e.Args[len(e.Args)-1])
		size := capacity * w.layoutOf(t.Elem()).size
		w.allocate(e, escapes || !known || size > maxStackAllocation, size)
	}
}
