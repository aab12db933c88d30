package lab

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goFlagField matches one field of GOFLAGS, which may be quoted as a whole and has no escapes.
var goFlagField = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

func (l *Lab) goFlags() (flags []string) {
	for _, match := range goFlagField.FindAllStringSubmatch(l.Toolchain.GOFLAGS, -1) {
		flags = append(flags, match[1]+match[2]+match[3])
	}
	return flags
}

// goFlag returns the value that GOFLAGS gives a flag.
func (l *Lab) goFlag(name string) (value string) {
	for _, flag := range l.goFlags() {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), name+"="); ok {
			value = rest
		}
	}
	return value
}

// noProfile spares a build the compiling of every dependency anew.
const noProfile = "off"

// debugFlag matches the compiler's -N and -l, which add prologues.
var debugFlag = regexp.MustCompile(`(^|[ =])-[Nl](=\S*)?( |$)`)

// buildFlags keeps the user's GOFLAGS but for what serves debugging (-race hides atomic spins),
// changes the paths in stack traces, or would write to go.mod.
func (l *Lab) buildFlags(profile string) []string {
	flags := []string{"-race=false", "-msan=false", "-asan=false", "-cover=false", "-trimpath=false", "-buildvcs=false", "-pgo=" + profile}
	if l.Tags != "" {
		flags = append(flags, "-tags="+l.Tags)
	}
	if l.goFlag("mod") == "mod" {
		flags = append(flags, "-mod=readonly")
	}
	for _, flag := range l.goFlags() {
		if value, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "gcflags="); ok {
			for debugFlag.MatchString(value) {
				value = debugFlag.ReplaceAllString(value, "$1")
			}
			flags = append(flags, "-gcflags="+strings.TrimSpace(value))
		}
	}
	return flags
}

// profile returns the one that go build uses for the harness's host, or for the first program that imports it.
func (h *Harness) profile(ctx context.Context) string {
	l := h.subject.Lab
	switch chosen := l.goFlag("pgo"); {
	case !h.Profiled:
		return noProfile
	case chosen != "" && chosen != "auto":
		return chosen
	case l.Command != nil:
		return "auto"
	}
	importers, _ := l.Importers(ctx, h.host.Package) // without them, the package is in no program of the user's
	for _, pkg := range slices.Insert(importers, 0, h.host.Package) {
		if file := filepath.Join(pkg.Dir, "default.pgo"); pkg.Name == "main" {
			if _, err := l.Files.ReadFile(file); err == nil {
				return file
			}
		}
	}
	return noProfile
}
