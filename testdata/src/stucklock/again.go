package stucklock

import (
	"fmt"
	"log"
	"slices"
	"sync"

	"example.com/stucklock/bag"
)

type node struct {
	mu       sync.RWMutex
	size     int
	children []*node
	onChange func(*node)
}

func (n *node) Size() int {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.size
}

func (n *node) String() string { return fmt.Sprint(n.Size()) }

func (n *node) describe() string { return fmt.Sprint("size ", n.Size()) }

func (n *node) grow() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size++
	return n.describe() // want `n.describe takes n.mu, which grow already holds, and blocks for ever \(`
}

func (n *node) total() (sum int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, child := range n.children {
		sum += child.Size()
	}
	return sum
}

func (n *node) double() int {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return 2 * n.Size() // want `if a writer comes in between`
}

func (n *node) logged() {
	n.mu.Lock()
	log.Printf("resetting %v", n) // want `log.Printf takes n.mu`
	n.mu.Unlock()
}

func (n *node) loggedByAddress() {
	n.mu.Lock()
	log.Printf("resetting %p", n)
	n.mu.Unlock()
}

func (n *node) set(size int, locked bool) {
	if !locked {
		n.mu.Lock()
		defer n.mu.Unlock()
	}
	n.size = size
}

func (n *node) reset() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.set(0, true)
}

func (n *node) resetWrongly() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.set(0, false) // want `n.set takes n.mu`
}

func (n *node) unlocked() int {
	n.mu.Unlock()
	defer n.mu.Lock()
	return n.Size()
}

func (n *node) refresh() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size = n.unlocked()
}

func (n *node) addAll(sizes []int) {
	for _, size := range sizes {
		n.mu.Lock() // want `the next iteration takes n.mu again`
		defer n.mu.Unlock()
		n.size += size
	}
}

func (n *node) lockChildren() {
	for _, child := range n.children {
		child.mu.Lock()
		defer child.mu.Unlock()
	}
}

func newNode() *node { return &node{onChange: func(n *node) { n.Size() }} }

func (n *node) notify() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.onChange(n) // want `n.onChange takes n.mu`
}

func (n *node) notifyLater() {
	n.mu.Lock()
	defer n.mu.Unlock()
	go n.Size()
}

func duplicate(b *bag.Bag) {
	for item := range b.All() {
		b.Add(item) // want `b.Add takes the mutex`
	}
}

func duplicateEach(b *bag.Bag) {
	b.Each(func(item int) {
		b.Add(item) // want `b.Add takes the mutex, which Bag.Each already holds`
	})
}

func copyInto(to, from *bag.Bag) {
	from.Each(func(item int) { to.Add(item) })
}

// A door is no lock, whatever its methods are called.
type door struct{ turns int }

func (d *door) Lock() { d.turns++ }

func (d *door) doubleLock() { d.Lock(); d.Lock() }

func (n *node) hasLarge(sizes []int) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(sizes, func(size int) bool { return size > n.Size() }) // want `n.Size takes n.mu`
}

func (n *node) lock() (unlock func()) {
	n.mu.Lock()
	return n.mu.Unlock
}

func (n *node) shrink() {
	defer n.lock()()
	n.size = n.Size() / 2 // want `n.Size takes n.mu`
}

func (n *node) lend(keep func(func()), ready bool) {
	unlock := n.lock()
	if !ready {
		unlock()
		return
	}
	keep(unlock)
}

func bump(mu *sync.RWMutex, n *int) {
	mu.Lock()
	*n++
	mu.Unlock()
}

func (n *node) bumpTwice(other *sync.RWMutex) {
	n.mu.Lock()
	defer n.mu.Unlock()
	bump(other, &n.size)
	bump(&n.mu, &n.size) // want `bump takes n.mu`
}

func (n *node) addEach(sizes []int) {
	for size := range slices.Values(sizes) {
		n.mu.Lock()
		if size == 0 {
			continue // want `leaves by continue`
		}
		n.mu.Unlock()
	}
}

// A method of the same name and another signature is no target of the call.
type narrow struct{}

func (narrow) open() int { return 0 }

func (n *node) reopen() {
	var v any = narrow{}
	if wide, ok := v.(interface{ open() (int, func()) }); ok {
		_, finish := wide.open()
		n.mu.Lock()
		finish()
		n.mu.Unlock()
	}
}
