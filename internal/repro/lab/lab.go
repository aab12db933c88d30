// Package lab is the bench that every experiment works on: it loads the code
// around a site, and builds harnesses from it through overlay files, so that
// the user's tree is never written to.
package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gmplint.example/gmplint/internal/repro/trial"
)

// Config describes the user's build.
type Config struct {
	Dir     string   // empty for the current directory
	Env     []string // the whole environment; nil for this process's
	Tags    string
	Target  string   // GOOS/GOARCH; empty for what go env says
	Command []string // the user's own command, to run under the probes in place of a harness
}

// A Lab holds what the experiments of one run share. It is safe for concurrent use.
type Lab struct {
	Config
	Toolchain Toolchain
	Files     trial.View // the user's, as their GOFLAGS has the go command see them

	target   []string // environment
	listings memo[[]*Listing]
	modules  memo[[]*Module]
	sources  memo[*Source]
	programs memo[trial.Program] // of the harnesses that have no edits

	temp    string // holds those programs
	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup
}

// A Toolchain is what go env says.
type Toolchain struct {
	GOROOT, GOMODCACHE, GOFLAGS, GOVERSION string
	GOOS, GOARCH, GOHOSTOS, GOHOSTARCH     string
	GOEXPERIMENT, CGO_ENABLED, CC          string
	GOMOD, GOWORK                          string
}

// New prepares a lab, which the caller must close.
func New(ctx context.Context, cfg Config) (*Lab, error) {
	if cfg.Env == nil {
		cfg.Env = os.Environ()
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	cfg.Dir = dir
	l := &Lab{Config: cfg}
	if goos, goarch, ok := strings.Cut(cfg.Target, "/"); ok {
		l.target = []string{"GOOS=" + goos, "GOARCH=" + goarch}
	}
	l.Env = slices.Concat(l.Env, l.target)

	output, err := l.goCommand(ctx, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOVERSION", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH", "GOMOD", "GOWORK", "GOEXPERIMENT", "CGO_ENABLED", "CC")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(output, &l.Toolchain); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	if l.Files, err = trial.ReadView(l.goFlag("overlay"), dir); err != nil {
		return nil, fmt.Errorf("reading the overlay in GOFLAGS: %w", err)
	}
	if l.temp, err = os.MkdirTemp("", "gmplint-"); err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancel(ctx)
	return l, nil
}

// Close ends the lab's builds and removes their files.
func (l *Lab) Close() error {
	l.end()
	l.working.Wait()
	return os.RemoveAll(l.temp)
}

// CanDetectRaces returns what keeps a build from having the race detector, which needs cgo except on macOS.
func (l *Lab) CanDetectRaces() error {
	t := l.Toolchain
	compiler, _, _ := strings.Cut(t.CC, " ")
	switch _, err := exec.LookPath(compiler); {
	case t.GOOS == "darwin":
	case err != nil:
		return fmt.Errorf("the race detector needs a C compiler: install %s, or name another in CC", compiler)
	case t.CGO_ENABLED != "1":
		return errors.New("the race detector needs cgo: install a C compiler such as gcc, and set CGO_ENABLED=1")
	}
	return nil
}

// Checkout returns the folder of the user's workspace or module.
func (l *Lab) Checkout() string {
	for _, file := range []string{l.Toolchain.GOWORK, l.Toolchain.GOMOD} {
		if filepath.IsAbs(file) && file != os.DevNull {
			return filepath.Dir(file)
		}
	}
	return l.Dir
}

func (l *Lab) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = l.Dir, append(slices.Clone(l.Env), "PWD="+l.Dir), &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return output, nil
}

// A memo computes the value of each key once, for all sites.
type memo[T any] struct {
	mu      sync.Mutex
	results map[string]*computed[T]
}

type computed[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// get waits no longer than ctx lasts. The work goes on, since another site may still have time for it.
func (m *memo[T]) get(ctx context.Context, l *Lab, key string, compute func(context.Context) (T, error)) (value T, err error) {
	m.mu.Lock()
	result := m.results[key]
	if result == nil {
		if m.results == nil {
			m.results = map[string]*computed[T]{}
		}
		result = &computed[T]{done: make(chan struct{})}
		m.results[key] = result
		l.working.Go(func() {
			defer close(result.done)
			result.value, result.err = compute(l.life)
		})
	}
	m.mu.Unlock()
	select {
	case <-result.done:
		return result.value, result.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
