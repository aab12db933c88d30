package preempt

import (
	"go/ast"
	"go/token"
	"go/types"
)

// expr evaluates an expression whose value may go anywhere.
func (w *walker) expr(e ast.Expr) { w.evaluate(e, true) }

// confined evaluates an expression whose value does not outlive the function.
func (w *walker) confined(e ast.Expr) { w.evaluate(e, false) }

func (w *walker) evaluate(e ast.Expr, escapes bool) {
	e = ast.Unparen(e)
	if id, ok := e.(*ast.Ident); ok {
		w.name(id)
		return
	}
	tv := w.info.Types[e]
	if tv.Value != nil {
		w.count(1)
		return
	}
	switch e := e.(type) {
	case *ast.SelectorExpr:
		w.selector(e, escapes)
	case *ast.StarExpr:
		w.dereference(e.X)
	case *ast.UnaryExpr:
		w.unary(e, escapes)
	case *ast.BinaryExpr:
		w.binaryExpr(e)
	case *ast.IndexExpr:
		w.index(e)
	case *ast.IndexListExpr:
		w.count(1)
	case *ast.SliceExpr:
		w.slice(e, escapes)
	case *ast.TypeAssertExpr:
		w.count(1)
		w.expr(e.X)
		_, commaOK := tv.Type.(*types.Tuple)
		w.emit(e, w.typeAssertion(w.info.TypeOf(e.Type), commaOK))
	case *ast.CompositeLit:
		w.composite(e, tv.Type, escapes)
	case *ast.FuncLit:
		w.count(1)
		w.Cost += closureCost
		if w.bodyOf(e).captures {
			w.captures = w.captures || w.capturesThrough(e)
			w.allocate(e, escapes, 0)
		}
	case *ast.CallExpr:
		w.call(e, escapes)
	}
}

func (w *walker) name(id *ast.Ident) {
	w.count(1)
	if _, ok := w.fn.(*ast.FuncLit); ok && !w.captures {
		v := w.local(id)
		w.captures = v != nil && !w.owns(v)
	}
}

// capturesThrough reports whether a nested literal reaches past this function.
func (w *walker) capturesThrough(lit *ast.FuncLit) bool {
	if _, ok := w.fn.(*ast.FuncLit); !ok {
		return false
	}
	for n := range ast.Preorder(lit.Body) {
		if id, ok := n.(*ast.Ident); ok {
			if v := w.local(id); v != nil && v.Kind() != types.FieldVar && !w.owns(v) {
				return true
			}
		}
	}
	return false
}

// value evaluates e and converts it implicitly to a type, unless that is nil.
func (w *walker) value(e ast.Expr, to types.Type) {
	w.expr(e)
	if is[*types.Interface](to) {
		if from := w.info.TypeOf(e); w.convertsToInterface(from, to) && !w.isStatic(e) {
			w.emit(e, w.conversion(from, to))
		}
	}
}

// convertsToInterface counts the node for an implicit conversion, if there is one.
func (w *walker) convertsToInterface(from, to types.Type) bool {
	if !is[*types.Interface](to) || from == types.Typ[types.UntypedNil] || types.Identical(core(from), core(to)) {
		return false
	}
	w.count(1)
	return true
}

// values evaluates a list of results or arguments, which may be one call with many results.
func (w *walker) values(list []ast.Expr, typeOf func(int) types.Type) {
	if len(list) == 1 {
		if tuple, ok := w.info.TypeOf(list[0]).(*types.Tuple); ok {
			w.count(4*tuple.Len() + 1) // the temporaries, which only an assignment gets free
			w.spread(list[0], typeOf)
			return
		}
	}
	for i, e := range list {
		w.value(e, typeOf(i))
	}
}

func (w *walker) spread(e ast.Expr, typeOf func(int) types.Type) {
	w.expr(e)
	tuple := w.info.TypeOf(e).(*types.Tuple)
	for i := range tuple.Len() {
		if from, to := tuple.At(i).Type(), typeOf(i); w.convertsToInterface(from, to) {
			w.emit(e, w.conversion(from, to))
		}
	}
}

