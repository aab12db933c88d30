package main

import (
	"fmt"
	"os"
)

func greet(name string) { fmt.Println("hello,", name) }

func main() {
	for _, name := range os.Args {
		go greet(name) // want "nothing waits for it"
	}
	go func() { // want "nothing waits for it"
		for i := 0; i < 3; i++ {
			fmt.Println(i)
		}
	}()
	if len(os.Args) > 3 {
		return
	}
	fmt.Println("bye")
}
