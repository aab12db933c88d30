//go:build unix && !linux

package sandbox

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

func allUsage() []usage { return ps("-A") }

func usageOf(pid int) usage { return append(ps("-p", strconv.Itoa(pid)), usage{})[0] }

// ps serves systems that offer the figures only to C programs.
func ps(selection ...string) []usage {
	var all []usage
	table, _ := exec.Command("/bin/ps", append(selection, "-o", "pgid=", "-o", "rss=", "-o", "time=")...).Output()
	for _, row := range strings.Split(string(table), "\n") {
		var (
			group              int
			kilobytes, minutes int64
			seconds            float64
		)
		if _, err := fmt.Sscanf(row, "%d %d %d:%f", &group, &kilobytes, &minutes, &seconds); err == nil {
			all = append(all, usage{group, time.Duration(minutes)*time.Minute + time.Duration(seconds*float64(time.Second)), kilobytes << 10})
		}
	}
	return all
}
