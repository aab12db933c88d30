package driver

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"sync"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver/trim"
)

// readFile reads one of the package's files, and notices if it changed after it was summed.
func (u *unit) readFile(path string) ([]byte, error) {
	content, err := u.run.graph.Overlay.ReadFile(path)
	if u.run.cache.Usable() && (err != nil || !u.run.graph.Snapshot.Matches(path, content)) {
		u.run.unsteady.Store(true)
	}
	return content, err
}

// parse parses the files, unless that has been done. A file with a syntax
// error is kept, since its other declarations still serve importers.
func (u *unit) parse() {
	if u.fset != nil {
		return
	}
	u.fset = token.NewFileSet()
	files, failures := make([]*ast.File, len(u.GoFiles)), make([]error, len(u.GoFiles))
	var group sync.WaitGroup
	base := u.fset.Base()
	for i, path := range u.GoFiles {
		content, err := u.readFile(path)
		if failures[i] = err; err == nil {
			start := base
			group.Go(func() { files[i], failures[i] = parseAt(u.fset, start, path, content) })
			base += len(content) + 1
		}
	}
	group.Wait()

	for i, file := range files {
		if file != nil {
			u.files = append(u.files, file)
		}
		if failures[i] != nil {
			u.malformed = true
			u.problems = append(u.problems, syntaxProblems(failures[i])...)
		}
	}
	if u.trimmed() && !u.malformed {
		trim.Package(u.files, u.importNames())
	}
}

// parseAt gives the file positions from base on, so that their order does not depend on which file is parsed first.
func parseAt(fset *token.FileSet, base int, path string, content []byte) (*ast.File, error) {
	own := token.NewFileSet()
	if base > own.Base() {
		own.AddFile("", base-1, 0)
	}
	file, err := parser.ParseFile(own, path, content, parser.ParseComments|parser.SkipObjectResolution)
	fset.AddExistingFiles(own.File(token.Pos(base)))
	return file, err
}

// importNames returns the name of the package behind each import path.
func (u *unit) importNames() map[string]string {
	names := map[string]string{}
	for _, edge := range u.Imports {
		names[edge.Path] = u.run.graph.Packages[edge.Index].Name
	}
	return names
}

func syntaxProblems(err error) []site.Problem {
	list, ok := errors.AsType[scanner.ErrorList](err)
	if !ok {
		return []site.Problem{{Message: err.Error()}}
	}
	var problems []site.Problem
	for _, err := range list {
		at := site.Span{File: err.Pos.Filename, Line: err.Pos.Line, Column: err.Pos.Column}
		problems = append(problems, site.Problem{At: at, Message: err.Msg})
	}
	return problems
}
