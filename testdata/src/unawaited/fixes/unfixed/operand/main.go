// A closure would evaluate b after the reset.
package main

import "fmt"

type batch []string

func (b *batch) reset() { *b = nil }
func save(b batch)      { fmt.Println(len(b)) }

func main() {
	b := batch{"a"}
	go save(b) // want "nothing waits for it"
	b.reset()
}
