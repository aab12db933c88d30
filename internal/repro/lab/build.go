package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gmplint.example/gmplint/internal/repro/trial"
)

// A Binary is a built harness.
type Binary struct {
	Harness *Harness

	program trial.Program
	overlay *overlay
}

// Write puts the harness's files in dir, which is absolute, and says how to build it.
func (h *Harness) Write(ctx context.Context, dir string) (trial.Build, error) {
	build, _, err := h.write(ctx, dir)
	return build, err
}

func (h *Harness) write(ctx context.Context, dir string) (trial.Build, *overlay, error) {
	l, pkg := h.subject.Lab, h.host.Package
	launcher, err := l.launcher()
	if err != nil {
		return trial.Build{}, nil, err
	}
	o, err := h.overlay(ctx, dir)
	if err != nil {
		return trial.Build{}, nil, err
	}
	args, err := o.flags(l)
	if err != nil {
		return trial.Build{}, nil, err
	}
	if l.Command != nil {
		return l.commandBuild(args), o, nil
	}
	args = append(args, "-vet=off")
	if !strings.Contains(l.Toolchain.GOFLAGS, "-ldflags") {
		args = append(args, "-ldflags=-s -w") // debug information is much of a link's time, and changes no code
	}
	if pkg.ImportPath != adHoc {
		args = append(args, pkg.ImportPath)
	} else {
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles, pkg.TestGoFiles, pkg.XTestGoFiles, []string{entriesFile, testsFile}) {
			args = append(args, filepath.Join(pkg.Dir, name))
		}
	}
	build := trial.Build{Dir: l.Dir, Env: l.target, Args: args, Launcher: launcher}
	if h.host.Tests != NoTests {
		build.WorkDir = pkg.Dir // where tests find their data
	}
	return build, o, nil
}

// Build compiles the harness with default flags. It leaves out entries that do
// not compile, as long as one is left.
func (h *Harness) Build(ctx context.Context) (*Binary, error) {
	for {
		dir, err := os.MkdirTemp(h.subject.Temp, "harness-")
		if err != nil {
			return nil, err
		}
		build, o, err := h.write(ctx, dir)
		if err != nil {
			return nil, err
		}
		program, err := build.Compile(ctx, h.subject.Env, dir)
		if err == nil {
			return &Binary{h, program, o}, nil
		}
		failure, ok := errors.AsType[*trial.BuildError](err)
		if !ok {
			return nil, err
		}
		if !h.dropBlamed(dir, failure.Output) {
			return nil, &trial.BuildError{Output: firstLines(o.inUsersTerms(failure.Output, h.subject.Dir))}
		}
	}
}

// dropBlamed reports whether another build is worth trying.
func (h *Harness) dropBlamed(dir, output string) bool {
	text, err := os.ReadFile(filepath.Join(dir, entriesFile))
	before := len(h.omitted)
	for _, entry := range blamedEntries(string(text), output) {
		h.omitted[entry] = true
	}
	return err == nil && before < len(h.omitted) && len(h.omitted) < len(h.host.Entries)
}

// inUsersTerms replaces the overlay's paths, absolute or relative to dir, in the compiler's output.
func (o *overlay) inUsersTerms(output, dir string) string {
	for file, kept := range o.Replace {
		if relative, err := filepath.Rel(dir, kept); kept != "" && err == nil {
			output = strings.NewReplacer(relative, filepath.Base(file), kept, filepath.Base(file)).Replace(output)
		}
	}
	return output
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
	record, err := trial.Run(ctx, b.program, spec)
	if err != nil {
		return nil, fmt.Errorf("the harness could not run: %w", err)
	}
	if host := b.Harness.host.Package; record.Dump != nil {
		for _, g := range record.Dump.Goroutines {
			for i, frame := range g.Stack {
				// A test binary knows package main by its path.
				if name, ok := strings.CutPrefix(frame.Func, host.ImportPath+"."); ok && host.Name == "main" {
					g.Stack[i].Func = "main." + name
				}
				g.Stack[i].File = b.overlay.originalOf(filepath.FromSlash(frame.File))
			}
		}
	}
	return record, nil
}

// IsHarness reports whether a frame is in gmplint's own code, or in the test runner under it.
func IsHarness(frame trial.Frame) bool {
	name := filepath.Base(frame.File)
	return name == entriesFile || name == testsFile || name == "_testmain.go" ||
		strings.Contains(frame.Func, probeFolder) || strings.HasPrefix(frame.Func, "testing.")
}
