package ssaindex

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/target"
)

// build makes SSA for the top-level declarations that wanted accepts. It offers
// each *ast.FuncDecl that has a body, and the initial value (an ast.Expr) of
// each package-level variable. It returns nil if none is wanted.
func build(pass *analysis.Pass, wanted func(ast.Node) bool) *Program {
	info := *pass.TypesInfo
	info.FileVersions = maps.Clone(info.FileVersions)
	info.InitOrder = nil

	var chosen []ast.Node
	for _, initializer := range pass.TypesInfo.InitOrder {
		if wanted(initializer.Rhs) {
			info.InitOrder = append(info.InitOrder, initializer)
			chosen = append(chosen, initializer.Rhs)
		}
	}
	files := make([]*ast.File, len(pass.Files))
	for i, file := range pass.Files {
		trimmed := *file
		trimmed.Decls = make([]ast.Decl, len(file.Decls))
		for j, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				if wanted(fn) {
					chosen = append(chosen, fn)
				} else {
					decl = &ast.FuncDecl{Recv: fn.Recv, Name: fn.Name, Type: fn.Type}
				}
			}
			trimmed.Decls[j] = decl
		}
		files[i] = &trimmed
		// A file with no version gets per-iteration variables.
		if t, _ := pass.ResultOf[target.Analyzer].(target.Target); t.SharesLoopVariables(pass, file) {
			info.FileVersions[&trimmed] = info.FileVersions[file]
		}
	}
	if len(chosen) == 0 {
		return nil
	}

	prog := ssa.NewProgram(pass.Fset, ssa.BareInits|ssa.BuildSerially)
	createReferenced(prog, pass, chosen)
	set := &Program{declared: map[*types.Func]*ssa.Function{}, Pkg: prog.CreatePackage(pass.Pkg, files, &info, false)}
	set.Pkg.Build()
	if len(info.InitOrder) > 0 {
		set.add(set.Pkg.Func("init"))
	}
	for _, node := range chosen {
		if decl, ok := node.(*ast.FuncDecl); ok {
			if obj, ok := info.Defs[decl.Name].(*types.Func); ok {
				set.add(prog.FuncValue(obj))
			}
		}
	}
	return set
}

func (p *Program) add(fn *ssa.Function) {
	if fn == nil || fn.Blocks == nil {
		return
	}
	if p.Funcs = append(p.Funcs, fn); !InTest(fn) {
		p.NonTest = append(p.NonTest, fn)
	}
	if obj := Object(fn); obj != nil {
		p.declared[obj] = fn
	}
	for _, literal := range fn.AnonFuncs {
		p.add(literal)
	}
}

// createReferenced creates the packages whose functions or variables the chosen
// code names. The builder makes methods on demand.
func createReferenced(prog *ssa.Program, pass *analysis.Pass, chosen []ast.Node) {
	for _, root := range chosen {
		ast.Inspect(root, func(node ast.Node) bool {
			id, ok := node.(*ast.Ident)
			if !ok || !token.IsExported(id.Name) {
				return true
			}
			switch obj := pass.TypesInfo.Uses[id].(type) {
			case *types.Func, *types.Var:
				if pkg := obj.Pkg(); pkg != nil && pkg != pass.Pkg && obj.Parent() == pkg.Scope() && prog.Package(pkg) == nil {
					prog.CreatePackage(pkg, nil, nil, true)
				}
			}
			return true
		})
	}
}
