//go:build !darwin && !(linux && (amd64 || arm64 || riscv64 || loong64))

package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
)

func startFenced(*exec.Cmd, string) (child, error) {
	return nil, fmt.Errorf("there is no fence for %s/%s; name a command that is safe to run with -run", runtime.GOOS, runtime.GOARCH)
}
