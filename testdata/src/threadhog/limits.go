package threadhog

import (
	"context"
	"iter"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"example.com/threadhog/disk"
)

func Groups(ctx context.Context, paths []string, given *errgroup.Group) {
	open, _ := errgroup.WithContext(ctx)
	for _, path := range paths {
		open.Go(func() error { return os.Remove(path) }) // want `any number`
	}
	var limited errgroup.Group
	limited.SetLimit(8)
	for _, path := range paths {
		limited.Go(func() error { return os.Remove(path) })
	}
	for _, path := range paths {
		given.Go(func() error { return os.Remove(path) })
	}
}

func Semaphores(ctx context.Context, paths []string, weighted *semaphore.Weighted, slots disk.Slots) {
	for _, path := range paths {
		weighted.Acquire(ctx, 1)
		go func() { defer weighted.Release(1); os.Remove(path) }()
	}
	for _, path := range paths {
		go func() { slots.Enter(); defer slots.Leave(); os.Remove(path) }()
	}
	for _, path := range paths {
		select {
		case <-ctx.Done():
			return
		default:
		}
		go os.Remove(path) // want `any number`
	}
}

func Quota(paths []string, room int) {
	running := 0
	for _, path := range paths {
		if running < room {
			running++
			go os.Remove(path)
		}
	}
}

func Rounds(paths []string, tick <-chan time.Time) {
	var wg sync.WaitGroup
	for _, path := range paths {
		wg.Go(func() { os.Remove(path) })
		wg.Wait()
	}
	for _, path := range paths {
		<-tick
		go os.Remove(path)
	}
	for range tick {
		for _, path := range paths {
			wg.Go(func() { os.Stat(path) }) // want `any number`
		}
		wg.Wait()
	}
}

var mounts = []string{"/", "/home"}

func Counts(n, workers int, seq iter.Seq[string], byName map[string]bool) {
	for range 8 {
		go os.Stdout.Sync()
	}
	for range 5000 {
		go os.Stdout.Sync() // want `loop starts 5000 goroutines`
	}
	for i := 0; i < 2*runtime.NumCPU(); i++ {
		go os.Stdout.Sync()
	}
	for range workers {
		go os.Stdout.Sync()
	}
	for range min(n, 16) {
		go os.Stdout.Sync()
	}
	for range n {
		go os.Stdout.Sync() // want `any number`
	}
	for _, path := range mounts {
		go os.Stat(path)
	}
	for path := range seq {
		go os.Stat(path) // want `any number`
	}
	for path := range byName {
		go os.Stat(path) // want `any number`
	}
}

func SameFile(ports []string, password string) {
	for range ports {
		go func() { os.ReadFile(password) }()
	}
}

func Defaults(given string, paths []string) {
	count := 20
	if given != "" {
		count = len(given)
	}
	for range count {
		go os.Stdout.Sync() // want `any number`
	}
	capped := len(paths)
	if capped > 20 {
		capped = 20
	}
	for _, path := range paths[:capped] {
		go os.Stat(path)
	}
	for _, path := range paths[:len(paths)/2] {
		go os.Stat(path) // want `any number`
	}
}

func syncLater(f *os.File) { go func() { f.Sync() }() }

func syncIfAsked(f *os.File, asked bool) {
	if asked {
		syncLater(f)
	}
}

func Helpers(files []*os.File, asked bool) {
	for _, f := range files {
		syncLater(f) // want `any number`
	}
	for _, f := range files {
		syncIfAsked(f, asked)
	}
}
