package tightloop

import (
	"container/list"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"tightloop.example/lib"
)

func flag(done *atomic.Bool) {
	for !done.Load() { // want `loop polling done has no preemption point and can hang the program when async preemption is off \(tightloop\)`
	}
	for !done.Load() {
		runtime.Gosched()
	}
}

func branchesThatDoNotMatter(done *atomic.Bool) (even, odd int) {
	for i := 0; !done.Load(); i++ { // want `loop polling done`
		if i%2 == 0 {
			even++
		} else {
			odd++
		}
	}
	return
}

func yieldsOnlyAtFirst(done *atomic.Bool) {
	for i := 0; !done.Load(); i++ { // want `loop polling done`
		if i < 100 {
			runtime.Gosched()
		}
	}
	for i := 0; !done.Load(); i++ {
		if i > 100 {
			runtime.Gosched()
		}
	}
}

func YieldsIfAsked(done *atomic.Bool, polite bool) {
	for !done.Load() { // want `loop polling done`
		if polite {
			runtime.Gosched()
		}
	}
}

func alwaysAsked(done *atomic.Bool, polite bool) {
	for !done.Load() {
		if polite {
			runtime.Gosched()
		}
	}
}

func ask(done *atomic.Bool) { alwaysAsked(done, true) }

func byGoto(word *uint32) {
again: // want `loop polling word`
	if !atomic.CompareAndSwapUint32(word, 0, 1) {
		goto again
	}
}

func testThenSet(word *atomic.Int32) {
	for {
		for word.Load() != 0 { // want `loop polling word`
		}
		if word.CompareAndSwap(0, 1) {
			return
		}
		runtime.Gosched()
	}
}

func setBit(word *atomic.Uint32) {
	for word.Or(1)&1 != 0 { // want `loop polling word`
	}
}

func takeAndGiveBack(free *atomic.Int64, n int64) {
	for free.Add(-n) < 0 { // want `loop polling free`
		free.Add(n)
	}
}

func staleExpectation(n *atomic.Int64) {
	old := n.Load()
	for !n.CompareAndSwap(old, old+1) { // want `loop polling n`
	}
}

func barrier(arrived []atomic.Bool) {
	for { // want `loop polling arrived\[i\]`
		all := true
		for i := range arrived {
			if !arrived[i].Load() {
				all = false
			}
		}
		if all {
			return
		}
	}
}

func throughCallees(q *lib.Queue, done *atomic.Bool) (sum int) {
	for { // want `loop polling q.TryPop\(\)`
		if _, ok := q.TryPop(); ok {
			break
		}
	}
	for {
		v, ok := q.TryPop()
		if !ok {
			break
		}
		sum += v
	}
	var b lib.Backoff
	for !done.Load() {
		b.Pause()
	}
	return sum
}

type shared struct {
	mu     sync.RWMutex
	header [16]byte
	items  *list.List
	ready  bool
}

func (s *shared) underLock() {
	for n := uint64(0); n == 0; { // want `loop polling binary.LittleEndian.Uint64`
		s.mu.RLock()
		n = binary.LittleEndian.Uint64(s.header[8:])
		s.mu.RUnlock()
	}
	for { // want `loop polling s.items.Len\(\)`
		s.mu.RLock()
		n := s.items.Len()
		s.mu.RUnlock()
		if n > 0 {
			return
		}
	}
}

func (s *shared) gatedByPlainFlag(n int) {
	for got := 0; got < n; { // want `loop polling s.ready`
		if s.ready {
			got++
		}
	}
}

var errClosed = errors.New("closed")

func endsByAssignment(closed *atomic.Bool, result *int) {
	var err error
	for err == nil {
		if closed.Load() {
			err = errClosed
		} else {
			fmt.Println("working")
		}
	}
	var found *int
	for found == nil {
		if closed.Load() {
			found = result
		} else {
			runtime.Gosched()
		}
	}
}

const (
	idle = iota
	closed
	busy
)

func everyState(state *atomic.Int32) {
	for {
		switch state.Load() {
		case idle:
			if state.CompareAndSwap(idle, closed) {
				return
			}
		case closed:
			return
		}
	}
}

func oneStateLeft(phase *atomic.Int32) {
	for { // want `loop polling phase`
		switch phase.Load() {
		case idle:
			if phase.CompareAndSwap(idle, busy) {
				return
			}
		case closed:
			return
		}
	}
}

type gates struct{ states [4]atomic.Int32 }

func (g *gates) enter(i int) bool { return g.states[i].CompareAndSwap(0, 1) }

func (g *gates) shut(i int) {
	for !g.states[i].CompareAndSwap(0, 2) && g.states[i].Load() != 2 { // want `loop polling g.states\[i\]`
	}
}
