package premise

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// otherFiles describes the files of the package's folder that this build leaves
// out: those of other targets and tags, tests, and assembly.
type otherFiles struct {
	declared map[string]bool
	words    map[string]bool
}

// DeclaredElsewhere reports whether another build declares name, as a method or at package level.
func (c *Code) DeclaredElsewhere(name string) bool { return c.otherFiles().declared[name] }

// NamedElsewhere reports whether a file of another build, or an idle test, has name in it.
func (c *Code) NamedElsewhere(name string) bool { return c.otherFiles().words[name] }

// otherFiles reads the folder itself, because Pass.IgnoredFiles never lists tests.
func (c *Code) otherFiles() *otherFiles {
	if c.others != nil {
		return c.others
	}
	c.others = &otherFiles{declared: map[string]bool{}, words: map[string]bool{}}
	var own, dirs []string
	for _, file := range c.pass.Files {
		name := c.pass.Fset.File(file.FileStart).Name()
		own, dirs = append(own, filepath.Clean(name)), append(dirs, filepath.Dir(name))
	}
	for _, file := range c.pass.Files {
		c.addIdleTests(file)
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

func (o *otherFiles) addWords(text []byte) {
	for word := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		o.words[word] = true
	}
}

func (o *otherFiles) add(text []byte, pkg string) {
	o.addWords(text)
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

// addIdleTests goes by the file's text, since a driver may have emptied them.
func (c *Code) addIdleTests(file *ast.File) {
	source := c.pass.Fset.File(file.FileStart)
	read := sync.OnceValues(func() ([]byte, error) { return c.pass.ReadFile(source.Name()) })
	for _, decl := range file.Decls {
		if c.index.IsIdle(decl.Pos()) {
			if text, _ := read(); len(text) == source.Size() {
				c.others.addWords(text[source.Offset(decl.Pos()):source.Offset(decl.End())])
			}
		}
	}
}
