package trial

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	marker = "gmplint: "

	maxLine   = 64 << 10
	maxOutput = 64 << 10
	maxDump   = 8 << 20
	maxEvents = 100_000
)

// A log sorts a harness's output into events, the runtime's dump and the rest,
// and keeps a bounded amount of each.
type log struct {
	until []string
	beats atomic.Int64
	stop  chan struct{} // closed at the first event in until
	halt  func()

	// The user's own command may start several probed programs, one after another.
	announced atomic.Int64  // the id of one that has just started
	quitting  atomic.Bool   // one has hung
	next      chan struct{} // closed when another follows that one; the rest is dropped
	sealed    bool

	partial, output, dump []byte
	events                []Event
}

func newLog(until []string) *log {
	l := &log{until: until, stop: make(chan struct{}), next: make(chan struct{})}
	l.halt = sync.OnceFunc(func() { close(l.stop) })
	return l
}

func (l *log) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if piece[len(piece)-1] == '\n' || len(l.partial) > maxLine {
			l.addLine(l.partial)
			l.partial = l.partial[:0]
		}
	}
	return len(p), nil
}

// addLine looks for markers anywhere in the line, since the program may have left its own unfinished.
func (l *log) addLine(line []byte) {
	if l.sealed {
		return
	}
	if before, event, ok := bytes.Cut(line, []byte(marker)); ok {
		l.addOutput(before)
		l.addEvent(string(event))
	} else if len(l.dump) == 0 && !dumpStart.Match(line) {
		l.addOutput(line)
	} else if len(l.dump) < maxDump {
		l.dump = append(l.dump, line...)
	}
}

func (l *log) addOutput(text []byte) {
	l.output = append(l.output, text...)
	if len(l.output) > 2*maxOutput {
		l.output = slices.Delete(l.output, 0, len(l.output)-maxOutput)
	}
}

func (l *log) addEvent(text string) {
	name, detail, _ := strings.Cut(strings.TrimSpace(text), " ")
	if name == Announce {
		l.announced.Store(int64(number(detail)))
		if l.sealed = l.quitting.Load(); l.sealed {
			close(l.next)
		}
	}
	switch {
	case name == Beat:
		l.beats.Add(1)
	case name != "" && len(l.events) < maxEvents:
		l.events = append(l.events, Event{name, detail, int(l.beats.Load())})
	}
	if slices.Contains(l.until, name) {
		l.halt()
	}
}

// record may be called only after the last Write.
func (l *log) record(end Ending, status int, cpu time.Duration) *Record {
	l.addLine(l.partial)
	record := &Record{End: end, Status: status, CPU: cpu, Beats: int(l.beats.Load()), Events: l.events}
	if end == Hung {
		record.Dump = parseDump(string(l.dump))
	} else {
		l.output = append(l.output, l.dump[:min(len(l.dump), maxOutput)]...)
	}
	record.Output = string(l.output)
	return record
}
