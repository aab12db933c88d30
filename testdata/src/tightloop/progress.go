package tightloop

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"tightloop.example/lib"
)

type node struct {
	next   atomic.Pointer[node]
	marked atomic.Bool
	key    int
}

type queue struct{ head, tail atomic.Pointer[node] }

func (q *queue) dequeue() *node {
	for {
		head, tail := q.head.Load(), q.tail.Load()
		next := head.next.Load()
		if head != q.head.Load() {
			continue
		}
		if head == tail {
			if next == nil {
				return nil
			}
			q.tail.CompareAndSwap(tail, next)
		} else if q.head.CompareAndSwap(head, next) {
			return next
		}
	}
}

func (q *queue) insert(n *node) {
	for {
		before := q.head.Load()
		after := before.next.Load()
		for after != nil && after.key < n.key {
			before, after = after, after.next.Load()
		}
		n.next.Store(after)
		if before.next.CompareAndSwap(after, n) {
			return
		}
	}
}

func (q *queue) restarts(head *node) *node {
	for n := head; ; {
		if n.marked.Load() {
			n = head
			continue
		}
		if n.key > 0 {
			return n
		}
		n = n.next.Load()
	}
}

func addFloat(f *lib.Float) {
	for {
		if old := f.Load(); f.Swap(old, old+1) {
			return
		}
	}
}

func snapshot(counters []atomic.Int64) int64 {
	for {
		var first, second int64
		for i := range counters {
			first += counters[i].Load()
		}
		for i := range counters {
			second += counters[i].Load()
		}
		if first == second {
			return first
		}
	}
}

func exhaustive(code []byte, sorted []int, x int) int {
	for pc := 0; pc < len(code); {
		switch code[pc] {
		case 0:
			pc++
		case 1:
			pc += 2
		}
	}
	for lo, hi := 0, len(sorted); lo < hi; {
		if mid := (lo + hi) / 2; sorted[mid] < x {
			lo = mid + 1
		} else if sorted[mid] > x {
			hi = mid
		} else if sorted[mid] == x {
			return mid
		}
	}
	return -1
}

type scanner struct {
	text  string
	pos   int
	depth int
}

var errNested = errors.New("nested")

func (s *scanner) next() byte {
	if s.pos >= len(s.text) {
		return 0
	}
	s.pos++
	return s.text[s.pos-1]
}

func (s *scanner) token() error {
	if s.depth > 0 {
		return errNested
	}
	return fmt.Errorf("at %d", s.pos)
}

func (s *scanner) skip(set *[256]bool) {
	for set[s.next()] {
	}
	for err := s.token(); err == nil; err = s.token() {
	}
}

type phase uint8

func setPhase(state *atomic.Int32, next phase) {
retry:
	old := phase(state.Load())
	if !state.CompareAndSwap(int32(old), int32(next)) {
		goto retry
	}
}

type store struct {
	mu      sync.Mutex
	pending map[string]bool
	peer    chan int
}

func (s *store) takesBatches() {
	for {
		s.mu.Lock()
		batch := s.pending
		s.pending = nil
		s.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		if s.peer != nil {
			s.peer <- len(batch)
		}
	}
}

// The only rounds that set changed write to a map, which is a preemption point.
func propagates(groups [][]int, rank map[int]int, want []int) {
	for {
		changed := false
		for _, group := range groups {
			for _, id := range group {
				if want[id] != 0 {
					rank[id], want[id] = want[id], 0
					changed = true
				}
			}
		}
		if !changed {
			break
		}
	}
}

var lastID, idStride uint64

func nonZeroID() (id uint64) {
	for id == 0 {
		id = atomic.AddUint64(&lastID, idStride)
	}
	return id
}

func innerCounterLeaves() {
outer:
	for {
		for i := 0; i < 10; i++ {
			if i > 3 {
				break outer
			}
		}
	}
	for {
		for i := 9; i >= 0; i-- {
			if i == 2 {
				return
			}
		}
	}
}

func innerCounterFallsShort() {
	for { // want "no preemption point"
		for i := 0; i < 10; i++ {
			if i > 30 {
				return
			}
		}
	}
}

func raiseFloat(bits *atomic.Uint64, to float64) {
	current := math.Float64frombits(bits.Load())
	for !bits.CompareAndSwap(math.Float64bits(current), math.Float64bits(to)) {
		if current = math.Float64frombits(bits.Load()); current >= to {
			return
		}
	}
}

func raiseStaleFloat(bits *atomic.Uint64, to float64) {
	current := math.Float64frombits(bits.Load())
	for !bits.CompareAndSwap(math.Float64bits(current), math.Float64bits(to+current)) && to > 0 { // want "no preemption point"
	}
}
