//go:build go1.21

// Package probe marks when a goroutine is at the site, makes its input large,
// and cuts its work into chunks for the control.
package probe

import "runtime"

// InputSize is the size in bytes of an enlarged input.
const InputSize = 256 << 20

// chunk is the number of elements, or passes, between two yields of the control.
const chunk = 16 << 10

// Entered counts arrivals at the site, and Left catches up when the work is done.
// They are plain variables, because a call with a stack check would let the world stop.
var Entered, Left uint

// Settle returns once the watcher has reported on all that came before.
var Settle func()

// Leave ends a visit. The first few wait for the watcher, since the program may exit at once.
//
//go:nosplit
func Leave() {
	if Left = Entered; Left <= 3 && Settle != nil {
		Settle()
	}
}

var (
	enlarged bool
	passes   uint
)

// Enlarge reports whether the caller is the first through which input enters.
// The functions below it must get what it passes on, chunks included.
func Enlarge() bool {
	if enlarged {
		return false
	}
	enlarged = true
	println("gmplint:", "enlarged")
	return true
}

// Returned is deferred by a function whose input was enlarged, with Entered as it was then.
func Returned(entered uint) {
	if Entered == entered {
		println("gmplint:", "bypassed")
	} else if Settle != nil {
		Settle()
	}
}

// Measure is given the length of an operand at the site.
func Measure(length int) {
	if length >= InputSize/16 {
		println("gmplint:", "arrived")
	}
}

// Whole stands between a call such as os.ReadFile and its caller.
func Whole(data []byte, err error) ([]byte, error) {
	if len(data) < InputSize && Enlarge() {
		return make([]byte, InputSize), nil
	}
	return data, err
}

// Chunks does all of n elements but the first chunk, whose length it returns.
func Chunks(n int, do func(from, to int)) int {
	for from := chunk; from < n; from += chunk {
		do(from, Min(from+chunk, n))
		runtime.Gosched()
	}
	return First(n)
}

// First returns the length of the first chunk of n elements.
func First(n int) int { return Min(n, chunk) }

// Min is for files whose Go version has no min.
func Min(a, b int) int { return min(a, b) }

// Pass gives each pass of a loop a stack check, and yields after each chunk of them.
//
//go:noinline
func Pass() {
	if passes++; passes%chunk == 0 {
		runtime.Gosched()
	}
}
