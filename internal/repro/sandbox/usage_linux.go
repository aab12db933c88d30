package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

func groupUsage(id int) usage {
	var total usage
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if group, used := readStat(entry.Name()); group == id {
			total.cpu += used.cpu
			total.resident += used.resident
		}
	}
	return total
}

// readStat returns a process's group and usage, with the time of the children that
// it has waited for. Both are zero if there is no such process.
func readStat(pid string) (group int, used usage) {
	// The numbers of the fields in proc_pid_stat(5). The second is a name in parentheses.
	const (
		state, pgrp, utime, stime, cutime, cstime, rss = 3, 5, 14, 15, 16, 17, 24

		tick = 10 * time.Millisecond
	)
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= rss-state {
		return 0, usage{}
	}
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fields[number-state], 10, 64)
		return value
	}
	ticks := field(utime) + field(stime) + field(cutime) + field(cstime)
	return int(field(pgrp)), usage{time.Duration(ticks) * tick, field(rss) * int64(os.Getpagesize())}
}
