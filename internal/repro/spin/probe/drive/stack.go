//go:build go1.21

package drive

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// stackInLoop returns the stack of a goroutine that is in the loop, if there is one.
// GMPLINT_LOOP gives the loop as its first line, its last line and its file's name.
func stackInLoop() string {
	setting := strings.SplitN(os.Getenv("GMPLINT_LOOP"), " ", 3)
	if len(setting) < 3 {
		return ""
	}
	first, _ := strconv.Atoi(setting[0])
	last, _ := strconv.Atoi(setting[1])
	for _, stack := range strings.Split(string(stacks[:runtime.Stack(stacks[:], true)]), "\n\n") {
		for _, rest := range strings.Split(stack, "/"+setting[2]+":")[1:] {
			var line int
			if fmt.Sscanf(rest, "%d", &line); first <= line && line <= last {
				return stack
			}
		}
	}
	return ""
}

var stacks [1 << 20]byte // only the witness uses it

// wasPreempted reports whether the goroutine with this stack lost its P without asking to.
func wasPreempted(stack string) bool {
	return strings.Contains(stack, " [runnable") && !strings.Contains(stack, "runtime.Gosched(")
}
