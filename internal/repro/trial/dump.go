package trial

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DumpEnv returns the environment under which SIGQUIT makes the runtime print
// its scheduler's state and the stack of every thread, with more GODEBUG settings.
// Below GOTRACEBACK=crash it shows only the thread that the signal landed on.
func DumpEnv(godebug ...string) []string {
	return []string{"GOTRACEBACK=crash", "GODEBUG=" + strings.Join(append([]string{"scheddetail=1"}, godebug...), ",")}
}

// A Dump is the state of the runtime at a hang.
type Dump struct {
	Processors []Processor
	Goroutines []*Goroutine // in the runtime's order
	GCWaiting  bool         // a stop of the world is waiting for a P
}

// A Processor is one P. Running is nil if it has no goroutine.
type Processor struct {
	ID      int
	Thread  string // the M's number
	Running *Goroutine
}

// A Goroutine is one G, with its stack if the runtime could print it.
type Goroutine struct {
	ID       int
	Runnable bool
	Waiting  string  // why it is parked
	Stack    []Frame // innermost first
}

// A Frame is one call on a stack.
type Frame struct {
	Func, File string
	Line       int
}

// The formats of schedtrace in runtime/proc.go and of runtime/traceback.go, Go 1.21 to 1.26.
var (
	dumpStart     = regexp.MustCompile(`SCHED \d+ms: |SIGQUIT: quit`)
	processorLine = regexp.MustCompile(`^  P(\d+): status=\d+ .* m=(\w+) `)
	stateLine     = regexp.MustCompile(`^  G(\d+): status=(\d+)\((.*)\) m=(\w+) `)
	stackHeader   = regexp.MustCompile(`^goroutine (\d+) `)
	frameLine     = regexp.MustCompile(`^\t(.+):(\d+)(?: \+0x| fp=|$)`)
)

const statusRunnable, statusRunning = "1", "2"

// parseDump returns nil if text holds no dump.
func parseDump(text string) *Dump {
	dump := &Dump{GCWaiting: strings.Contains(text, " gcwaiting=true ")}
	byID := map[string]*Goroutine{}
	var (
		stack    *[]Frame // being read
		previous string
	)
	for line := range strings.SplitSeq(text, "\n") {
		if m := processorLine.FindStringSubmatch(line); m != nil {
			dump.Processors = append(dump.Processors, Processor{ID: number(m[1]), Thread: m[2]})
		} else if m := stateLine.FindStringSubmatch(line); m != nil {
			byID[m[1]] = dump.addGoroutine(number(m[1]), m[2], m[3], m[4])
		} else if m := stackHeader.FindStringSubmatch(line); m != nil {
			stack = nil
			if g := byID[m[1]]; g != nil && len(g.Stack) == 0 {
				stack = &g.Stack
			}
		} else if strings.HasPrefix(line, "created by ") {
			stack = nil
		} else if m := frameLine.FindStringSubmatch(line); m != nil && stack != nil {
			name := previous[:max(0, strings.LastIndex(previous, "("))]
			*stack = append(*stack, Frame{name, m[1], number(m[2])})
		}
		previous = line
	}
	if len(dump.Goroutines) == 0 {
		return nil
	}
	return dump
}

// ParseStack returns the frames of one goroutine's trace, whose calls have no arguments.
func ParseStack(text string) (frames []Frame) {
	text, _, _ = strings.Cut(text, "\ncreated by ")
	previous := ""
	for line := range strings.SplitSeq(text, "\n") {
		if m := frameLine.FindStringSubmatch(line); m != nil {
			frames = append(frames, Frame{strings.TrimSuffix(previous, "()"), m[1], number(m[2])})
		}
		previous = line
	}
	return frames
}

func (d *Dump) addGoroutine(id int, status, waiting, thread string) *Goroutine {
	g := &Goroutine{ID: id, Runnable: status == statusRunnable}
	switch status {
	case statusRunning:
		if i := slices.IndexFunc(d.Processors, func(p Processor) bool { return p.Thread == thread }); i >= 0 {
			d.Processors[i].Running = g
		}
	case statusRunnable:
	default:
		g.Waiting = waiting
	}
	d.Goroutines = append(d.Goroutines, g)
	return g
}

// number converts digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Running returns the goroutines that hold a P. The dump may be nil.
func (d *Dump) Running() []*Goroutine {
	if d == nil {
		return nil
	}
	var running []*Goroutine
	for _, p := range d.Processors {
		if p.Running != nil {
			running = append(running, p.Running)
		}
	}
	return running
}

// Frames returns those of every goroutine. The dump may be nil.
func (d *Dump) Frames() iter.Seq[*Frame] {
	return func(yield func(*Frame) bool) {
		if d == nil {
			return
		}
		for _, g := range d.Goroutines {
			for i := range g.Stack {
				if !yield(&g.Stack[i]) {
					return
				}
			}
		}
	}
}
