//go:build go1.21

// Package drive runs an entry beside a witness: a goroutine that reports a beat
// whenever the scheduler lets it run. If the beats stop while the process goes
// on using CPU time, something holds the only P.
package drive

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"gmplint.example/gmplint/internal/repro/spin/probe"
)

const (
	pulse = 2 * time.Millisecond

	// A beat counts for no more than this, so a stalled machine does not use up a run's time.
	longestBeat = 10 * time.Millisecond

	// sharedBeats is how many beats during one long stay in the loop show that it shares its P.
	sharedBeats = 4

	// maxRenewals is how often new visits to the loop prolong the watch.
	maxRenewals = 4

	ownGoroutines = 3 // the test runner's two and the witness
)

// How long to run before the loop is reached, after that, and after the entry has returned.
var patience, watch, linger = setting("GMPLINT_PATIENCE"), setting("GMPLINT_WATCH"), setting("GMPLINT_LINGER")

var started, returned atomic.Bool

var metered = os.Getenv("GMPLINT_METER") != ""

// Under stress the entry runs again and again, and so does the GC, to catch a wait that is brief or rare.
var stress = os.Getenv("GMPLINT_STRESS") != ""

func setting(name string) time.Duration {
	d, _ := time.ParseDuration(os.Getenv(name))
	return d
}

// The loop may run while packages are initialised.
func init() {
	control := os.Getenv("GMPLINT_CONTROL")
	probe.Yields, probe.Unpins = control != "", control == "unpin"
	if control == "sleep" {
		probe.Sleep = func() { time.Sleep(pulse) }
	}
	if probe.StarterYields = os.Getenv("GMPLINT_OUTWAIT") != ""; probe.StarterYields && control == "" {
		probe.Outwait = new(outwaiter).pass
	}
	if control == "" && !metered {
		probe.Bystander = bystander
	}
	println("gmplint: beat")
	go witness()
}

// bystander runs as soon as the loop's goroutine loses its P, and so sees a wait that is too brief for the witness.
func bystander() {
	const maxLooks = 64
	if runtime.GOMAXPROCS(0) == 1 && someoneInLoop() {
		println("gmplint: switched")
	} else if looks++; looks < maxLooks {
		probe.Bystander = bystander
	}
}

var looks int

// Drive runs the entry until it and its goroutines are done, or the witness has seen enough.
func Drive(entry func()) {
	started.Store(true)
	if stress {
		go collectForever()
		for {
			call(entry)
		}
	}
	runtime.Gosched() // a fresh time slice makes a preemption just before the loop unlikely
	call(entry)
	if runtime.NumGoroutine() > ownGoroutines {
		returned.Store(true)
		select {}
	}
}

func collectForever() {
	for {
		runtime.GC()
	}
}

func call(entry func()) {
	defer func() {
		if fault := recover(); fault != nil {
			println("gmplint: panicked", strings.Join(strings.Fields(fmt.Sprint(fault)), " "))
		}
	}()
	entry()
}

func witness() {
	var (
		left     = patience
		ending   bool
		noted    uint // the visits so far, when the watch last began
		renewals int
		judge    = new(sharing).beat
	)
	if metered {
		judge = new(meter).beat
	}
	for last := time.Now(); ; {
		time.Sleep(pulse)
		println("gmplint: beat")
		now := time.Now()
		if started.Load() {
			left -= min(now.Sub(last), longestBeat)
		}
		last = now

		// One harmless visit says nothing of the next.
		if probe.Entries != noted && (noted == 0 || left < watch/2 && renewals < maxRenewals) {
			left, noted = watch, probe.Entries
			renewals++
		}
		if noted > 0 && !ending && !stress && judge() {
			left = 0
		}
		if returned.Load() {
			left = min(left, linger)
		}
		if left <= 0 && !ending {
			ending = true
			go finish()
		}
	}
}

// sharing counts the beats that fall within a stay in the loop.
type sharing struct {
	entries, passes uint
	beats           int
	reported        bool
}

// beat reports whether the run has shown what it is for, which only a control has before its time is up.
func (s *sharing) beat() bool {
	if probe.Entries == s.entries && probe.Passes > s.passes {
		s.beats++
	}
	s.entries, s.passes = probe.Entries, probe.Passes
	if s.beats >= sharedBeats && !s.reported {
		s.reported = true
		println("gmplint: shared")
	}
	return s.reported && probe.Yields
}

// finish stops the world, which a tight loop prevents however many Ps the program has given itself.
func finish() {
	if runtime.GOMAXPROCS(0) > 1 || os.Getenv("GMPLINT_COLLECT") != "" {
		runtime.GC()
	}
	println("gmplint: enough")
}
