// A Wait would come ahead of the deferred cancel.
package main

import (
	"context"
	"fmt"
)

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // want "nothing waits for it"
		for i := 0; i < 1000; i++ {
			if ctx.Err() != nil {
				break
			}
		}
		fmt.Println("stopped")
	}()
}
