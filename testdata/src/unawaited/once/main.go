package main

import (
	"fmt"
	"os"
	"sync"
)

func work() { fmt.Println("done") }

func main() {
	switch os.Args[1] {
	case "a":
		secondCallWaits()
	case "b":
		workBesideDo()
	case "c":
		waitInSpentOnce()
	case "d":
		waitInOwnOnce()
	case "e":
		sharedByStartAndStop()
	case "f":
		renewedOnce()
	case "g":
		stoppedTwice()
	}
}

func secondCallWaits() {
	var once sync.Once
	go once.Do(work)
	once.Do(work)
}

func workBesideDo() {
	var once sync.Once
	go func() { // want `nothing waits for it`
		work()
		once.Do(func() {})
	}()
	once.Do(func() {})
}

func waitInSpentOnce() {
	var once sync.Once
	done := make(chan struct{})
	go func() { work(); close(done) }() // want `main can exit`
	once.Do(func() {})
	once.Do(func() { <-done })
}

func waitInOwnOnce() {
	var first, second sync.Once
	done := make(chan struct{})
	go func() { work(); close(done) }()
	first.Do(func() {})
	second.Do(func() { <-done })
}

type sloppy struct {
	once sync.Once
	done chan struct{}
}

func (s *sloppy) start() {
	s.once.Do(func() {
		go func() { work(); close(s.done) }() // want `main can exit`
	})
}

func (s *sloppy) stop() { s.once.Do(func() { <-s.done }) }

func sharedByStartAndStop() {
	s := &sloppy{done: make(chan struct{})}
	s.start()
	defer s.stop()
}

func renewedOnce() {
	var once sync.Once
	done := make(chan struct{})
	once.Do(func() { go func() { work(); close(done) }() })
	once = sync.Once{}
	once.Do(func() { <-done })
}

func stoppedTwice() {
	s := &sloppy{done: make(chan struct{})}
	go func() { work(); close(s.done) }()
	defer s.stop()
	s.stop()
}
