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

// A Target is a platform, and the toolchain and settings that build for it.
type Target struct {
	GOOS, GOARCH string
	Toolchain    string // such as "go1.26"
	Experiment   string // GOEXPERIMENT
	Flags        GoFlags

	// Profiled is set if a profile may guide inlining. That can only turn a safe
	// loop into one that is not judged, so a host that shows only findings need not set it.
	Profiled bool
	// Explains is set by a host that shows all sites. Others are spared the details of those that are no finding.
	Explains bool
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
func FromEnvironment() Target { return From(os.Getenv) }

// Variables lists the settings of the go command that [From] reads.
func Variables() []string { return []string{"GOOS", "GOARCH", "GOVERSION", "GOEXPERIMENT", "GOFLAGS"} }

// From returns the target that the go command's settings describe.
func From(setting func(name string) string) Target {
	return Target{
		GOOS:       cmp.Or(setting("GOOS"), runtime.GOOS),
		GOARCH:     cmp.Or(setting("GOARCH"), runtime.GOARCH),
		Toolchain:  cmp.Or(Release(setting("GOVERSION")), Release(runtime.Version())),
		Experiment: setting("GOEXPERIMENT"),
		Flags:      GoFlags(setting("GOFLAGS")),
	}
}

// Release finds the release in a version such as "go1.26.8 X:jsonv2" or "devel go1.28-abcdef".
func Release(goVersion string) string {
	for word := range strings.FieldsSeq(goVersion) {
		if lang := version.Lang(word); lang != "" {
			return lang
		}
	}
	return ""
}

// Key returns all of the target that a result can depend on, for the key of a cache.
func (t Target) Key() string {
	return fmt.Sprintf("%s %s %q %q %t", t, t.Toolchain, t.Experiment, t.Flags.All("gcflags"), t.Profiled)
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
