package knowledge

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// declare adds the functions, methods and interface methods that a package has
// in the source of any platform, and the symbols that it links its own to.
func declare(t *testing.T, pkg *packages.Package, found map[key]bool) {
	path := pkg.PkgPath
	for _, name := range slices.Concat(pkg.GoFiles, pkg.IgnoredFiles) {
		// The generated tables of constants are most of the text of syscall.
		if base := filepath.Base(name); strings.HasSuffix(base, "_test.go") || filepath.Ext(base) != ".go" || base[0] == 'z' && !strings.HasPrefix(base, "zsyscall_linux.") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution|parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		add := func(receiver, name string) {
			found[key{path, receiver, name}], found[key{path, receiver, others}] = true, true
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				receiver := ""
				if n.Recv != nil {
					receiver, _, _ = strings.Cut(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*"), "[")
				}
				add(receiver, n.Name.Name)
				return false
			case *ast.TypeSpec:
				if methods, ok := n.Type.(*ast.InterfaceType); ok {
					for _, method := range methods.Methods.List {
						for _, name := range method.Names {
							add(n.Name.Name, name.Name)
						}
					}
				}
			}
			return true
		})
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if words := strings.Fields(comment.Text); len(words) == 3 && words[0] == "//go:linkname" && path == "runtime" {
					found[symbolKey(words[2])] = true
				}
			}
		}
	}
}

func symbolKey(symbol string) key {
	dot := strings.LastIndexByte(symbol, '.')
	return key{path: symbol[:max(dot, 0)], name: symbol[dot+1:]}
}

func TestNamesExist(t *testing.T) {
	wanted := map[string][]key{}
	check := func(k key) { wanted[k.path] = append(wanted[k.path], k) }
	listed := map[key]bool{}
	for _, e := range library {
		for _, k := range e.keys() {
			if listed[k] {
				t.Errorf("%v has two rows", k)
			}
			// Other modules are not at hand.
			if listed[k] = true; IsStandard(k.path) || strings.HasPrefix(k.path, "golang.org/x/s") {
				check(k)
			}
		}
	}
	for k := range modelRows {
		check(k)
	}
	for symbol := range unchecked {
		check(symbolKey(symbol))
	}
	for _, row := range intrinsics {
		if version.Compare(version.Lang(runtime.Version()), row.since) >= 0 {
			for _, k := range (entry{owners: row.pkg, names: row.names}).keys() {
				check(k)
			}
		}
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles}, slices.Collect(maps.Keys(wanted))...)
	if err != nil || len(pkgs) != len(wanted) {
		t.Fatalf("loaded %d of %d packages: %v", len(pkgs), len(wanted), err)
	}
	found := map[key]bool{}
	for _, pkg := range pkgs {
		declare(t, pkg, found)
	}
	for _, keys := range wanted {
		for _, k := range keys {
			if !found[k] {
				t.Errorf("%v is not declared", k)
			}
		}
	}
}

func TestOf(t *testing.T) {
	function := func(path, receiver, name string) *types.Func {
		pkg := types.NewPackage(path, filepath.Base(path))
		var recv *types.Var
		if receiver != "" {
			named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, receiver, nil), types.NewStruct(nil, nil), nil)
			recv = types.NewParam(token.NoPos, pkg, "", types.NewPointer(named))
		}
		return types.NewFunc(token.NoPos, pkg, name, types.NewSignatureType(recv, nil, nil, nil, nil, false))
	}
	for _, test := range []struct {
		fn   *types.Func
		want Input
	}{
		{function("os", "", "ReadFile"), ReadsFile},
		{function("bytes", "Buffer", "String"), Gathered},
		{function("cmd/vendor/golang.org/x/sys/unix", "", "Mmap"), Maps},
		{function("bytes", "", "String"), NotInput},
		{function("example.com/os", "", "ReadFile"), NotInput},
		{nil, NotInput},
	} {
		if got := Of(test.fn).Input; got != test.want {
			t.Errorf("Of(%v).Input = %v, want %v", test.fn, got, test.want)
		}
	}
	if Of(function("math", "", "Sqrt")) == (Row{}) {
		t.Error("math.Sqrt does not get the row of its package")
	}
}

// The passes follow the func argument of these contracts, so there must be one.
func TestRunnersTakeAFunc(t *testing.T) {
	runners := []Contract{GroupGo, RunsLater, RunsOnce, RunsMany, RunsSubtest, RunsBubble, OnceDo, WrapsFunc}
	wanted := map[string][]key{}
	for _, e := range library {
		for _, k := range e.keys() {
			if IsStandard(k.path) && slices.Contains(runners, e.row.Contract) {
				wanted[k.path] = append(wanted[k.path], k)
			}
		}
	}
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, slices.Collect(maps.Keys(wanted))...)
	if err != nil {
		t.Fatal(err)
	}
	isFunc := func(v *types.Var) bool {
		_, ok := v.Type().Underlying().(*types.Signature)
		return ok
	}
	for _, pkg := range pkgs {
		for _, k := range wanted[pkg.PkgPath] {
			fn := pkg.Types.Scope().Lookup(k.name)
			if k.receiver != "" {
				fn, _, _ = types.LookupFieldOrMethod(pkg.Types.Scope().Lookup(k.receiver).Type(), true, pkg.Types, k.name)
			}
			if fn != nil && !slices.ContainsFunc(slices.Collect(fn.Type().(*types.Signature).Params().Variables()), isFunc) {
				t.Errorf("%v takes no func", k)
			}
		}
	}
}
