//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A module is what the benchmark knows of the code that it lints.
type module struct {
	path                      string
	packages, lines, allLines int

	// The most imported package, a file of it, and the type that other packages name most.
	hub, file, typeName string
	loop                string // FILE:LINE of a loop in the hub, if it has one
	// The package with the most bytes of Go, and the brace that opens the body of an unexported function in it.
	largest   string
	body      token.Position
	toolchain string
}

func (m *module) String() string {
	return fmt.Sprintf("%s: %d lines; with dependencies, %d lines in %d packages.\nDeclarations are added to %s (type %s), and a body is edited in %s. %s on %d cores.",
		m.path, m.lines, m.allLines, m.packages, m.hub, cmp.Or(m.typeName, "none"), m.largest, m.toolchain, runtime.NumCPU())
}

type listed struct {
	ImportPath, Name, Dir, ForTest               string
	DepOnly                                      bool
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Imports                                      []string
}

func (b *bench) survey() *module {
	m := &module{
		path:      strings.TrimSpace(string(b.output("go", "list", "-m"))),
		toolchain: strings.TrimSpace(string(b.output("go", "version"))),
	}
	var own []*listed
	var ownText []byte
	var largest *listed
	mostBytes := 0
	importers := map[string]int{}
	for decoder := json.NewDecoder(bytes.NewReader(b.output("go", "list", "-json", "-deps", "-test", "./..."))); b.err == nil && decoder.More(); {
		p := new(listed)
		b.fail(decoder.Decode(p))
		if p.ForTest != "" || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		text := b.read(p.Dir, p.GoFiles, p.CgoFiles)
		if !p.DepOnly {
			text = append(text, b.read(p.Dir, p.TestGoFiles, p.XTestGoFiles)...)
			own, ownText = append(own, p), append(ownText, text...)
			if len(p.GoFiles) > 0 && len(text) > mostBytes {
				largest, mostBytes = p, len(text)
			}
			for _, path := range p.Imports {
				importers[path]++
			}
		}
		m.packages++
		m.allLines += bytes.Count(text, []byte("\n"))
	}
	m.lines = bytes.Count(ownText, []byte("\n"))
	if own = slices.DeleteFunc(own, func(p *listed) bool { return len(p.GoFiles) == 0 }); len(own) == 0 {
		b.fail(errors.New("the module has no package to edit"))
		return m
	}
	hub := slices.MaxFunc(own, func(p, q *listed) int { return cmp.Compare(importers[p.ImportPath], importers[q.ImportPath]) })
	b.surveyHub(m, hub, ownText)
	m.largest, m.body = largest.ImportPath, b.findBody(largest)
	return m
}

func (b *bench) read(dir string, lists ...[]string) (text []byte) {
	for _, name := range slices.Concat(lists...) {
		content, err := os.ReadFile(filepath.Join(dir, name))
		b.fail(err)
		text = append(text, content...)
	}
	return text
}

func (b *bench) surveyHub(m *module, hub *listed, ownText []byte) {
	m.hub, m.file = hub.ImportPath, filepath.Join(hub.Dir, hub.GoFiles[0])
	fset := token.NewFileSet()
	mostUses := 0
	for _, name := range hub.GoFiles {
		file, err := parser.ParseFile(fset, filepath.Join(hub.Dir, name), nil, 0)
		if b.fail(err); err != nil {
			return
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.ForStmt:
				at := fset.Position(node.Pos())
				m.loop = fmt.Sprintf("%s:%d", at.Filename, at.Line)
			case *ast.TypeSpec:
				if uses := bytes.Count(ownText, []byte(hub.Name+"."+node.Name.Name)); uses > mostUses && takesMethods(node) {
					m.typeName, mostUses = node.Name.Name, uses
				}
			}
		}
	}
}

func (b *bench) findBody(p *listed) token.Position {
	fset := token.NewFileSet()
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(fset, filepath.Join(p.Dir, name), nil, 0)
		if b.fail(err); err != nil {
			break
		}
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && !fn.Name.IsExported() && fn.Body != nil && len(fn.Body.List) > 2 {
				return fset.Position(fn.Body.Lbrace)
			}
		}
	}
	b.fail(fmt.Errorf("%s has no unexported function to edit", p.ImportPath))
	return token.Position{}
}

func (b *bench) editBody() {
	at := b.module.body
	content, err := os.ReadFile(at.Filename)
	if b.fail(err); err == nil {
		statement := fmt.Appendf(nil, "\n\tprintln(%q)\n", b.unique())
		b.fail(os.WriteFile(at.Filename, slices.Insert(content, at.Offset+1, statement...), 0o666))
	}
}

func takesMethods(spec *ast.TypeSpec) bool {
	switch spec.Type.(type) {
	case *ast.StructType, *ast.ArrayType, *ast.MapType:
		return spec.Name.IsExported() && spec.TypeParams == nil && !spec.Assign.IsValid()
	}
	return false
}

func (b *bench) addFunction() { b.appendDecl("func " + b.unique()) }

// addMethod is gmplint's worst case: it changes what every user of the type sees.
func (b *bench) addMethod() { b.appendDecl("func (*" + b.module.typeName + ") " + b.unique()) }

func (b *bench) appendDecl(head string) {
	content, err := os.ReadFile(b.module.file)
	b.fail(err)
	b.fail(os.WriteFile(b.module.file, fmt.Appendf(content, "\n%s(n int) int { return n + 1 }\n", head), 0o666))
}
