//go:build go1.21

package probe

import (
	"fmt"
	"runtime"
	"strings"
)

// A goroutine is what runtime.Stack says about one.
type goroutine struct {
	id, parent int
	state      string // such as "runnable" or "chan receive"
	stack      string // functions and lines, without the arguments
}

func goroutineID() int { return currentGoroutine().id }

func currentGoroutine() goroutine { return readStacks(false, 4<<10)[0] }

// otherGoroutines returns all but the caller.
func otherGoroutines() []goroutine { return readStacks(true, 128<<10)[1:] }

func readStacks(all bool, size int) []goroutine {
	buffer := make([]byte, size)
	length := runtime.Stack(buffer, all)
	if length == size {
		return readStacks(all, 4*size)
	}
	var goroutines []goroutine
	for _, text := range strings.Split(string(buffer[:length]), "\n\n") {
		goroutines = append(goroutines, parseGoroutine(text))
	}
	return goroutines
}

func parseGoroutine(text string) goroutine {
	var g goroutine
	header, frames, _ := strings.Cut(text, "\n")
	fmt.Sscanf(header, "goroutine %d", &g.id)
	_, g.state, _ = strings.Cut(header, "[")
	if end := strings.IndexAny(g.state, ",]"); end >= 0 {
		g.state = g.state[:end]
	}
	if _, creator, ok := strings.Cut(frames, " in goroutine "); ok {
		fmt.Sscanf(creator, "%d", &g.parent)
	}
	var stack strings.Builder
	for _, line := range strings.Split(frames, "\n") {
		if arguments := strings.LastIndexByte(line, '('); arguments >= 0 && line[0] != '\t' {
			line = line[:arguments]
		}
		stack.WriteString(line + "\n")
	}
	g.stack = stack.String()
	return g
}

// wantsCPU reports whether the goroutine would run if it had a processor.
func (g goroutine) wantsCPU() bool {
	return strings.HasPrefix(g.state, "runn") || strings.HasPrefix(g.state, "GC ") || g.state == "preempted"
}

// A tally counts the goroutines of a group that need no other to make progress.
type tally struct{ running, sleeping, calling int }

func (t *tally) add(g goroutine) {
	switch {
	case g.wantsCPU():
		t.running++
	case strings.HasPrefix(g.state, "sleep"):
		t.sleeping++
	case g.state == "syscall":
		t.calling++
	}
}

func (t tally) willGoOn() bool { return t != tally{} }