func (w *walker) selector(e *ast.SelectorExpr, escapes bool) {
	selection := w.info.Selections[e]
	switch {
	case selection == nil:
		w.count(1)
	case selection.Kind() == types.FieldVal:
		w.count(len(selection.Index()))
		w.confined(e.X)
	case selection.Kind() == types.MethodVal:
		w.count(2)
		w.receiver(e, selection, escapes)
		w.allocate(e, escapes, 0)
	}
}

func (w *walker) dereference(pointer ast.Expr) {
	w.count(1)
	if address, ok := w.unconverted(pointer).(*ast.UnaryExpr); ok && address.Op == token.AND {
		w.Cost--
	}
	w.confined(pointer)
}

func (w *walker) unary(e *ast.UnaryExpr, escapes bool) {
	w.count(1)
	if e.Op != token.AND {
		w.expr(e.X)
		if e.Op == token.ARROW {
			w.emit(e, chanReceive)
		}
		return
	}
	w.confined(e.X)
	switch operand := ast.Unparen(e.X).(type) {
	case *ast.CompositeLit:
		if size := w.layoutOf(w.info.TypeOf(operand)).size; size > 0 {
			w.allocate(e, escapes, 0)
		}
	case *ast.SelectorExpr:
		w.discountFirstField(operand, nil)
	}
	w.expose(e.X, escapes)
}

// discountFirstField makes &x.f free if x is a name and f is at its start.
// embedded holds the implicit steps that follow e.
func (w *walker) discountFirstField(e ast.Expr, embedded []int) {
	base, steps := ast.Unparen(e), embedded
	if field, ok := base.(*ast.SelectorExpr); ok && len(steps) == 0 {
		if selection := w.info.Selections[field]; selection != nil {
			base, steps = ast.Unparen(field.X), selection.Index()
		}
	}
	if v, ok := w.object(base).(*types.Var); !ok || v.IsField() || len(steps) != 1 {
		return
	}
	fields := core(pointee(w.info.TypeOf(base))).(*types.Struct)
	for i := range steps[0] {
		if w.layoutOf(fields.Field(i).Type()).size > 0 {
			return
		}
	}
	w.Cost -= 2
}

func (w *walker) binaryExpr(e *ast.BinaryExpr) {
	switch e.Op {
	case token.LAND, token.LOR:
		otherwise := w.branch(e)
		w.here = w.here.or(otherwise)
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		w.count(1)
		w.comparand(e.X, w.info.TypeOf(e.Y))
		w.comparand(e.Y, w.info.TypeOf(e.X))
		w.comparison(e, e.Op, e.X, e.Y)
	default:
		w.count(1)
		w.expr(e.X)
		w.expr(e.Y)
		op := w.operator(e.Op, e.X, e.Y)
		if op == joining {
			w.count(-w.joins(e.X) - w.joins(e.Y)) // one node joins all the parts
		}
		w.emit(e, op)
	}
}

func (w *walker) joins(e ast.Expr) int {
	if _, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && w.constant(e) == nil {
		return 1
	}
	return 0
}

func (w *walker) comparand(e ast.Expr, other types.Type) {
	w.compared(e)
	if t := w.info.TypeOf(e); !is[*types.Interface](t) {
		w.convertsToInterface(t, other)
	}
}

// compared evaluates an operand that is only read, so that string(b) copies nothing.
func (w *walker) compared(e ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && w.info.Types[call.Fun].IsType() && w.constant(e) == nil &&
		sharesBytes(w.info.TypeOf(call.Args[0]), w.info.TypeOf(e)) {
		w.count(1)
		e = call.Args[0]
	}
	w.confined(e)
}

func sharesBytes(from, to types.Type) bool {
	return isBytes(from) && hasInfo(to, types.IsString) || hasInfo(from, types.IsString) && isBytes(to)
}

func isBytes(t types.Type) bool {
	slice, ok := core(t).(*types.Slice)
	return ok && types.Identical(core(slice.Elem()), types.Typ[types.Byte])
}

