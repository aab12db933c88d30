package stucklock

import (
	"context"
	"sync"
)

type watcher interface{ closed(*link) }

type link struct{ watcher watcher }

func (l *link) shut() { l.watcher.closed(l) }

type switchboard struct {
	mu    sync.Mutex
	links map[*link]bool
}

func (s *switchboard) open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links[&link{watcher: s}] = true
}

func (s *switchboard) closed(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.links, l)
}

func (s *switchboard) shutAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for l := range s.links {
		l.shut() // want `l.shut takes s.mu, which shutAll already holds`
	}
}

// Its links report to another switchboard.
func (s *switchboard) shutOthers(links []*link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range links {
		l.shut()
	}
}

// A wrapper's inner printer may be of any type, and a global mutex does not show which.
type Printer interface{ Print(string) }

type prefixed struct{ inner Printer }

var printing sync.Mutex

func (p *prefixed) Print(text string) {
	printing.Lock()
	p.inner.Print("> " + text)
	printing.Unlock()
}

type saver struct {
	mu         sync.Mutex
	stop, done chan struct{}
	dirty      bool
}

func (s *saver) start() { go s.run() }

func (s *saver) run() {
	defer close(s.done)
	<-s.stop
	s.mu.Lock()
	s.dirty = false
	s.mu.Unlock()
}

func (s *saver) shutdown(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.stop)
	select { // want `shutdown holds s.mu while it waits for a goroutine that locks it, so both can block until the context ends`
	case <-s.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *saver) shutdownUnlocked(ctx context.Context) error {
	s.mu.Lock()
	close(s.stop)
	s.mu.Unlock()
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
