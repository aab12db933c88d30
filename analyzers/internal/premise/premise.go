// Package premise establishes the preconditions that fixes share. It rests on
// syntax and types alone: a finding may be wrong about what a program means,
// and its fix must still do no harm.
package premise

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"sort"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/passes/knowledge"
	"gmplint.example/gmplint/passes/ssaindex"
)

// Code is the code of one package.
type Code struct {
	*types.Info
	pass   *analysis.Pass
	index  *ssaindex.Index
	syntax ssaindex.Syntax
	uses   map[token.Pos][]inspector.Cursor // by declaration, which a generic's instances share
	stores map[*types.Var][]inspector.Cursor
	names  map[token.Pos][]*ast.Ident // by declaration too
	others *otherFiles
}

// New returns the code of a pass that requires [ssaindex.Analyzer].
func New(pass *analysis.Pass) *Code {
	return &Code{Info: pass.TypesInfo, pass: pass, index: ssaindex.Of(pass), syntax: ssaindex.SyntaxOf(pass), stores: map[*types.Var][]inspector.Cursor{}, uses: map[token.Pos][]inspector.Cursor{}}
}

// Find returns the cursor of a node of the package.
func (c *Code) Find(node ast.Node) inspector.Cursor {
	cur, _ := c.syntax.Node(node)
	return cur
}

// Mentions returns the identifiers and selectors that refer to obj. For those in idle tests, see [Code.NamedElsewhere].
func (c *Code) Mentions(obj types.Object) []inspector.Cursor {
	mentions, known := c.uses[obj.Pos()]
	if known {
		return mentions
	}
	refers := func(used types.Object) bool {
		return used != nil && used.Pos() == obj.Pos() && used.Name() == obj.Name()
	}
	if v, ok := obj.(*types.Var); ok && IsLocal(v) {
		if root, ok := c.syntax.Root(v.Pos()); ok {
			for cur := range root.Preorder((*ast.Ident)(nil)) {
				if refers(c.Uses[cur.Node().(*ast.Ident)]) {
					mentions = append(mentions, cur)
				}
			}
		}
	} else {
		for _, id := range c.namesOfNonLocals()[obj.Pos()] {
			if refers(c.Uses[id]) && !c.index.IsIdle(id.Pos()) {
				cur, _ := c.syntax.At(id.Pos())
				mentions = append(mentions, cur)
			}
		}
		slices.SortFunc(mentions, func(a, b inspector.Cursor) int { return int(a.Node().Pos() - b.Node().Pos()) })
	}
	c.uses[obj.Pos()] = mentions
	return mentions
}

func (c *Code) namesOfNonLocals() map[token.Pos][]*ast.Ident {
	if c.names == nil {
		c.names = map[token.Pos][]*ast.Ident{}
		for id, used := range c.Uses {
			if v, _ := used.(*types.Var); !IsLocal(v) {
				c.names[used.Pos()] = append(c.names[used.Pos()], id)
			}
		}
	}
	return c.names
}

// Within returns the mentions of obj inside node.
func (c *Code) Within(node ast.Node, obj types.Object) []inspector.Cursor {
	mentions := c.Mentions(obj)
	from := func(pos token.Pos) int {
		return sort.Search(len(mentions), func(i int) bool { return mentions[i].Node().Pos() >= pos })
	}
	return slices.Clone(mentions[from(node.Pos()):from(node.End())])
}

// Stores returns the mentions that may write a variable, other than by an atomic load.
func (c *Code) Stores(v *types.Var) []inspector.Cursor {
	stores, known := c.stores[v]
	if !known {
		stores = slices.DeleteFunc(slices.Clone(c.Mentions(v)), func(m inspector.Cursor) bool {
			call, _ := m.Parent().Parent().Node().(*ast.CallExpr) // x.Load() or atomic.LoadT(&x)
			return !c.Writes(m) || call != nil && knowledge.Of(typeutil.StaticCallee(c.Info, call)).Contract == knowledge.ReadsAtomic
		})
		c.stores[v] = stores
	}
	return stores
}

// Holds reports whether pos lies in node.
func Holds(node ast.Node, pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }

// Has reports whether a node under root passes test.
func Has[N ast.Node](root ast.Node, test func(N) bool) bool {
	for node := range ast.Preorder(root) {
		if node, ok := node.(N); ok && (test == nil || test(node)) {
			return true
		}
	}
	return false
}

// Func returns the innermost function declaration or literal around cur, or nil.
func Func(cur inspector.Cursor) ast.Node {
	for fn := range cur.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		return fn.Node()
	}
	return nil
}

