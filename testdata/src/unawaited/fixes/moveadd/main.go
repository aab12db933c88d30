package main

import (
	"fmt"
	"os"
	"sync"
)

func convert(name string, running *sync.WaitGroup) {
	running.Add(1)
	defer running.Done()
	fmt.Println(name)
}

func main() {
	var wg sync.WaitGroup
	for _, name := range os.Args {
		go func(group *sync.WaitGroup) { // want "Wait can run before Add"
			defer group.Done()
			group.Add(1)
			fmt.Println(name)
		}(&wg)
		go convert(name, &wg) // want "Wait can run before Add"
	}
	wg.Wait()
}
