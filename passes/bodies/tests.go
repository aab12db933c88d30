package bodies

import (
	"go/ast"
	"go/token"
	"go/version"
	"path"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/knowledge"
)

// IdleTests returns the functions of a test file that no other code calls, and that neither
// start a goroutine nor wait in a loop. Most of a module's test code is in those. No pass
// looks into them, and a driver may empty them. goVersion is that of the file's module.
//
// A test comes as a literal that shares its body, with a named receiver as the first parameter.
func IdleTests(file *ast.File, goVersion string) (idle []*ast.FuncLit) {
	if file.GoVersion != "" {
		goVersion = file.GoVersion
	}
	t := testFile{file: file, sharesVariables: version.IsValid(goVersion) && version.Compare(goVersion, "go1.22") < 0}
	for _, spec := range file.Imports {
		if imported := strings.Trim(spec.Path.Value, `"`); knowledge.RunsGoroutines(imported) && spec.Name != nil {
			t.runners = append(t.runners, spec.Name.Name)
		} else if knowledge.RunsGoroutines(imported) {
			t.runners = append(t.runners, path.Base(imported))
		}
	}
	for _, decl := range file.Decls {
		if tests := testsIn(decl); len(tests) > 0 && !t.hasDirective(decl) && !t.isBusy(decl) {
			idle = append(idle, tests...)
		}
	}
	return idle
}

// IsTest reports whether a function of a test file is one that go test calls.
func IsTest(decl *ast.FuncDecl) bool {
	return decl.Body != nil && decl.Type.Results == nil && decl.Type.TypeParams == nil &&
		slices.ContainsFunc([]string{"Test", "Benchmark", "Fuzz", "Example"}, func(prefix string) bool { return strings.HasPrefix(decl.Name.Name, prefix) })
}

// testsIn matches a test, the method of a suite, and
//
//	var _ = Describe("cache", func() { ... })
func testsIn(decl ast.Decl) (tests []*ast.FuncLit) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if !IsTest(decl) {
			return nil
		}
		signature := *decl.Type
		if decl.Recv != nil && len(decl.Recv.List) == 1 && len(decl.Recv.List[0].Names) > 0 {
			signature.Params = &ast.FieldList{List: slices.Concat(decl.Recv.List, signature.Params.List)}
		}
		return []*ast.FuncLit{{Type: &signature, Body: decl.Body}}
	case *ast.GenDecl:
		if decl.Tok != token.VAR || len(decl.Specs) != 1 {
			return nil
		}
		spec := decl.Specs[0].(*ast.ValueSpec)
		if len(spec.Values) != 1 || spec.Names[0].Name != "_" {
			return nil
		}
		if call, ok := spec.Values[0].(*ast.CallExpr); ok {
			for _, arg := range call.Args {
				if literal, ok := arg.(*ast.FuncLit); ok && literal.Type.Results == nil {
					tests = append(tests, literal)
				}
			}
		}
	}
	return tests
}

type testFile struct {
	file            *ast.File
	sharesVariables bool     // the iterations of a loop share the variables of its header
	runners         []string // the names of imports such as errgroup
}

// hasDirective reports whether a comment may silence a finding in decl, and so needs its sites.
func (t testFile) hasDirective(decl ast.Decl) bool {
	first, _ := slices.BinarySearchFunc(t.file.Comments, decl.Pos(), func(group *ast.CommentGroup, pos token.Pos) int { return int(group.Pos() - pos) })
	for _, group := range t.file.Comments[first:] {
		if group.Pos() > decl.End() {
			break
		}
		if slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//lint:") }) {
			return true
		}
	}
	return false
}

func (t testFile) isBusy(decl ast.Decl) (busy bool) {
	ast.PreorderStack(decl, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.GoStmt:
			busy = true
		case *ast.BranchStmt:
			busy = busy || node.Tok == token.GOTO
		case *ast.ForStmt:
			busy = busy || !isCounted(node) || t.lendsVariable(node, node.Body)
		case *ast.RangeStmt:
			busy = busy || t.lendsVariable(node, node.Body)
		case *ast.SelectorExpr:
			qualifier, _ := node.X.(*ast.Ident)
			switch name := node.Sel.Name; {
			case name == "Go", name == "TryGo", name == "AfterFunc", qualifier != nil && slices.Contains(t.runners, qualifier.Name):
				busy = true
			case name == "Parallel": // of a subtest
				busy = busy || slices.ContainsFunc(stack, func(outer ast.Node) bool { _, ok := outer.(*ast.FuncLit); return ok })
			}
		}
		return !busy
	})
	return busy
}

// isCounted matches for ...; i < n; i++.
func isCounted(loop *ast.ForStmt) bool {
	step, _ := loop.Post.(*ast.IncDecStmt)
	test, _ := loop.Cond.(*ast.BinaryExpr)
	if step == nil || test == nil || test.Op != token.LSS && test.Op != token.LEQ && test.Op != token.GTR && test.Op != token.GEQ {
		return false
	}
	counter, _ := step.X.(*ast.Ident)
	tested, _ := test.X.(*ast.Ident)
	return counter != nil && tested != nil && counter.Name == tested.Name
}

// lendsVariable reports whether a literal in a loop names a variable that the loop changes.
// Any callee may start that literal:
//
//	for ... { n = next(); pool.Submit(func() { use(n) }) }
func (t testFile) lendsVariable(loop ast.Stmt, body *ast.BlockStmt) bool {
	var changed []ast.Expr
	var literals []*ast.FuncLit
	ast.Inspect(loop, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			if node.Pos() > body.Pos() {
				literals = append(literals, node)
			}
			return false
		case *ast.RangeStmt:
			if node.Tok == token.ASSIGN || node == loop && t.sharesVariables {
				changed = append(changed, node.Key, node.Value)
			}
		case *ast.AssignStmt:
			if node.Tok != token.DEFINE {
				changed = append(changed, node.Lhs...)
			}
		case *ast.IncDecStmt:
			if node.Pos() > body.Pos() || t.sharesVariables {
				changed = append(changed, node.X)
			}
		}
		return true
	})
	if len(literals) == 0 {
		return false
	}
	names := map[string]bool{}
	for _, target := range changed {
		if name := rootName(target); name != "" && name != "_" {
			names[name] = true
		}
	}
	return len(names) > 0 && slices.ContainsFunc(literals, func(literal *ast.FuncLit) bool { return mentions(literal, names) })
}

// rootName returns x for x, x.f and x[i].
func rootName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return rootName(e.X)
	case *ast.IndexExpr:
		return rootName(e.X)
	}
	return ""
}

func mentions(root ast.Node, names map[string]bool) bool {
	for node := range ast.Preorder(root) {
		if id, ok := node.(*ast.Ident); ok && names[id.Name] {
			return true
		}
	}
	return false
}
