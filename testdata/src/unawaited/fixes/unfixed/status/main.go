// A Wait would come ahead of the call in the operand of Exit.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	go func() { fmt.Println("up") }() // want "nothing waits for it"
	os.Exit(flag.NArg())
}
