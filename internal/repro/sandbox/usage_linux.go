package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

func allUsage() []usage {
	var all []usage
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, usageOf(pid))
		}
	}
	return all
}

func usageOf(pid int) usage {
	// The numbers of the fields in proc_pid_stat(5). The second is a name in parentheses.
	const (
		state, pgrp, utime, stime, rss = 3, 5, 14, 15, 24

		tick = 10 * time.Millisecond
	)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= rss-state {
		return usage{}
	}
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fields[number-state], 10, 64)
		return value
	}
	return usage{int(field(pgrp)), time.Duration(field(utime)+field(stime)) * tick, field(rss) * int64(os.Getpagesize())}
}
