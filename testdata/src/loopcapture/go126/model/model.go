package model

import "sync"

type Cursor struct {
	mu          sync.Mutex
	at, visited int
}

func (c *Cursor) Advance() { c.at++ }
func (c *Cursor) Visit()   { c.visited++ }
func (c *Cursor) Print()   { println(c.at) }

func (c *Cursor) SetLocked(at int) {
	c.mu.Lock()
	c.at = at
	c.mu.Unlock()
}

func (c *Cursor) PrintLocked() {
	c.mu.Lock()
	defer c.mu.Unlock()
	println(c.at)
}

func Fill(buf []byte, b byte) {
	for i := range buf {
		buf[i] = b
	}
}
