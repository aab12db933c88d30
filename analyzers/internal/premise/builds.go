package premise

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// otherFiles describes the files of the package's folder that this build leaves
// out: those of other targets and tags, tests, and assembly.
type otherFiles struct {
	declared, words map[string]bool
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

// DeclaredElsewhere reports whether another build declares name, as a method or at package level.
func (c *Code) DeclaredElsewhere(name string) bool { return c.otherFiles().declared[name] }

// NamedElsewhere reports whether a file of another build has name in it.
func (c *Code) NamedElsewhere(name string) bool { return c.otherFiles().words[name] }

// otherFiles reads the folder itself, because Pass.IgnoredFiles never lists tests.
func (c *Code) otherFiles() *otherFiles {
	if c.others != nil {
		return c.others
	}
	c.others = &otherFiles{map[string]bool{}, map[string]bool{}}
	var own, dirs []string
	for _, file := range c.pass.Files {
		name := c.pass.Fset.File(file.FileStart).Name()
		own, dirs = append(own, filepath.Clean(name)), append(dirs, filepath.Dir(name))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) { // cgo's copies are in a second folder
		entries, _ := os.ReadDir(dir) // what cannot be read cannot be built either
		for _, entry := range entries {
			if name := filepath.Join(dir, entry.Name()); !slices.Contains(own, name) && slices.Contains([]string{".go", ".s"}, filepath.Ext(name)) {
				text, _ := os.ReadFile(name)
				c.others.add(text, c.pass.Pkg.Name())
			}
		}
	}
	return c.others
}

func (o *otherFiles) add(text []byte, pkg string) {
	for _, name := range word.FindAll(text, -1) {
		o.words[string(name)] = true
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File:
			return node.Name.Name == pkg
		case *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			o.declared[node.Name.Name] = true
		case *ast.TypeSpec:
			o.declared[node.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range node.Names {
				o.declared[name.Name] = true
			}
		}
		return false
	})
}

// Predeclared reports whether names have their built-in meaning at pos, in every build.
func (c *Code) Predeclared(pos token.Pos, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, obj := c.pass.Pkg.Scope().Innermost(pos).LookupParent(name, pos)
		return obj == nil || obj.Pkg() != nil || c.DeclaredElsewhere(name)
	})
}
