package main

import (
	"fmt"
	"os"
	"sync"
)

func remove(name string, wg *sync.WaitGroup) {
	defer wg.Done()
	os.Remove(name)
}

func clean(names []string) error {
	var wg sync.WaitGroup
	wg.Add(len(names))
	for _, name := range names {
		go remove(name, &wg) // want "a path skips the wait"
	}
	if os.Getenv("QUIET") != "" {
		return nil
	}
	wg.Wait()
	fmt.Println("cleaned")
	return nil
}

func main() {
	var notices sync.WaitGroup
	notices.Go(func() { fmt.Println("started") }) // want "nothing waits for it"
	if clean(os.Args) == nil {
		os.Exit(0)
	}
}
