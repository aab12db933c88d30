package stucklock

import (
	"errors"
	"os"
	"sync"

	"example.com/stucklock/bag"
)

var errClosed = errors.New("closed")

type store struct {
	mu     sync.Mutex
	closed bool
	items  map[string]int
}

func (s *store) put(key string) error {
	s.mu.Lock()
	if s.closed {
		return errClosed // want `put returns with s.mu still locked`
	}
	s.items[key]++
	s.mu.Unlock()
	return nil
}

func (s *store) drop(keys []string) {
	for _, key := range keys {
		s.mu.Lock()
		if s.items[key] == 0 {
			continue // want `drop leaves by continue with s.mu still locked`
		}
		delete(s.items, key)
		s.mu.Unlock()
	}
}

func (s *store) maybe(shared bool) {
	if shared {
		s.mu.Lock()
	}
	s.items["a"]++
	if shared {
		s.mu.Unlock()
	}
}

func (s *store) begin() error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return errClosed
	}
	return nil
}

func (s *store) commit() error {
	if err := s.begin(); err != nil {
		return err
	}
	defer s.mu.Unlock()
	return nil
}

func die() { os.Exit(1) }

func (s *store) mustBeOpen() {
	s.mu.Lock()
	if s.closed {
		die()
		return
	}
	s.mu.Unlock()
}

func safely(f func()) { f() }

func (s *store) open() error {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return errClosed
	}
	go safely(func() { defer s.mu.Unlock() })
	return nil
}

func (s *store) openAndUse() {
	if s.open() == nil {
		s.maybe(true)
	}
}

func fill(b *bag.Bag, full bool) {
	b.Hold()
	if full {
		return // want `fill returns with the mutex still locked`
	}
	b.Release()
}

func (s *store) admit(headers []string, expired func() bool) bool {
	method := ""
	for _, header := range headers {
		if header == "method" {
			method = "post"
		}
	}
	if method == "" {
		return false
	}
	s.mu.Lock()
	if expired() {
		return true // want `admit returns with s.mu still locked`
	}
	s.mu.Unlock()
	defer clear(s.items)
	return true
}

func (s *store) validate(key string) error {
	if s == nil || s.items == nil || key == "" || key == "." || len(key) > 9 {
		return errClosed
	}
	return nil
}

func (s *store) acknowledge(key string) error {
	if err := s.validate(key); err != nil {
		return err
	}
	s.mu.Lock()
	if s.closed {
		return errClosed // want `acknowledge returns with s.mu still locked`
	}
	s.mu.Unlock()
	return nil
}
