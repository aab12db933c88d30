package ssaindex

import (
	"go/token"
	"strings"
)

// InTestFile reports whether pos, which may be invalid, lies in a _test.go file.
func InTestFile(fset *token.FileSet, pos token.Pos) bool {
	file := fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}
