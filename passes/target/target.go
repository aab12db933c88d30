// Package target tells the passes what the code is being compiled for.
package target

import (
	"fmt"
	"go/build"
	"go/version"
	"runtime"
	"strings"
)

// A Target is a platform and the release of the toolchain that builds for it.
type Target struct {
	GOOS, GOARCH string
	Toolchain    string // such as "go1.26"
}

// Current is the target of this run. go vet always exports GOOS and GOARCH;
// other drivers set it before they run any analyzer.
var Current = Target{
	GOOS:      build.Default.GOOS,
	GOARCH:    build.Default.GOARCH,
	Toolchain: version.Lang(runtime.Version()),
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
