package target_test

import (
	"go/ast"
	"go/types"
	"testing"

	"golang.org/x/tools/go/analysis"

	"gmplint.example/gmplint/passes/target"
)

func TestSharesLoopVariables(t *testing.T) {
	for _, test := range []struct {
		version, experiment string
		flags               target.GoFlags
		shares              bool
	}{
		{"go1.21", "", "", true},
		{"go1.22", "noloopvar", "-gcflags=-d=loopvar=-1", false},
		{"", "", "", false},
		{"go1.21", "jsonv2,loopvar", "", false},
		{"go1.21", "loopvar,noloopvar", "", true},
		{"go1.21", "loopvar,none", "", true},
		{"go1.21", "loopvar", "-gcflags=-d=loopvar=-1", true},
		{"go1.21", "", "-gcflags=-d=loopvar=1", false},
		{"go1.21", "", "-gcflags=-d=loopvar", false},
		{"go1.21", "", "-gcflags=-d=loopvar=3", true},
		{"go1.21", "", "-gcflags=-d=loopvarhash=n", true},
		{"go1.21", "", `-trimpath "--gcflags=all=-N -d=checkptr,loopvar=2"`, false},
		{"go1.21", "", "-gcflags=all=-d=loopvar=1 -gcflags=-N", true},
		{"go1.21", "", "-gcflags=example.com/m/lib/...=-d=loopvar=1", false},
		{"go1.21", "", "-gcflags=./lib=-d=loopvar=1", false},
		{"go1.21", "", "-gcflags=example.com/m/li=-d=loopvar=1", true},
		{"go1.21", "", "-gcflags=std=-d=loopvar=1", true},
	} {
		file := new(ast.File)
		pass := &analysis.Pass{
			Pkg: types.NewPackage("example.com/m/lib", "lib"), Module: &analysis.Module{Path: "example.com/m"},
			TypesInfo: &types.Info{FileVersions: map[*ast.File]string{file: test.version}},
		}
		if got := (target.Target{Experiment: test.experiment, Flags: test.flags}).SharesLoopVariables(pass, file); got != test.shares {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestAddedFlagPrevails(t *testing.T) {
	for _, value := range []string{"/a b/o.json", `/it's`, `/"x" y`} {
		flags := target.GoFlags("-overlay=o.json -trimpath").With("overlay", value)
		if flags.Get("overlay") != value || flags.Get("trimpath") != "true" || flags.Get("mod") != "" {
			t.Errorf("%s is misread", flags)
		}
	}
}
