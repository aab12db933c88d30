package tightloop

import (
	"fmt"
	"iter"
	"sync/atomic"
)

type gate interface{ open() bool }

type latch struct{ state atomic.Bool }

func (l *latch) open() bool { return l.state.Load() }

type noisy struct{}

func (*noisy) open() bool { _, err := fmt.Println("asked"); return err == nil }

func awaitLatch(g gate) {
	for !g.open() { // want `loop polling g.open\(\)`
	}
}

func awaitNoisy(g gate) {
	for !g.open() {
	}
}

// Importers may pass anything.
func Await(g gate) {
	for !g.open() {
	}
}

func until(cond func() bool) {
	for !cond() { // want `loop polling cond\(\)`
	}
}

func awaitAny[G gate](g G) {
	for !g.open() { // want `loop polling g.open\(\)`
	}
}

func callers(l *latch) {
	awaitLatch(l)
	awaitNoisy(new(noisy))
	Await(l)
	until(func() bool { return l.state.Load() })
	awaitAny(l)
}

func naturals() iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := 0; yield(n); n++ {
		}
	}
}

func ranges(l *latch) {
	for range naturals() { // want `waiting loop`
		if l.open() {
			break
		}
	}
	for n := range naturals() {
		if n > 10 {
			break
		}
	}
}

var inInitialiser = func(l *latch) {
	for !l.open() { // want `loop polling l.open\(\)`
	}
}
