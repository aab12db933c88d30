package sharedwrite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"
)

func gather(names []string, load func(string) int) (all []int) {
	var wg sync.WaitGroup
	for _, name := range names {
		wg.Go(func() {
			all = append(all, load(name)) // want `goroutine writes all while another goroutine of the same start can write it, and nothing orders the two`
		})
	}
	wg.Wait()
	return all
}

func abandoned(run func() error) (err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = run() // want `goroutine writes err while abandoned can write it`
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
		return fmt.Errorf("too slow")
	}
	return err
}

type table struct {
	mu   sync.RWMutex
	hits map[string]int
}

func (t *table) hit(key string) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	t.hits[key]++
}

func (t *table) hitAll(keys []string) {
	for _, key := range keys {
		go func() {
			t.hit(key) // want `writes t.hits in t.hit .* a read lock does not keep them apart`
		}()
	}
}

func transcript(lines []string) string {
	var out bytes.Buffer
	var wg sync.WaitGroup
	for _, line := range lines {
		wg.Go(func() { fmt.Fprintln(&out, line) }) // want `goroutine changes out`
	}
	wg.Wait()
	return out.String()
}

func digest(parts [][]byte) {
	h := sha256.New()
	for _, part := range parts {
		go func() { h.Write(part) }() // want `goroutine changes h`
	}
}

func spawn(wg *sync.WaitGroup, f func()) {
	wg.Add(1)
	go func() { defer wg.Done(); f() }()
}

func throughHelper() int {
	var wg sync.WaitGroup
	n := 0
	spawn(&wg, func() { n++ }) // want `goroutine writes n while throughHelper can read it`
	early := n
	wg.Wait()
	return early
}

type uploader interface{ Upload(part int) int }

func uploadAll(u uploader, parts []int) {
	var mu sync.Mutex
	var ids []int
	for _, part := range parts {
		go func() {
			id := u.Upload(part)
			mu.Lock()
			ids = append(ids, id) // want `goroutine writes ids .* only one of them holds a mutex`
			mu.Unlock()
			u.Upload(len(ids))
		}()
	}
}

type Listener struct{ closed bool }

func Listen(accept func() error) *Listener {
	l := &Listener{}
	go func() {
		for {
			if accept() != nil && l.closed { // want `goroutine reads l.closed while Close can write it`
				return
			}
		}
	}()
	return l
}

func (l *Listener) Close() { l.closed = true }
