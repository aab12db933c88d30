//go:build go1.21

package probe

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/pprof"
	"strings"
	"sync"
	"time"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The events of the leak experiment.
const (
	EventLeft     = "left"     // the finding's way out was taken, after a start
	EventLeaked   = "leaked"   // nothing can wake a task: HOW COUNT "STATE" "STACK"
	EventSupplied = "supplied" // a control played the partner
	EventWoken    = "woken"    // and a task went on
	EventExiting  = "exiting"  // the entry is over
	EventSettled  = "settled"  // the run is over: TASKS UNENDED
)

// How a leak was told.
const (
	ByProfile = "profile" // the runtime found that nothing which can run has the channel
	ByCount   = "count"   // every call of the entry left more tasks parked
)

// The variables that adapt the leak experiment to a site.
const (
	SlowVariable      = "GMPLINT_SLOW"       // set to hold the tasks where they are to block
	SlowStartVariable = "GMPLINT_SLOW_START" // set to hold them at their beginning
	PathVariable      = "GMPLINT_PATH"       // set if only a leak after Left counts
	CountVariable     = "GMPLINT_COUNT"      // set to call the entry several times
	StuckVariable     = "GMPLINT_STUCK"      // set if the entry is expected to block too
)

var (
	slow      = os.Getenv(SlowVariable) != ""
	slowStart = os.Getenv(SlowStartVariable) != ""
	needsPath = os.Getenv(PathVariable) != ""
	repeating = os.Getenv(CountVariable) != ""
	stuckToo  = os.Getenv(StuckVariable) != ""
)

const (
	countedCalls = 3
	parkedLong   = 300 * time.Millisecond // for which the tasks must stand still
	countedLong  = time.Second            // the same where no profile vouches for them
	leakLimit    = 3 * time.Second
)

var (
	abandoned int   // the number of tasks when Left was last called
	partners  []any // in a control, what the tasks block on
	supplied  bool
	judging   sync.Mutex
)

// Blocking is the gate before the operation at which a finding has a task stay.
func Blocking() {
	if !slow {
		return
	}
	if t := currentTask(false); t != nil {
		t.hold()
	}
}

// Adopt makes a task of the starter, where a finding has its goroutine abandon it. It lasts until Disown.
func Adopt() {
	g := stacks.Current()
	if currentTask(false) != nil {
		return
	}
	if t := newTask(g.ID, false); t != nil && t.claim(g) {
		mu.Lock()
		defer mu.Unlock()
		t.adopted = true
	}
}

func Disown() {
	if t := currentTask(false); t != nil && t.adopted {
		t.end()
	}
}

// Left is called once a function has returned by the way that a finding names.
func Left() {
	mu.Lock()
	defer mu.Unlock()
	if len(tasks) > 0 && abandoned == 0 {
		report(EventLeft)
		go func() { // a server does not exit
			for i := 0; i < 3 && !repeating; i++ {
				time.Sleep(parkedLong)
				judgeLeak(parkedLong, false)
			}
		}()
	}
	abandoned = len(tasks)
}

// Partner is given, in a control, the channels or the object that a task is about to wait on.
func Partner(objects ...any) {
	t := currentTask(false)
	mu.Lock()
	defer mu.Unlock()
	if _, isPipe := objects[0].(io.Closer); (t != nil || isPipe) && len(partners) < maxTasks {
		partners = append(partners, objects...)
	}
}

// driveCounting calls an entry again and again, for as long as each call leaves more tasks parked.
func driveCounting(entry func()) {
	var parked []stacks.Goroutine
	for call := 1; call <= countedCalls; call++ {
		entry()
		before, wait := len(parked), shortPatience
		if call == countedCalls {
			wait = countedLong
		}
		if parked = awaitParking(wait); len(parked) <= before {
			return
		}
	}
	conclude(ByCount, parked)
}

// awaitStart gives the goroutines that an entry has left behind a moment to come to the start.
func awaitStart() {
	for spent, reached := time.Duration(0), false; spent < shortPatience/2 && !reached; spent += observe().elapsed {
		mu.Lock()
		reached = reported[EventReached]
		mu.Unlock()
	}
}

// findLeaks, if the harness sets it, marks the leaked goroutines in later stack dumps.
var findLeaks func()

