package trial

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Build says how the go command makes a harness, and what runs it.
type Build struct {
	Dir      string
	Env      []string `json:",omitempty"` // added to the user's
	Verb     []string `json:",omitempty"` // "test", "-c" or "build"
	Args     []string // its flags and operands; for a Command, the whole of GOFLAGS
	Launcher []string `json:",omitempty"` // the interpreter of a binary that is not native
	WorkDir  string   `json:",omitempty"` // see Program
	Command  []string `json:",omitempty"` // the user's own, which does the building itself
	Overlay  Overlay
}

// Compile builds the harness in dir under the environment env.
func (b Build) Compile(ctx context.Context, env []string, dir string) (Program, error) {
	view, err := b.Overlay.write(dir, b.Dir)
	if err != nil {
		return Program{}, err
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(struct{ Replace View }{view})
	if err := errors.Join(err, os.WriteFile(overlay, text, 0o666)); err != nil {
		return Program{}, err
	}
	env = slices.Concat(env, b.Env, []string{"PWD=" + b.Dir})
	program := Program{WorkDir: b.WorkDir, copied: b.Overlay.Copied.Dir, copy: copyIn(dir)}
	if b.Command != nil {
		// GOFLAGS reaches the go command through make and scripts too.
		flags := slices.Concat(b.Args, []string{"-overlay=" + overlay})
		for i, flag := range flags {
			if strings.ContainsAny(flag, " \t") {
				flags[i] = "'" + flag + "'"
			}
		}
		program.Command, program.WorkDir, program.UsersEnv = b.Command, b.Dir, append(env, "GOFLAGS="+strings.Join(flags, " "))
		return program, nil
	}

	binary := filepath.Join(dir, "harness.exe")
	cmd := exec.CommandContext(ctx, "go", slices.Concat(b.Verb, []string{"-o", binary, "-overlay", overlay}, b.Args)...)
	cmd.Dir, cmd.Env = b.Dir, append(env, "GOTMPDIR="+dir)
	cmd.WaitDelay = time.Second // a compiler outlives a go command that is killed, and may hold the pipe
	if output, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return Program{}, ctx.Err()
	} else if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return Program{}, &BuildError{view.inUsersTerms(string(output), b.Dir)}
	} else if err != nil {
		return Program{}, err
	}
	program.Command = append(slices.Clone(b.Launcher), binary)
	return program, nil
}

// inUsersTerms replaces the overlay's own paths, absolute or relative to dir, in the compiler's output.
func (v View) inUsersTerms(output, dir string) string {
	for path, kept := range v {
		if relative, err := filepath.Rel(dir, kept); kept != "" && err == nil {
			output = strings.NewReplacer(relative, filepath.Base(path), kept, filepath.Base(path)).Replace(output)
		}
	}
	return output
}

// A BuildError holds what the go command said about a harness that does not build.
type BuildError struct{ Output string }

func (e *BuildError) Error() string { return "the harness does not build: " + e.Output }

// MapPaths returns a copy of the build in which every path, also within a flag, has gone through change.
func (b Build) MapPaths(change func(string) string) Build {
	o := &b.Overlay
	b.Args, b.Launcher, o.Added, o.Edited = slices.Clone(b.Args), slices.Clone(b.Launcher), slices.Clone(o.Added), slices.Clone(o.Edited)
	paths := []*string{&b.Dir, &b.WorkDir, &o.Base, &o.Hidden.Dir, &o.Copied.Dir, &o.Copied.GoMod}
	for i := range b.Launcher {
		paths = append(paths, &b.Launcher[i])
	}
	for i := range o.Added {
		paths = append(paths, &o.Added[i].Path)
	}
	for i := range o.Edited {
		paths = append(paths, &o.Edited[i].Path)
	}
	for _, path := range paths {
		*path = change(*path)
	}
	for i, arg := range b.Args {
		if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
			b.Args[i] = flag + "=" + change(value)
		} else {
			b.Args[i] = change(arg)
		}
	}
	return b
}
