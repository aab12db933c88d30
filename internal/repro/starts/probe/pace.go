//go:build go1.21

package probe

import (
	"runtime"
	"strings"
	"sync"
	"time"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The pacer decides by the states of the goroutines, and counts time only while it
// is itself being run, so a busy machine makes a run longer and no different.
const (
	tick       = 2 * time.Millisecond
	longestGap = 20 * time.Millisecond // that counts between two ticks

	holdBudget = 2 * time.Second // after which gates only yield, for programs that poll or never rest

	// How long the program must stay blocked at a new place before it is taken to be waiting.
	shortPatience = 100 * time.Millisecond
	longPatience  = 3 * shortenedTimer
	maxPlaces     = 8

	stubbornHold = 4 * time.Second        // stands in for the patience and the budget
	promptExit   = 300 * time.Millisecond // within which a program that polls for its tasks is over

	shortenedTimer   = 200 * time.Millisecond
	idleLimit        = 1500 * time.Millisecond
	commandIdleLimit = 10 * time.Second
)

// A waiter is a goroutine at a gate.
type waiter struct {
	task *task
	gate *sync.Mutex // locked until its release; at a channel it would let synctest.Wait return
}

var (
	waiters   []waiter
	gatesOpen bool
	// For how long the program has gone on since holdBudget opened the gates, or -1.
	sinceBudget time.Duration = -1
)

// hold blocks until the rest of the program cannot go on without a held task.
func (t *task) hold() {
	mu.Lock()
	if gatesOpen {
		mu.Unlock()
		runtime.Gosched()
		return
	}
	w := waiter{t, new(sync.Mutex)}
	w.gate.Lock()
	waiters = append(waiters, w)
	mu.Unlock()
	w.gate.Lock()
}

// openGates ends all holding. It requires mu.
func openGates() {
	gatesOpen = true
	releaseIf(func(*task) bool { return true })
}

// releaseSome keeps the newest task back while there are others, to show a program that waits for only some.
func releaseSome() {
	oldest, newest := maxTasks, 0
	for _, w := range waiters {
		oldest, newest = min(oldest, w.task.number), max(newest, w.task.number)
	}
	releaseIf(func(t *task) bool { return t.number < newest || oldest == newest })
}

func releaseIf(chosen func(*task) bool) {
	var kept []waiter
	for _, w := range waiters {
		if chosen(w.task) {
			w.gate.Unlock()
		} else {
			kept = append(kept, w)
		}
	}
	waiters = kept
}

// An activity is what the program was doing at one tick.
type activity struct {
	elapsed           time.Duration // since the tick before
	running           bool          // some goroutine wants a processor
	principals, tasks tally
	place             string // the principals' stacks
	signals           bool   // the program listens for signals
}

// A tally counts the goroutines of a group that need no other to make progress.
type tally struct{ running, sleeping, calling int }

func (t *tally) add(g stacks.Goroutine) {
	switch {
	case g.WantsCPU():
		t.running++
	case strings.HasPrefix(g.State, "sleep") && !g.Bubbled:
		t.sleeping++
	case g.State == "syscall":
		t.calling++
	}
}

func (t tally) willGoOn() bool { return t != tally{} }

func (a activity) stands() bool { return !a.principals.willGoOn() && !a.tasks.willGoOn() }

// observe waits for one tick.
func observe() activity {
	before := time.Now()
	time.Sleep(tick)
	goroutines := stacks.Others()
	a := activity{elapsed: min(time.Since(before), longestGap)}

	mu.Lock()
	defer mu.Unlock()
	for _, g := range goroutines {
		if strings.Contains(g.Stack, "probe.observe\n") || strings.Contains(g.Stack, "probe.(*pacer).run\n") {
			continue
		}
		a.running = a.running || g.WantsCPU()
		a.signals = a.signals || strings.Contains(g.Stack, "os/signal.loop")
		if t := taskOf[g.ID]; t != nil && !t.ended {
			a.tasks.add(g)
		} else if principals[g.ID] || driven.Load() && strings.Contains(g.Stack, "\ntesting.tRunner\n") {
			// An entry that is a test runs on goroutines of the test runner's.
			a.principals.add(g)
			a.place += g.Stack
		}
	}
	return a
}

type pacer struct {
	spent       time.Duration // of holdBudget
	blocked     time.Duration // for how long principals and tasks have stood still
	wasQuiet    bool
	place       string
	waitedAt    map[string]bool
	interrupted bool

	releasedAt string        // the place where tasks were last released, while the principals are still there
	lingered   time.Duration // for how long they have stayed since all the tasks ended
}

func (p *pacer) run() {
	for {
		a := observe()
		if p.blocked += a.elapsed; !a.stands() || a.place != p.place {
			p.blocked, p.place = 0, a.place
		}
		mu.Lock()
		holding := len(waiters) > 0
		p.checkRelease(a)
		if holding {
			p.considerRelease(a)
		} else if p.blocked > idleLimit && !exiting && len(principals) > 0 {
			p.endIdleness(a)
		}
		mu.Unlock()
		if !holding {
			time.Sleep(4 * tick)
			p.blocked += 4 * tick
		}
	}
}

// checkRelease notes if the tasks were let go although the program was not waiting for them. It requires mu.
func (p *pacer) checkRelease(a activity) {
	if sinceBudget >= 0 {
		sinceBudget += a.elapsed + 4*tick
	}
	switch {
	case a.place != p.releasedAt:
		p.releasedAt, p.lingered = "", 0
	case p.releasedAt != "" && a.stands() && !a.running && len(unended(-1)) == 0:
		if p.lingered += a.elapsed + 4*tick; p.lingered > shortPatience/2 {
			reportOnce(EventImpatient)
			unwatched("the program was waiting for something else meanwhile")
		}
	}
}

// noteExit tells a program that polled for its tasks from one that merely outlasted the hold.
func noteExit() {
	mu.Lock()
	defer mu.Unlock()
	if sinceBudget > promptExit {
		reportOnce(EventImpatient)
		unwatched("the program ran for longer than the goroutine was held")
	}
}

func (p *pacer) considerRelease(a activity) {
	patience, budget := shortPatience, holdBudget
	if stubborn {
		budget = 2 * stubbornHold
	}
	if stubborn && len(p.waitedAt) == 0 {
		patience = stubbornHold
	} else if patient {
		patience = longPatience
	}
	if a.stands() && p.blocked < patience && !p.waitedAt[a.place] && len(p.waitedAt) < maxPlaces {
		return
	}
	quiet := a.stands() && !a.running
	if p.spent += a.elapsed; p.spent > budget {
		sinceBudget = 0
		openGates()
	} else if quiet && p.wasQuiet {
		p.waitedAt[a.place], p.releasedAt, p.blocked, quiet = true, a.place, 0, false
		releaseSome()
	}
	p.wasQuiet = quiet
}

// endIdleness tries to make a server exit, and gives up if that changes nothing.
// The user's own command may have clients on their way, so it gets longer, and is not given up on.
func (p *pacer) endIdleness(a activity) {
	switch stoppable := experiment == ExitExperiment && len(tasks) > 0 && (a.signals || len(cancels) > 0); {
	case stoppable && !p.interrupted && (driven.Load() || p.blocked > commandIdleLimit):
		p.interrupted, p.blocked = true, 0
		interrupt()
	case stuckToo && len(tasks) > 0:
		judgesStuck.Do(func() { go judgeStuck() })
	case driven.Load():
		reportOnce(EventIdle)
	}
}

// settle lets the tasks run until done holds, they stand still, or the limit has passed. It calls done with mu held.
func settle(limit time.Duration, done func() bool) {
	for still := time.Duration(0); limit > 0 && still < longPatience; {
		mu.Lock()
		finished := done()
		mu.Unlock()
		if finished {
			return
		}
		a := observe()
		if still += a.elapsed; a.tasks.willGoOn() {
			still = 0
		}
		limit -= a.elapsed
	}
}

// unended returns the tasks, other than the caller's, that have yet to run or to end. It requires mu.
func unended(caller int) []*task {
	var left []*task
	for _, t := range tasks {
		if !t.ended && t.goroutine != caller {
			left = append(left, t)
		}
	}
	return left
}

// Timer is given each duration that the program waits for, and returns the one to use.
// To a goroutine's starter, a shorter timer is the same as a slower goroutine.
func Timer(d time.Duration, mayShorten bool) time.Duration {
	if d < shortPatience/2 || currentTask(false) != nil {
		return d
	}
	mu.Lock()
	defer mu.Unlock()
	if mayShorten || d < longPatience {
		reportOnce(EventTimer)
	}
	if patient && mayShorten {
		return min(d, shortenedTimer)
	}
	return d
}