func (w *walker) comparison(at ast.Node, op token.Token, x, y ast.Expr) {
	left, right := w.info.Types[x], w.info.Types[y]
	if left.IsNil() || right.IsNil() {
		return
	}
	w.relate(x, y)
	w.relate(y, x)
	t := left.Type
	if is[*types.Interface](right.Type) {
		t = right.Type
	}
	w.compare(at, t, w.binary(op, t, left.Value, right.Value))
}

func (w *walker) compare(at ast.Node, t types.Type, op *operation) {
	if isTypeParam(t) && !isNumeric(t) {
		w.Compares = true
	} else {
		w.emit(at, op)
	}
}

func (w *walker) operator(op token.Token, x, y ast.Expr) *operation {
	right := w.info.Types[y]
	if op == token.SHL || op == token.SHR {
		if !w.guarding() || hasInfo(right.Type, types.IsUnsigned) {
			return nil
		}
		if _, bounded := w.upperBound(y); bounded {
			return nil
		}
		return w.runtimeCheck()
	}
	emitted := w.binary(op, w.info.TypeOf(x), nil, right.Value)
	if emitted == uncheckedCall {
		divisor, isLen := w.measured(y)
		if _, compared := w.guardedBound(divisor, isLen); compared {
			return nil
		}
	}
	return emitted
}

func (w *walker) index(e *ast.IndexExpr) {
	t := w.info.TypeOf(e.X)
	w.count(1)
	if is[*types.Signature](t) {
		return // an instance of a generic function
	}
	if is[*types.Pointer](t) {
		w.dereference(e.X)
	} else {
		w.confined(e.X)
	}
	if table, ok := core(t).(*types.Map); ok {
		w.value(e.Index, table.Key())
		w.emit(e, mapLookup)
		return
	}
	w.expr(e.Index)
	w.checkIndex(e.X, e.Index, false)
}

func (w *walker) slice(e *ast.SliceExpr, escapes bool) {
	w.count(1)
	isArray := is[*types.Array](w.info.TypeOf(e.X))
	w.evaluate(e.X, escapes && !isArray)
	if isArray {
		w.count(1)
		w.discountFirstField(e.X, nil)
		w.expose(e.X, escapes)
	}
	for _, limit := range []ast.Expr{e.Low, e.High, e.Max} {
		if limit == nil {
			continue
		}
		w.expr(limit)
		w.checkIndex(e.X, limit, true)
	}
	if low, known := w.integer(e.Low); known && low == 0 {
		w.Cost--
	}
	if w.isLenOf(e.High, e.X) && w.local(e.X) != nil {
		w.Cost -= 2
	}
}

func (w *walker) composite(e *ast.CompositeLit, t types.Type, escapes bool) {
	w.count(1)
	if is[*types.Pointer](t) { // &T is elided in an outer literal
		w.count(1)
		w.allocate(e, escapes, 0)
		t = pointee(t)
	}
	var key, elem types.Type
	switch u := core(t).(type) {
	case *types.Struct:
		w.fields(e, u)
		return
	case *types.Array:
		elem = u.Elem()
	case *types.Slice:
		elem = u.Elem()
		w.Cost++
		if len(e.Elts) > 0 {
			w.allocate(e, escapes, int64(len(e.Elts))*w.layoutOf(elem).size)
		}
	case *types.Map:
		key, elem = u.Key(), u.Elem()
		if escapes || len(e.Elts) > 0 {
			w.emit(e, mapMake)
		}
		w.noteCall(Yes) // for the hash seed
	}
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			w.count(1)
			w.value(pair.Key, key)
			element = pair.Value
		}
		w.value(element, elem)
	}
}

func (w *walker) fields(e *ast.CompositeLit, t *types.Struct) {
	for i, element := range e.Elts {
		w.count(1)
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			w.value(pair.Value, w.object(pair.Key).Type())
		} else {
			w.value(element, t.Field(i).Type())
		}
	}
}
