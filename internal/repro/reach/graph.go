package reach

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gmplint.example/gmplint/internal/repro/lab"
)

// A graph says which declarations mention which. The site's package is read
// with its types, and its tests and importers by name alone, which costs no
// compilation and errs only by adding edges.
//
// A key is "PATH.NAME" for a package-level name, "PATH.TYPE.METHOD" for a
// method, and ".METHOD" for any method of that name.
type graph struct {
	own   *lab.Listing
	typed []*decl
	users map[string][]*decl // by key
}

// A decl is a function, a method or a specification of package-level variables.
type decl struct {
	pkg    *lab.Listing
	tests  lab.Tests
	syntax ast.Node
	typed  bool
	name   string
	role   role
	keys   []string // by which others mention it
	holder string   // the key of a method's receiver type, if code that we do not read may call it
}

type role int

const (
	ordinary role = iota
	program
	test
	benchmark
	initialiser
	niladic // a plain function with no parameters
)

// A caller is a declaration from which the site may be reached, in so many steps.
type caller struct {
	*decl
	distance int
	member   string // the test of a suite, if the declaration leads to the site by running that suite
}

func newGraph(source *lab.Source, importers []*lab.Listing) *graph {
	own := source.Listing
	g := &graph{own: own, users: map[string][]*decl{}}
	for _, file := range source.Pkg.Syntax {
		tests := lab.NoTests
		if strings.HasSuffix(source.Fset.File(file.Pos()).Name(), "_test.go") {
			tests = source.Tests
		}
		g.addFile(own, tests, file, source.Pkg.TypesInfo)
	}
	if source.Tests < lab.InternalTests {
		g.parse(own, lab.InternalTests, own.TestGoFiles)
	}
	if source.Tests < lab.ExternalTests {
		g.parse(own, lab.ExternalTests, own.XTestGoFiles)
	}
	if source.Tests == lab.NoTests {
		for _, pkg := range importers {
			g.parse(pkg, lab.NoTests, slices.Concat(pkg.GoFiles, pkg.CgoFiles))
		}
	}
	return g
}

func (g *graph) parse(pkg *lab.Listing, tests lab.Tests, names []string) {
	for _, name := range names {
		// A caller that does not parse could not be built either.
		if file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution); err == nil {
			g.addFile(pkg, tests, file, nil)
		}
	}
}

// addFile adds a file's declarations. Its info may be nil.
func (g *graph) addFile(pkg *lab.Listing, tests lab.Tests, file *ast.File, info *types.Info) {
	prefix := pkg.ImportPath + "."
	if tests == lab.ExternalTests {
		prefix = pkg.ImportPath + "_test."
	}
	mentions := func(n ast.Node) []string { return typedMentions(n, info) }
	if info == nil {
		mentions = g.scopeOf(file, prefix).mentions
	}
	add := func(d *decl) {
		d.pkg, d.tests, d.typed = pkg, tests, info != nil
		if d.typed {
			g.typed = append(g.typed, d)
		}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(mentions(d.syntax)))) {
			g.users[key] = append(g.users[key], d)
		}
	}
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			add(funcDecl(declaration, prefix, file.Name.Name == "main" && tests == lab.NoTests, tests != lab.NoTests))
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				if declaration.Tok == token.VAR {
					add(varDecl(spec.(*ast.ValueSpec), prefix))
				}
			}
		}
	}
}

func funcDecl(fn *ast.FuncDecl, prefix string, inMain, inTest bool) *decl {
	name := fn.Name.Name
	d := &decl{syntax: fn, name: name, keys: []string{prefix + name}}
	params := fn.Type.Params.List
	switch {
	case fn.Recv.NumFields() == 1:
		receiver := typeName(fn.Recv.List[0].Type)
		d.name = receiver + "." + name
		d.keys = []string{prefix + d.name, "." + name}
		if ast.IsExported(name) {
			d.holder = prefix + receiver
		}
	case name == "init":
		d.role = initialiser
	case name == "main" && inMain:
		d.role = program
	case inTest && strings.HasPrefix(name, "Test") && len(params) == 1 && strings.HasSuffix(types.ExprString(params[0].Type), ".T"):
		d.role = test
	case inTest && strings.HasPrefix(name, "Benchmark") && len(params) == 1 && strings.HasSuffix(types.ExprString(params[0].Type), ".B"):
		d.role = benchmark
	case len(params) == 0 && fn.Type.TypeParams == nil && name != "_":
		d.role = niladic
	}
	return d
}

