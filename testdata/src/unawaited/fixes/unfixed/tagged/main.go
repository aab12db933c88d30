// A file of another build calls work, and needs its Add.
package main

import (
	"fmt"
	"sync"
)

func work(wg *sync.WaitGroup) {
	wg.Add(1)
	defer wg.Done()
	fmt.Println("x")
}

func main() {
	var wg sync.WaitGroup
	go work(&wg) // want "Wait can run before Add"
	wg.Wait()
}
