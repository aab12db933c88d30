package golist

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/source"
)

// Options are the same for every query of a run.
type Options struct {
	Env   []string // the whole environment
	Tests bool
	Tags  string

	Overlay   source.Overlay
	Importers bool // also report on the module's packages that import a named one
}

// Getenv returns the value that the go command will see for a variable.
func (o Options) Getenv(name string) string {
	for _, entry := range slices.Backward(o.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// A Query is one call of go list.
type Query struct {
	Options
	Dir      string
	Patterns []string // package patterns, or else the files of one package that has no import path
	Cgo      []string // import paths of dependencies that need the real cgo

	// optional has the patterns that only file names stand for. A hook also
	// passes the files of other platforms, so these may match nothing.
	optional []string
	from     string   // the user's folder
	flags    []string // see [scratchFlags]
}

// Split groups patterns and file names, relative to dir, by the module that holds them.
// No pattern stands for every module at or below dir.
func Split(dir string, patterns []string, options Options) ([]*Query, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &splitter{dir: dir, options: options}
	if len(patterns) == 0 {
		s.addRepository()
	}
	for _, pattern := range patterns {
		if err := s.add(pattern); err != nil {
			return nil, err
		}
	}
	for _, q := range s.queries {
		slices.Sort(q.Patterns)
		q.from = dir
	}
	return s.queries, nil
}

type splitter struct {
	dir     string
	options Options
	queries []*Query
}

// addRepository adds every module at or below the folder. Among several, one may have no packages.
func (s *splitter) addRepository() {
	nested := modulesBelow(s.dir)
	if root, _ := moduleOf(s.dir); root != "" || nested == nil {
		s.addFolders(filepath.Join(s.dir, "..."), nested != nil)
	}
	for _, root := range nested {
		s.query(root, false).add("./...", true)
	}
}

func (s *splitter) add(pattern string) error {
	path := resolve(s.dir, pattern)
	if isFile(pattern) {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() {
			s.addFile(path)
			return nil
		}
		// An import path, such as github.com/nats-io/nats.go, can end in .go too.
		if err != nil && !looksImported(pattern) {
			return fmt.Errorf("%s: no such file", pattern)
		}
	}
	if !filepath.IsAbs(pattern) && !build.IsLocalImport(filepath.ToSlash(pattern)) {
		s.query(s.dir, false).add(pattern, false)
		return nil
	}
	s.addFolders(path, false)
	return nil
}

func isFile(pattern string) bool { return strings.HasSuffix(pattern, ".go") }

func looksImported(pattern string) bool {
	host, _, ok := strings.Cut(pattern, "/")
	return ok && strings.Contains(host, ".") && !build.IsLocalImport(pattern)
}

// addFile adds the file's package, or the file alone if it is in none.
func (s *splitter) addFile(path string) {
	folder := filepath.Dir(path)
	root, _ := moduleOf(folder)
	switch {
	case isScript(path):
		s.queries = append(s.queries, &Query{Options: s.options, Dir: folder, Patterns: []string{filepath.Base(path)}})
	case root == "":
		s.query(folder, true).add(filepath.Base(path), false)
	default:
		s.addFolders(folder, true)
	}
}

// isScript reports whether the file is a program kept out of its folder's package, to be run by name.
func isScript(path string) bool {
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		switch line = strings.TrimSpace(line); {
		case line == "//go:build ignore":
			return true
		case strings.HasPrefix(line, "package "):
			return false
		}
	}
	return false
}

// addFolders adds an absolute pattern.
func (s *splitter) addFolders(pattern string, optional bool) {
	folder := literalFolder(pattern)
	wildcard := strings.TrimPrefix(pattern, folder)
	if root, within := moduleOf(folder); root != "" {
		s.query(root, false).add(relative(root, within+wildcard), optional)
		return
	}
	members, _ := s.workspace(folder)
	members = slices.DeleteFunc(members, func(member string) bool { return !contains(folder, member) })
	if len(members) == 0 || filepath.Base(wildcard) != "..." {
		s.query(s.dir, false).add(relative(s.dir, pattern), optional) // go list will say what is wrong
		return
	}
	for _, member := range members {
		s.query(member, false).add("./...", true)
	}
}

// literalFolder returns the folder in which the pattern's wildcard starts, or the pattern if it has none.
func literalFolder(pattern string) string {
	if prefix, _, ok := strings.Cut(pattern, "..."); ok {
		return filepath.Dir(prefix + "x")
	}
	return pattern
}

// query returns the query for package patterns, or for loose files, in dir.
func (s *splitter) query(dir string, files bool) *Query {
	for _, q := range s.queries {
		if q.Dir == dir && q.namesFiles() == files {
			return q
		}
	}
	q := &Query{Options: s.options, Dir: dir}
	// go refuses a module that lies under a workspace and is not part of it.
	if members, ok := s.workspace(dir); ok && findUp(dir, "go.mod") == dir && !slices.Contains(members, dir) {
		q.Env = append(slices.Clip(q.Env), "GOWORK=off")
	}
	s.queries = append(s.queries, q)
	return q
}

func (q *Query) namesFiles() bool {
	return isFile(q.Patterns[0]) && filepath.Base(q.Patterns[0]) == q.Patterns[0]
}

func (q *Query) add(pattern string, optional bool) {
	if !slices.Contains(q.Patterns, pattern) {
		q.Patterns = append(q.Patterns, pattern)
		if optional {
			q.optional = append(q.optional, pattern)
		}
	}
}

// workspace returns the folders of the modules of the go.work that go would find from dir.
func (s *splitter) workspace(dir string) (members []string, found bool) {
	root := findUp(dir, "go.work")
	if root == "" || s.options.Getenv("GOWORK") != "" {
		return nil, false
	}
	members = workspaceMembers(filepath.Join(root, "go.work"))
	return members, members != nil
}
