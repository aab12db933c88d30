//go:build unix && !linux

package sandbox

import (
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// groupUsage asks ps, since these systems offer the figures only to C programs.
func groupUsage(id int) usage {
	var total usage
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=", "-o", "time=").Output()
	for _, row := range strings.Split(string(table), "\n") {
		var (
			group              int
			kilobytes, minutes int64
			seconds            float64
		)
		if _, err := fmt.Sscanf(row, "%d %d %d:%f", &group, &kilobytes, &minutes, &seconds); err == nil && group == id {
			total.cpu += time.Duration(minutes)*time.Minute + time.Duration(seconds*float64(time.Second))
			total.resident += kilobytes << 10
		}
	}
	return total
}
