//go:build go1.21

// Package stacks tells a probe what the goroutines of its process are doing. It is
// added to every harness whose probe imports it.
package stacks

import (
	"fmt"
	"runtime"
	"strings"
)

// A Goroutine is what runtime.Stack says about one.
type Goroutine struct {
	ID, Parent int
	State      string // such as "runnable" or "chan receive"
	Bubbled    bool   // it is in a bubble of testing/synctest, whose clock waits for the other goroutines
	Stack      string // functions and lines, without the arguments
	Creator    string // the function that holds its go statement
}

// Current returns the caller.
func Current() Goroutine { return read(false, 4<<10)[0] }

// Others returns all but the caller.
func Others() []Goroutine { return read(true, 128<<10)[1:] }

func read(all bool, size int) []Goroutine {
	buffer := make([]byte, size)
	length := runtime.Stack(buffer, all)
	if length == size {
		return read(all, 4*size)
	}
	var goroutines []Goroutine
	for _, text := range strings.Split(string(buffer[:length]), "\n\n") {
		goroutines = append(goroutines, parse(text))
	}
	return goroutines
}

func parse(text string) Goroutine {
	var g Goroutine
	header, frames, _ := strings.Cut(text, "\n")
	fmt.Sscanf(header, "goroutine %d", &g.ID)
	_, g.State, _ = strings.Cut(header, "[")
	g.Bubbled = strings.Contains(g.State, "synctest")
	if end := strings.IndexAny(g.State, ",]"); end >= 0 {
		g.State = g.State[:end]
	}
	if _, created, ok := strings.Cut(frames, "\ncreated by "); ok {
		fmt.Sscanf(created, "%s in goroutine %d", &g.Creator, &g.Parent)
	}
	var stack strings.Builder
	for _, line := range strings.Split(frames, "\n") {
		if arguments := strings.LastIndexByte(line, '('); arguments >= 0 && line[0] != '\t' {
			line = line[:arguments]
		}
		stack.WriteString(line + "\n")
	}
	g.Stack = stack.String()
	return g
}

// WantsCPU reports whether the goroutine would run if it had a processor.
func (g Goroutine) WantsCPU() bool {
	return strings.HasPrefix(g.State, "runn") || strings.HasPrefix(g.State, "GC ") || g.State == "preempted"
}

// IsParked reports whether the goroutine waits at a channel or for something of package sync.
func (g Goroutine) IsParked() bool {
	for _, state := range []string{"chan ", "select", "sync.", "semacquire"} {
		if strings.HasPrefix(g.State, state) {
			return true
		}
	}
	return false
}

// WantsMutex reports whether the goroutine is parked on a Mutex or an RWMutex.
func (g Goroutine) WantsMutex() bool {
	return strings.HasPrefix(g.State, "sync.") && strings.Contains(g.State, "Mutex.")
}
