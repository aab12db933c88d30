package trial

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Record is what one run did.
type Record struct {
	End    Ending
	Status int // the exit status, if End is Exited
	CPU    time.Duration
	Beats  int
	Events []Event // in order, without the beats
	Output string  // the end of all else that it printed
	Dump   *Dump   // of a hung run, if the system can produce one
}

// An Event is one line of the form "gmplint: NAME DETAIL".
type Event struct {
	Name, Detail string
	Beat         int // how many beats came before it
}

// Count returns the number of events with that name.
func (r *Record) Count(name string) int {
	count := 0
	for _, event := range r.Events {
		if event.Name == name {
			count++
		}
	}
	return count
}

// Has reports whether there is an event with that name.
func (r *Record) Has(name string) bool { return r.Count(name) > 0 }

// First returns the earliest event with that name.
func (r *Record) First(name string) (Event, bool) {
	if i := slices.IndexFunc(r.Events, func(e Event) bool { return e.Name == name }); i >= 0 {
		return r.Events[i], true
	}
	return Event{}, false
}

// Last returns the latest event that has one of the names.
func (r *Record) Last(names ...string) (Event, bool) {
	for _, event := range slices.Backward(r.Events) {
		if slices.Contains(names, event.Name) {
			return event, true
		}
	}
	return Event{}, false
}

// Failed reports whether the run showed the hazard that spec describes.
func (r *Record) Failed(spec Spec) bool {
	return r.End == Hung || r.Count(spec.Hazard) > 0 || spec.Symptom != "" && regexp.MustCompile(spec.Symptom).MatchString(r.Output)
}

// Ending says how the run ended, as a predicate.
func (r *Record) Ending() string {
	switch {
	case r.End == TimedOut:
		return "was still running when its time was up"
	case r.End == Stopped && !r.Has(Exiting):
		return "came to wait for something that never happened"
	case r.Has(TestFailed):
		return "failed"
	case r.End == Stopped, r.Status == 0:
		return "ended normally"
	case r.Complaint() == "":
		return fmt.Sprintf("ended with status %d", r.Status)
	}
	return fmt.Sprintf("ended with status %d (%s)", r.Status, r.Complaint())
}

// Complaint returns the line of output that best explains a failed process: its panic,
// the last that speaks of an error (a usage message may follow it), or else its last words.
func (r *Record) Complaint() string {
	var last, lastError string
	for line := range strings.Lines(r.Output) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return strings.TrimSuffix(line, " [recovered, repanicked]") + r.panickedAt()
		}
		if strings.Contains(strings.ToLower(line), "error") {
			lastError = line
		}
		if line != "" && line != "FAIL" {
			last = line
		}
	}
	return cmp.Or(lastError, last)
}

// panicking matches the runtime's own frames of a panic, and the place of the next.
var panicking = regexp.MustCompile(`(?m)^panic\(.*\n.*\n(?:(?:runtime|sync|internal/sync)[./].*\n.*\n)*.*\n\t(?:.*/)?([^/]+:\d+)`)

func (r *Record) panickedAt() string {
	if all := panicking.FindAllStringSubmatch(r.Output, -1); all != nil {
		return ", at " + all[len(all)-1][1]
	}
	return ""
}
