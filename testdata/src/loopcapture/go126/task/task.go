package task

import "sync"

func Background(name string, f func()) { launch(f) }

func launch(f func()) { go f() }

// Timed runs f on a goroutine, and waits for it.
func Timed(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// Go runs f before it returns, whatever its name.
func Go(f func()) { f() }

func Print(n *int) { go func() { println(*n) }() }

type Pool struct {
	jobs    chan func()
	pending sync.WaitGroup
}

func NewPool(workers int) *Pool {
	p := &Pool{jobs: make(chan func())}
	for range workers {
		go func() {
			for job := range p.jobs {
				job()
				p.pending.Done()
			}
		}()
	}
	return p
}

func (p *Pool) Submit(job func()) {
	p.pending.Add(1)
	p.jobs <- job
}

func (p *Pool) Drain() { p.pending.Wait() }
