package stucklock

import (
	"container/heap"
	"io"
	"iter"
	"log/slog"
	"slices"
	"sync"
)

// A library calls these methods and funcs before it returns.

type backlog struct {
	mu    sync.Mutex
	items []int
	seen  sync.Map
}

func (b *backlog) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.items)
}

func (b *backlog) Less(i, j int) bool { return b.items[i] < b.items[j] }
func (b *backlog) Swap(i, j int)      { b.items[i], b.items[j] = b.items[j], b.items[i] }
func (b *backlog) Push(x any)         { b.items = append(b.items, x.(int)) }
func (b *backlog) Pop() any           { return nil }

func (b *backlog) LogValue() slog.Value { return slog.IntValue(b.Len()) }

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = append(b.items, len(p))
	return len(p), nil
}

func (b *backlog) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, item := range b.items {
			if !yield(item) {
				return
			}
		}
	}
}

func (b *backlog) enqueue(x int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	heap.Push(b, x) // want `heap.Push takes b.mu`
}

func (b *backlog) report() {
	b.mu.Lock()
	defer b.mu.Unlock()
	slog.Debug("off by default", "backlog", b)
	slog.Info("waiting", "backlog", b) // want `slog.Info takes b.mu`
}

func (b *backlog) load(r io.Reader) {
	b.mu.Lock()
	defer b.mu.Unlock()
	io.Copy(b, r) // want `io.Copy takes b.mu`
}

func (b *backlog) forward(other *backlog, r io.Reader) {
	b.mu.Lock()
	defer b.mu.Unlock()
	io.Copy(other, r)
}

func (b *backlog) drain() []int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(b.all()) // want `slices.Sorted takes b.mu`
}

func (b *backlog) later() iter.Seq[int] {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.all()
}

func (b *backlog) recount() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seen.Range(func(_, _ any) bool { return b.Len() > 0 }) // want `takes b.mu`
}
