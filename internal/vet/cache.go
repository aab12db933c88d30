package vet

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/cache"
	"golang.org/x/tools/go/analysis/unitchecker"

	"gmplint.example/gmplint/internal/config"
	"gmplint.example/gmplint/internal/driver/store"
	"gmplint.example/gmplint/passes/target"
)

// cacheLosesFindings reports whether go vet files a package's result under the
// same key whether it asked for findings or only for facts. Then a package that
// was first seen as a dependency stays silent for good. Go 1.27 cured that.
func cacheLosesFindings(toolchain string) bool { return version.Compare(toolchain, "go1.27") < 0 }

// reportAsDependency turns a request for the facts of one of the user's own
// packages into one for its findings too, so that the cached result is whole.
func reportAsDependency(unit *unitchecker.Config, file string) error {
	// Go 1.25 caches only facts, and has no Stdout.
	if !unit.VetxOnly || unit.Stdout == "" || !isUsers(unit.Dir) || hasOwnTests(unit.Dir) {
		return nil
	}
	unit.VetxOnly = false
	text, err := json.Marshal(unit)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o666)
}

func isUsers(dir string) bool {
	within := func(root string) bool {
		name, err := filepath.Rel(root, dir)
		return root != "" && err == nil && filepath.IsLocal(name)
	}
	return !within(os.Getenv("GOROOT")) && !within(os.Getenv("GOMODCACHE")) && !isVendored(dir)
}

func isVendored(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "vendor" {
			if _, err := os.Stat(filepath.Join(dir, "modules.txt")); err == nil {
				return true
			}
		}
	}
	return false
}

// hasOwnTests reports whether the package has in-package tests under any build
// tags. go vet then takes its findings from the variant with those tests, which
// has a key of its own, and to report here too would show each finding twice.
func hasOwnTests(dir string) bool {
	pkg, _ := build.ImportDir(dir, 0) // the lists are filled in despite errors
	return slices.ContainsFunc(pkg.TestGoFiles, func(name string) bool {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
		return err == nil && !slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
			return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return constraint.IsGoBuild(strings.TrimSpace(c.Text)) })
		})
	})
}

// printIdentity gives the go command the tool's part of its cache keys. Besides
// the executable that is the config files, which go knows nothing of, and the
// modules' folders: results name files in full, but under -trimpath go would
// hand those of one checkout to another, and apply its fixes to the wrong files.
func printIdentity() error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	survey, err := new(config.Settings).Survey(dir)
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	tool, err := cache.FileHash(executable)
	if err != nil {
		return err
	}
	id := store.NewHasher().Digest(tool, survey.Settings).Text(survey.Roots...).Text(target.FromEnvironment().Key()).Sum()
	_, err = fmt.Printf("gmplint version devel buildID=%x\n", id)
	return err
}
