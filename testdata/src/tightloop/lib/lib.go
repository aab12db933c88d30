package lib

import (
	"math"
	"runtime"
	"sync/atomic"
)

type Queue struct {
	head, tail atomic.Uint32
	slots      [8]int
}

func (q *Queue) TryPop() (int, bool) {
	head := q.head.Load()
	if head == q.tail.Load() {
		return 0, false
	}
	q.head.Store(head + 1)
	return q.slots[head%8], true
}

type Backoff struct{ spins int }

func (b *Backoff) Pause() {
	if b.spins++; b.spins > 16 {
		runtime.Gosched()
	}
}

type Float struct{ bits atomic.Uint64 }

func (f *Float) Load() float64 { return math.Float64frombits(f.bits.Load()) }

func (f *Float) Swap(old, next float64) bool {
	return f.bits.CompareAndSwap(math.Float64bits(old), math.Float64bits(next))
}
