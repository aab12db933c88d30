package main

import (
	"fmt"
	"sync"
)

func early(wg *sync.WaitGroup) {
	wg.Done()
	fmt.Println("a")
}

func main() {
	var wg sync.WaitGroup
	wg.Add(2)
	go early(&wg) // want "signals before its work is done"
	go func() {   // want "signals before its work is done"
		defer fmt.Println("flushed")
		defer wg.Done()
		fmt.Println("b")
	}()
	wg.Wait()
}
