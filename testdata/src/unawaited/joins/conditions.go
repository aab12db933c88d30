package main

import (
	"flag"
	"fmt"
	"os"
	"sync"
)

var (
	profile = flag.Bool("profile", false, "")
	verbose = flag.Bool("v", false, "")
)

func sameFlag() {
	done := make(chan bool)
	if *profile {
		go announce("a", done)
	}
	fmt.Println("converted")
	if *profile {
		<-done
	}
}

func otherFlag() {
	done := make(chan bool, 1)
	if *profile {
		go announce("c", done) // want "a path skips the wait"
	}
	if *verbose {
		<-done
	}
}

func startIfProfiling(wg *sync.WaitGroup) {
	if !*profile {
		return
	}
	wg.Go(func() { fmt.Println("profile") })
}

func sameFlagInHelper() {
	var wg sync.WaitGroup
	startIfProfiling(&wg)
	if *profile {
		wg.Wait()
	}
}

func startedFlag() {
	var wg sync.WaitGroup
	started := false
	for _, arg := range os.Args {
		if arg != "" {
			wg.Go(func() { fmt.Println(arg) })
			started = true
		}
	}
	if started {
		wg.Wait()
	}
}

func nothingToDo() {
	var wg sync.WaitGroup
	args := flag.Args()
	for _, arg := range args {
		wg.Go(func() { fmt.Println(arg) })
	}
	if len(args) == 0 {
		return
	}
	wg.Wait()
}

func maybeStart(on bool) (stop func()) {
	if !on {
		return nil
	}
	done := make(chan bool)
	go announce("a", done)
	return func() { <-done }
}

func stopIfAny() {
	if stop := maybeStart(*profile); stop != nil {
		stop()
	}
}

type exporter struct {
	wg     sync.WaitGroup
	closed bool
}

func (e *exporter) export() { e.wg.Go(func() { fmt.Println("a") }) }

func (e *exporter) close() {
	if e.closed {
		return
	}
	e.closed = true
	e.wg.Wait()
}

func closeIsIdempotent() {
	var e exporter
	defer e.close()
	e.export()
}