// Var returns the variable or field that an identifier or selector denotes, or nil.
func (c *Code) Var(node ast.Node) *types.Var {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		node = selector.Sel
	}
	id, _ := node.(*ast.Ident)
	v, _ := c.ObjectOf(id).(*types.Var)
	return v
}

// IsLocal reports whether v is a variable of a function, all of whose mentions are in sight.
func IsLocal(v *types.Var) bool { return v != nil && !v.IsField() && v.Kind() != types.PackageVar }

// A Use is what an expression does with the storage that it denotes.
type Use int

const (
	Read    Use = iota
	Assign      // to it, or to a part of it
	Address     // by &, by slicing an array, or for a method with a pointer receiver
)

// UseOf classifies the use of an expression.
func (c *Code) UseOf(cur inspector.Cursor) Use {
	for ; ; cur = cur.Parent() {
		indirect := false
		switch c.TypeOf(cur.Node().(ast.Expr)).Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Map, *types.Basic:
			indirect = true
		}
		switch kind := cur.ParentEdgeKind(); {
		case kind == edge.AssignStmt_Lhs, kind == edge.IncDecStmt_X, kind == edge.RangeStmt_Key, kind == edge.RangeStmt_Value:
			return Assign
		case kind == edge.UnaryExpr_X && cur.Parent().Node().(*ast.UnaryExpr).Op == token.AND, kind == edge.SliceExpr_X && !indirect:
			return Address
		case kind == edge.SelectorExpr_X:
			if method, ok := c.Uses[cur.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func); ok {
				if Is[*types.Pointer](method.Signature().Recv().Type()) && !Is[*types.Pointer](c.TypeOf(cur.Node().(ast.Expr))) {
					return Address
				}
				return Read
			} else if indirect {
				return Read
			}
		case kind != edge.ParenExpr_X && (kind != edge.IndexExpr_X || indirect):
			return Read
		}
	}
}

// Is reports whether the underlying type of t is a T.
func Is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// Writes reports whether an expression can lead to a write of what it denotes.
func (c *Code) Writes(cur inspector.Cursor) bool { return c.UseOf(cur) != Read }

// Escapes reports whether a mention of a local lets other code reach it later:
// it takes the address, or lies in a closure.
func (c *Code) Escapes(mention inspector.Cursor) bool {
	return c.UseOf(mention) == Address || !Holds(Func(mention), c.Var(mention.Node()).Pos())
}

// Steady reports whether e has the same value whenever it is evaluated: it is
// a constant, or a local that nothing writes.
func (c *Code) Steady(e ast.Expr) bool {
	v := c.Var(e)
	if !IsLocal(v) {
		return c.Types[e].Value != nil || c.Types[e].IsNil()
	}
	decl, _ := c.syntax.At(v.Pos())
	_, ranges := decl.Parent().Node().(*ast.RangeStmt)
	return v.Kind() != types.ResultVar && (!ranges || c.AtLeast(e, "go1.22")) && !slices.ContainsFunc(c.Mentions(v), c.Writes)
}

// AtLeast reports whether the file of node may rely on a release of Go.
func (c *Code) AtLeast(node ast.Node, release string) bool {
	return version.Compare(c.FileVersions[c.syntax.File(node.Pos())], release) >= 0
}

// Name returns the full name of the function, method or builtin that call names, or "".
func (c *Code) Name(call *ast.CallExpr) string {
	switch callee := typeutil.Callee(c.Info, call).(type) {
	case *types.Func:
		return callee.FullName()
	case *types.Builtin:
		return callee.Name()
	}
	return ""
}

// Callee returns the parameters and body of the function that call runs in
// every build, or nil if that is not in the package or not known.
func (c *Code) Callee(call *ast.CallExpr) (*types.Tuple, *ast.BlockStmt) {
	fun := ast.Unparen(call.Fun)
	if v := c.Var(fun); v != nil && c.Steady(fun) { // f := func() { ... }
		name, _ := c.syntax.At(v.Pos())
		if assign, ok := name.Parent().Node().(*ast.AssignStmt); ok && len(assign.Lhs) == 1 {
			fun = assign.Rhs[0]
		}
	}
	if literal, ok := fun.(*ast.FuncLit); ok {
		return c.TypeOf(literal).(*types.Signature).Params(), literal.Body
	}
	if fn := typeutil.StaticCallee(c.Info, call); fn != nil && fn.Pkg() == c.pass.Pkg && !c.DeclaredElsewhere(fn.Name()) {
		// A method expression takes the receiver among its arguments.
		if name, ok := c.syntax.At(fn.Pos()); ok && c.TypeOf(fun).(*types.Signature).Params().Len() == fn.Signature().Params().Len() {
			return fn.Origin().Signature().Params(), name.Parent().Node().(*ast.FuncDecl).Body
		}
	}
	return nil, nil
}
