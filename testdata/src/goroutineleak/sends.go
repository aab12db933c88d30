package goroutineleak

import (
	"context"
	"log"
)

func buffered(ctx context.Context, load func() int) int {
	loaded := make(chan int, 1)
	go func() { loaded <- load() }()
	select {
	case n := <-loaded:
		return n
	case <-ctx.Done():
		return 0
	}
}

func firstError(jobs []func() error) error {
	errs := make(chan error, 1)
	for _, job := range jobs {
		go func() { errs <- job() }() // want `sending on errs`
	}
	for range jobs {
		if err := <-errs; err != nil {
			return err
		}
	}
	return nil
}

func roomForAll(jobs []func() error, room int) error {
	errs := make(chan error, room)
	for _, job := range jobs {
		go func() { errs <- job() }()
	}
	return <-errs
}

func handedOn(load func() int, keep func(chan int)) {
	loaded := make(chan int)
	go func() { loaded <- load() }()
	keep(loaded)
}

type future struct{ result <-chan int }

func returned(load func() int) future {
	loaded := make(chan int)
	go func() { loaded <- load() }()
	return future{loaded}
}

func fatal(load func() int, check func() error) int {
	loaded := make(chan int)
	go func() { loaded <- load() }()
	if err := check(); err != nil {
		log.Fatal(err)
		return 0
	}
	return <-loaded
}

type options interface{ Async() bool }

func sameGetter(o options, load func() int) {
	loaded := make(chan int)
	if o.Async() {
		go func() { loaded <- load() }()
	}
	if o.Async() {
		<-loaded
	}
}
