package ssaindex

import (
	"cmp"
	"go/ast"
	"go/token"
	"iter"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"gmplint.example/gmplint/passes/bodies"
)

// InTestFile reports whether pos, which may be invalid, lies in a _test.go file.
func InTestFile(fset *token.FileSet, pos token.Pos) bool {
	file := fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

// InTest reports whether fn is declared in a test file.
func InTest(fn *ssa.Function) bool { return InTestFile(fn.Prog.Fset, fn.Pos()) }

// IsMain reports whether fn is a program's main.
func IsMain(fn *ssa.Function) bool {
	return fn.Name() == "main" && fn.Pkg != nil && fn.Pkg.Pkg.Name() == "main" && fn.Signature.Recv() == nil
}

// IsIdle reports whether pos lies in the declaration of one of [bodies.IdleTests].
func (x *Index) IsIdle(pos token.Pos) bool { return len(x.idle()) > 0 && x.idle()[x.syntax.Decl(pos)] }

func findIdleTests(pass *analysis.Pass) map[ast.Decl]bool {
	idle := map[ast.Decl]bool{}
	for _, file := range pass.Files {
		if InTestFile(pass.Fset, file.FileStart) {
			for _, test := range bodies.IdleTests(file, cmp.Or(pass.TypesInfo.FileVersions[file], pass.Pkg.GoVersion())) {
				idle[file.Decls[declAt(file, test.Body.Pos())]] = true
			}
		}
	}
	return idle
}

// Exported yields the functions that importers can call, if the package is the user's own.
// These are the ones that a pass exports facts for.
func Exported(pass *analysis.Pass) iter.Seq[*ssa.Function] {
	return func(yield func(*ssa.Function) bool) {
		if !HasImporters(pass) {
			return
		}
		for _, fn := range Of(pass).Program().NonTest {
			if obj := fn.Object(); obj != nil && obj.Exported() && !yield(fn) {
				return
			}
		}
	}
}

// HasImporters reports whether the package is the user's own, and can be imported.
func HasImporters(pass *analysis.Pass) bool {
	return !bodies.Foreign(pass) && pass.Pkg.Name() != "main" && !strings.HasSuffix(pass.Pkg.Name(), "_test")
}
