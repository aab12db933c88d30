//go:build go1.21 && unix

// Package drive runs an entry beside a watcher that keeps stopping the world,
// and reports how long it had to wait for the goroutine at the site.
package drive

import (
	"os"
	"runtime"
	"runtime/metrics"
	"syscall"
	"time"

	"gmplint.example/gmplint/internal/repro/stall/probe"
)

// Times are the process's CPU time, which a busy machine does not inflate.
const (
	stall    = 20 * time.Millisecond // two time slices
	patience = 2 * time.Second       // at the site, before the watcher gives up
)

// procs leaves a P for the watcher, beside the site and a collector that spins until it can scan the site's stack.
const procs = 3

var stopping = []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}

// The watcher starts before the user's initialisers, which may hold the site.
func init() {
	rounds := startWatcher()
	probe.Settle = func() {
		rounds <- struct{}{}
		rounds <- struct{}{}
	}
}

// Drive runs the entry, and then lets the watcher finish its round.
func Drive(entry func()) {
	defer func() {
		if cause := recover(); cause != nil {
			println("gmplint:", "panicked")
		}
		probe.Settle()
	}()
	entry()
}

func startWatcher() chan struct{} {
	rounds := make(chan struct{})
	w := watch{limit: stall, loop: os.Getenv("GMPLINT_SITE") == "loop", longest: -1}
	if limit, err := time.ParseDuration(os.Getenv("GMPLINT_CONTROL")); err == nil {
		w.control, w.limit = true, max(limit, stall)
	}
	w.round()
	go func() {
		for {
			w.round()
			select {
			case <-rounds:
			default:
				time.Sleep(500 * time.Microsecond)
			}
		}
	}()
	return rounds
}

type watch struct {
	control bool
	loop    bool          // the site is one, and not a call
	limit   time.Duration // from which a pause is a stall
	longest time.Duration
	since   time.Duration // when the site was first reached
	stats   runtime.MemStats

	// From the last round:
	used        time.Duration
	left        uint
	collections []uint64 // the runtime's histogram of the time that they took to stop the world
}

// round does not allocate, or a collection could make it wait for its share of the marking.
func (w *watch) round() {
	if runtime.GOMAXPROCS(0) < procs {
		runtime.GOMAXPROCS(procs)
	}
	left, start := probe.Left, used()
	runtime.ReadMemStats(&w.stats) // stops the world, as a collection does
	end, leftByNow := used(), probe.Left
	// A collection that the program asks for may get there first, and stop the watcher too.
	// That can be anywhere in a round, so the span that caps it overlaps the next one.
	other := min(w.longestCollection(), used()-w.used)
	pause := max(w.blame(end-start, left), w.blame(other, w.left))
	if pause < w.limit && w.blame(end-w.used, w.left) >= stall {
		println("gmplint:", "missed")
	}
	w.used, w.left = end, leftByNow
	if probe.Entered == 0 {
		return
	}
	if w.longest < 0 {
		w.since = end
	}
	if pause > w.longest {
		w.longest = pause
		println("gmplint:", "paused", int64(pause))
	}
	if pause >= w.limit {
		println("gmplint:", "stalled")
	} else if end-w.since > patience {
		println("gmplint:", "watched")
	}
}

// blame returns how much of a pause is the doing of one visit to the site, given
// how many were over when it began. The control gets no excuses.
func (w *watch) blame(pause time.Duration, left uint) time.Duration {
	visits := probe.Entered - left
	stoppedMidway := w.loop && probe.Left == left
	if visits == 0 || !w.control && (visits > 2 || stoppedMidway) {
		return 0
	}
	return pause
}

// longestCollection returns the longest that one has waited for the world to stop, since the last call.
func (w *watch) longestCollection() (longest time.Duration) {
	if metrics.Read(stopping); stopping[0].Value.Kind() != metrics.KindFloat64Histogram {
		return 0 // before Go 1.22
	}
	histogram := stopping[0].Value.Float64Histogram()
	for i, before := range w.collections {
		if histogram.Counts[i] > before && histogram.Buckets[i] > 0 {
			longest = time.Duration(histogram.Buckets[i] * float64(time.Second))
		}
	}
	w.collections = append(w.collections[:0], histogram.Counts...)
	return longest
}

func used() time.Duration {
	var self syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &self) // cannot fail with these arguments
	return time.Duration(self.Utime.Nano() + self.Stime.Nano())
}
