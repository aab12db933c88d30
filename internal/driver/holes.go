package driver

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"gmplint.example/gmplint/passes/bodies"
)

// A hole is a type or constant that the type checker could not work out,
// because of an error or because it comes from C and cgo was not run. The type
// checker is silent about code that uses one, but no pass may see that code.

// dropUnsound drops the bodies and initializers that have errors or use holes.
// It reports whether the package has none of them.
func (u *unit) dropUnsound() (sound bool) {
	sound = true
	for _, file := range u.files {
		for _, decl := range file.Decls {
			if u.isSound(decl) {
				continue
			}
			sound = false
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				bodies.Drop(fn)
			}
		}
	}
	u.info.InitOrder = slices.DeleteFunc(u.info.InitOrder, func(init *types.Initializer) bool { return !u.isSound(init.Rhs) })
	return sound
}

func (u *unit) isSound(root ast.Node) bool {
	if slices.ContainsFunc(u.typeErrors, func(err types.Error) bool { return root.Pos() <= err.Pos && err.Pos < root.End() }) {
		return false
	}
	for node := range ast.Preorder(root) {
		if id, ok := node.(*ast.Ident); ok && id.Name != "_" {
			obj := u.info.Uses[id]
			if _, defined := u.info.Defs[id]; obj == nil && !defined || obj != nil && isHole(obj) {
				return false
			}
		}
	}
	return true
}

// isHole reports whether code that names obj would meet a hole.
func isHole(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.PkgName, *types.Builtin, *types.Label, *types.Nil:
		return false // these never have a type
	case *types.Const:
		if obj.Val().Kind() == constant.Unknown {
			return true
		}
	}
	found := false
	walkType(obj.Type(), func(t types.Type) { found = found || isInvalid(t.Underlying()) }, nil)
	return found
}

func isInvalid(t types.Type) bool { return t == types.Typ[types.Invalid] }

// hasHoles reports whether any declaration of an imported package holds a hole.
func hasHoles(pkg *types.Package) bool {
	found := false
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		found = found || isHole(obj)
		walkDecl(obj, func(t types.Type) { found = found || isInvalid(t) }, nil)
	}
	return found
}
