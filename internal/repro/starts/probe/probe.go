//go:build go1.21

// Package probe runs inside the harnesses of the goroutine experiments. It follows
// the goroutines of one start, and holds each at gates for as long as the rest of
// the program will go on without it. That is a schedule that any run may have.
//
// The user's files may be older than generics, so nothing exported uses them.
package probe

import (
	"fmt"
	"os"
	"reflect"
	"sync"
	"sync/atomic"

	"gmplint.example/gmplint/internal/repro/lab/stacks"
)

// The variables that set up a run.
const (
	ExperimentVariable = "GMPLINT_EXPERIMENT"
	ControlVariable    = "GMPLINT_CONTROL"  // set in a control run
	PatientVariable    = "GMPLINT_PATIENT"  // set to hold goroutines until the program's timers have fired
	StubbornVariable   = "GMPLINT_STUBBORN" // set to hold them for several seconds, whatever the program does
)

// The values of ExperimentVariable.
const (
	CaptureExperiment = "capture"
	ExitExperiment    = "exit"
	ThreadsExperiment = "threads"
	LeakExperiment    = "leak"
)

// The events that every experiment reports.
const (
	EventReached = "reached" // the start was executed
	EventTimer   = "timer"   // the program set a timer that a short hold may not outlast
	EventIdle    = "idle"    // the program waits for something that will not come

	// What keeps a run without the hazard from being a refutation.
	EventUnwatched = "unwatched" // its detail says why, as a clause
	EventImpatient = "impatient" // a longer hold may help
)

var (
	experiment = os.Getenv(ExperimentVariable)
	control    = os.Getenv(ControlVariable) != ""
	patient    = os.Getenv(PatientVariable) != ""
	stubborn   = os.Getenv(StubbornVariable) != ""
)

// The pacer must not start in a bubble of testing/synctest, whose clock it would then go by.
func init() {
	if experiment != "" {
		go (&pacer{waitedAt: map[string]bool{}}).run()
	}
}

// maxTasks bounds the cost of a loop that starts very many goroutines. Later ones run freely.
const maxTasks = 1000

// A task is one execution of the start.
type task struct {
	number    int    // from 1
	goroutine int    // 0 until it runs
	creator   string // the function that holds its go statement
	ended     bool
	adopted   bool // see Adopt

	views     []*view    // what it shares with the loop
	sawWrites writeCount // the loop's writes before the start
}

// mu guards every variable of the package that is not atomic, and the tasks.
var (
	mu         sync.Mutex
	tasks      []*task
	taskOf     = map[int]*task{} // by goroutine
	principals = map[int]bool{}  // the goroutines that run the entry and the start
	entered    = map[int]bool{}  // the goroutines that are between Enter and Leave
	reported   = map[string]bool{}
	driven     atomic.Bool // gmplint chose the entry, so nobody else will talk to the program
)

// report prints an event in one write, so that the program's output cannot split it.
func report(event string, details ...any) {
	print(fmt.Sprintln(append([]any{"gmplint:", event}, details...)...))
}

// reportOnce requires mu.
func reportOnce(event string) {
	if !reported[event] {
		reported[event] = true
		report(event)
	}
}

// unwatched requires mu.
func unwatched(why string) {
	if !reported[EventUnwatched] {
		reported[EventUnwatched] = true
		report(EventUnwatched, why)
	}
}

func goroutineID() int { return stacks.Current().ID }

// Drive runs an entry. Its return stands for the end of the program.
func Drive(entry func()) {
	driven.Store(true)
	if repeating {
		Main(func() { driveCounting(entry) })
	} else {
		Main(entry)
	}
}

// Main runs the program's main function, on a goroutine whose progress the gates wait for.
func Main(main func()) {
	id := goroutineID()
	mu.Lock()
	principals[id] = true
	mu.Unlock()
	main()
	Exit(0)
}

