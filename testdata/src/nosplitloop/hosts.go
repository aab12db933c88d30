package nosplitloop

import (
	"runtime"
	"sync/atomic"

	"nosplitloop.example/lib"
)

var ready atomic.Bool

//go:nosplit
//go:noinline
func kept() {
	for !ready.Load() { // want `loop polling ready cannot be preempted in nosplit function kept and can hang the program under default settings \(nosplitloop\)`
	}
	for !ready.Load() {
		runtime.Gosched()
	}
}

//go:nosplit
func Exported() {
	for !ready.Load() { // want `under default settings, unless inlined`
	}
}

//go:nosplit
func inlinedAway() {
	for !ready.Load() {
	}
}

//go:nosplit
func wrapped(flag *atomic.Bool) {
	for !flag.Load() {
	}
}

//go:nosplit
func byValue() {
	for !ready.Load() { // want `in nosplit function byValue and can hang the program under default settings \(`
	}
}

func uses() func() {
	kept()
	inlinedAway()
	go wrapped(&ready)
	return byValue
}

func normal() {
	for !ready.Load() { // want `in nosplit function host`
	}
}

//go:noinline
func separate() {
	for !ready.Load() {
	}
}

//go:nosplit
//go:noinline
func host() {
	normal()
	separate()
	lib.Await(&ready) // want `loop inlined from lib.Await cannot be preempted in nosplit function host`
	func() {
		for ready.Load() { // want `in nosplit function host`
		}
	}()
	defer func() {
		for ready.Load() {
		}
	}()
}

func normalHost() { lib.Await(&ready) }
