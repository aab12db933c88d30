package reach

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/repro/lab"
)

// A stored is what the package's own code puts in a variable, a field or a parameter, or in its elements or target.
type stored struct {
	constants []string // as Go literals; "nil" is one
	computed  bool
	variables []*types.Var // the receivers and parameters among the computed values
}

// stores indexes them by variable.
type stores struct {
	info *types.Info
	of   map[*types.Var]stored

	underLock map[types.Object]bool // the functions that some caller calls with a lock held, or unlocks after
}

func storesOf(source *lab.Source) stores {
	return lab.Derived(source, func() stores {
		s := stores{source.Pkg.TypesInfo, map[*types.Var]stored{}, map[types.Object]bool{}}
		for cur := range source.Root.Preorder() {
			s.scan(cur.Node())
		}
		return s
	})
}

func (s stores) scan(n ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		s.scanLocking(n)
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			var value ast.Expr
			if len(n.Lhs) == len(n.Rhs) && (n.Tok == token.ASSIGN || n.Tok == token.DEFINE) {
				value = n.Rhs[i]
			}
			s.add(s.slot(target), value)
		}
	case *ast.Field:
		for _, name := range n.Names {
			if n.Tag != nil && name.IsExported() { // a decoder fills it
				s.add(s.slot(name), nil)
			}
		}
	case *ast.IncDecStmt:
		s.add(s.slot(n.X), nil)
	case *ast.ValueSpec:
		if len(n.Names) == len(n.Values) {
			for i, name := range n.Names {
				s.add(s.slot(name), n.Values[i])
			}
		}
	case *ast.CompositeLit:
		if fields, ok := deref(s.info.TypeOf(n)).Underlying().(*types.Struct); ok {
			for i, element := range n.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok {
					s.add(s.slot(pair.Key), pair.Value)
				} else {
					s.add(fields.Field(i), element)
				}
			}
		}
	case *ast.CallExpr:
		s.scanCall(n)
	}
}

// scanLocking goes by the order of the text, and errs by finding a lock where there is none.
func (s stores) scanLocking(function *ast.FuncDecl) {
	var (
		held, locked = map[string]bool{}, map[string]bool{}
		deferred     ast.Node
		called       []types.Object
	)
	for n := range ast.Preorder(function) {
		if stmt, ok := n.(*ast.DeferStmt); ok {
			deferred = stmt.Call
		}
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		fn := typeutil.StaticCallee(s.info, call)
		if fn == nil {
			continue
		}
		method, _ := call.Fun.(*ast.SelectorExpr)
		switch name := strings.TrimPrefix(fn.Name(), "R"); {
		case method == nil || name != "Lock" && name != "Unlock":
			called = append(called, fn.Origin())
			s.underLock[fn.Origin()] = s.underLock[fn.Origin()] || len(held) > 0
		case name == "Lock":
			held[types.ExprString(method.X)], locked[types.ExprString(method.X)] = true, true
		case !locked[types.ExprString(method.X)]:
			for _, fn := range called {
				s.underLock[fn] = true
			}
		case n != deferred:
			delete(held, types.ExprString(method.X))
		}
	}
}

// scanCall notes the arguments, and what x.Store(v), atomic.StoreInt32(&x, v) and their kin put in x.
func (s stores) scanCall(call *ast.CallExpr) {
	fn := typeutil.StaticCallee(s.info, call)
	if fn == nil || len(call.Args) == 0 {
		return
	}
	for i := range min(len(call.Args), fn.Signature().Params().Len()) {
		s.add(fn.Signature().Params().At(i), call.Args[i])
	}
	cell := call.Args[0]
	if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
		cell = method.X
		if _, isCell := cellContent(deref(fn.Signature().Recv().Type())); !isCell {
			return
		}
	} else if fn.Pkg() == nil || fn.Pkg().Name() != "atomic" {
		return
	}
	switch name := strings.ToLower(fn.Name()); {
	case strings.HasPrefix(name, "store"), strings.Contains(name, "swap"), strings.HasPrefix(name, "cas"):
		s.add(s.slot(cell), call.Args[len(call.Args)-1])
	case !strings.HasPrefix(name, "load"):
		s.add(s.slot(cell), nil)
	}
}

// slot returns the variable or field that an expression is, or is an element, the target or the address of.
func (s stores) slot(expr ast.Expr) *types.Var {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		v, _ := s.info.ObjectOf(expr).(*types.Var)
		return v
	case *ast.SelectorExpr:
		return s.slot(expr.Sel)
	case *ast.IndexExpr:
		return s.slot(expr.X)
	case *ast.StarExpr:
		return s.slot(expr.X)
	case *ast.UnaryExpr:
		return s.slot(expr.X)
	case *ast.CallExpr:
		if s.info.Types[expr.Fun].IsType() {
			return s.slot(expr.Args[0])
		}
	}
	return nil
}

// add takes a nil value for one that is computed.
func (s stores) add(v *types.Var, value ast.Expr) {
	if v == nil {
		return
	}
	entry, operand, literal := s.of[v.Origin()], s.info.Types[value], "nil"
	switch {
	case operand.Value != nil && operand.Value.Kind() == constant.Float:
		literal = operand.Value.String() // the exact form is a fraction of integers
	case operand.Value != nil:
		literal = operand.Value.ExactString()
	case !operand.IsNil():
		entry.computed, literal = true, ""
	}
	if name, ok := value.(*ast.Ident); ok {
		if from := s.slot(name); from != nil && (from.Kind() == types.RecvVar || from.Kind() == types.ParamVar) {
			entry.variables = union(entry.variables, []*types.Var{from})
		}
	}
	if literal != "" && !slices.Contains(entry.constants, literal) {
		entry.constants = append(entry.constants, literal)
	}
	s.of[v.Origin()] = entry
}

// linksBack matches a field or parameter in which a method puts its receiver, itself or through a constructor:
//
//	func (p *pool) add() { p.clients = append(p.clients, &client{pool: p}) }
func (s stores) linksBack(v *types.Var) bool {
	isReceiver := func(v *types.Var) bool { return v.Kind() == types.RecvVar }
	return slices.ContainsFunc(s.of[v.Origin()].variables, func(from *types.Var) bool {
		return isReceiver(from) || slices.ContainsFunc(s.of[from.Origin()].variables, isReceiver)
	})
}
