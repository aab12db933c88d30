//go:build go1.21

package probe

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The events of the exit experiment.
const (
	EventInterrupted = "interrupted" // the probe sent the program an interrupt
	EventExit        = "exit"        // the program is exiting successfully: TASKS UNENDED UNBEGUN
	EventLost        = "lost"        // a task had work to do after that: TASK GOROUTINE WORK
	EventCreator     = "creator"     // of such a task: FUNCTION
	EventWorked      = "worked"      // a task came to its work
	EventUnended     = "unended"     // a task neither came to its work nor ended: TASK
	EventReturned    = "returned"    // the function whose return stands for the exit has been judged
	EventJoined      = "joined"      // in a control, the tasks did that work: COUNT
)

// The variables that adapt the exit experiment to a site.
const (
	ReturnVariable     = "GMPLINT_RETURN"      // set if Return stands for the exit
	BeginsWorkVariable = "GMPLINT_BEGINS_WORK" // set if a task's beginning counts as work
	EndsWorkVariable   = "GMPLINT_ENDS_WORK"   // set if its end does
	CollectsVariable   = "GMPLINT_COLLECTS"    // set if a task that waits for more has done its work
	PromptVariable     = "GMPLINT_PROMPT"      // set to hold a task only at its work
)

var (
	returnIsExit = os.Getenv(ReturnVariable) != ""
	beginsWork   = os.Getenv(BeginsWorkVariable) != ""
	collects     = os.Getenv(CollectsVariable) != ""
	prompt       = os.Getenv(PromptVariable) != ""
	endsWork     = os.Getenv(EndsWorkVariable) != ""
)

// WholeTask stands in for the index of work that has no gate of its own.
const WholeTask = -1

const (
	settleLimit = 5 * time.Second
	joinLimit   = 10 * time.Second
)

var (
	exitOnce sync.Once
	exiting  bool
	cancels  []context.CancelFunc
	begun    int               // tasks that passed their first gate
	lateWork = map[*task]int{} // the first work that each task came to after the exit
)

func (t *task) waitToBegin() {
	if beginsWork {
		t.work(WholeTask)
	} else if !prompt {
		t.hold()
	}
	mu.Lock()
	defer mu.Unlock()
	begun++
}

// Work is the gate before a piece of outward work. Work that a task comes to
// once the program is exiting is lost, unless a control waits for it.
func Work(index int) {
	if t := currentTask(false); t != nil {
		t.work(index)
	}
}

func (t *task) work(index int) {
	t.hold()
	mu.Lock()
	reportOnce(EventWorked)
	if _, noted := lateWork[t]; exiting && !noted {
		lateWork[t] = index
	}
	lost := exiting && !control
	mu.Unlock()
	if lost {
		select {}
	}
}

// Drained is Work at the end of a call that lets the program go on while it is still working.
func Drained(index int, err error) error {
	Work(index)
	return err
}

// Gated returns a writer each of whose writes is Work.
func Gated(index int, w io.Writer) io.Writer { return gatedWriter{index, w} }

type gatedWriter struct {
	index int
	w     io.Writer
}

func (g gatedWriter) Write(p []byte) (int, error) {
	Work(g.index)
	return g.w.Write(p)
}

// Return is deferred by the function around the start.
func Return() {
	mu.Lock()
	started := len(tasks) > 0
	mu.Unlock()
	if returnIsExit && started {
		Exit(0)
		report(EventReturned)
		select {} // the run is ended from outside: a test may not exit
	}
}

// Cancellable returns a context that the probe cancels in place of an interrupt.
func Cancellable(ctx context.Context) context.Context {
	if !returnIsExit || ctx == nil {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	mu.Lock()
	defer mu.Unlock()
	cancels = append(cancels, cancel)
	return ctx
}

// interrupt does what an operator would to a server. It requires mu.
func interrupt() {
	report(EventInterrupted)
	for _, cancel := range cancels {
		go cancel()
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return
	}
	signal.Notify(make(chan os.Signal, 2), os.Interrupt, syscall.SIGTERM) // so that neither is fatal
	self.Signal(os.Interrupt)
	// Many programs take a second signal as an order to quit at once.
	time.AfterFunc(idleLimit/2, func() {
		mu.Lock()
		defer mu.Unlock()
		if len(waiters) == 0 && !exiting {
			self.Signal(syscall.SIGTERM)
		}
	})
}

// judgeExit finds out what the tasks have left to do. A task that is merely
// on its way out after signalling is unfinished too, so that is no evidence.
func judgeExit() {
	caller := goroutineID()
	mu.Lock()
	exiting = true
	lookups.Store(0)
	report(EventExit, len(tasks), len(unended(caller)), len(tasks)-begun)
	openGates()
	mu.Unlock()

	if control {
		settle(joinLimit, func() bool { return len(unended(caller)) == 0 })
	} else {
		settle(settleLimit, func() bool { return len(unended(caller)) <= len(lateWork) })
	}

	mu.Lock()
	defer mu.Unlock()
	if control {
		reportJoin(caller)
		return
	}
	for _, t := range unended(caller) {
		if work, ok := lateWork[t]; ok {
			report(EventLost, t.number, t.goroutine, work)
			if !reported[EventCreator] {
				reported[EventCreator] = true
				report(EventCreator, t.creator)
			}
		} else if t.goroutine != 0 {
			report(EventUnended, t.number)
		}
	}
}

// reportJoin accepts a task that has done its work, and now offers a result that nobody takes or is a collector with nothing to collect.
func reportJoin(caller int) {
	states := map[int]string{}
	for _, g := range stacks.Others() {
		states[g.ID] = g.State
	}
	for _, t := range unended(caller) {
		if work, ok := lateWork[t]; ok && states[t.goroutine] != "chan send" && !(collects && (states[t.goroutine] == "chan receive" || states[t.goroutine] == "select")) {
			report(EventLost, t.number, t.goroutine, work)
		}
	}
	report(EventJoined, len(lateWork))
}
