package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

func slotsNotDrained() {
	slots := make(chan struct{}, 2)
	for _, name := range os.Args {
		slots <- struct{}{}
		go func() { // want "main can exit"
			defer func() { <-slots }()
			fmt.Println(name)
		}()
	}
}

func slotsDrained() {
	slots := make(chan struct{}, 2)
	for _, name := range os.Args {
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			fmt.Println(name)
		}()
	}
	for i := 0; i < cap(slots); i++ {
		slots <- struct{}{}
	}
}

func weightedNotDrained() {
	slots := semaphore.NewWeighted(2)
	for _, name := range os.Args {
		slots.Acquire(context.Background(), 1)
		go func() { // want "main can exit"
			defer slots.Release(1)
			fmt.Println(name)
		}()
	}
}

func weightedDrained() {
	slots := semaphore.NewWeighted(2)
	for _, name := range os.Args {
		slots.Acquire(context.Background(), 1)
		go func() {
			defer slots.Release(1)
			fmt.Println(name)
		}()
	}
	slots.Acquire(context.Background(), 2)
}

func mutexAsLatch() {
	var mu sync.Mutex
	mu.Lock()
	go func() {
		fmt.Println("a")
		mu.Unlock()
	}()
	mu.Lock()
}

func mutexIsNoWait() {
	var mu sync.Mutex
	go func() { // want "nothing waits for it"
		mu.Lock()
		defer mu.Unlock()
		fmt.Println("a")
	}()
	mu.Lock()
	mu.Unlock()
}

func condWaited() {
	cond, finished := sync.NewCond(new(sync.Mutex)), false
	go func() {
		fmt.Println("a")
		cond.L.Lock()
		finished = true
		cond.L.Unlock()
		cond.Broadcast()
	}()
	cond.L.Lock()
	for !finished {
		cond.Wait()
	}
	cond.L.Unlock()
}

func condSignalledEarly() {
	cond, started := sync.NewCond(new(sync.Mutex)), false
	go func() { // want "signals before its work is done"
		cond.L.Lock()
		started = true
		cond.L.Unlock()
		cond.Signal()
		fmt.Println("a")
	}()
	cond.L.Lock()
	for !started {
		cond.Wait()
	}
	cond.L.Unlock()
}

func flagPolled() {
	var finished atomic.Bool
	go func() {
		fmt.Println("a")
		finished.Store(true)
	}()
	for !finished.Load() {
		time.Sleep(time.Millisecond)
	}
}

func flagSetEarly() {
	var started atomic.Bool
	go func() { // want "signals before its work is done"
		started.Store(true)
		fmt.Println("a")
	}()
	for !started.Load() {
		time.Sleep(time.Millisecond)
	}
}

func flagReadOnce() {
	var finished atomic.Bool
	go func() { // want "nothing waits for it"
		fmt.Println("a")
		finished.Store(true)
	}()
	time.Sleep(time.Millisecond)
	fmt.Println(finished.Load())
}

func counterPolled() {
	var left int32
	for _, name := range os.Args {
		atomic.AddInt32(&left, 1)
		go func() {
			defer atomic.AddInt32(&left, -1)
			fmt.Println(name)
		}()
	}
	for {
		if n := atomic.LoadInt32(&left); n == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
}

type progress struct {
	mu   sync.Mutex
	left int
}

func (p *progress) remaining() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.left
}

func getterPolled() {
	p := &progress{left: 1}
	go func() {
		fmt.Println("a")
		p.mu.Lock()
		p.left--
		p.mu.Unlock()
	}()
	for p.remaining() > 0 {
		time.Sleep(time.Millisecond)
	}
}

func countedSleeps() {
	rounds := 10
	go func() { fmt.Println(rounds) }() // want "nothing waits for it"
	for i := 0; i < rounds; i++ {
		time.Sleep(time.Millisecond)
	}
}

func parentContextCancelled() {
	parent, cancel := context.WithCancel(context.Background())
	child, release := context.WithCancel(parent)
	defer release()
	go func() {
		defer cancel()
		fmt.Println("a")
	}()
	<-child.Done()
}

func childContextCancelled() {
	parent, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	go func() { // want "nothing waits for it"
		_, release := context.WithCancel(parent)
		defer release()
		fmt.Println("a")
	}()
	<-parent.Done()
}

func pipeReadToTheEnd() {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		fmt.Println("exporting")
		fmt.Fprintln(w, "row")
	}()
	for lines := bufio.NewScanner(r); lines.Scan(); {
	}
}

func pipeClosedEarly() {
	r, w := io.Pipe()
	go func() { // want "signals before its work is done"
		fmt.Fprintln(w, "row")
		w.Close()
		os.WriteFile("export.log", nil, 0o666)
	}()
	io.ReadAll(r)
}

func commandFed() {
	cmd := exec.Command("cat")
	in, _ := cmd.StdinPipe()
	go func() {
		defer in.Close()
		io.WriteString(in, "row")
	}()
	cmd.Run()
}
