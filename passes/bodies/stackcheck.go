package bodies

import "go/ast"

// MayLackStackCheck reports whether a call of the function could run without a
// stack check: it may be inlined, be a leaf, or be marked nosplit.
func MayLackStackCheck(decl *ast.FuncDecl) bool { return decl.Body != nil }
