// Package target tells the passes what the code is being compiled for.
package target

import (
	"cmp"
	"fmt"
	"go/version"
	"os"
	"reflect"
	"runtime"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A Target is a platform and the release of the toolchain that builds for it.
type Target struct {
	GOOS, GOARCH string
	Toolchain    string // such as "go1.26"
}

// Analyzer's result is the Target. It reads the environment, in which go vet
// exports its settings. Other drivers use [Bind].
var Analyzer = &analysis.Analyzer{
	Name:       "gmptarget",
	Doc:        "tell what the code is compiled for",
	ResultType: reflect.TypeFor[Target](),
	Run:        func(*analysis.Pass) (any, error) { return FromEnvironment(), nil },
}

// Of returns the target of a pass that requires [Analyzer].
func Of(pass *analysis.Pass) Target { return pass.ResultOf[Analyzer].(Target) }

// FromEnvironment returns the target that the environment names, or else this program's own.
func FromEnvironment() Target {
	return Target{
		GOOS:      cmp.Or(os.Getenv("GOOS"), runtime.GOOS),
		GOARCH:    cmp.Or(os.Getenv("GOARCH"), runtime.GOARCH),
		Toolchain: cmp.Or(version.Lang(os.Getenv("GOVERSION")), version.Lang(runtime.Version())),
	}
}

func (t Target) String() string { return t.GOOS + "/" + t.GOARCH }

// Set takes the platform from text of the form GOOS/GOARCH.
func (t *Target) Set(text string) error {
	goos, goarch, _ := strings.Cut(text, "/")
	if goos == "" || goarch == "" {
		return fmt.Errorf("target %q is not of the form GOOS/GOARCH", text)
	}
	t.GOOS, t.GOARCH = goos, goarch
	return nil
}

// HasSignals reports whether the runtime can preempt asynchronously
// (preemptMSupported in runtime/os_*.go, Go 1.26).
func (t Target) HasSignals() bool { return t.GOOS != "plan9" && t.GOARCH != "wasm" }

// HasSysmon reports whether time slices expire (haveSysmon in runtime/proc.go, Go 1.26).
func (t Target) HasSysmon() bool { return t.GOARCH != "wasm" }
