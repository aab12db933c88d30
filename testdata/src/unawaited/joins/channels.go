package main

import (
	"fmt"
	"os"
	"time"
)

func announce(name string, done chan<- bool) {
	fmt.Println(name)
	done <- true
}

func receiveEach() {
	done := make(chan bool)
	go announce("a", done)
	go announce("b", done)
	<-done
	<-done
}

func receiveOneOfTwo() {
	done := make(chan bool)
	go announce("a", done) // want "fewer results are received"
	go announce("b", done) // want "fewer results are received"
	<-done
}

func receiveOneOfEither() {
	done := make(chan bool)
	if len(os.Args) > 2 {
		go announce("a", done)
	} else {
		go announce("b", done)
	}
	<-done
}

func constantsDiffer() {
	done := make(chan bool)
	for i := 0; i < 3; i++ {
		go announce("a", done) // want "fewer results are received"
	}
	for range 2 {
		<-done
	}
}

func arithmeticDiffers() {
	done, n := make(chan bool), len(os.Args)
	for range n {
		go announce("a", done)
	}
	for range n - 1 {
		<-done
	}
}

func startInBracesOnly() {
	done := make(chan bool)
	for {
		if len(os.Args) > 1 {
			go announce("a", done)
			break
		}
	}
	<-done
}

func channelPerWorker() {
	var all []chan bool
	for _, name := range os.Args {
		done := make(chan bool)
		all = append(all, done)
		go announce(name, done)
	}
	for _, done := range all {
		<-done
	}
}

func readyAndDoneOnOneChannel() {
	step := make(chan bool)
	go func() { // want "signals before its work is done"
		step <- true
		fmt.Println("a")
		step <- true
	}()
	<-step
}

func bothStepsReceived() {
	step := make(chan bool)
	go func() {
		step <- true
		fmt.Println("a")
		step <- true
	}()
	<-step
	<-step
}

func lines() <-chan string {
	out := make(chan string)
	go func() {
		defer close(out)
		for _, arg := range os.Args {
			out <- arg
		}
	}()
	return out
}

func generatorLeft() {
	for line := range lines() {
		if line == "" {
			break
		}
	}
}

func rangeLeftEarly() {
	out := make(chan string)
	go func() { // want "a path skips the wait"
		defer close(out)
		for _, arg := range os.Args {
			out <- arg
			os.WriteFile(arg, nil, 0o666)
		}
	}()
	for line := range out {
		if line == "" {
			break
		}
	}
}

func closeIsNoWait() {
	jobs := make(chan string, 8)
	go func() { // want "nothing waits for it"
		for job := range jobs {
			fmt.Println(job)
		}
	}()
	for _, job := range os.Args {
		jobs <- job
	}
	close(jobs)
}

func defaultArm() {
	done := make(chan bool, 1)
	go announce("a", done) // want "a path skips the wait"
	select {
	case <-done:
	default:
	}
}

func backToTheSelect() {
	done := make(chan bool)
	go announce("a", done)
	for {
		select {
		case <-done:
			return
		case <-time.After(time.Second):
			fmt.Println("still waiting")
		}
	}
}

func gracePeriod() {
	done := make(chan bool)
	go announce("a", done)
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

func onlyErrorsAreSent() {
	errs := make(chan error, 1)
	go func() { // want "main can exit"
		if err := os.WriteFile("a", nil, 0o666); err != nil {
			errs <- err
		}
	}()
	select {
	case err := <-errs:
		panic(err)
	case <-time.After(time.Second):
	}
}

func firstOfTwoChannels() {
	a, b := make(chan bool, 1), make(chan bool, 1)
	go announce("a", a) // want "a path skips the wait"
	go announce("b", b) // want "a path skips the wait"
	select {
	case <-a:
	case <-b:
	}
}

func replyChannel() {
	type request struct{ flushed chan bool }
	requests := make(chan request)
	go func() {
		r := <-requests
		fmt.Println("flushed")
		close(r.flushed)
	}()
	r := request{make(chan bool)}
	requests <- r
	<-r.flushed
}

func lastOneSignals() {
	jobs, idle := make(chan string, 8), make(chan bool)
	go func() {
		for job := range jobs {
			fmt.Println(job)
			if job == "last" {
				idle <- true
			}
		}
	}()
	jobs <- "last"
	<-idle
	close(jobs)
}
