package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"
)

func timerCalledOff() {
	timer := time.NewTimer(time.Second)
	go func() {
		<-timer.C
		fmt.Println("late")
	}()
	timer.Stop()
}

func timerLeftRunning() {
	go func() { // want "nothing waits for it"
		timer := time.NewTimer(time.Second)
		defer timer.Stop()
		<-timer.C
		fmt.Println("due")
	}()
}

func deadlocksFirst() {
	words := make(chan string)
	words <- "a"
	go func() { fmt.Println(<-words) }()
}

func sendsAfterTheStart() {
	words := make(chan string)
	go func() { fmt.Println(<-words) }() // want "main can exit"
	words <- "a"
}

var hooks = map[string]func(){"a": func() { select {} }}

func tableWithInitialValue() {
	hooks["b"] = func() { fmt.Println("b") }
	go func() { hooks[os.Args[2]]() }() // want "main can exit"
}

func killsIfSlow() {
	child := exec.Command("sleep", "1")
	child.Start()
	go func() {
		time.Sleep(time.Minute)
		log.Print("too slow")
		child.Process.Kill()
	}()
	child.Wait()
}

func countsThenLogs() {
	var calls atomic.Int64
	go func() { // want "nothing waits for it"
		calls.Add(1)
		fmt.Fprintln(os.Stderr, "called")
	}()
}

func groupWaitsForInterrupt() {
	go fmt.Println("started")
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	var wg sync.WaitGroup
	wg.Go(func() { <-interrupts })
	wg.Wait()
}

func groupWaitsForAnother() {
	go fmt.Println("started") // want "nothing waits for it"
	var wg sync.WaitGroup
	wg.Go(func() { os.Remove("a") })
	wg.Wait()
}
