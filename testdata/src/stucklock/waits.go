package stucklock

import "sync"

type pump struct {
	mu    sync.Mutex
	other sync.Mutex
	wg    sync.WaitGroup
	jobs  chan int
	count int
}

func (p *pump) start() {
	p.wg.Add(1)
	go p.run()
}

func (p *pump) run() {
	defer p.wg.Done()
	for range p.jobs {
		p.mu.Lock()
		p.count++
		p.mu.Unlock()
	}
}

func (p *pump) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wg.Wait() // want `stop holds p.mu while it waits for a goroutine that locks it`
}

func (p *pump) stopUnderAnother() {
	p.other.Lock()
	defer p.other.Unlock()
	p.wg.Wait()
}

func (p *pump) stopUnlocked() {
	p.mu.Lock()
	p.count = 0
	p.mu.Unlock()
	p.wg.Wait()
}

func (p *pump) countOnce() {
	done := make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	go func() {
		p.mu.Lock()
		p.count++
		p.mu.Unlock()
		close(done)
	}()
	<-done // want `countOnce holds p.mu while it waits`
}

func (p *pump) countLater() {
	started := make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	go func() {
		close(started)
		p.mu.Lock()
		p.count++
		p.mu.Unlock()
	}()
	<-started
}
