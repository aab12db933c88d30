package accuracy_test

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"honnef.co/go/tools/go/types/typeutil"

	"gmplint.example/gmplint/internal/driver"
)

// Names, depth and size are no part of a hazard. So each labelled hazard must still be
// found once its variables and functions are renamed, its calls go through
// wrappers, and its structs are padded.
func TestRewritingLosesNoFinding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	root, work := tempDir(t), "go 1.26\n"
	var hazards []program
	for _, p := range readPrograms(t)["linux/amd64"] {
		if len(p.unpack(t, root)) > 0 {
			hazards, work = append(hazards, p), work+"use ./"+p.name+"\n"
		}
	}
	writeFile(t, filepath.Join(root, "go.work"), work)
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: root, Env: append(os.Environ(), "GOWORK=")}, "work")
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(pkgs, func(a, b *packages.Package) int { return strings.Compare(a.ID, b.ID) })
	for _, pkg := range pkgs {
		// Assembly and cgo know functions by name.
		if len(pkg.OtherFiles) == 0 && slices.Equal(pkg.GoFiles, pkg.CompiledGoFiles) {
			rewrite(t, pkg, random, !aboutInlining.MatchString(pkg.ID))
		}
	}
	out := lint(t, t.TempDir(), driver.Config{Dir: root, Patterns: []string{"work"}})
	for _, problem := range out.Problems {
		t.Errorf("%s: %s", problem.At, problem.Message)
	}
	for _, p := range hazards {
		if found := p.findings(root, out.Sites); len(found) == 0 {
			t.Errorf("%s has lost its %s finding", p.name, path.Dir(p.name))
		}
	}
}

// aboutInlining matches the programs whose hazard a wrapper really does cure, by adding a preemption point.
var aboutInlining = regexp.MustCompile(`/(tightloop|nosplitloop|gcstall)/|/basics/(loop|nosplit|classic|report)-`)

func rewrite(t *testing.T, pkg *packages.Package, random *rand.Rand, wrap bool) {
	names := map[types.Object]string{}
	for _, file := range pkg.Syntax {
		var wrappers strings.Builder
		var text bytes.Buffer
		if err := format.Node(&text, pkg.Fset, file); err != nil || strings.Contains(text.String(), "//go:linkname") {
			return
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.Ident:
				obj := pkg.TypesInfo.ObjectOf(node)
				if variable, ok := obj.(*types.Var); ok {
					obj = variable.Origin()
				}
				if isRenamed(pkg, obj) {
					if names[obj] == "" {
						names[obj] = fmt.Sprintf("%c%d", 'a'+random.IntN(26), len(names)+100)
					}
					node.Name = names[obj]
				}
			case *ast.StructType:
				if !hasUnkeyedLiteral(pkg) && len(node.Fields.List) > 0 {
					for range 60 {
						node.Fields.List = append(node.Fields.List, &ast.Field{Names: []*ast.Ident{ast.NewIdent("_")}, Type: ast.NewIdent("bool")})
					}
				}
			}
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && wrap && fn.Doc == nil && fn.Recv == nil && fn.Type.TypeParams == nil && isRenamed(pkg, pkg.TypesInfo.Defs[fn.Name]) {
				wrappers.WriteString(wrapped(pkg.Fset, fn, 1+random.IntN(20)))
			}
		}
		text.Reset()
		if err := format.Node(&text, pkg.Fset, file); err != nil {
			t.Fatal(err)
		}
		writeFile(t, pkg.Fset.File(file.Pos()).Name(), text.String()+wrappers.String())
	}
}

// isRenamed holds for the package's own variables and plain functions that nothing else names.
func isRenamed(pkg *packages.Package, obj types.Object) bool {
	if obj == nil || obj.Pkg() != pkg.Types || obj.Exported() || slices.Contains([]string{"_", "main", "init"}, obj.Name()) {
		return false
	}
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Signature().Recv() == nil
	case *types.Var:
		// The variable of a type switch is another object in each clause.
		return !obj.Embedded() && !slices.Contains(slices.Collect(maps.Values(pkg.TypesInfo.Implicits)), types.Object(obj))
	}
	return false
}

func hasUnkeyedLiteral(pkg *packages.Package) bool {
	for expr, tv := range pkg.TypesInfo.Types {
		if literal, ok := expr.(*ast.CompositeLit); ok && len(literal.Elts) > 0 {
			_, keyed := literal.Elts[0].(*ast.KeyValueExpr)
			if _, isStruct := typeutil.Dereference(tv.Type).Underlying().(*types.Struct); isStruct && !keyed {
				return true
			}
		}
	}
	return pkg.Name != "main"
}

// wrapped renames fn, and returns a chain of functions that leads from its old name to it.
func wrapped(fset *token.FileSet, fn *ast.FuncDecl, depth int) (chain string) {
	var args []string
	for _, field := range fn.Type.Params.List {
		for _, name := range field.Names {
			args = append(args, name.Name)
		}
		if _, variadic := field.Type.(*ast.Ellipsis); variadic || len(field.Names) == 0 || slices.Contains(args, "_") {
			return ""
		}
	}
	var signature bytes.Buffer
	format.Node(&signature, fset, fn.Type)
	keyword := ""
	if fn.Type.Results != nil {
		keyword = "return "
	}
	for range depth {
		inner := fn.Name.Name + "w"
		chain += fmt.Sprintf("\nfunc %s%s { %s%s(%s) }\n", fn.Name.Name, strings.TrimPrefix(signature.String(), "func"), keyword, inner, strings.Join(args, ", "))
		fn.Name = &ast.Ident{NamePos: fn.Name.NamePos, Name: inner}
	}
	return chain
}
