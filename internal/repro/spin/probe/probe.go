//go:build go1.21

// Package probe counts the rounds of one loop from inside it.
//
// Counting must not give the loop the preemption point that it lacks. So every
// function here is nosplit, and prints only while pinned to its P, when the
// scheduler's request to stop is put off.
package probe

import (
	"runtime"
	_ "unsafe" // for go:linkname
)

// Entries is how often the loop was entered, and Passes how often its body began since the last time.
var Entries, Passes uint

// The kind of control that this run is, if any.
var (
	Yields bool
	Unpins bool   // around each yield, which is fatal under a pin
	Sleep  func() // if set, is called for a yield
)

// Outwait, if set, is called in each pass of a wait.
var Outwait func()

// StarterYields has the goroutine that holds the loop run before its starter goes on.
var StarterYields bool

// Bystander, if set, is unset and made runnable in the loop's next pass.
var Bystander func()

var (
	milestone uint = 1 // the next record of Passes to report
	yielded   bool
	detoured  bool
)

// Enter is called before the loop.
//
//go:nosplit
func Enter() {
	Entries++
	Passes = 0
	if Entries&(Entries-1) == 0 {
		report("gmplint: entered", Entries)
	}
}

// Pass is called at the top of the loop's body.
//
//go:nosplit
func Pass() {
	Passes++
	if Passes == milestone {
		milestone *= 2
		report("gmplint: passes", Passes)
	}
	if Bystander != nil {
		startBystander()
	}
	if Outwait != nil && Passes > 1 {
		Outwait()
	}
	// A yield in the first pass would come before the loop has waited at all.
	if Yields && Passes > 1 {
		yield()
	}
}

// Started follows a go statement around the loop.
func Started() {
	if StarterYields {
		runtime.Gosched()
	}
}

// Pin keeps all other goroutines off the caller's P. It makes any blocking or yielding fatal.
func Pin() { procPin() }

// Detour is called in other loops that hang before the one under test is reached.
func Detour() {
	if !detoured {
		detoured = true
		println("gmplint: detoured")
	}
	runtime.Gosched()
}

func yield() {
	if Unpins {
		procUnpin()
		defer procPin()
	}
	if Sleep != nil {
		Sleep()
	} else {
		runtime.Gosched()
	}
	if !yielded {
		yielded = true
		report("gmplint: yielded", Passes)
	}
}

//go:nosplit
//go:noinline
func startBystander() {
	procPin()
	if run := Bystander; run != nil {
		Bystander = nil
		go run()
	}
	procUnpin()
}

//go:nosplit
//go:noinline
func report(event string, count uint) {
	procPin()
	println(event, count)
	procUnpin()
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
