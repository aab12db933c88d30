//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A bench runs commands in the copy of a module. After an error it does nothing more.
type bench struct {
	ctx                  context.Context
	scratch, dir         string
	env                  []string
	gmplint, staticcheck string
	golangci             string
	module               *module
	serial               int
	err                  error
}

func newBench(ctx context.Context, scratch, folder string, ways bool) (*bench, error) {
	// go run -C changes folder, but leaves PWD as it was.
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(os.Getenv("PWD"), folder)
	}
	b := &bench{
		ctx: ctx, scratch: scratch, dir: "..", env: os.Environ(),
		gmplint: filepath.Join(scratch, "gmplint"), staticcheck: filepath.Join(scratch, "staticcheck"),
	}
	b.output("go", "build", "-o", scratch, "./cmd/gmplint", "honnef.co/go/tools/cmd/staticcheck")
	if b.golangci = filepath.Join(scratch, "golangci-gmplint"); ways {
		b.output("go", "build", "-C", "integration", "-o", b.golangci, "./golangci-gmplint")
	}
	b.dir = filepath.Join(scratch, "module")
	b.fail(os.CopyFS(b.dir, os.DirFS(folder)))
	b.env = append(b.env, "GOPROXY=off", "GOFLAGS=-buildvcs=false", "GOCACHEPROG=")
	b.empty("GOCACHE", "GMPLINT_CACHE", "STATICCHECK_CACHE")
	b.module = b.survey()
	return b, b.err
}

func (b *bench) fail(err error) { b.err = cmp.Or(b.err, err) }

// unique returns a name that it has not returned before.
func (b *bench) unique() string {
	b.serial++
	return fmt.Sprint("Benchmarked", b.serial)
}

// empty points each variable to a new folder.
func (b *bench) empty(caches ...string) {
	for _, name := range caches {
		b.env = append(b.env, name+"="+filepath.Join(b.scratch, b.unique()))
	}
}

func (b *bench) command(args []string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = b.dir, b.env
	return cmd
}

// output runs a command that must succeed.
func (b *bench) output(args ...string) []byte {
	if b.err != nil {
		return nil
	}
	out, err := b.command(args).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%q: %w\n%s", args, err, exit.Stderr)
	}
	b.fail(err)
	return out
}

// A sample is the cost of one run.
type sample struct {
	wall   time.Duration
	memory int64 // bytes resident in its largest process
}

// once times a linter, which may find something.
func (b *bench) once(args ...string) sample {
	if b.err != nil {
		return sample{}
	}
	cmd := b.command(args)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.fail(fmt.Errorf("%q: %w\n%s", args, err, bytes.TrimSpace(out)))
		return sample{}
	}
	memory := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		memory *= 1024
	}
	return sample{wall, memory}
}

// median repeats a measurement five times, or until five seconds are spent.
func median(measure func() sample) sample {
	var samples []sample
	for spent := time.Duration(0); len(samples) < 5 && spent < 5*time.Second; {
		samples = append(samples, measure())
		spent += samples[len(samples)-1].wall
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	return samples[len(samples)/2]
}

func (s sample) String() string {
	switch seconds := s.wall.Seconds(); {
	case seconds == 0:
		return "-"
	case seconds < 1:
		return fmt.Sprintf("%.3f s", seconds)
	default:
		return fmt.Sprintf("%.1f s", seconds)
	}
}

func (s sample) megabytes() string { return fmt.Sprint(s.memory/1e6, " MB") }
