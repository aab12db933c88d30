package stucklock

import (
	"io"
	"sync"
)

type tally struct {
	mu     sync.Mutex
	counts []int
}

func (t *tally) size() int {
	t.mu.Lock()
	return len(t.counts) // want `size returns with t.mu still locked, and nothing releases it`
}

// It means to shut all others out.
func (t *tally) freeze() { t.mu.Lock() }

func destroy(all []*tally) {
	for _, t := range all {
		t.mu.Lock()
		t.counts = nil
	}
}

type Channel struct {
	sync.Mutex
	closed bool
	out    io.WriteCloser
}

// Both returns can succeed, so they tell a caller nothing of the mutex.
func (c *Channel) Close() error {
	c.Lock()
	if c.closed {
		return nil // want `Close returns with c.Mutex still locked`
	}
	c.closed = true
	c.Unlock()
	return c.out.Close()
}

// Here success means that the caller must unlock.
func (c *Channel) Begin() error {
	c.Lock()
	if c.closed {
		c.Unlock()
		return io.ErrClosedPipe
	}
	return nil
}

// Another goroutine can close it between the two sections.
func (c *Channel) reconnect(dial func() io.WriteCloser) {
	c.Lock()
	if c.closed {
		c.Unlock()
		return
	}
	c.Unlock()
	out := dial()
	c.Lock()
	if c.closed {
		return // want `reconnect returns with c.Mutex still locked`
	}
	c.out = out
	c.Unlock()
}

// A starter that hands its mutex over, in a cycle of calls.
type dialer struct {
	mu   sync.Mutex
	next *dialer
}

func (d *dialer) connect() {
	d.next.find()
	d.mu.Unlock()
}

func (d *dialer) open() {
	d.mu.Lock()
	go d.connect()
}

func (d *dialer) find() *dialer {
	d.open()
	return d
}

func (d *dialer) use() {
	d.find()
	d.mu.Lock()
	d.mu.Unlock()
}
