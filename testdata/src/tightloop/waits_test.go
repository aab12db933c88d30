package tightloop

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestWait(t *testing.T) {
	var started atomic.Bool
	go started.Store(true)
	for !started.Load() { // want `loop polling started`
	}
}

func provokesARace(stop *atomic.Bool, state *atomic.Int32, mu *sync.RWMutex, field *int) {
	go func() {
		for !stop.Load() {
			mu.RLock()
			_ = *field
			mu.RUnlock()
		}
	}()
	go func() {
		for !state.CompareAndSwap(0, 1) {
		}
	}()
}
