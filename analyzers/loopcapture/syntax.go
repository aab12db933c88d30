package loopcapture

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/access"
	"gmplint.example/gmplint/passes/conc"
	"gmplint.example/gmplint/passes/ssaindex"
)

// A variable is a declared variable, known by the position of its name.
type variable struct {
	name string
	pos  token.Pos
}

// variableOf returns the variable whose address root is, or nil.
func variableOf(root ssa.Value) *variable {
	switch root := root.(type) {
	case *ssa.Global:
		return &variable{root.Name(), root.Pos()}
	case *ssa.Alloc:
		switch root.Comment {
		case "", "complit", "new", "slicelit", "makeslice", "varargs":
		default:
			return &variable{root.Comment, root.Pos()}
		}
	case *ssa.Phi:
		if first, ok := root.Edges[0].(*ssa.Alloc); ok && first.Comment == root.Comment && first.Pos() == root.Edges[len(root.Edges)-1].Pos() {
			return variableOf(first)
		}
	}
	return nil
}

func isVariable(place access.Place) bool {
	return place.IsDirect() && !place.IsLent() && variableOf(place.Root) != nil
}

// mentions returns the identifiers under cur that denote v.
func (c *checker) mentions(cur inspector.Cursor, v *variable) []inspector.Cursor {
	var found []inspector.Cursor
	for ident := range cur.Preorder((*ast.Ident)(nil)) {
		if id := ident.Node().(*ast.Ident); id.Name == v.name {
			if obj, ok := c.pass.TypesInfo.ObjectOf(id).(*types.Var); ok && obj.Pos() == v.pos {
				found = append(found, ident)
			}
		}
	}
	return found
}

// useSyntax returns the expression to show for a use: where the goroutine names
// the storage, or else where it is handed a reference to it.
func (c *checker) useSyntax(g *goroutine, start *conc.Start, use access.Access) (expr inspector.Cursor, handed, ok bool) {
	decl := ssaindex.Outermost(g.instr.Parent())
	inside := func(instr ssa.Instruction) bool { return instr != nil && ssaindex.Outermost(instr.Parent()) == decl }
	byLoop := func(instr ssa.Instruction) bool {
		return instr.Parent() == g.instr.Parent() || start != nil && instr.Parent() == start.Origin.Parent() && instr.Parent().Parent() != nil
	}
	trail := use.Trail.Instrs()
	switch via := use.Place.Via; {
	case inside(via) && !byLoop(via):
		expr, ok = c.code.Near(via)
	case inside(use.Handed.Instr):
		expr, ok = c.operandSyntax(use)
		handed = byLoop(use.Handed.Instr)
	default:
		// A function elsewhere reaches a global: show the call that leads there.
		instr := g.instr
		for _, step := range trail {
			if inside(step) {
				instr = step
			}
		}
		expr, ok = c.code.Near(instr)
	}
	if ok && isVariable(use.Place) {
		expr = c.focus(expr, variableOf(use.Place.Root))
	}
	return expr, handed, ok
}

// focus returns the path into v that expr or its statement holds, if there is one.
func (c *checker) focus(expr inspector.Cursor, v *variable) inspector.Cursor {
	if len(c.mentions(base(expr), v)) == 1 && isIdent(base(expr).Node()) {
		return expr
	}
	for outer := range expr.Enclosing() {
		if found := c.mentions(outer, v); len(found) > 0 {
			if found[0].ParentEdgeKind() == edge.UnaryExpr_X {
				return found[0].Parent()
			}
			return found[0]
		}
		if _, ok := outer.Node().(ast.Stmt); ok || isIdent(base(expr).Node()) && c.refers(expr.Node()) {
			break
		}
	}
	return expr
}

// refers reports whether expr is a pointer or slice that is not made on the spot.
func (c *checker) refers(node ast.Node) bool {
	expr, ok := node.(ast.Expr)
	if !ok {
		return false
	}
	switch c.pass.TypesInfo.TypeOf(expr).Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return true
	}
	return false
}

func isIdent(node ast.Node) bool {
	_, ok := node.(*ast.Ident)
	return ok
}

// base returns the operand that a path expression starts from.
func base(cur inspector.Cursor) inspector.Cursor {
	for {
		switch cur.Node().(type) {
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.ParenExpr:
			cur, _ = cur.FirstChild()
		default:
			return cur
		}
	}
}

// operandSyntax returns the expression by which an access's place is handed on.
func (c *checker) operandSyntax(use access.Access) (inspector.Cursor, bool) {
	operand := use.Handed
	pos := operand.Instr.Pos()
	switch instr := operand.Instr.(type) {
	case ssa.CallInstruction:
		pos = instr.Common().Pos()
	case *ssa.Select:
		pos = instr.States[operand.Index].Pos
	}
	cur, ok := c.code.At(pos)
	if !ok {
		return c.code.Near(operand.Instr)
	}
	var candidates []inspector.Cursor
	switch node := cur.Node().(type) {
	case *ast.SendStmt:
		candidates = append(candidates, cur.ChildAt(edge.SendStmt_Value, -1))
	case *ast.SelectorExpr: // a method value
		candidates = append(candidates, cur.ChildAt(edge.SelectorExpr_X, -1))
	case *ast.CallExpr:
		candidates = c.arguments(cur, node, operand)
	}
	if len(candidates) == 0 {
		return cur, true
	}
	return c.pick(candidates, use), true
}