// Exit is called with the status that the program is about to exit with, and returns it.
func Exit(status int) int {
	noteExit()
	switch {
	case experiment == CaptureExperiment:
		letUsesHappen()
	case experiment == ExitExperiment && status == 0:
		exitOnce.Do(judgeExit)
	case experiment == ThreadsExperiment:
		awaitCount()
	case experiment == LeakExperiment:
		report(EventExiting)
		awaitStart()
		judgeLeak(shortPatience, true)
	}
	return status
}

// Reached reports that the start is about to be executed.
func Reached() {
	mu.Lock()
	defer mu.Unlock()
	reportOnce(EventReached)
}

// Enter and Leave surround a start whose go statement is in a function with other callers.
func Enter() { setEntered(true) }
func Leave() { setEntered(false) }

func setEntered(inside bool) {
	id := goroutineID()
	mu.Lock()
	defer mu.Unlock()
	entered[id] = inside
}

// Follow replaces the func that pointer refers to, which a go statement is about to run.
func Follow(pointer any, shared bool) {
	variable := reflect.ValueOf(pointer).Elem()
	variable.Set(reflect.ValueOf(Followed(variable.Interface(), shared)))
}

// Followed returns a func of the same type as f that runs it as a task.
// If the place is shared with other starts, only calls after Enter count.
func Followed(f any, shared bool) any {
	if experiment == ThreadsExperiment {
		admit()
	}
	value, starter := reflect.ValueOf(f), goroutineID()
	t := newTask(starter, shared)
	if t == nil || value.IsNil() {
		return f
	}
	call := value.Call
	if value.Type().IsVariadic() {
		call = value.CallSlice
	}
	return reflect.MakeFunc(value.Type(), func(args []reflect.Value) []reflect.Value {
		if g := stacks.Current(); g.ID != starter && t.claim(g) {
			defer t.end()
			t.begin()
		}
		return call(args)
	}).Interface()
}

func newTask(starter int, shared bool) *task {
	mu.Lock()
	defer mu.Unlock()
	if shared && !entered[starter] {
		return nil
	}
	if len(tasks) >= maxTasks {
		unwatched(fmt.Sprint("only the first ", maxTasks, " goroutines were followed"))
		return nil
	}
	t := &task{number: len(tasks) + 1}
	tasks = append(tasks, t)
	principals[starter] = true
	t.takeViews(starter)
	return t
}

// claim gives the task to the first goroutine that runs it.
func (t *task) claim(g stacks.Goroutine) bool {
	mu.Lock()
	defer mu.Unlock()
	if t.goroutine != 0 {
		return false
	}
	t.goroutine, t.creator, taskOf[g.ID] = g.ID, g.Creator, t
	return true
}

func (t *task) begin() {
	switch experiment {
	case CaptureExperiment:
		t.receive()
	case ExitExperiment:
		t.waitToBegin()
	case ThreadsExperiment:
		t.waitForBurst()
	case LeakExperiment:
		if slowStart {
			t.hold()
		}
	}
}

func (t *task) end() {
	if endsWork {
		t.work(WholeTask)
	}
	if control && experiment == ThreadsExperiment {
		<-slots
	}
	mu.Lock()
	defer mu.Unlock()
	if t.ended = true; supplied {
		reportOnce(EventWoken)
	}
}

// maxLookups bounds the cost of a gate in a hot loop, since each lookup walks the stack.
const maxLookups = 20000

var lookups atomic.Int64

// currentTask returns the task that the caller runs, or with inherit the one that started the caller.
func currentTask(inherit bool) *task {
	if count := lookups.Add(1); count > maxLookups {
		if count == maxLookups+1 {
			mu.Lock()
			defer mu.Unlock()
			unwatched("the goroutines came by so often that the probe stopped looking")
		}
		return nil
	}
	self := stacks.Current()
	mu.Lock()
	defer mu.Unlock()
	if t := taskOf[self.ID]; t != nil && !t.ended {
		return t
	}
	if inherit {
		return taskOf[self.Parent]
	}
	return nil
}
