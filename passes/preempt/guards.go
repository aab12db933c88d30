package preempt

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A guard is a comparison that the function has made. The compiler drops a
// runtime check that comparisons prove needless. The model takes it that code
// which compares an index with a length does so the right way round.
type guard struct {
	value ast.Expr // a variable or field
	isLen bool     // it is the length of value that was compared
	// It was compared with the length of limit, or else with bound. Any bound,
	// 0 too, also means that its sign is known.
	limit ast.Expr
	bound int64
}

const maxGuards = 16

// guarding reports whether a runtime check could still decide that this is no leaf.
func (w *walker) guarding() bool {
	return w.Calls != Yes && w.arch.LeafLocals > 0 && !w.arch.FreePanics
}

// relate notes that x has been compared with y, or has been set from it.
func (w *walker) relate(x, y ast.Expr) {
	if !w.guarding() {
		return
	}
	var g guard
	g.value, g.isLen = w.measured(x)
	if limit, isLen := w.measured(y); isLen && w.constant(y) == nil {
		g.limit = limit
	} else if bound, ok := w.integer(y); ok {
		g.bound = bound
	} else if w.constant(y) != nil && hasInfo(w.info.TypeOf(x), types.IsString) {
		g.isLen = true
	} else {
		return
	}
	w.addGuard(g)
}

// relateKey notes that the key of a range statement stays below the length of x.
func (w *walker) relateKey(key, x ast.Expr) {
	if key == nil || !w.guarding() {
		return
	}
	switch {
	case hasInfo(w.info.TypeOf(x), types.IsInteger):
		w.relate(key, x)
	case w.knownLength(x) > 0 && w.local(x) == nil, is[*types.Array](pointee(w.info.TypeOf(x))):
		w.addGuard(guard{value: key, bound: w.knownLength(x)})
	default:
		w.addGuard(guard{value: key, limit: x})
	}
	w.addGuard(guard{value: key})
}

// relateAssigned notes what target = source says about target.
func (w *walker) relateAssigned(target, source ast.Expr) {
	if !w.guarding() {
		return
	}
	if w.constant(source) != nil {
		w.addGuard(guard{value: target})
	} else if length := w.knownLength(source); length > 0 && is[*types.Slice](w.info.TypeOf(source)) {
		w.addGuard(guard{value: target, isLen: true, bound: length - 1})
	} else {
		w.relate(target, source)
	}
}

func (w *walker) addGuard(g guard) {
	w.guards = append(w.guards[max(0, len(w.guards)-maxGuards):], g)
}

// forget drops what an assignment to target may falsify.
func (w *walker) forget(target ast.Expr) {
	if len(w.guards) == 0 {
		return
	}
	inMemory := w.frameVariable(target) == nil
	stale := func(e ast.Expr) bool { return e != nil && (w.same(e, target) || inMemory && w.local(e) == nil) }
	w.guards = slices.DeleteFunc(w.guards, func(g guard) bool { return stale(g.value) || stale(g.limit) })
}

// measured strips conversions, constant offsets and a call of len from e.
func (m *model) measured(e ast.Expr) (value ast.Expr, isLen bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if (e.Op == token.ADD || e.Op == token.SUB) && m.constant(e.Y) != nil {
			return m.measured(e.X)
		}
	case *ast.CallExpr:
		if name := m.builtin(e); name == "len" || name == "cap" {
			return e.Args[0], true
		}
		if m.info.Types[e.Fun].IsType() {
			return m.measured(e.Args[0])
		}
	}
	return e, false
}

// guardedBound returns the highest constant that e, or its length, has been compared with.
func (w *walker) guardedBound(e ast.Expr, isLen bool) (bound int64, found bool) {
	for _, g := range w.guards {
		if g.limit == nil && g.isLen == isLen && w.same(g.value, e) {
			bound, found = max(bound, g.bound), true
		}
	}
	return bound, found
}

// guardedBy reports whether value, or its length, has been compared with the
// length of x, or with that of something whose length has been.
func (w *walker) guardedBy(value ast.Expr, isLen bool, x ast.Expr) bool {
	return slices.ContainsFunc(w.guards, func(g guard) bool {
		return g.limit != nil && g.isLen == isLen && w.same(g.value, value) &&
			(w.same(g.limit, x) || !isLen && w.guardedBy(g.limit, true, x))
	})
}
