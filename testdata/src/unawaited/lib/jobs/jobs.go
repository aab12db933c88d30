// Package jobs is a library of the user's own.
package jobs

import (
	"fmt"
	"os"
	"sync"
)

func Fire(f func()) { go f() }

func Each[T any](items []T, f func(T)) {
	var wg sync.WaitGroup
	for _, item := range items {
		wg.Go(func() { f(item) })
	}
	wg.Wait()
}

func Save(name string) { write(name) }

func write(name string) { os.WriteFile(name, nil, 0o666) }

func Die(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}

type Future[T any] struct{ value chan T }

func Async[T any](f func() T) Future[T] {
	future := Future[T]{make(chan T, 1)}
	go func() { future.value <- f() }()
	return future
}

func (f Future[T]) Get() T { return <-f.value }

type Journal interface {
	Append(line string)
	Stop()
	Close()
}

type journal struct {
	lines   chan string
	drained chan struct{}
}

func NewJournal() Journal {
	j := &journal{make(chan string, 8), make(chan struct{})}
	go j.drain()
	return j
}

func (j *journal) drain() {
	defer close(j.drained)
	for line := range j.lines {
		fmt.Println(line)
	}
}

func (j *journal) Append(line string) { j.lines <- line }
func (j *journal) Stop()              { close(j.lines) }
func (j *journal) Close()             { j.Stop(); <-j.drained }
