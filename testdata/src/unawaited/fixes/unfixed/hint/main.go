// The hint is for slow runs only.
package main

import (
	"fmt"
	"time"
)

func main() {
	go func() { time.Sleep(200 * time.Millisecond); fmt.Println("still working") }() // want "nothing waits for it"
	fmt.Println("result")
}