// suiteTest returns TestX for func (s *Suite) TestX(), which testify calls by reflection.
func (d *decl) suiteTest() string {
	if fn, ok := d.syntax.(*ast.FuncDecl); ok && d.tests != lab.NoTests && strings.HasPrefix(fn.Name.Name, "Test") && fn.Type.Params.NumFields() == 0 {
		return fn.Name.Name
	}
	return ""
}

func varDecl(spec *ast.ValueSpec, prefix string) *decl {
	d := &decl{syntax: spec, name: spec.Names[0].Name}
	for _, name := range spec.Names {
		if name.Name != "_" {
			d.keys = append(d.keys, prefix+name.Name)
		}
	}
	ast.Inspect(spec, func(n ast.Node) bool {
		if _, ok := n.(*ast.CallExpr); ok {
			d.role = initialiser
		}
		_, isLiteral := n.(*ast.FuncLit)
		return !isLiteral
	})
	return d
}

// typeName returns T for a receiver type such as *T[K].
func typeName(receiver ast.Expr) string {
	for n := range ast.Preorder(receiver) {
		if name, ok := n.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func typedMentions(root ast.Node, info *types.Info) (keys []string) {
	if fn, ok := root.(*ast.FuncDecl); ok && fn.Body != nil {
		root = fn.Body // or every method would lead to its siblings, by their receiver
	}
	for n := range ast.Preorder(root) {
		name, ok := n.(*ast.Ident)
		if !ok || info.Uses[name] == nil {
			continue
		}
		object := info.Uses[name]
		if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
			if named := namedBase(fn.Signature().Recv().Type()); named != nil && !types.IsInterface(named) {
				keys = append(keys, fn.Pkg().Path()+"."+named.Obj().Name()+"."+fn.Name())
			} else {
				keys = append(keys, "."+fn.Name())
			}
		} else if pkg := object.Pkg(); pkg != nil && pkg.Scope().Lookup(object.Name()) != nil {
			keys = append(keys, pkg.Path()+"."+object.Name())
		}
	}
	return keys
}

// A fileScope resolves the names of a file that has no types.
type fileScope struct {
	prefixes []string          // of the keys of unqualified names
	imports  map[string]string // the path of each name
}

func (g *graph) scopeOf(file *ast.File, prefix string) fileScope {
	scope := fileScope{[]string{prefix}, map[string]string{}}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		switch {
		case spec.Name != nil && spec.Name.Name == ".":
			scope.prefixes = append(scope.prefixes, imported+".")
		case spec.Name != nil:
			scope.imports[spec.Name.Name] = imported
		case imported == g.own.ImportPath:
			scope.imports[g.own.Name] = imported
		default:
			scope.imports[path.Base(imported)] = imported
		}
	}
	return scope
}

func (s fileScope) mentions(root ast.Node) (keys []string) {
	if fn, ok := root.(*ast.FuncDecl); ok && fn.Body != nil {
		root = fn.Body
	}
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			qualifier := ""
			if name, ok := n.X.(*ast.Ident); ok {
				qualifier = s.imports[name.Name]
			}
			keys = append(keys, qualifier+"."+n.Sel.Name)
		case *ast.Ident:
			for _, prefix := range s.prefixes {
				keys = append(keys, prefix+n.Name)
			}
		}
	}
	return keys
}

// callers returns the declaration around a node and those that lead to it, nearest first.
func (g *graph) callers(node ast.Node) []caller {
	start := slices.IndexFunc(g.typed, func(d *decl) bool { return d.syntax.Pos() <= node.Pos() && node.End() <= d.syntax.End() })
	if start < 0 {
		return nil
	}
	found := []caller{{decl: g.typed[start]}}
	seen := map[*decl]bool{g.typed[start]: true}
	visit := func(key string, distance int, member string) {
		for _, user := range g.users[key] {
			if !seen[user] {
				seen[user] = true
				found = append(found, caller{user, distance, member})
			}
		}
	}
	// Code that only makes a value of a method's type is a long shot, so it comes after all that names the method.
	for named, held := 0, 0; held < len(found); {
		if named < len(found) {
			for _, key := range found[named].keys {
				visit(key, found[named].distance+1, found[named].member)
			}
			named++
		} else {
			visit(found[held].holder, found[held].distance+1+maxCallerLevels, found[held].suiteTest())
			held++
		}
	}
	return found
}
