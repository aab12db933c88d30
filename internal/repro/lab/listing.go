package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// adHoc is the import path of a package that was named by its files.
const adHoc = "command-line-arguments"

// A Listing is what go list says about a package. File names are relative to Dir.
type Listing struct {
	ImportPath, Name, Dir     string
	Standard                  bool
	Module                    *Module
	GoFiles, CgoFiles         []string
	TestGoFiles, XTestGoFiles []string
	Deps                      []string
}

// A Module is what go list says about a module.
type Module struct {
	Path, Dir, GoMod string
	Main             bool
}

const listingFields = "-json=ImportPath,Name,Dir,Standard,Module,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Deps"

// list describes the packages that match the patterns.
func (l *Lab) list(ctx context.Context, patterns ...string) ([]*Listing, error) {
	return l.listings.get(ctx, l, strings.Join(patterns, " "), func(ctx context.Context) ([]*Listing, error) {
		output, err := l.goCommand(ctx, slices.Concat([]string{"list", "-e", listingFields}, l.buildFlags(noProfile), []string{"--"}, patterns)...)
		if err != nil {
			return nil, err
		}
		return decodeAll[Listing](output)
	})
}

// mainModules returns the modules that the user works on, which are none outside a module.
func (l *Lab) mainModules(ctx context.Context) ([]*Module, error) {
	return l.modules.get(ctx, l, "", func(ctx context.Context) ([]*Module, error) {
		output, err := l.goCommand(ctx, append([]string{"list", "-m", "-json"}, l.buildFlags(noProfile)...)...)
		if err != nil {
			return nil, err
		}
		modules, err := decodeAll[Module](output)
		return slices.DeleteFunc(modules, func(m *Module) bool { return m.Dir == "" }), err
	})
}

// Importers returns the user's packages that depend on pkg, directly or not.
func (l *Lab) Importers(ctx context.Context, pkg *Listing) ([]*Listing, error) {
	if pkg.Name == "main" || pkg.ImportPath == adHoc {
		return nil, nil
	}
	all, err := l.ownPackages(ctx)
	return slices.DeleteFunc(slices.Clone(all), func(p *Listing) bool { return !slices.Contains(p.Deps, pkg.ImportPath) }), err
}

// ownPackages returns the packages of the main modules.
func (l *Lab) ownPackages(ctx context.Context) ([]*Listing, error) {
	modules, err := l.mainModules(ctx)
	if err != nil || len(modules) == 0 {
		return nil, err
	}
	var patterns []string
	for _, module := range modules {
		patterns = append(patterns, filepath.Join(module.Dir, "..."))
	}
	return l.list(ctx, patterns...)
}

func decodeAll[T any](stream []byte) ([]*T, error) {
	var values []*T
	for decoder := json.NewDecoder(bytes.NewReader(stream)); decoder.More(); {
		value := new(T)
		if err := decoder.Decode(value); err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
		values = append(values, value)
	}
	return values, nil
}

// Holds reports whether an import path lies in the module, which may be nil.
func (m *Module) Holds(path string) bool {
	return m != nil && (path == m.Path || strings.HasPrefix(path, m.Path+"/"))
}
