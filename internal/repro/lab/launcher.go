package lab

import (
	_ "embed"
	"fmt"
	"go/version"
	"os/exec"
	"path/filepath"
)

//go:embed wasi.js
var wasiScript string

// launcher returns the command that runs the target's binaries here, which is empty for native ones.
func (l *Lab) launcher() ([]string, error) {
	t := l.Toolchain
	if t.GOOS == t.GOHOSTOS && t.GOARCH == t.GOHOSTARCH {
		return nil, nil
	}
	if t.GOARCH != "wasm" {
		return nil, fmt.Errorf("a harness for %s/%s cannot run on %s/%s", t.GOOS, t.GOARCH, t.GOHOSTOS, t.GOHOSTARCH)
	}
	if _, err := exec.LookPath("node"); err != nil {
		return nil, fmt.Errorf("a harness for %s/wasm needs Node.js: %w", t.GOOS, err)
	}
	// The stack is the size that Go's own launcher asks for. Optimising in the
	// background would use CPU time that is not the program's.
	command := []string{"node", "--stack-size=8192", "--liftoff", "--no-wasm-tier-up", "--no-wasm-dynamic-tiering", "--no-warnings"}
	if t.GOOS == "wasip1" {
		return append(command, "-e", wasiScript, "--"), nil
	}
	support := "lib"
	if version.IsValid(t.GOVERSION) && version.Compare(t.GOVERSION, "go1.24") < 0 {
		support = "misc"
	}
	return append(command, filepath.Join(t.GOROOT, support, "wasm", "wasm_exec_node.js")), nil
}
