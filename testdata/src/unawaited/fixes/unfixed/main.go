// None of these gets a fix.
package main

import (
	"fmt"
	"io"
	"os"
	"sync"
)

// The wait would never end if the pipe stays open.
func relay() int {
	r, _, _ := os.Pipe()
	go io.Copy(os.Stdout, r) // want "nothing waits for it"
	return 0
}

// Nothing receives the second value.
func blocked() {
	var wg sync.WaitGroup
	results := make(chan int)
	wg.Go(func() { // want "main can exit"
		results <- 1
		fmt.Println("sent")
		results <- 2
	})
	<-results
}

// The count would never reach zero.
func overcounted() {
	var wg sync.WaitGroup
	wg.Add(2)
	go func() { // want "nothing waits for it"
		defer wg.Done()
		fmt.Println("a")
	}()
}

func counted(wg *sync.WaitGroup) {
	wg.Add(1)
	defer wg.Done()
	fmt.Println("a")
}

// The plain call needs the Add too.
func sharedWorker() {
	var wg sync.WaitGroup
	counted(&wg)
	go counted(&wg) // want "Wait can run before Add"
	wg.Wait()
}

// A helper is meant to return at once.
func notify() {
	go fmt.Println("a") // want "nothing waits for it"
}

func main() {
	relay()
	blocked()
	overcounted()
	sharedWorker()
	notify()
	// In a closure, the argument would be read too late.
	n := 1
	go fmt.Println(n) // want "nothing waits for it"
	n++
}
