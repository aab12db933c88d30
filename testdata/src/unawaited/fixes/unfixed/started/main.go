// Done means "started".
package main

import (
	"fmt"
	"sync"
)

func main() {
	var ready sync.WaitGroup
	ready.Add(1)
	go func() { // want "signals before its work is done"
		ready.Done()
		fmt.Println("sampled")
	}()
	ready.Wait()
}
