package golist

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"gmplint.example/gmplint/passes/target"
)

// goCommand runs the go command in the query's folder and returns its output.
func (q *Query) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = q.Dir
	// With PWD, go names files through the symbolic links that the user came by.
	// GOGC saves go list a third of its time; a later entry, the user's, prevails.
	cmd.Env = slices.Concat([]string{"GOGC=400"}, q.Env, []string{"PWD=" + q.Dir})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is not on PATH: install Go, or add its bin folder to PATH")
	case strings.Contains(stderr.String(), " requires go >= "):
		return nil, fmt.Errorf("%s: put that release of Go on PATH, and install gmplint with it", strings.TrimSpace(stderr.String()))
	case stderr.Len() > 0:
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	}
	return nil, fmt.Errorf("go %s: %w", args[0], err)
}

// Settings holds what go env says, by the variable's name.
type Settings map[string]string

// settingNames has the variables that decide which packages and files go list names.
// Asking for all of them would run the C compiler.
var settingNames = strings.Fields(`GOOS GOARCH GOVERSION GOROOT GOPATH GOMODCACHE GOCACHE GOMOD GOWORK GOENV
	GOFLAGS GO111MODULE GOEXPERIMENT GOFIPS140 CGO_ENABLED CC
	GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM`)

func (q *Query) settings(ctx context.Context) (Settings, error) {
	out, err := q.goCommand(ctx, append([]string{"env", "-json"}, settingNames...)...)
	if err != nil {
		return nil, err
	}
	var settings Settings
	if err := json.Unmarshal(out, &settings); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	return settings, CheckToolchain(settings["GOVERSION"], runtime.Version())
}

// Target returns what the settings build for.
func (s Settings) Target() target.Target {
	return target.From(func(name string) string { return s[name] })
}

// CheckToolchain refuses a standard library that the go/types linked into gmplint cannot read.
func CheckToolchain(toolchain, builtWith string) error {
	if target.Release(builtWith) != "" && version.Compare(target.Release(toolchain), target.Release(builtWith)) > 0 {
		return fmt.Errorf("this gmplint was built with %s and cannot read the standard library of %s; "+
			"install it again with GOTOOLCHAIN=%[3]s go install ./cmd/gmplint in its clone, "+
			"or for a hook run pre-commit clean && GOTOOLCHAIN=%[3]s pre-commit install-hooks",
			builtWith, toolchain, toolchainName(toolchain))
	}
	return nil
}

// toolchainName returns the value of GOTOOLCHAIN that selects a version such as "go1.27.3 X:jsonv2".
func toolchainName(goVersion string) string {
	if name, _, _ := strings.Cut(goVersion, " "); version.IsValid(name) {
		name, _, _ = strings.Cut(name, "-X:")
		return name
	}
	return "local" // a development build
}
