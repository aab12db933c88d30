package tightloop

import (
	"sync/atomic"
	"testing"
)

func TestWait(t *testing.T) {
	var started atomic.Bool
	go started.Store(true)
	for !started.Load() { // want `loop polling started`
	}
}
