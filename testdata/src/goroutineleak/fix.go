package goroutineleak

import "context"

func fetch(ctx context.Context, load func() int) int {
	loaded := make(chan int)
	go func() { loaded <- load() }() // want `goroutine can block for ever sending on loaded, because fetch can return without receiving`
	select {
	case n := <-loaded:
		return n
	case <-ctx.Done():
		return 0
	}
}

// With a buffer, next would no longer wait for the receiver.
func fetchAndGoOn(ctx context.Context, load func() int, next func()) int {
	loaded := make(chan int)
	go func() { // want `sending on loaded`
		loaded <- load()
		next()
	}()
	select {
	case n := <-loaded:
		return n
	case <-ctx.Done():
		return 0
	}
}
