//go:build go1.21

package main

import (
	"fmt"
	"os"
)

func run() int {
	go fmt.Println("hello") // want "nothing waits for it"
	return 0
}

func main() {
	os.Exit(run())
}
