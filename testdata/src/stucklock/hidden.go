package stucklock

import (
	"context"
	"errors"
	"io"
	"sync"
)

// None of these can take its mutex twice, for a reason that a run could only guess.

type renewing struct{}

type session struct {
	mu    sync.Mutex
	token string
}

func (s *session) renew(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = s.request(context.WithValue(ctx, renewing{}, true))
}

func (s *session) request(ctx context.Context) string {
	if ctx.Value(renewing{}) != nil {
		return "new"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

type frame interface{ isControl() bool }

type wire struct {
	mu      sync.Mutex
	control func() frame
}

func (l *wire) send(f frame) {
	if !f.isControl() {
		l.mu.Lock()
		l.send(l.control())
		l.mu.Unlock()
	}
}

type visitor interface{ visit() }

type branch struct{ below visitor }

type tree struct {
	mu       sync.Mutex
	branches []*branch
}

func (t *tree) graft(below visitor) { t.branches = append(t.branches, &branch{below: below}) }

func (t *tree) visit() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range t.branches {
		b.below.visit()
	}
}

type ledger struct {
	mu      sync.Mutex
	entries int
}

type draft struct{ blind bool }

func (l *ledger) newDraft(blind bool) (*draft, error) {
	if l.entries < 0 {
		return nil, errors.New("closed")
	}
	for range l.entries {
		println(l.entries, blind)
	}
	return &draft{blind: blind}, nil
}

func (d *draft) check(l *ledger) {
	if d.blind {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
}

func (l *ledger) commit() {
	d, err := l.newDraft(true)
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	d.check(l)
}

type gate struct {
	mu      sync.Mutex
	clients sync.WaitGroup
}

func (g *gate) accept() { go g.serve() }

// A goroutine that is parked here has yet to join the group.
func (g *gate) serve() {
	g.mu.Lock()
	g.clients.Add(1)
	g.mu.Unlock()
	defer g.clients.Done()
}

func (g *gate) shut() {
	g.mu.Lock()
	g.clients.Wait()
	g.mu.Unlock()
}

type tape struct{ mu sync.Mutex }

type tapeHead struct{ mu *sync.Mutex }

func (h *tapeHead) Close() error {
	h.mu.Unlock()
	return nil
}

func (t *tape) open() io.Closer {
	t.mu.Lock()
	return &tapeHead{mu: &t.mu}
}

func (t *tape) wind(turns int, finish func(io.Closer)) {
	for range turns {
		finish(t.open())
	}
}

// This one does, and is no loop.
func (w *wire) resend(attempts int) {
	w.mu.Lock()
	if attempts > 0 {
		w.resend(attempts - 1) // want `w.resend takes w.mu, which resend already holds`
	}
	w.mu.Unlock()
}

type lastCall struct {
	mu    sync.Mutex
	users sync.WaitGroup
}

func (l *lastCall) waitAndBlock() {
	l.mu.Lock()
	l.users.Wait()
}

type plainMutex struct{ sync.Mutex }

type lockTable struct {
	mu    plainMutex
	locks map[int]*plainMutex
}

// The release is of another mutex, though both are a plainMutex.
func (t *lockTable) lock(id int) {
	t.mu.Lock()
	entry := t.locks[id]
	t.mu.Unlock()
	entry.Lock()
}

type backend interface {
	enter()
	leave()
}

type diskBackend struct{ mu sync.Mutex }

func (b *diskBackend) enter() { b.mu.Lock() }
func (b *diskBackend) leave() { b.mu.Unlock() }

type netBackend struct{ mu sync.Mutex }

func (b *netBackend) enter() { b.mu.Lock() }
func (b *netBackend) leave() { b.mu.Unlock() }

type Directory struct{ Backend backend }

func (d *Directory) touch() {
	d.Backend.enter()
	defer d.Backend.leave()
}

func (d *Directory) touchAround(visit func()) {
	d.touch()
	d.touch()
	visit()
}

// A release behind an interface counts as the acquisition does.
func (d *Directory) Refresh() { d.touchAround(func() { d.touch() }) }
