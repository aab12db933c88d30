package lab

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/repro/trial"
)

// A Binary is a built harness.
type Binary struct {
	Harness *Harness
	program trial.Program
}

// Describe says how to build the harness.
func (h *Harness) Describe(ctx context.Context) (trial.Build, error) {
	l, pkg := h.subject.Lab, h.host.Package
	launcher, err := l.launcher()
	if err != nil {
		return trial.Build{}, err
	}
	// A profile knows a program's functions as main.f, and a test binary by the package's path.
	profile := h.profile(ctx)
	asProgram := profile != noProfile && pkg.Name == "main" && h.host.Tests == NoTests && h.test == nil
	o, err := h.overlay(ctx, asProgram)
	if err != nil {
		return trial.Build{}, err
	}
	args := l.buildFlags(profile)
	if h.Race {
		args = append(args, "-race")
	}
	if l.Command != nil {
		return l.commandBuild(h.env(), args, o), nil
	}

	build := trial.Build{Dir: l.Dir, Env: h.env(), Verb: []string{"test", "-c", "-vet=off"}, Launcher: launcher, Overlay: o}
	if asProgram {
		build.Verb = []string{"build"}
	}
	linker := l.goFlag("ldflags") + " -s -w" // debug information is much of a link's time, and changes no code
	if h.linknames || h.linksLeakGC() {
		linker += " -checklinkname=0"
	}
	build.Args = append(args, "-ldflags="+strings.TrimSpace(linker))
	if pkg.ImportPath != adHoc {
		build.Args = append(build.Args, pkg.ImportPath)
	} else {
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles, pkg.TestGoFiles, pkg.XTestGoFiles) {
			build.Args = append(build.Args, filepath.Join(pkg.Dir, name))
		}
		for _, file := range o.Added {
			if filepath.Dir(file.Path) == pkg.Dir && filepath.Ext(file.Path) == ".go" {
				build.Args = append(build.Args, file.Path)
			}
		}
	}
	if h.host.Tests != NoTests {
		build.WorkDir = pkg.Dir // where tests find their data
	}
	return build, nil
}

// env returns what the build adds to the user's environment.
func (h *Harness) env() []string {
	l := h.subject.Lab
	if !h.lacksLeakProfile() || h.linksLeakGC() {
		return l.target
	}
	return append(slices.Clip(l.target), "GOEXPERIMENT="+strings.TrimPrefix(l.Toolchain.GOEXPERIMENT+",goroutineleakprofile", ","))
}

// lacksLeakProfile matches Go 1.26, where the profile is an experiment. Later it is always there.
func (h *Harness) lacksLeakProfile() bool {
	release, _, _ := strings.Cut(h.subject.Toolchain.GOVERSION, " ")
	return h.Leaks && version.Lang(release) == "go1.26"
}

// linksLeakGC reports whether the probe calls the detector itself, which every runtime of Go 1.26 has.
// The experiment would compile all packages anew, but a command of the user's has its own linker flags.
func (h *Harness) linksLeakGC() bool { return h.lacksLeakProfile() && h.subject.Command == nil }

const leakGC = `package probe

import _ "unsafe"

//go:linkname runtimeLeakGC runtime/pprof.runtime_goroutineLeakGC
func runtimeLeakGC()

func init() { findLeaks = runtimeLeakGC }
`

// Build compiles the harness. It leaves out the entries and the test files that do
// not compile, as long as an entry is left.
func (h *Harness) Build(ctx context.Context) (*Binary, error) {
	if h.subject.Command == nil {
		defer h.subject.built()
	}
	for {
		build, err := h.Describe(ctx)
		if err != nil {
			return nil, err
		}
		program, err := h.compile(ctx, build)
		if err == nil {
			return &Binary{h, program}, nil
		}
		failure, ok := errors.AsType[*trial.BuildError](err)
		if !ok {
			return nil, err
		}
		if !h.adapt(build, failure.Output) {
			return nil, &trial.BuildError{Output: firstLines(failure.Output)}
		}
	}
}

// compile shares among the sites a harness that has no edits, since many are reached through one main or test.
func (h *Harness) compile(ctx context.Context, build trial.Build) (trial.Program, error) {
	s := h.subject
	in := func(ctx context.Context, parent string) (trial.Program, error) {
		dir, err := os.MkdirTemp(parent, "harness-")
		if err != nil {
			return trial.Program{}, err
		}
		return build.Compile(ctx, s.Env, dir)
	}
	if len(h.edits) > 0 || h.test != nil || !h.single || !h.host.Entries[0].Real {
		return in(ctx, s.Temp)
	}
	key := trial.Checksum(fmt.Append(nil, build))
	return s.programs.get(ctx, s.Lab, key, func(ctx context.Context) (trial.Program, error) { return in(ctx, s.Lab.temp) })
}

var testFileError = regexp.MustCompile(`([^\s/\\]+_test\.go):\d+`)

// adapt changes the harness after a failed build, and reports whether another is worth trying.
func (h *Harness) adapt(build trial.Build, output string) bool {
	if !h.linknames && strings.Contains(output, "link: ") && strings.Contains(output, "invalid reference to") {
		h.linknames = true
		return true
	}
	omitted, broken := len(h.omitted), len(h.broken)
	for _, file := range build.Overlay.Added {
		if strings.HasPrefix(file.Name, entriesStem) {
			for _, entry := range blamedEntries(string(file.Text), output) {
				h.omitted[entry] = true
			}
		}
	}
	pkg := h.host.Package
	for _, match := range testFileError.FindAllStringSubmatch(output, -1) {
		name := match[1]
		_, probed := h.edits[filepath.Join(pkg.Dir, name)]
		if slices.Contains(slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles), name) && !probed && !slices.Contains(h.broken, name) {
			h.broken = append(slices.Clip(h.broken), name)
		}
	}
	return (omitted < len(h.omitted) || broken < len(h.broken)) && len(h.omitted) < len(h.host.Entries)
}

// firstLines returns the start of the go command's complaint, on one line.
func firstLines(output string) string {
	const limit = 3
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "FAIL") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[:min(limit, len(lines))], "; ")
}

// Has reports whether an entry compiled.
func (b *Binary) Has(entry int) bool { return !b.Harness.omitted[entry] }

// Run runs one entry in the sandbox. An entry that did not compile does nothing.
func (b *Binary) Run(ctx context.Context, spec trial.Spec) (*trial.Record, error) {
	defer b.Harness.subject.built() // the user's own command builds in its first run
	if b.Harness.single {
		spec.Entry = 0
	}
	record, err := trial.Run(ctx, b.program, spec)
	if err != nil {
		return nil, fmt.Errorf("the harness could not run: %w", err)
	}
	host := b.Harness.host.Package
	for frame := range record.Dump.Frames() {
		// A test binary knows package main by its path.
		if name, ok := strings.CutPrefix(frame.Func, host.ImportPath+"."); ok && host.Name == "main" {
			frame.Func = "main." + name
		}
	}
	return record, nil
}

// IsHarness reports whether a frame is in gmplint's own code, or in the test runner under it.
func IsHarness(frame trial.Frame) bool {
	name := filepath.Base(frame.File)
	return strings.HasPrefix(name, ownPrefix) || name == "_testmain.go" ||
		strings.Contains(frame.Func, probeFolder) || strings.HasPrefix(frame.Func, "testing.")
}
