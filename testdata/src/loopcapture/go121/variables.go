package go121

import (
	"context"
	"sync"
	"time"
)

var use func(...any)

func rangeAndCounter(xs []int) {
	for i, x := range xs {
		go func() {
			use(i) // want `goroutine uses loop variable i, which iterations share before Go 1.22`
			use(x) // want `loop variable x`
			use(x) // one finding for each variable
		}()
		use("more")
	}
	for i := 0; i < 3; i++ {
		go func() { func() { use(i) }() }() // want `loop variable i`
	}
}

func copies(xs []int) {
	for i, x := range xs {
		x := x
		go func(i int) { use(i, x) }(i)
	}
}

type host struct {
	name string
	id   [4]byte
	next *host
}

func (h *host) ping()   { use(h.name) }
func (h *host) ignore() {}
func (h host) print()   { use(h.name) }
func show(s *string)    { use(*s) }
func dump(id []byte)    { use(string(id)) }

func references(hosts []host) {
	for _, h := range hosts {
		go h.ping()                       // want `is handed a reference to loop variable h`
		go show(&h.name)                  // want `is handed a reference to loop variable h`
		go dump(h.id[:])                  // want `is handed a reference to loop variable h`
		time.AfterFunc(1, h.ping)         // want `callback is handed a reference to loop variable h`
		go func(p *host) { p.ping() }(&h) // want `is handed a reference to loop variable h`
		p := &h
		go func() { use(p.name) }() // want `loop variable h`

		go h.print()
		go h.ignore()
		go h.next.ping()
		time.AfterFunc(1, h.print)
	}
}

func elements(hosts []*host, values []host) {
	for _, h := range hosts {
		h.name = "up"
		go h.ping()
		go dump(h.id[:])
	}
	for i := range values {
		values[i].name = "up"
		go values[i].ping()
	}
}

func pinger(h *host) func() { return func() { h.ping() } }
func printer(h host) func() { return func() { h.ping() } }
func watch(h *host)         { go h.ping() }

func factories(ctx context.Context, hosts []host) {
	for _, h := range hosts {
		go pinger(&h)()                    // want `loop variable h`
		context.AfterFunc(ctx, pinger(&h)) // want `loop variable h`
		watch(&h)                          // want `loop variable h`
		go printer(h)()
	}
}

func exits(xs []int) {
	for _, x := range xs {
		if x > 0 {
			go func() { use(x) }()
			break
		}
	}
	found := false
	for i := 0; !found; {
		i++
		if xs[i] > 0 {
			found = true
			go func() { use(i) }()
		}
	}
	for i, last := 0, false; !last; {
		i++
		go func() { use(i) }() // want `loop variable i`
		if xs[i] > 0 {
			last = true
		}
	}
}

func joins(xs []int) {
	var wg sync.WaitGroup
	for _, x := range xs {
		wg.Add(1)
		go func() { defer wg.Done(); use(x) }()
		wg.Wait()
	}
	for _, x := range xs {
		ready := make(chan bool)
		go func() {
			use(x)
			close(ready)
			use(x) // want `loop variable x`
		}()
		<-ready
	}
	for _, x := range xs {
		done := make(chan bool, 1)
		go func() { use(x); done <- true }() // want `loop variable x`
		select {
		case <-done:
		case <-time.After(time.Second):
		}
	}
	slot := make(chan bool, 1)
	for _, x := range xs {
		slot <- true
		go func() { use(x); <-slot }() // want `loop variable x`
	}
}

func rendezvous(xs []int) {
	for _, x := range xs {
		in := make(chan int)
		go func() { mine := x; use(mine, <-in) }()
		in <- 1
	}
	for _, x := range xs {
		in := make(chan int)
		go func() { <-in; use(x) }() // want `loop variable x`
		in <- 1
	}
}

func watchdogs(ctx context.Context, xs []int) {
	for _, x := range xs {
		timer := time.AfterFunc(time.Minute, func() { use(x) })
		stop := context.AfterFunc(ctx, func() { use(x) })
		defer time.AfterFunc(time.Minute, func() { use(x) }).Stop() // want `loop variable x`
		timer.Stop()
		stop()
	}
}

func (h *host) countUp(names []string) {
	for h.id[0] = 0; h.id[0] < 3; h.id[0]++ {
		go dump(h.id[:]) // want `h.id`
	}
	for h.name = "a"; len(h.name) < 3; h.name += "a" {
		go h.ping() // want `is handed h`
	}
}

func sends(xs []int, jobs chan *int, done chan bool) {
	for _, x := range xs {
		jobs <- &x // want `receiver is handed a reference to loop variable x`
	}
	for _, x := range xs {
		jobs <- &x
		<-done
	}
}

func outOfScope(xs []int, run func(func())) (later []func()) {
	for _, x := range xs {
		defer func() { use(x) }()
		later = append(later, func() { use(x) })
		run(func() { use(x) })
	}
	return later
}

func (h *host) underWatchdog(work func()) {
	defer time.AfterFunc(time.Minute, h.ping).Stop()
	work()
}

func (h *host) pingLater() *time.Timer { return time.AfterFunc(time.Minute, h.ping) }

func watchdogsInHelpers(hosts []host) {
	for _, h := range hosts {
		h.underWatchdog(h.print)
	}
	for _, h := range hosts {
		h.pingLater() // want `loop variable h`
	}
}
