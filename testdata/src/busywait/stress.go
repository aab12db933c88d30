package busywait

import (
	"context"
	"sync"
	"time"
)

type store struct {
	mu      sync.Mutex
	owner   int
	pending map[string]bool
	inbox   chan int
}

func (s *store) snapshot() (int, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owner, true
}

func (s *store) hammer(stop <-chan struct{}, write bool) {
	for {
		select {
		case <-stop:
			return
		default:
		}
		if write {
			s.mu.Lock()
			s.owner = 1
			s.mu.Unlock()
		} else {
			s.snapshot()
		}
	}
}

func (s *store) awaitsKey(key string) {
	for { // want `loop polling s.pending\[key\] never blocks`
		s.mu.Lock()
		ok := s.pending[key]
		s.mu.Unlock()
		if ok {
			return
		}
	}
}

func (s *store) prefersInbox(ctx context.Context) {
	for {
		select {
		case <-s.inbox:
			return
		case <-ctx.Done():
		}
		if len(s.inbox) == 0 {
			return
		}
	}
}

func (s *store) contends(start time.Time, total time.Duration) {
	for time.Since(start) < total {
		for round := time.Now(); time.Since(round) < total/10; {
			s.mu.Lock()
			s.mu.Unlock()
		}
	}
}

func (s *store) scansUntilStopped(stop <-chan struct{}, keys []string) {
	for {
		select {
		case <-stop:
			return
		default:
		}
		for range keys {
			if owner, ok := s.snapshot(); ok && owner < 0 {
				return
			}
		}
	}
}

func (s *store) poll() int {
	select {
	case n := <-s.inbox:
		return n
	default:
		return 0
	}
}

func (s *store) pollsForItsOwnSake(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		default:
			_ = s.poll()
		}
	}
}
