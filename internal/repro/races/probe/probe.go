//go:build go1.21

// Package probe runs beside the race detector. Outside a control it has no lock, channel or
// atomic, which would order the goroutines; its own variables are hidden from the detector.
package probe

import (
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// SlowVariable holds the number of the access before which a goroutine is delayed.
const SlowVariable = "GMPLINT_SLOW"

// The events of a run.
const (
	EventReached  = "reached"  // the start
	EventAccessed = "accessed" // NUMBER
	EventOver     = "over"     // the goroutines have had their time
)

const (
	delay     = 30 * time.Millisecond
	maxDelays = 8

	tick     = 10 * time.Millisecond
	linger   = 50  // ticks for the goroutines that the entry leaves behind
	patience = 400 // ticks for an entry that does not return

	longestTurn = 100 // ticks, after which a control's goroutine is taken to wait for the one that wants its turn
)

var (
	slow    = os.Getenv(SlowVariable)
	reached bool
	visits  [2]int
	usual   int // the number of goroutines before the entry
)

// Drive runs an entry. Its return stands for the end of the program.
func Drive(entry func()) {
	go func() {
		for i := 0; i < patience; i++ {
			time.Sleep(tick)
		}
		println("gmplint:", EventOver)
	}()
	Main(entry)
}

// Main runs the main function of the user's own command, which has no limit.
//
//go:norace
func Main(main func()) {
	usual = runtime.NumGoroutine()
	main()
	Exit(0)
}

// Exit is called with the status that the program is about to exit with. It gives the other goroutines a moment to come to the start, and time for their accesses.
//
//go:norace
func Exit(status int) int {
	for i := 0; i < linger && (i < 5 && (reached || runtime.NumGoroutine() > usual) || reached && runtime.NumGoroutine() > usual); i++ {
		time.Sleep(tick)
	}
	return status
}

// Reached precedes the start.
//
//go:norace
func Reached() {
	if !reached {
		reached = true
		println("gmplint:", EventReached)
	}
}

// Access precedes one of the two accesses. A sleep orders nothing, and undoes an order that came about by chance.
//
//go:norace
func Access(number int) {
	if !reached {
		return
	}
	if visits[number]++; visits[number] == 1 {
		println("gmplint:", EventAccessed, number)
	}
	if slow == strconv.Itoa(number) && visits[number] <= maxDelays {
		time.Sleep(delay)
	}
}

// Armed is given a timer that has just been started. Its func may run before the starter has stored it.
func Armed(timer *time.Timer) *time.Timer {
	if slow == "1" {
		time.Sleep(delay)
	}
	return timer
}

// In a control, one goroutine at a time has its turn at the two statements.
var (
	mu    sync.Mutex
	owner int
	taken [2]bool // which statements have had a turn
)

// Begin precedes one of those statements.
func Begin(number int) {
	Access(number)
	id := stacks.Current().ID
	mu.Lock()
	defer mu.Unlock()
	for i := 0; owner != 0 && owner != id && i < 10*longestTurn; i++ {
		mu.Unlock()
		time.Sleep(tick / 10)
		mu.Lock()
	}
	owner, taken[number] = id, true
}

// BeginLast is Begin for a return, whose named results are read again after its turn. So it lets the other statement go first.
func BeginLast(number int) {
	mu.Lock()
	for i := 0; !taken[1-number] && i < 10*longestTurn; i++ {
		mu.Unlock()
		time.Sleep(tick / 10)
		mu.Lock()
	}
	mu.Unlock()
	Begin(number)
}

// End follows it, on every way on from there.
func End() {
	id := stacks.Current().ID
	mu.Lock()
	defer mu.Unlock()
	if owner == id {
		owner = 0
	}
}