// judgeLeak asks the runtime about the tasks once they stand still.
func judgeLeak(wait time.Duration, final bool) {
	mu.Lock()
	exiting = exiting || final
	mu.Unlock()
	judging.Lock()
	defer judging.Unlock()
	parked := awaitParking(wait)
	profile := pprof.Lookup("goroutineleak")
	if profile == nil && findLeaks != nil && !control && len(parked) > 0 {
		findLeaks()
		profile = pprof.Lookup("goroutine")
	}
	if !control && profile != nil && len(parked) > 0 {
		var text strings.Builder
		profile.WriteTo(&text, 2)
		var leaked []stacks.Goroutine
		for _, g := range parked {
			_, header, _ := strings.Cut("\n"+text.String(), fmt.Sprintf("\ngoroutine %d [", g.ID))
			if state, _, _ := strings.Cut(header, "]"); strings.Contains(state, "(leaked)") {
				leaked = append(leaked, g)
			}
		}
		conclude(ByProfile, leaked)
	} else if control && !repeating {
		conclude(ByProfile, parked)
	}
	if final {
		mu.Lock()
		defer mu.Unlock()
		report(EventSettled, len(tasks), len(unended(-1)))
	}
}

var judgesStuck sync.Once

// judgeStuck is called once an entry that will not return has come to rest.
func judgeStuck() {
	judgeLeak(shortPatience, false)
	mu.Lock()
	defer mu.Unlock()
	reportOnce(EventIdle)
}

// awaitParking returns the abandoned tasks that are parked, once they have stood still for so long.
func awaitParking(wait time.Duration) (parked []stacks.Goroutine) {
	mu.Lock()
	openGates()
	mu.Unlock()
	previous := ""
	for still, limit := time.Duration(0), leakLimit; still < wait && limit > 0; {
		a := observe()
		goroutines, places := stacks.Others(), ""
		mu.Lock()
		parked = nil
		for _, g := range goroutines {
			if t := taskOf[g.ID]; t != nil && !t.ended && g.IsParked() && (!needsPath || t.number <= abandoned || t.adopted && abandoned > 0) {
				parked, places = append(parked, g), places+g.Stack
			}
		}
		done := len(unended(-1)) == 0
		mu.Unlock()
		if done {
			return nil
		}
		if still, limit = still+a.elapsed, limit-a.elapsed; a.tasks.willGoOn() || places != previous {
			still, previous = 0, places
		}
	}
	return parked
}

// conclude reports leaked tasks, unless a control can wake them.
func conclude(how string, leaked []stacks.Goroutine) {
	if len(leaked) == 0 {
		return
	}
	if control && supplyPartners() {
		return
	}
	g := leaked[0]
	report(EventLeaked, how, len(leaked), fmt.Sprintf("%q %q", g.State, g.Stack))
}

// supplyPartners reports whether a task went on.
func supplyPartners() (woken bool) {
	mu.Lock()
	objects := partners
	supplied = true
	report(EventSupplied)
	mu.Unlock()
	for i := len(objects) - 1; i >= 0; i-- {
		go supply(objects[i])
	}
	for spent := time.Duration(0); spent < leakLimit && !woken; spent += observe().elapsed {
		mu.Lock()
		woken = reported[EventWoken]
		mu.Unlock()
	}
	return woken
}

// A Sent is a channel on which a task sends.
type Sent struct{ Channel any }

// supply does for one object what its partner failed to.
func supply(object any) {
	defer func() { recover() }() // several tasks may wait on one, and a nil channel cannot be closed
	switch object := object.(type) {
	case Sent:
		for channel, open := bothWays(object.Channel), true; open; {
			_, open = channel.Recv()
		}
	case *sync.WaitGroup:
		for {
			object.Done()
			time.Sleep(tick)
		}
	case *sync.Cond:
		object.Broadcast()
	case io.Closer:
		object.Close()
	default:
		bothWays(object).Close()
	}
}

func bothWays(channel any) reflect.Value {
	variable := reflect.New(reflect.TypeOf(channel))
	variable.Elem().Set(reflect.ValueOf(channel))
	return reflect.NewAt(reflect.ChanOf(reflect.BothDir, variable.Type().Elem().Elem()), variable.UnsafePointer()).Elem()
}

// Woken follows, in a control, the operation that Partner precedes.
func Woken() {
	t := currentTask(false)
	mu.Lock()
	defer mu.Unlock()
	if t != nil && supplied {
		reportOnce(EventWoken)
	}
}
