package lab

import (
	"context"
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Callee finds the function that a call runs, in any package of the module.
func (s *Subject) Callee(ctx context.Context, source *Source, call inspector.Cursor) (*Source, inspector.Cursor, bool) {
	if function, ok := source.CalleeOf(call); ok {
		return source, function, true
	}
	callee := typeutil.StaticCallee(source.Pkg.TypesInfo, call.Node().(*ast.CallExpr))
	if callee == nil || callee.Pkg() == nil || !source.Listing.Module.Holds(callee.Pkg().Path()) {
		return nil, call, false
	}
	return s.Function(ctx, callee.FullName())
}

// fullName matches the start of a name such as "(*example.com/p.T).M" or "example.com/p.F$0".
var fullName = regexp.MustCompile(`^\(?\*?([^()$\[]+)\.[^./$)]+(?:\)\.[^$]+)?`)

// Function loads the declaration that has, or holds the literal that has, a full name.
func (s *Subject) Function(ctx context.Context, name string) (source *Source, function inspector.Cursor, ok bool) {
	match := fullName.FindStringSubmatch(name)
	if match == nil {
		return nil, function, false
	}
	source = s.Source
	if match[1] != source.Pkg.PkgPath {
		var err error
		if source, err = s.Load(ctx, match[1], ""); err != nil || source.Listing.Standard {
			return nil, function, false
		}
	}
	for cur := range source.Root.Preorder((*ast.FuncDecl)(nil)) {
		decl := cur.Node().(*ast.FuncDecl)
		if defined, ok := source.Pkg.TypesInfo.Defs[decl.Name].(*types.Func); ok && defined.FullName() == match[0] {
			return source, cur, decl.Body != nil
		}
	}
	return nil, function, false
}

// timerCalls gives the position of the duration among each function's arguments.
var timerCalls = map[string]int{
	"time.Sleep": 0, "time.After": 0, "time.NewTimer": 0, "time.AfterFunc": 0, "time.Tick": 0, "time.NewTicker": 0,
	"context.WithTimeout": 1, "context.WithTimeoutCause": 1,
}

// Duration returns the argument that says how long a call sleeps, or when its timer fires.
func (s *Source) Duration(cur inspector.Cursor) (ast.Expr, bool) {
	call := cur.Node().(*ast.CallExpr)
	i, ok := timerCalls[s.CalledName(call)]
	if !ok || i >= len(call.Args) {
		return nil, false
	}
	_, isTuple := s.Pkg.TypesInfo.TypeOf(call.Args[i]).(*types.Tuple)
	return call.Args[i], !isTuple
}

// ContextParameters returns the names of a function's contexts.
func (s *Source) ContextParameters(function *ast.FuncType) (names []string) {
	for _, field := range function.Params.List {
		if len(field.Names) > 0 && field.Names[0].Name != "_" && s.Pkg.TypesInfo.TypeOf(field.Type).String() == "context.Context" {
			names = append(names, field.Names[0].Name)
		}
	}
	return names
}

// maxWay is the number of calls that Way follows.
const maxWay = 4

// Way returns the mentions of functions by which some code leads to a goal, within the package, outermost first.
func (s *Source) Way(from, goal inspector.Cursor) []inspector.Cursor {
	type step struct {
		code inspector.Cursor
		way  []inspector.Cursor
	}
	seen := map[ast.Node]bool{}
	for queue := []step{{code: from}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.code.Contains(goal) {
			return at.way
		}
		for name := range at.code.Preorder((*ast.Ident)(nil)) {
			used := s.Pkg.TypesInfo.Uses[name.Node().(*ast.Ident)]
			if used == nil || len(at.way) == maxWay {
				continue
			}
			if _, isFunc := used.Type().(*types.Signature); !isFunc {
				continue
			}
			if function, ok := s.Declaration(used); ok && !seen[function.Node()] {
				seen[function.Node()] = true
				queue = append(queue, step{function, append(slices.Clip(at.way), name)})
			}
		}
	}
	return nil
}
