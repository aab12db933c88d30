package main

import (
	"context"
	"fmt"
	"os"
	"sync"

	"example.org/pool"
)

func countedButNotWaited() {
	var wg sync.WaitGroup
	for _, name := range os.Args {
		wg.Go(func() { pool.Upload(name) }) // want "nothing waits for it"
	}
}

func closedButNotReceived() {
	done := make(chan struct{})
	go func() { // want "nothing waits for it"
		defer close(done)
		<-pool.Ready()
		os.Remove("a")
	}()
}

func countedAndWaited() {
	var wg sync.WaitGroup
	for _, name := range os.Args {
		wg.Go(func() { pool.Upload(name) })
	}
	wg.Wait()
}

func notCounted() { go pool.Upload("a") }

func countedButHeardOtherwise() {
	var wg sync.WaitGroup
	errs := make(chan error)
	wg.Go(func() { errs <- pool.Upload("a") })
	<-errs
}

func countedDaemon() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var wg sync.WaitGroup
	wg.Go(func() {
		for ctx.Err() == nil {
			pool.Upload("a")
		}
	})
}

func onlyDiagnostics() {
	go func() {
		fmt.Fprintln(os.Stderr, "warming up")
		pool.Upload("a")
	}()
}

var uploads sync.WaitGroup

func countedInGlobal() {
	uploads.Go(func() { pool.Upload("a") }) // want "nothing waits for it"
}

func closedTooEarly() {
	names, done := make(chan string), make(chan bool)
	go func() {
		for range names {
		}
		close(done)
	}()
	var early, awaited sync.WaitGroup
	awaited.Go(func() { names <- fmt.Sprint(os.Remove("a")) })
	awaited.Wait()
	early.Go(func() { names <- fmt.Sprint(os.Remove("b")) }) // want "nothing waits for it"
	close(names)
	<-done
}
