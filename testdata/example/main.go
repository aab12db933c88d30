// This program has one hazard for each of gmplint's four main checks.
package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

func main() {
	greet([]string{"Ada", "Grace"})

	var ready atomic.Bool
	go ready.Store(true)
	await(&ready)

	go save("greeted")
}

func greet(names []string) {
	var wg sync.WaitGroup
	var line string
	for _, name := range names {
		line = "hello, " + name
		wg.Go(func() { fmt.Println(line) })
	}
	wg.Wait()
}

func await(ready *atomic.Bool) {
	for !ready.Load() {
	}
}

var logLock atomic.Bool

//go:nosplit
//go:noinline
func lockLog() {
	for !logLock.CompareAndSwap(false, true) {
	}
}

func save(event string) {
	lockLog()
	defer logLock.Store(false)
	fmt.Fprintln(os.Stderr, event)
}
