package preempt

import (
	"go/ast"
	"go/token"
	"go/types"
)

// allocate notes memory that comes from the heap if it escapes, and else from the frame.
func (w *walker) allocate(at ast.Node, escapes bool, size int64) {
	if escapes {
		w.emit(at, allocation)
	} else {
		w.Locals += size
	}
}

// expose notes that the address of e is taken, which may move a variable to the heap.
func (w *walker) expose(e ast.Expr, escapes bool) {
	if escapes && w.frameVariable(e) != nil {
		w.emit(e, allocation)
	}
}

// allocates reports whether it matters to the evaluation of e that its value escapes.
func (w *walker) allocates(e ast.Expr) bool {
	switch e := w.unconverted(e).(type) {
	case *ast.FuncLit:
		return true
	case *ast.CompositeLit:
		return is[*types.Slice](w.info.TypeOf(e)) || is[*types.Map](w.info.TypeOf(e))
	case *ast.UnaryExpr:
		return e.Op == token.AND
	case *ast.SliceExpr:
		return w.frameVariable(e.X) != nil
	case *ast.CallExpr:
		name := w.builtin(e)
		return name == "new" || name == "make"
	}
	return false
}

// staysLocal reports whether target is a variable of this function whose value goes nowhere else.
func (w *walker) staysLocal(target ast.Expr) bool {
	if isBlank(target) {
		return true
	}
	v := w.local(target)
	return v != nil && w.owns(v) && v.Kind() != types.ResultVar && !is[*types.Interface](v.Type()) && !w.variablesAt(v.Pos())[v].leaks
}

// variables says how the local variables of one declaration are used.
type variables map[*types.Var]variable

type variable struct {
	value   ast.Expr // what its declaration gives it
	changes bool     // it is assigned again, or its address is taken
	leaks   bool     // it is used for more than reaching what it refers to
	calls   int
}

func (m *model) variablesAt(pos token.Pos) variables {
	file, i := m.declAt(pos)
	decl := file.Decls[i]
	if found, ok := m.variables[decl]; ok {
		return found
	}
	found := variables{}
	ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok {
			if v := m.local(id); v != nil && !v.IsField() {
				found[v] = m.noteUse(found[v], id, stack)
			}
		}
		return true
	})
	m.variables[decl] = found
	return found
}

func (m *model) noteUse(v variable, id *ast.Ident, stack []ast.Node) variable {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.Field:
	case *ast.ValueSpec:
		for i, name := range parent.Names {
			if name == id && len(parent.Values) == len(parent.Names) {
				v.value = parent.Values[i]
			}
		}
		v.leaks = v.leaks || m.info.Defs[id] == nil
	case *ast.AssignStmt:
		v.leaks = v.leaks || id.Pos() > parent.TokPos
		for i, target := range parent.Lhs {
			if target == id && m.info.Defs[id] != nil && len(parent.Lhs) == len(parent.Rhs) {
				v.value = parent.Rhs[i]
			} else if target == id {
				v.changes = true
			}
		}
	case *ast.RangeStmt:
		v.changes = v.changes || parent.X != id
	case *ast.CallExpr:
		if parent.Fun == id {
			v.calls++
		} else if name := m.builtin(parent); name != "len" && name != "cap" && name != "copy" && name != "clear" {
			v.leaks = true
		}
	case *ast.SelectorExpr:
		v.leaks = v.leaks || m.info.Selections[parent].Kind() != types.FieldVal || exposes(stack)
	case *ast.IndexExpr, *ast.StarExpr:
		v.leaks = v.leaks || exposes(stack)
	case *ast.BinaryExpr:
	case *ast.UnaryExpr:
		v.changes, v.leaks = true, true
	default:
		v.leaks = true
	}
	return v
}

// exposes reports whether the innermost access on the stack has its address taken.
func exposes(stack []ast.Node) bool {
	for i := len(stack) - 2; i >= 0; i-- {
		switch n := stack[i].(type) {
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.ParenExpr:
		case *ast.UnaryExpr:
			return n.Op == token.AND
		case *ast.SliceExpr:
			return true
		default:
			return false
		}
	}
	return false
}
