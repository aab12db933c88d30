// Package trim cuts the syntax of a dependency down to what its importers can
// depend on, within the limits that package bodies sets for the passes.
package trim

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"gmplint.example/gmplint/passes/bodies"
)

// Package keeps the exported declarations and those that they lead to, without
// the bodies and table elements that do not matter, and the imports that are
// then still used. It goes by names alone, so it may keep too much.
// packageNames has the name of the package behind each import path.
func Package(files []*ast.File, packageNames map[string]string) {
	t := &trimmer{waiting: map[string][]part{}, mentioned: map[string]bool{}, kept: map[ast.Node]bool{}, qualifiers: map[qualifier]bool{}}
	aliases := aliasNames(files)
	for _, file := range files {
		for _, decl := range file.Decls {
			t.index(file, decl, aliases)
		}
	}
	for len(t.queue) > 0 {
		next := t.queue[len(t.queue)-1]
		t.queue = t.queue[:len(t.queue)-1]
		t.keep(next)
	}
	for _, file := range files {
		t.sweep(file, packageNames)
	}
}

// A part is kept or dropped as a whole: a *ast.FuncDecl without its body, its
// *ast.BlockStmt, a type or variable spec, or a group of constants.
type part struct {
	node ast.Node
	file *ast.File
	decl *ast.FuncDecl // if it is one, or its body
}

// A qualifier is a name that stands before a dot in a file, as an import's does.
type qualifier struct {
	file *ast.File
	name string
}

type trimmer struct {
	queue      []part
	waiting    map[string][]part // by the name that will make them needed
	mentioned  map[string]bool
	kept       map[ast.Node]bool
	qualifiers map[qualifier]bool
}

func (t *trimmer) index(file *ast.File, decl ast.Decl, aliases []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		whole := part{decl, file, decl}
		if decl.Recv == nil {
			t.needWith(decl.Name.Name, whole)
		} else if receiver := receiverName(decl); slices.Contains(aliases, receiver) {
			t.queue = append(t.queue, whole)
		} else {
			t.needWith(receiver, whole) // a type keeps its whole method set
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				t.needWith(spec.Name.Name, part{node: spec, file: file})
			case *ast.ValueSpec:
				unit := ast.Node(spec)
				if decl.Tok == token.CONST {
					unit = decl // a constant depends on its place in the group
				}
				for _, name := range spec.Names {
					t.needWith(name.Name, part{node: unit, file: file})
				}
			}
		}
	}
}

// needWith says that a part is needed if the name is.
func (t *trimmer) needWith(name string, p part) {
	switch {
	case name == "_" || name == "init" && p.decl != nil && p.decl.Recv == nil: // nothing can refer to these
	case token.IsExported(name) || t.mentioned[name]:
		t.queue = append(t.queue, p)
	default:
		t.waiting[name] = append(t.waiting[name], p)
	}
}

func (t *trimmer) mention(name string) {
	if !token.IsExported(name) && !t.mentioned[name] {
		t.mentioned[name] = true
		t.queue = append(t.queue, t.waiting[name]...)
	}
}

func (t *trimmer) keep(p part) {
	if t.kept[p.node] {
		return
	}
	switch node := p.node.(type) {
	case *ast.FuncDecl:
		if node.Recv != nil {
			t.scan(node.Recv, p.file)
		}
		t.scan(node.Type, p.file)
		if node.Body != nil {
			t.needWith(node.Name.Name, part{node.Body, p.file, node})
		}
	case *ast.BlockStmt:
		if !bodies.Matters(p.decl) {
			return
		}
		t.scan(node, p.file)
	case *ast.ValueSpec:
		ast.Inspect(node, emptyTable)
		t.scan(node, p.file)
	default:
		t.scan(node, p.file)
	}
	t.kept[p.node] = true
}

func (t *trimmer) scan(root ast.Node, file *ast.File) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CommentGroup:
			return false
		case *ast.Ident:
			t.mention(node.Name)
		case *ast.SelectorExpr:
			if x, ok := node.X.(*ast.Ident); ok {
				t.qualifiers[qualifier{file, x.Name}] = true
			}
		}
		return true
	})
}

// sweep removes from a file what was not kept.
func (t *trimmer) sweep(file *ast.File, packageNames map[string]string) {
	file.Imports = slices.DeleteFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		name := importName(spec, packageNames)
		t.kept[spec] = name == "." || t.qualifiers[qualifier{file, name}]
		return !t.kept[spec]
	})
	for i, decl := range file.Decls {
		// The gap keeps its extent, or its directives would seem to belong to the next declaration.
		if gap := (ast.BadDecl{From: decl.Pos(), To: decl.End()}); !t.prune(decl) {
			file.Decls[i] = &gap
		}
	}
}

// prune removes from a declaration what was not kept, and reports whether anything is left.
func (t *trimmer) prune(decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Body != nil && !t.kept[decl.Body] {
			bodies.Drop(decl)
		}
	case *ast.GenDecl:
		if decl.Tok != token.CONST {
			decl.Specs = slices.DeleteFunc(decl.Specs, func(spec ast.Spec) bool { return !t.kept[spec] })
			return len(decl.Specs) > 0
		}
	}
	return t.kept[decl]
}

// importName returns the name that an import declares, or "." if that could be any.
func importName(spec *ast.ImportSpec, packageNames map[string]string) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	switch path, _ := strconv.Unquote(spec.Path.Value); {
	case path == "unsafe" || path == "C":
		return path
	case packageNames[path] != "":
		return packageNames[path]
	}
	return "." // the package is missing
}

func aliasNames(files []*ast.File) (names []string) {
	for _, file := range files {
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				for _, spec := range group.Specs {
					if spec := spec.(*ast.TypeSpec); spec.Assign.IsValid() {
						names = append(names, spec.Name.Name)
					}
				}
			}
		}
	}
	return names
}

// receiverName returns T for a method of T, *T or T[P].
func receiverName(decl *ast.FuncDecl) string {
	for _, field := range decl.Recv.List {
		for node := range ast.Preorder(field.Type) {
			if id, ok := node.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return "_"
}
