//go:build go1.21

package probe

import (
	"os"
	"runtime"
	"sync"
	"time"
)

// SlowCallsVariable is set to make each call that Calling precedes last for the rest of the run.
const SlowCallsVariable = "GMPLINT_SLOW_CALLS"

// The events of the threads experiment.
const (
	EventCounted = "counted" // STARTED ENDED CALLING THREADS_BEFORE THREADS_AFTER
	EventHogged  = "hogged"  // nearly every one of many tasks had a thread
	EventStopped = "stopped" // something kept the loop from starting more
)

const (
	MaxBurst     = 300 // tasks, and so threads
	MinBurst     = 101
	ControlLimit = 8

	burstLimit = 5 * time.Second
)

var (
	slowCalls = os.Getenv(SlowCallsVariable) != ""

	counting  sync.Once
	gathered  = make(chan struct{}) // closed when the loop has started all that it will at one go
	counted   = make(chan struct{})
	slots     = make(chan struct{}, ControlLimit)
	calling   int
	looping   bool
	lastRound = -1 // the number of tasks when the loop last began
)

// Again is the condition of a loop around the user's, which feeds it the same
// items again until they have made a full burst. Without repeat it runs once.
func Again(repeat bool) bool {
	mu.Lock()
	defer mu.Unlock()
	looping = lastRound < 0 || repeat && len(tasks) > lastRound && len(tasks) < MaxBurst
	if lastRound = len(tasks); !looping {
		lastRound = -1
	}
	return looping
}

// admit keeps the run from ever having more than MaxBurst tasks.
func admit() {
	counting.Do(func() { go count() })
	mu.Lock()
	full := len(tasks) >= MaxBurst
	mu.Unlock()
	select {
	case <-gathered:
		full = true
	default:
	}
	if full {
		select {}
	}
}

func (t *task) waitForBurst() {
	<-gathered
	if control {
		slots <- struct{}{}
	}
}

// Calling precedes a call that keeps its thread, and may stand in for a slow disk or C function.
func Calling() {
	if !slowCalls || currentTask(false) == nil {
		return
	}
	mu.Lock()
	calling++
	mu.Unlock()
	blockThread()
}

// count lets the loop run until it pauses, then lets all its tasks go at once.
// A loop that is paced or limited pauses early, and so makes a small burst.
func count() {
	defer close(counted)
	awaitCalm(func(a activity) bool { return a.principals.calling == 0 })
	before, _ := runtime.ThreadCreateProfile(nil)
	close(gathered)
	peak := before
	awaitCalm(func(a activity) bool {
		threads, _ := runtime.ThreadCreateProfile(nil)
		peak = max(peak, threads)
		return a.tasks.sleeping == 0
	})

	mu.Lock()
	defer mu.Unlock()
	started := len(tasks)
	if looping && started < MaxBurst {
		report(EventStopped)
	} else if started >= MinBurst && peak >= started*9/10 {
		report(EventHogged)
	}
	report(EventCounted, started, started-len(unended(-1)), calling, before, peak)
}

// awaitCalm returns when nothing has wanted a processor, and calm has held, for a few ticks.
func awaitCalm(calm func(activity) bool) {
	const enough = 3
	for ticks, left := 0, burstLimit; ticks < enough && left > 0; {
		a := observe()
		if ticks++; !calm(a) || a.running {
			ticks = 0
		}
		left -= a.elapsed
	}
}

func awaitCount() {
	mu.Lock()
	started := len(tasks) > 0
	mu.Unlock()
	if started {
		<-counted
	}
}
