//go:build go1.21

// Package probe follows the holds that one acquisition takes on a mutex, and reports one that
// will not end. It decides by the states of the goroutines, and counts only the time in which none
// wants a processor, so a busy machine makes a run longer and no different.
package probe

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The variables that set up a run.
const (
	WatchVariable   = "GMPLINT_WATCH"   // set in every run
	ControlVariable = "GMPLINT_CONTROL" // set to release a hold that is stuck
	LingerVariable  = "GMPLINT_LINGER"  // set to make the first holds last, so that others come to the mutex meanwhile
	WriterVariable  = "GMPLINT_WRITER"  // set to have a writer come to the mutex at Step
	LeavesVariable  = "GMPLINT_LEAVES"  // set if Step is a way out that should have released the mutex
)

// The events of a run.
const (
	EventReached  = "reached"
	EventStepped  = "stepped"  // a holder came to the finding's step
	EventStuck    = "stuck"    // a hold will not end: SHAPE "HOLDER'S STATE" "HOLDER'S STACK" "WAITER'S STACK"
	EventSupplied = "supplied" // the control released it
	EventFreed    = "freed"    // and what was stuck went on
	EventOver     = "over"     // the entry has ended, or stands still: HOLDS LEFT
	EventIdle     = "idle"     // it is the latter
)

// The shapes of a hold that will not end.
const (
	Relocked = "relocked" // its holder is parked on a mutex
	HeldOver = "heldover" // its holder waits, and another goroutine is parked on a mutex
	LeftHeld = "leftheld" // its function has returned by the finding's path
)

const (
	tick       = 4 * time.Millisecond
	longestGap = 20 * time.Millisecond  // that counts between two ticks
	forGood    = 750 * time.Millisecond // for which a hold must be stuck
	idleLimit  = 2 * forGood
	linger     = 50 * time.Millisecond
	maxLingers = 4
)

var (
	control = os.Getenv(ControlVariable) != ""
	lingers = os.Getenv(LingerVariable) != ""
	writes  = os.Getenv(WriterVariable) != ""
	leaves  = os.Getenv(LeavesVariable) != ""
)

type mutex interface {
	sync.Locker
	TryLock() bool
}

// A hold lasts from an acquisition until its function releases it, or the mutex is seen to be free.
type hold struct {
	mutex             mutex
	reading           bool
	stepped, returned bool

	place    string        // the shape and the holder's stack at the last tick
	stuck    time.Duration // for how long they have been the same
	supplied bool
}

var (
	mu        sync.Mutex
	holds     = map[int][]*hold{} // by goroutine, innermost last
	acquiring = map[int]bool{}
	visits    int
	stepped   bool

	driven, ending atomic.Bool
	over           = make(chan struct{})
)

// gmplint itself links this package, for its constants, and must not be watched.
func init() {
	if os.Getenv(WatchVariable) != "" {
		go watch()
	}
}

// report prints an event in one write, so that the program's output cannot split it.
func report(event string, details ...any) {
	print(fmt.Sprintln(append([]any{"gmplint:", event}, details...)...))
}

// Drive runs an entry. Its return stands for the end of the program.
func Drive(entry func()) {
	driven.Store(true)
	Main(entry)
}

// Main runs the main function of the user's own command.
func Main(main func()) {
	main()
	Exit(0)
}

// Exit is called with the status that the program is about to exit with. It waits
// for the holds to be judged, since a program's own watchdog may be quicker.
func Exit(status int) int {
	ending.Store(true)
	<-over
	return status
}

// Acquiring precedes the site, whose Lock may be in a function that has other callers.
func Acquiring() {
	id := stacks.Current().ID
	mu.Lock()
	defer mu.Unlock()
	acquiring[id] = true
}

// Acquired follows that Lock. It is given a pointer to the mutex.
func Acquired(pointer any, reading bool) {
	m, ok := pointer.(mutex)
	if !ok {
		return
	}
	id := stacks.Current().ID
	mu.Lock()
	if !acquiring[id] {
		mu.Unlock()
		return
	}
	delete(acquiring, id)
	if !reading { // so every earlier hold on it has ended
		forget(m)
	}
	holds[id] = append(holds[id], &hold{mutex: m, reading: reading})
	if visits++; visits == 1 {
		report(EventReached)
	}
	slow := lingers && visits <= maxLingers
	mu.Unlock()
	if slow {
		time.Sleep(linger)
	}
}

// forget requires mu.
func forget(m mutex) {
	for id, all := range holds {
		var kept []*hold
		for _, h := range all {
			if h.mutex != m {
				kept = append(kept, h)
			} else if h.supplied {
				report(EventFreed)
			}
		}
		if holds[id] = kept; kept == nil {
			delete(holds, id)
		}
	}
}

