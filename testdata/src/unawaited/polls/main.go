package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

func work() { fmt.Println("done") }

func main() {
	switch os.Args[1] {
	case "a":
		file()
	case "b":
		fileByHelper()
	case "c":
		fileCheckedOnce()
	case "d":
		mapEntry()
	case "e":
		otherMap()
	case "f":
		getterWithKey()
	case "g":
		writeLock()
	case "h":
		otherLock()
	case "i":
		afterFunc()
	case "j":
		afterOtherContext()
	case "k":
		pumps()
	case "l":
		statusCanBeZero()
	case "m":
		statusIsFailure()
	}
}

func file() {
	go os.WriteFile("f", nil, 0o666)
	for {
		if _, err := os.Stat("f"); !errors.Is(err, os.ErrNotExist) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func fileByHelper() {
	go os.WriteFile("f", nil, 0o666)
	for !exists("f") {
		time.Sleep(time.Millisecond)
	}
}

func fileCheckedOnce() {
	go os.WriteFile("f", nil, 0o666) // want `main can exit`
	if !exists("f") {
		time.Sleep(time.Millisecond)
	}
}

type board struct {
	mu   sync.Mutex
	done map[string]bool
}

func (b *board) set(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done[key] = true
}

func (b *board) has(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.done[key]
}

func (b *board) await(key string) {
	for {
		b.mu.Lock()
		_, ok := b.done[key]
		b.mu.Unlock()
		if ok {
			return
		}
	}
}

func mapEntry() {
	b := &board{done: map[string]bool{}}
	go func() { work(); b.set("a") }()
	b.await("a")
}

func otherMap() {
	b, other := &board{done: map[string]bool{}}, &board{done: map[string]bool{"a": true}}
	go func() { work(); b.set("a") }() // want `main can exit`
	other.await("a")
}

func getterWithKey() {
	b := &board{done: map[string]bool{}}
	go func() { work(); b.set("a") }()
	for !b.has("a") {
		time.Sleep(time.Millisecond)
	}
}

type sender struct {
	inflight sync.RWMutex
	state    sync.Mutex
}

func (s *sender) send() {
	s.inflight.RLock()
	go func() { defer s.inflight.RUnlock(); work() }()
}

func (s *sender) drain() { s.inflight.Lock(); defer s.inflight.Unlock() }

func writeLock() {
	var s sender
	defer s.drain()
	s.send()
}

func otherLock() {
	var s sender
	s.inflight.RLock()
	go func() { defer s.inflight.RUnlock(); work() }() // want `main can exit`
	s.state.Lock()
	s.state.Unlock()
}

func afterFunc() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	context.AfterFunc(ctx, func() { close(done) })
	go func() { work(); cancel() }()
	<-done
}

func afterOtherContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	done := make(chan struct{})
	context.AfterFunc(ctx, func() { close(done) })
	go work() // want `main can exit`
	<-done
}

func pump(from io.Reader, to io.Writer, faults chan error) {
	log.Print("up")
	for frame := make([]byte, 8); ; {
		n, err := from.Read(frame)
		if err != nil {
			faults <- err
			return
		}
		to.Write(frame[:n])
	}
}

func pumps() {
	near, _ := net.Pipe()
	faults := make(chan error, 2)
	go pump(near, os.Stdout, faults)
	go func() {
		log.Print("up")
		io.Copy(near, near)
	}()
}

var errSkipped = errors.New("skipped")

func lenient(err error) int {
	if errors.Is(err, errSkipped) {
		return 0
	}
	return 1
}

func strict(err error) int {
	if err == nil {
		return 0
	}
	return 1
}

func statusCanBeZero() {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(work) // want `a path skips the wait`
	if err := os.Remove("f"); err != nil {
		os.Exit(lenient(err))
	}
}

func statusIsFailure() {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(work)
	if err := os.Remove("f"); err != nil {
		os.Exit(strict(err))
	}
}

// There is no drain to wait for until the context has ended.

func WaitsIfCancelled(ctx context.Context, srv *http.Server) {
	drained := make(chan struct{})
	go func() { <-ctx.Done(); srv.Shutdown(context.Background()); close(drained) }()
	srv.ListenAndServe()
	if ctx.Err() != nil {
		<-drained
	}
}

func WaitsIfDone(ctx context.Context, srv *http.Server) {
	drained := make(chan struct{})
	go func() { <-ctx.Done(); srv.Shutdown(context.Background()); close(drained) }()
	srv.ListenAndServe()
	select {
	case <-ctx.Done():
		<-drained
	default:
	}
}

func WaitsIfStopping(ctx context.Context, srv *http.Server) {
	var stopping atomic.Bool
	drained := make(chan struct{})
	go func() { <-ctx.Done(); stopping.Store(true); srv.Shutdown(context.Background()); close(drained) }()
	srv.ListenAndServe()
	if stopping.Load() {
		<-drained
	}
}

func WaitsIfVerbose(ctx context.Context, srv *http.Server, verbose bool) {
	drained := make(chan struct{})
	go func() { <-ctx.Done(); srv.Shutdown(context.Background()); close(drained) }() // want `still draining`
	srv.ListenAndServe()
	if verbose {
		<-drained
	}
}
