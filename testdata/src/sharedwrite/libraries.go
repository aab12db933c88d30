package sharedwrite

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
)

func halfAtomic(names []string) int64 {
	var n int64
	for range names {
		go func() { atomic.AddInt64(&n, 1) }() // want `goroutine writes n while halfAtomic can read it`
	}
	return n
}

func scratch(readers []io.Reader) {
	buf := make([]byte, 1024)
	for _, r := range readers {
		go func() { r.Read(buf) }() // want `goroutine changes buf`
	}
}

func halves(a, b io.Reader) {
	buf := make([]byte, 1024)
	go func() { a.Read(buf[:512]) }()
	go func() { b.Read(buf[512:]) }()
}

func sorted(names []string) string {
	go func() { slices.Sort(names) }() // want `goroutine changes names`
	return names[0]
}

func interrupted(ctx context.Context, work func()) bool {
	cancelled := false
	stop := context.AfterFunc(ctx, func() { cancelled = true }) // want `goroutine writes cancelled`
	defer stop()
	work()
	return cancelled
}

func awaitsInterruption(ctx context.Context, work func()) bool {
	cancelled, done := false, make(chan struct{})
	stop := context.AfterFunc(ctx, func() { cancelled = true; close(done) })
	if work(); !stop() {
		<-done
	}
	return cancelled
}

type batch struct{ failure error }

func (b *batch) run(jobs []func() error) {
	for _, job := range jobs {
		go func() {
			if err := job(); err != nil && b.failure == nil {
				b.failure = err // want `goroutine writes b.failure`
			}
		}()
	}
}