// innermost calls change with the caller's latest hold, if it has one.
func innermost(change func(id int, h *hold)) {
	id := stacks.Current().ID
	mu.Lock()
	defer mu.Unlock()
	if all := holds[id]; len(all) > 0 {
		change(id, all[len(all)-1])
	}
}

// Releasing precedes each release in the function of the acquisition.
func Releasing() {
	innermost(func(id int, h *hold) {
		if holds[id] = holds[id][:len(holds[id])-1]; h.supplied {
			report(EventFreed)
		}
	})
}

// Step precedes the statement at which the finding has the holder go wrong.
func Step() {
	innermost(func(_ int, h *hold) {
		if h.stepped = true; !stepped {
			stepped = true
			report(EventStepped)
		}
		if writes {
			go write(h.mutex)
		}
	})
	if writes {
		time.Sleep(tick)
	}
}

func write(m mutex) {
	m.Lock()
	defer m.Unlock()
}

// Returned is the first thing that the function defers.
func Returned() { innermost(func(_ int, h *hold) { h.returned = true }) }

func watch() {
	var (
		idle     time.Duration // for how long every goroutine has been where it is
		previous string
	)
	for {
		before := time.Now()
		time.Sleep(tick)
		goroutines := stacks.Others()
		elapsed := min(time.Since(before), longestGap)

		var places strings.Builder
		for _, g := range goroutines {
			if g.WantsCPU() {
				elapsed /= 8 // a goroutine that never rests must not put off the verdict for ever
				break
			}
		}
		for _, g := range goroutines {
			places.WriteString(g.Stack)
		}
		if idle += elapsed; places.String() != previous {
			idle, previous = 0, places.String()
		}
		mu.Lock()
		left, suspect := judge(goroutines, elapsed)
		mu.Unlock()
		if !suspect && (ending.Load() && (left == 0 || idle > linger) || driven.Load() && idle > idleLimit) {
			if report(EventOver, left); !ending.Load() {
				report(EventIdle)
			}
			close(over)
			return
		}
	}
}

// judge requires mu. It returns the number of holds, and whether one looks stuck.
func judge(goroutines []stacks.Goroutine, elapsed time.Duration) (left int, suspect bool) {
	for id, all := range holds {
		for _, h := range all {
			if h.mutex.TryLock() {
				h.mutex.Unlock()
				if !h.supplied || strings.HasPrefix(h.place, LeftHeld) {
					forget(h.mutex)
					continue
				}
			}
			left++
			shape, holder, waiter := h.shape(id, goroutines)
			place := shape + holder.Stack
			if h.supplied && !strings.HasSuffix(h.place, holder.Stack) || h.supplied && holder.ID == 0 {
				report(EventFreed)
			}
			if h.stuck += elapsed; !h.supplied && (shape == "" || place != h.place) {
				h.place, h.stuck = place, 0
			}
			suspect = suspect || shape != "" || h.supplied
			switch {
			case h.stuck < forGood:
			case control && !h.supplied:
				h.release()
			default:
				report(EventStuck, fmt.Sprintf("%s %q %q %q", shape, holder.State, holder.Stack, waiter.Stack))
			}
		}
	}
	return left, suspect
}

// shape returns "" for a hold that may yet end. Only the control can show that a goroutine is parked on this very mutex.
func (h *hold) shape(id int, goroutines []stacks.Goroutine) (shape string, holder, waiter stacks.Goroutine) {
	for _, g := range goroutines {
		switch {
		case g.ID == id:
			holder = g
		case g.Parent == id && !g.IsParked() && !g.WantsCPU() && h.returned:
			return "", holder, waiter // it may have been handed the mutex
		case g.WantsMutex() && !strings.Contains(g.Stack, "probe.Acquired"):
			waiter = g
		}
	}
	switch {
	case holder.WantsMutex():
		return Relocked, holder, stacks.Goroutine{}
	case h.returned && h.stepped && leaves:
		// The holder has gone on to other things, and a caller that is to release the mutex has until its own end.
		if ending.Load() || holder.ID == 0 || holder.IsParked() {
			return LeftHeld, stacks.Goroutine{}, waiter
		}
	case !h.returned && holder.IsParked() && waiter.ID != 0:
		return HeldOver, holder, waiter
	}
	return "", holder, waiter
}

func (h *hold) release() {
	h.supplied, h.stuck = true, 0
	report(EventSupplied)
	if h.reading {
		h.mutex.(interface{ RUnlock() }).RUnlock()
	} else {
		h.mutex.Unlock()
	}
	if strings.HasPrefix(h.place, LeftHeld) && h.mutex.TryLock() {
		report(EventFreed)
	}
}
