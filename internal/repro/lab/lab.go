// Package lab is the bench that every experiment works on: it loads the code
// around a site, and builds harnesses from it through overlay files, so that
// the user's tree is never written to.
package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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

	target   []string // environment
	listings memo[[]*Listing]
	modules  memo[[]*Module]
	sources  memo[*Source]
}

// A Toolchain is what go env says.
type Toolchain struct {
	GOROOT, GOMODCACHE, GOFLAGS, GOVERSION string
	GOOS, GOARCH, GOHOSTOS, GOHOSTARCH     string
}

// New prepares a lab.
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

	output, err := l.goCommand(ctx, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOVERSION", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(output, &l.Toolchain); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	return l, nil
}

// buildFlags undoes whatever in GOFLAGS would change the compiled code (-race
// hides atomic spins, -N and -l add prologues) or the paths in stack traces, or
// would write to go.mod.
func (l *Lab) buildFlags() []string {
	var flags []string
	if l.Tags != "" {
		flags = append(flags, "-tags="+l.Tags)
	}
	for flag := range strings.FieldsSeq(l.Toolchain.GOFLAGS) {
		switch name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "="); name {
		case "race", "msan", "asan", "trimpath":
			flags = append(flags, "-"+name+"=false")
		case "cover", "covermode", "coverpkg":
			flags = append(flags, "-cover=false")
		case "mod":
			if strings.HasSuffix(flag, "=mod") {
				flags = append(flags, "-mod=readonly")
			}
		case "gcflags":
			flags = append(flags, "-gcflags=all=")
		}
	}
	return flags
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

// A memo computes the value of each key once.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	value, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return value.(func() (T, error))()
}
