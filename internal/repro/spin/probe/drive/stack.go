//go:build go1.21

package drive

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// stacks is not made afresh, which could start a GC. No run has two goroutines that use it.
var stacks [1 << 20]byte

// someoneInLoop reports whether any goroutine's stack passes through the loop,
// which GMPLINT_LOOP gives as its first line, its last line and its file's name.
func someoneInLoop() bool {
	setting := strings.SplitN(os.Getenv("GMPLINT_LOOP"), " ", 3)
	if len(setting) < 3 {
		return false
	}
	first, _ := strconv.Atoi(setting[0])
	last, _ := strconv.Atoi(setting[1])
	for _, rest := range strings.Split(string(stacks[:runtime.Stack(stacks[:], true)]), "/"+setting[2]+":")[1:] {
		var line int
		if fmt.Sscanf(rest, "%d", &line); first <= line && line <= last {
			return true
		}
	}
	return false
}
