package bag

import (
	"iter"
	"sync"
)

type Bag struct {
	mu    sync.RWMutex
	items []int
}

func (b *Bag) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		b.mu.RLock()
		defer b.mu.RUnlock()
		for _, item := range b.items {
			if !yield(item) {
				return
			}
		}
	}
}

func (b *Bag) Each(visit func(int)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, item := range b.items {
		visit(item)
	}
}

func (b *Bag) Add(item int) {
	b.mu.Lock()
	b.items = append(b.items, item)
	b.mu.Unlock()
}

func (b *Bag) Hold()    { b.mu.Lock() }
func (b *Bag) Release() { b.mu.Unlock() }
