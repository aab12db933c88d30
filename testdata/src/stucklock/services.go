package stucklock

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"sort"
	"sync"
	"time"
)

type registry struct {
	mu      sync.RWMutex
	entries map[string]*entry
	order   []string
	once    sync.Once
	onEvict func(string)
	events  chan string
	idle    *sync.Cond
	done    chan struct{}
	workers sync.WaitGroup
}

type entry struct {
	owner *registry
	key   string
}

func (r *registry) size() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.entries)
}

func (r *registry) add(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries[key] = &entry{owner: r, key: key}
}

func (r *registry) remove(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, key)
}

func (e *entry) expire() { e.owner.remove(e.key) }

func (r *registry) expireAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entries {
		e.expire() // want `e.expire takes r.mu`
	}
}

func (r *registry) adopt(other *registry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range other.entries {
		e.expire()
	}
}

func (r *registry) untilDone(ctx context.Context, key string) error {
	r.mu.Lock()
	if err := ctx.Err(); err != nil {
		return err // want `returns with r.mu still locked`
	}
	delete(r.entries, key)
	r.mu.Unlock()
	return nil
}

func (r *registry) sorted() {
	r.mu.Lock()
	defer r.mu.Unlock()
	sort.Slice(r.order, func(i, j int) bool { return r.size() > i }) // want `takes r.mu`
}

func (r *registry) initOnce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.once.Do(func() { r.add("root") }) // want `takes r.mu`
}

func (r *registry) MarshalJSON() ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return json.Marshal(r.order)
}

func (r *registry) save() ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return json.Marshal(r) // want `json.Marshal takes r.mu`
}

func (r *registry) String() string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.order[0]
}

func (r *registry) logged() {
	r.mu.Lock()
	defer r.mu.Unlock()
	log.Println("now", r) // want `log.Println takes r.mu`
}

func (r *registry) loggedByKey() {
	r.mu.Lock()
	defer r.mu.Unlock()
	slog.Info("now", "size", len(r.entries))
}

func (r *registry) wrongRelease() {
	r.mu.Lock()
	defer r.mu.Lock() // want `takes r.mu`
	r.order = nil
}

func (r *registry) retrying(try func() error) error {
	for attempt := 0; ; attempt++ {
		r.mu.Lock()
		err := try()
		if err != nil && attempt < 3 {
			time.Sleep(time.Second)
			continue // want `leaves by continue`
		}
		r.mu.Unlock()
		return err
	}
}

func (r *registry) findFirst(keys []string) (found *entry) {
	for _, key := range keys {
		r.mu.RLock()
		if found = r.entries[key]; found != nil {
			break // want `leaves by break`
		}
		r.mu.RUnlock()
	}
	return found
}

func (r *registry) recursive(key string) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[key]; e != nil || key == "" {
		return e
	}
	return r.recursive("") // want `r.recursive takes r.mu`
}

func (r *registry) withLock(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work() // want `work takes r.mu, which withLock already holds`
}

func (r *registry) nested() {
	r.withLock(func() { r.add("a") })
}

type sizer interface{ size() int }

func describe(s sizer) int { return s.size() }

func (r *registry) throughInterface() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return describe(r) // want `describe takes r.mu`
}

func newRegistry() *registry {
	r := &registry{events: make(chan string), done: make(chan struct{})}
	r.onEvict = r.remove
	go r.consume()
	return r
}

func (r *registry) evict(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onEvict(key) // want `r.onEvict takes r.mu`
}

func (r *registry) consume() {
	for key := range r.events {
		r.add(key)
	}
}

func (r *registry) announce(keys []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		r.events <- key // want `holds r.mu while it waits`
	}
}

func (r *registry) refresh(keys []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var group sync.WaitGroup
	for _, key := range keys {
		group.Go(func() { r.add(key) })
	}
	group.Wait() // want `holds r.mu while it waits`
}

func (r *registry) lateDefer(key string) (*entry, error) {
	r.mu.Lock()
	if key == "" {
		return nil, errors.New("no key") // want `returns with r.mu still locked`
	}
	defer r.mu.Unlock()
	return r.entries[key], nil
}

func (r *registry) upgrade(key string) *entry {
	r.mu.RLock()
	e := r.entries[key]
	if e == nil {
		r.mu.Lock() // want `takes r.mu while it already holds it`
		e = new(entry)
		r.mu.Unlock()
	}
	r.mu.RUnlock()
	return e
}

type protocol int

const (
	plain protocol = iota
	secure
)

func protocolOf(address string) protocol {
	if address == "" {
		return plain
	}
	return secure
}

func (r *registry) everyProtocol(address string) error {
	r.mu.Lock()
	switch protocolOf(address) {
	case plain:
		r.order = nil
	case secure:
		r.entries = nil
	default:
		return errors.New("unknown protocol")
	}
	r.mu.Unlock()
	return nil
}

func (r *registry) givenProtocol(p protocol) error {
	r.mu.Lock()
	switch p {
	case plain:
		r.order = nil
	case secure:
		r.entries = nil
	default:
		return errors.New("unknown protocol") // want `returns with r.mu still locked`
	}
	r.mu.Unlock()
	return nil
}

func (r *registry) collected(fields []string) error {
	method := ""
	for _, field := range fields {
		if len(field) > 7 && field[:7] == "method:" {
			method = field[7:]
		}
	}
	r.mu.Lock()
	if method != "POST" {
		r.mu.Unlock()
		return nil
	}
	if len(r.order) == 0 {
		return errors.New("empty") // want `returns with r.mu still locked`
	}
	r.mu.Unlock()
	return nil
}

func (r *registry) selectWhileHeld(ctx context.Context) error {
	r.mu.Lock()
	select {
	case <-ctx.Done():
		return ctx.Err() // want `returns with r.mu still locked`
	default:
	}
	r.mu.Unlock()
	return nil
}

type counter struct {
	lock sync.Locker
	n    int
}

func (c *counter) get() int {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.n
}

func (c *counter) double() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.n += c.get() // want `c.get takes c.lock`
}

type screen struct {
	mu    sync.Mutex
	lines []string
}

func (s *screen) print(text, caller string) {
	if len(caller) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
	}
	s.lines = append(s.lines, text)
}

func (s *screen) refresh(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print("refreshed", "screen "+name)
}

func (s *screen) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.print("reset", "") // want `s.print takes s.mu, which reset already holds`
}
