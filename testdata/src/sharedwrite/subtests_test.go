package sharedwrite

import (
	"sync"
	"testing"
)

func TestParallel(t *testing.T) {
	runs := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs++ // want `goroutine writes runs`
		})
	}
}

func TestSerial(t *testing.T) {
	runs := 0
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			runs++
			t.Parallel()
		})
	}
}

type turnstile struct{ free chan struct{} }

func (s turnstile) enter() { <-s.free }

func (s turnstile) leave() { s.free <- struct{}{} }

func TestTurnstile(t *testing.T) {
	gate := turnstile{make(chan struct{}, 1)}
	gate.leave()
	var mu sync.Mutex
	var wg sync.WaitGroup
	var order []int
	for id := range 3 {
		wg.Go(func() {
			gate.enter()
			mu.Lock()
			order = append(order, id)
			mu.Unlock()
			t.Log(len(order))
			gate.leave()
		})
	}
	wg.Wait()
}