// arguments returns the expressions of a call that make up one operand.
func (c *checker) arguments(cur inspector.Cursor, call *ast.CallExpr, operand access.Operand) []inspector.Cursor {
	index := operand.Index
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if selection := c.pass.TypesInfo.Selections[sel]; selection != nil && selection.Kind() == types.MethodVal {
			if index == 0 {
				receiver, _ := cur.FindNode(sel.X)
				return []inspector.Cursor{receiver}
			}
			index--
		}
	}
	end := index + 1
	if instr, ok := operand.Instr.(ssa.CallInstruction); ok {
		if sig := instr.Common().Signature(); sig.Variadic() && index == sig.Params().Len()-1 {
			end = len(call.Args)
		}
	}
	var args []inspector.Cursor
	for i := index; i < min(end, len(call.Args)); i++ {
		args = append(args, cur.ChildAt(edge.CallExpr_Args, i))
	}
	return args
}

// pick finds among arguments, or in the literals that they are, the one
// expression that refers to the place of access.
func (c *checker) pick(args []inspector.Cursor, use access.Access) inspector.Cursor {
	var fitting []inspector.Cursor
	var visit func(cur inspector.Cursor)
	visit = func(cur inspector.Cursor) {
		switch inner := base(cur); inner.Node().(type) {
		case *ast.CompositeLit:
			for element := range inner.Children() {
				if element.ParentEdgeKind() == edge.CompositeLit_Elts {
					visit(element)
				}
			}
		case *ast.KeyValueExpr:
			visit(inner.ChildAt(edge.KeyValueExpr_Value, -1))
		default:
			if v := variableOf(use.Place.Root); v != nil && len(c.mentions(cur, v)) > 0 {
				fitting = slices.Insert(fitting, 0, cur)
			} else if c.refers(cur.Node()) && c.isSlice(cur) == use.Is(access.Contents) {
				fitting = append(fitting, cur)
			}
		}
	}
	for _, arg := range args {
		visit(arg)
	}
	if len(fitting) == 1 || len(fitting) > 1 && isVariable(use.Place) {
		return fitting[0]
	}
	if len(args) > 1 {
		return args[0].Parent()
	}
	return args[0]
}

func (c *checker) typeOf(cur inspector.Cursor) types.Type {
	if expr, ok := cur.Node().(ast.Expr); ok {
		if typ := c.pass.TypesInfo.TypeOf(expr); typ != nil {
			return typ
		}
	}
	return types.Typ[types.Invalid]
}

func (c *checker) isSlice(cur inspector.Cursor) bool { return isSliceType(c.typeOf(cur)) }

func isSliceType(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

// writeSyntax returns the expression that the loop assigns, or the call that does.
func (c *checker) writeSyntax(write access.Access) (inspector.Cursor, bool) {
	instr := write.Trail.Instr
	// The body of a range over a function is a part of the loop around it.
	for t := write.Trail.Next; t != nil && ssaindex.IsLoopBody(t.Instr.Parent()); t = t.Next {
		instr = t.Instr
	}
	cur, ok := c.code.At(instr.Pos())
	if _, stores := instr.(*ssa.Store); !ok || !stores {
		return cur, ok
	}
	// The stores of a composite literal are placed at its elements.
	for outer := range cur.Enclosing() {
		if kind, i := outer.ParentEdge(); kind == edge.AssignStmt_Rhs {
			return outer.Parent().ChildAt(edge.AssignStmt_Lhs, i), true
		} else if _, ok := outer.Node().(ast.Stmt); ok {
			break
		}
	}
	return cur, true
}

// nameOf returns what the user calls the storage of a conflict.
func (c *checker) nameOf(k conflict) string {
	if isVariable(k.use.Place) {
		return variableOf(k.use.Place.Root).name
	}
	for cur := k.expr; ; {
		switch node := cur.Node().(type) {
		case *ast.SliceExpr, *ast.IndexExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.ParenExpr:
			cur, _ = cur.FirstChild()
		case ast.Expr:
			return types.ExprString(node)
		default:
			if v := variableOf(k.use.Place.Root); v != nil {
				return v.name
			}
			return "a buffer"
		}
	}
}

// declaration returns the name that declares the storage of a conflict, or the
// variable through which it is reached.
func (c *checker) declaration(k conflict) (ast.Node, bool) {
	pos := token.NoPos
	if v := variableOf(k.use.Place.Root); v != nil {
		pos = v.pos
	} else if id, ok := base(k.expr).Node().(*ast.Ident); ok && c.pass.TypesInfo.ObjectOf(id) != nil {
		pos = c.pass.TypesInfo.ObjectOf(id).Pos()
	}
	if global, ok := k.use.Place.Root.(*ssa.Global); ok && global.Object() != nil && global.Object().Pkg() != c.pass.Pkg {
		return nil, false
	}
	cur, ok := c.code.At(pos)
	if !ok {
		return nil, false
	}
	return cur.Node(), true
}

// headerLoop returns the loop whose header declares the variable of a conflict.
func (c *checker) headerLoop(k conflict) (inspector.Cursor, bool) {
	if !isVariable(k.use.Place) {
		return inspector.Cursor{}, false
	}
	if _, global := k.use.Place.Root.(*ssa.Global); global {
		return inspector.Cursor{}, false
	}
	name, ok := c.code.At(variableOf(k.use.Place.Root).pos)
	if !ok {
		return name, false
	}
	return headerOf(name, edge.ForStmt_Init)
}

// headerOf returns the loop that assigns expr in its range clause, or in the
// given clause of three.
func headerOf(expr inspector.Cursor, clause edge.Kind) (inspector.Cursor, bool) {
	switch expr.ParentEdgeKind() {
	case edge.RangeStmt_Key, edge.RangeStmt_Value:
		return expr.Parent(), true
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X:
		return expr.Parent().Parent(), expr.Parent().ParentEdgeKind() == clause
	}
	return inspector.Cursor{}, false
}
