package edit

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"gmplint.example/gmplint/internal/repro/lab"
)

// WatchExits routes the exits of the user's packages through the probe's func Exit(status int) int.
// A harness calls main itself, but the user's own command does not, so there the probe's func Main(func()) does.
func (e Editor) WatchExits(ctx context.Context, s *lab.Subject, host lab.Host) error {
	packages, err := s.OwnPackages(ctx, host)
	for _, pkg := range packages {
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
			path, fset := filepath.Join(pkg.Dir, name), token.NewFileSet()
			text, _ := s.Files.ReadFile(path) // one that cannot be read does not parse
			file, err := parser.ParseFile(fset, path, string(text), parser.SkipObjectResolution)
			if err != nil {
				continue // the build will say so
			}
			insert := func(pos token.Pos, text string) {
				offset := fset.PositionFor(pos, false).Offset
				e.Harness.ReplaceBytes(path, offset, offset, text)
			}
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.CallExpr:
					if types.ExprString(node.Fun) == "os.Exit" && len(node.Args) == 1 {
						insert(node.Args[0].Pos(), "gmplint.Exit(")
						insert(node.Args[0].End(), ")")
					}
				case *ast.FuncDecl:
					if s.Command != nil && pkg.Name == "main" && node.Recv == nil && node.Name.Name == "main" {
						insert(node.Name.End(), "() { gmplint.Main(gmplintMain) }; func gmplintMain")
					}
				}
			}
		}
	}
	return err
}
