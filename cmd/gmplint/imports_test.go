package main

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"gmplint.example/gmplint/analyzers"
)

const module = "gmplint.example/gmplint"

// below lists the layers that each layer may import besides itself.
var below = map[string][]string{
	"cmd":       {"internal", "analyzers", "passes"},
	"internal":  {"analyzers", "passes"},
	"plugin":    {"internal", "analyzers", "passes"},
	"analyzers": {"passes"},
	"passes":    {},
}

func TestImportsGoOneWay(t *testing.T) {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedFiles}, module+"/...")
	if err != nil || len(pkgs) == 0 {
		t.Fatalf("loaded %d packages: %v", len(pkgs), err)
	}
	for _, pkg := range pkgs {
		if len(pkg.GoFiles) == 0 {
			continue // tests only
		}
		from := strings.TrimPrefix(pkg.PkgPath, module+"/")
		// pre-commit installs every main package of the module.
		if pkg.Name == "main" && from != "cmd/gmplint" {
			t.Errorf("%s is a second main package", from)
		}
		for path := range pkg.Imports {
			to, ours := strings.CutPrefix(path, module+"/")
			if ours && layer(to) != layer(from) && !slices.Contains(below[layer(from)], layer(to)) {
				t.Errorf("%s imports %s, which is not below it", from, to)
			}
			if ours && checkOf(from) != "" && checkOf(to) != "" && checkOf(from) != checkOf(to) {
				t.Errorf("%s imports another check, %s", from, to)
			}
			if path == "os/exec" && (layer(from) == "analyzers" || layer(from) == "passes") && !strings.HasSuffix(from, "test") {
				t.Errorf("%s imports os/exec, but analyzers must run under drivers that allow no subprocess", from)
			}
		}
	}
}

func layer(path string) string {
	first, _, _ := strings.Cut(path, "/")
	return first
}

func checkOf(path string) string {
	name := layer(strings.TrimPrefix(path, "analyzers/"))
	if _, err := analyzers.Lookup(name); err != nil {
		return ""
	}
	return name
}
