package driver

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"gmplint.example/gmplint/passes/bodies"
	"gmplint.example/gmplint/passes/ssaindex"
)

// The tests that no pass looks into are most of a package's test code. They are
// checked for errors alone, while the passes run, and then let go.

// idleTests are those of one file, with the bodies that were taken out of it.
type idleTests struct {
	file  *ast.File
	tests []*ast.FuncLit
}

// emptyIdleTests takes the bodies of idle tests out of the files.
func (u *unit) emptyIdleTests() (all []idleTests) {
	for _, file := range u.files {
		if !ssaindex.InTestFile(u.fset, file.FileStart) {
			continue
		}
		taken := idleTests{file: file}
		for _, test := range bodies.IdleTests(file, u.GoVersion) {
			taken.tests = append(taken.tests, &ast.FuncLit{Type: test.Type, Body: new(*test.Body)})
			test.Body.List = nil
		}
		if len(taken.tests) > 0 {
			all = append(all, taken)
		}
	}
	return all
}

// checkIdleTests takes back the complaints of imports that only they use, and begins to look for their own errors.
func (u *unit) checkIdleTests(all []idleTests) {
	u.typeErrors = slices.DeleteFunc(u.typeErrors, func(err types.Error) bool {
		return err.Soft && slices.ContainsFunc(all, func(idle idleTests) bool { return idle.usesImportAt(err, u.info) })
	})
	found := make([][]types.Error, len(all))
	var group sync.WaitGroup
	for i, idle := range all {
		// Each check adds scopes to that of its file.
		group.Go(func() {
			for _, test := range idle.tests {
				if err, ok := errors.AsType[types.Error](types.CheckExpr(u.fset, u.pkg, idle.file.Package, test, nil)); ok {
					found[i] = append(found[i], err)
				}
			}
		})
	}
	u.idleErrors = sync.OnceValue(func() []types.Error {
		group.Wait()
		return slices.Concat(found...)
	})
}

func (idle idleTests) usesImportAt(err types.Error, info *types.Info) bool {
	i := slices.IndexFunc(idle.file.Imports, func(spec *ast.ImportSpec) bool { return spec.Pos() <= err.Pos && err.Pos < spec.End() })
	if i < 0 {
		return false
	}
	imported := info.PkgNameOf(idle.file.Imports[i])
	return imported == nil || imported.Name() == "." || slices.ContainsFunc(idle.tests, func(test *ast.FuncLit) bool {
		for node := range ast.Preorder(test.Body) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if id, ok := selector.X.(*ast.Ident); ok && id.Name == imported.Name() {
					return true
				}
			}
		}
		return false
	})
}
