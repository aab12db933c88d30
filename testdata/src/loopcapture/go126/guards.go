package go126

import (
	"sync"
	"sync/atomic"
)

func mutexes() {
	var mu, other sync.Mutex
	var both, oneSide, different, released int
	for {
		mu.Lock()
		both++
		different++
		released++
		mu.Unlock()
		oneSide++
		go func() {
			mu.Lock()
			use(both)
			use(oneSide) // want `uses oneSide`
			mu.Unlock()
			use(released) // want `uses released`
			other.Lock()
			defer other.Unlock()
			use(different) // want `uses different`
		}()
	}
}

type guard struct{ mu sync.RWMutex }

func (g *guard) enter() { g.mu.Lock() }
func (g *guard) leave() { g.mu.Unlock() }

func (g *guard) with(f func()) {
	g.enter()
	defer g.leave()
	f()
}

func wrappers() {
	var g guard
	var n int
	for {
		g.enter()
		n++
		g.leave()
		g.with(func() { n++ })
		go func() {
			g.with(func() { use(n) })
			g.mu.RLock()
			use(n)
			g.mu.RUnlock()
		}()
	}
}

func lockHandedOver(xs []int) {
	var mu sync.Mutex
	var n int
	for _, x := range xs {
		mu.Lock()
		n = x
		go func() {
			defer mu.Unlock()
			use(n)
		}()
	}
}

func atomics() {
	var typed atomic.Int64
	var both, loopOnly, goroutineOnly int64
	for {
		typed.Add(1)
		atomic.AddInt64(&both, 1)
		atomic.AddInt64(&loopOnly, 1)
		goroutineOnly++
		go func() {
			use(typed.Load(), atomic.LoadInt64(&both))
			use(loopOnly)                         // want `uses loopOnly`
			use(atomic.LoadInt64(&goroutineOnly)) // want `uses goroutineOnly`
		}()
	}
}

func initialisation(xs []int) {
	var lazy, reset *int
	var flagged, first, once int
	var setup sync.Once
	ready := false
	for i, x := range xs {
		if lazy == nil {
			lazy = new(int)
		}
		if reset == nil || x > 0 {
			reset = new(int)
		}
		if !ready {
			flagged, ready = x, true
		}
		if i == 0 {
			first = x
		}
		setup.Do(func() { once = x })
		go func() {
			use(lazy, flagged, first, once)
			use(reset) // want `uses reset`
		}()
	}
}

func exclusiveModes(xs []int, async bool) {
	var n int
	for _, x := range xs {
		if async {
			go func() { use(n) }()
		} else {
			n = x
		}
	}
}
