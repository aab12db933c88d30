package main

import (
	"fmt"
	"sync"
)

func main() {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() { // want "signals before its work is done"
		defer fmt.Println("flushed")
		defer wg.Done()
		fmt.Println("b")
	}()
	wg.Wait()
}
