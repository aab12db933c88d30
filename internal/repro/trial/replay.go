package trial

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"
)

// Source holds this package's files, for saved harnesses.
//
//go:embed trial.go command.go record.go log.go dump.go replay.go
var Source embed.FS

// A Build says how the go command makes a harness, and what runs it.
type Build struct {
	Dir      string
	Env      []string `json:",omitempty"` // added to the user's
	Args     []string // of go test -c
	Launcher []string `json:",omitempty"` // the interpreter of a binary that is not native
	WorkDir  string   `json:",omitempty"` // see Program
	Command  []string `json:",omitempty"` // the user's own, which does the building itself
}

// Compile builds the harness in dir under the environment env.
func (b Build) Compile(ctx context.Context, env []string, dir string) (Program, error) {
	if b.Command != nil {
		return Program{Command: b.Command, WorkDir: b.Dir, UsersEnv: slices.Concat(env, b.Env, []string{"PWD=" + b.Dir})}, nil
	}
	binary := filepath.Join(dir, "harness.exe")
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"test", "-c", "-o", binary}, b.Args)...)
	cmd.Dir, cmd.Env = b.Dir, slices.Concat(env, b.Env, []string{"PWD=" + b.Dir, "GOTMPDIR=" + dir})
	if output, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return Program{}, ctx.Err()
	} else if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return Program{}, &BuildError{string(output)}
	} else if err != nil {
		return Program{}, err
	}
	return Program{Command: append(slices.Clone(b.Launcher), binary), WorkDir: b.WorkDir}, nil
}

// A BuildError holds what the go command said about a harness that does not build.
type BuildError struct{ Output string }

func (e *BuildError) Error() string { return "the harness does not build: " + e.Output }

// A Plan is one run of a saved harness. It is read from NAME.json.
type Plan struct {
	Build Build
	Spec  Spec
}

// Main is the program of a saved harness: "go run . NAME" carries out the plan NAME.
func Main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run . experiment|control")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	failed, err := replay(ctx, os.Args[1]+".json")
	stop()
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	case failed:
		fmt.Println("FAIL: the hazard showed")
		os.Exit(1)
	}
	fmt.Println("ok: the hazard did not show")
}

func replay(ctx context.Context, file string) (failed bool, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	var plan Plan
	if err := json.Unmarshal(text, &plan); err != nil {
		return false, fmt.Errorf("%s: %w", file, err)
	}
	dir, err := os.MkdirTemp("", "gmplint-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	program, err := plan.Build.Compile(ctx, os.Environ(), dir)
	if err != nil {
		return false, err
	}

	// A goroutine that happens to lose its time slice just before the site can hide the hazard once.
	var record *Record
	for range 2 {
		if record, err = Run(ctx, program, plan.Spec); err != nil {
			return false, err
		}
		if failed = record.Failed(plan.Spec); failed {
			break
		}
	}
	record.print()
	if !failed && record.End == TimedOut {
		return false, errors.New("the run timed out")
	}
	return failed, nil
}

func (r *Record) print() {
	fmt.Print(r.Output)
	for _, event := range r.Events {
		fmt.Println(marker+event.Name, event.Detail)
	}
	if r.End == Hung {
		fmt.Printf("hung: used %v of CPU time, and no other goroutine could run\n", r.CPU.Round(time.Millisecond))
	}
	for _, g := range r.Dump.Running() {
		fmt.Printf("goroutine %d [running]:\n", g.ID)
		for _, frame := range g.Stack {
			fmt.Printf("%s\n\t%s:%d\n", frame.Func, frame.File, frame.Line)
		}
	}
}
