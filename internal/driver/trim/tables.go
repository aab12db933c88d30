package trim

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// emptyTable empties an array, slice or map literal that holds no code. It reports whether to look inside node.
func emptyTable(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncLit:
		return false
	case *ast.CompositeLit:
		array, isArray := node.Type.(*ast.ArrayType)
		if _, isMap := node.Type.(*ast.MapType); !isArray && !isMap || holdsFuncLit(node) {
			return true
		}
		if isArray {
			if dots, counted := array.Len.(*ast.Ellipsis); counted {
				if slices.ContainsFunc(node.Elts, isKeyed) {
					return true // the keys decide the length
				}
				array.Len = &ast.BasicLit{ValuePos: dots.Pos(), Kind: token.INT, Value: strconv.Itoa(len(node.Elts))}
			}
		}
		node.Elts = nil
	}
	return true
}

func isKeyed(expr ast.Expr) bool {
	_, ok := expr.(*ast.KeyValueExpr)
	return ok
}

func holdsFuncLit(root ast.Node) bool {
	for node := range ast.Preorder(root) {
		if _, ok := node.(*ast.FuncLit); ok {
			return true
		}
	}
	return false
}
