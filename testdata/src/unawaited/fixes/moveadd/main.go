package main

import (
	"fmt"
	"os"
	"sync"
)

type batch struct{ running sync.WaitGroup }

func (b *batch) convert(name string) {
	b.running.Add(1)
	defer b.running.Done()
	fmt.Println(name)
}

func main() {
	var wg sync.WaitGroup
	files := new(batch)
	for _, name := range os.Args {
		go func(group *sync.WaitGroup) { // want "Wait can run before Add"
			defer group.Done()
			group.Add(1)
			fmt.Println(name)
		}(&wg)
		go files.convert(name) // want "Wait can run before Add"
	}
	wg.Wait()
	files.running.Wait()
}
