package bodies

import "go/ast"

// MayCoordinate reports whether the function could start, signal or join a goroutine.
func MayCoordinate(decl *ast.FuncDecl) bool { return decl.Body != nil }
