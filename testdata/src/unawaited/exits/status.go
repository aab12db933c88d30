package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"

	"example.org/pool"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func export() error {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") })
	if _, err := os.Stat("a"); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	wg.Wait()
	return nil
}

func errorIsFatal() { check(export()) }

func errorIsFatalElsewhere() {
	if err := export(); err != nil {
		pool.Fatalf("%v", err)
	}
}

func publish() error {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") }) // want "a path skips the wait"
	if len(os.Args) > 3 {
		return errors.New("too many arguments")
	}
	wg.Wait()
	return nil
}

func errorIsOnlyPrinted() {
	if err := publish(); err != nil {
		fmt.Println(err)
	}
}

func succeeded() (ok bool) {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") })
	if len(os.Args) > 3 {
		return false
	}
	wg.Wait()
	return true
}

func boolStatus() {
	if !succeeded() {
		os.Exit(2)
	}
}

func quit(code int) {
	fmt.Println("bye")
	os.Exit(code)
}

func helperFails() {
	go fmt.Println("a")
	quit(1)
}

func helperSucceeds() {
	go fmt.Println("a") // want "nothing waits for it"
	quit(0)
}

func statusInVariable() {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") })
	code := 0
	if len(os.Args) > 3 {
		code = 2
	} else {
		wg.Wait()
	}
	os.Exit(code)
}

func statusInDeferredExit() {
	code := 0
	defer func() { os.Exit(code) }()
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") })
	if len(os.Args) > 3 {
		code = 2
		return
	}
	wg.Wait()
}

func namedResult() (err error) {
	defer func() { fmt.Println(err) }()
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("a") })
	if _, err = os.Stat("a"); err != nil {
		return
	}
	wg.Wait()
	return
}

func namedResultIsFatal() {
	if err := namedResult(); err != nil {
		panic(err)
	}
}

func mainGoroutineEnds() {
	go fmt.Println("a")
	runtime.Goexit()
}

func blocksForEver() {
	go fmt.Println("a")
	<-make(chan bool)
}

func doNotCall() {
	go fmt.Println("a")
}

func init() { go fmt.Println("a") }
