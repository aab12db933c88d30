package driver_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/driver"
)

func TestBrokenPackageLeavesTheOthers(t *testing.T) {
	const healthy = "healthy/h.go:2: 0 =1"
	const blocked = "problem :0: example.com/m/app was not linted: it imports example.com/m/lib, which is missing or has errors"
	app := []string{"app/app.go:3: 1", "app/other.go:3: 2", healthy}
	for name, test := range map[string]struct {
		lib  string
		want []string
	}{
		"in a body": {
			"var n int\nfunc One() { n++ }\nfunc f() { go One(); gone() }",
			append(app, "problem lib/lib.go:4: undefined: gone"),
		},
		"in an unused declaration": {
			"var n int\nfunc One() { n++ }\nvar V Gone",
			append(app, "problem lib/lib.go:4: undefined: Gone"),
		},
		"in a used declaration": {
			"var One Gone",
			[]string{healthy, blocked, "problem lib/lib.go:2: undefined: Gone"},
		},
		"syntax": {
			"var",
			[]string{healthy, blocked, "problem lib/lib.go:2: expected ..."},
		},
		"missing import": {
			"import \"example.com/m/gone\"\nvar One = gone.F",
			[]string{healthy, blocked, "problem :0: example.com/m/lib was not linted...", "problem lib/lib.go:2: ...", "..."},
		},
		"import cycle": {
			"import _ \"example.com/m/app\"\nfunc One() {}",
			[]string{healthy, "problem :0: example.com/m/lib was not linted...",
				"problem :0: import cycle not allowed: example.com/m/app imports example.com/m/lib imports example.com/m/app"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTree(t, twoPackages+"-- healthy/h.go --\npackage healthy\nfunc f(int) { go f(1) }\n")
			tr.write("lib/lib.go", "package lib\n"+test.lib)
			tr.expect("", test.want...)
		})
	}
}

func TestErrorOfAnUnreportedImportIsShown(t *testing.T) {
	tr := newTree(t, twoPackages)
	tr.write("lib/bad.go", "package lib\nfunc f() { gone() }\n")
	tr.expect("./app", "app/app.go:3: 1", "app/other.go:3: 2", "problem lib/bad.go:2: undefined: gone")
}

func TestPanicLosesNoOtherFinding(t *testing.T) {
	tr := newTree(t, twoPackages)
	crash := &analysis.Analyzer{
		Name: "crash", Doc: "panic", ResultType: reflect.TypeFor[*site.Result](),
		Run: func(pass *analysis.Pass) (any, error) {
			if pass.Pkg.Name() == "app" {
				panic("boom")
			}
			return new(site.Result), nil
		},
	}
	tr.Analyzers = []*analysis.Analyzer{crash, probe}
	tr.expect("", "app/app.go:3: 1", "app/other.go:3: 2", "problem :0: crash failed on example.com/m/app: internal error: boom")
}

func TestCancellationDoesNotWaitForAnalyzers(t *testing.T) {
	tr := newTree(t, twoPackages)
	ctx, cancel := context.WithCancel(t.Context())
	tr.useCache("off") // what is left running must not write to a folder that the test removes
	cfg := tr.Config
	cfg.Analyzers = []*analysis.Analyzer{{Name: "stuck", Doc: "outlast the run", Run: func(*analysis.Pass) (any, error) {
		cancel()
		<-t.Context().Done()
		return nil, nil
	}}}
	if _, err := driver.Run(ctx, cfg); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run returned %v", err)
	}
}
