// Another package may call Work, and needs its Add.
package main

import (
	"fmt"
	"sync"
)

func Work(wg *sync.WaitGroup) {
	wg.Add(1)
	defer wg.Done()
	fmt.Println("x")
}

func main() {
	var wg sync.WaitGroup
	go Work(&wg) // want "Wait can run before Add"
	wg.Wait()
}
