package reach

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"gmplint.example/gmplint/internal/repro/lab"
)

// maxCalleeDepth is how far a survey follows calls within the package.
const maxCalleeDepth = 3

// A survey lists the variables, fields and constants that some code mentions,
// itself or through its callees. Going by field and not by path needs no alias
// analysis: state is put wherever such a field turns up in a generated value.
type survey struct {
	source       *lab.Source
	bodies       map[types.Object]ast.Node
	vars         []*types.Var // in the order of their first mention
	constants    []constant.Value
	seen         map[types.Object]bool
	methods      map[string]bool     // by name
	opened       map[*types.Var]bool // the strings that name a file which must exist
	synchronises bool                // it uses an atomic, a lock, a channel or the clock
}

// funcBodies indexes the package's functions.
func funcBodies(source *lab.Source) map[types.Object]ast.Node {
	bodies := map[types.Object]ast.Node{}
	for cursor := range source.Root.Preorder((*ast.FuncDecl)(nil)) {
		if fn := cursor.Node().(*ast.FuncDecl); fn.Body != nil {
			bodies[source.Pkg.TypesInfo.Defs[fn.Name]] = fn.Body
		}
	}
	return bodies
}

func (g *generator) survey(nodes ...ast.Node) *survey {
	s := &survey{source: g.source, bodies: g.bodies, seen: map[types.Object]bool{}, methods: map[string]bool{}, opened: map[*types.Var]bool{}}
	for depth := 0; depth <= maxCalleeDepth; depth++ {
		var callees []ast.Node
		for _, node := range nodes {
			callees = append(callees, s.scan(node)...)
		}
		nodes = callees
	}
	return s
}

var openers = []string{"os.Open", "os.ReadFile", "io/ioutil.ReadFile"}

// scan returns the bodies of the functions that it meets for the first time.
func (s *survey) scan(root ast.Node) (callees []ast.Node) {
	info := s.source.Pkg.TypesInfo
	ast.Inspect(root, func(n ast.Node) bool {
		if expr, ok := n.(ast.Expr); ok && info.Types[expr].Value != nil {
			s.constants = append(s.constants, info.Types[expr].Value)
			return false
		}
		switch n := n.(type) {
		case *ast.CallExpr:
			if slices.Contains(openers, s.source.CalledName(n)) {
				if v := (stores{info: info}).slot(n.Args[0]); v != nil && types.Identical(info.TypeOf(n.Args[0]), types.Typ[types.String]) {
					s.opened[v.Origin()] = true
				}
			}
		case *ast.SelectorExpr:
			s.addEmbedded(info.Selections[n])
		case *ast.Ident:
			switch object := info.Uses[n].(type) {
			case *types.Var:
				s.add(object)
			case *types.Func:
				s.methods[object.Name()] = true
				s.synchronises = s.synchronises || object.Pkg() != nil && slices.Contains([]string{"atomic", "sync", "context", "time"}, object.Pkg().Name())
				if body := s.bodies[object.Origin()]; body != nil && !s.seen[object.Origin()] {
					s.seen[object.Origin()] = true
					callees = append(callees, body)
				}
			}
		}
		return true
	})
	return callees
}

// addEmbedded adds the fields that a selection passes through unnamed.
func (s *survey) addEmbedded(selection *types.Selection) {
	if selection == nil {
		return
	}
	t, path := selection.Recv(), selection.Index()
	for _, index := range path[:len(path)-1] {
		fields, ok := deref(t).Underlying().(*types.Struct)
		if !ok {
			return
		}
		s.add(fields.Field(index))
		t = fields.Field(index).Type()
	}
}

func (s *survey) add(v *types.Var) {
	if v = v.Origin(); !s.seen[v] {
		_, isChannel := v.Type().Underlying().(*types.Chan)
		s.seen[v], s.synchronises = true, s.synchronises || isChannel
		s.vars = append(s.vars, v)
	}
}

// with returns a survey that also has the variables of another.
func (s *survey) with(other *survey) *survey {
	both := *s
	both.seen = maps.Clone(s.seen)
	maps.Copy(both.seen, other.seen)
	return &both
}

func (s *survey) has(v *types.Var) bool { return v != nil && s.seen[v.Origin()] }

// followLocals adds what the surveyed local variables are assigned from within a declaration, as in p := &l.state.
func (s *survey) followLocals(declaration ast.Node) {
	info := s.source.Pkg.TypesInfo
	surveyed := func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		if !ok {
			return false
		}
		v, ok := info.ObjectOf(name).(*types.Var)
		return ok && v.Kind() == types.LocalVar && s.has(v)
	}
	for before := -1; before < len(s.vars); {
		before = len(s.vars)
		for n := range ast.Preorder(declaration) {
			if assign, ok := n.(*ast.AssignStmt); ok && slices.ContainsFunc(assign.Lhs, surveyed) {
				for _, callee := range s.scan(assign) {
					s.scan(callee)
				}
			} else if loop, ok := n.(*ast.RangeStmt); ok && surveyed(loop.Value) {
				s.scan(loop.X)
			}
		}
	}
}
