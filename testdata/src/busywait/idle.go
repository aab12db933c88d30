package busywait

import (
	"context"
	"log"
	"os"
	"testing"
	"time"
)

func countsIdlePasses(jobs <-chan int) {
	idle := 0
	for { // want `falls through the default`
		select {
		case job := <-jobs:
			log.Println(job, idle)
		default:
			idle++
		}
	}
}

func measuresThroughput(stop <-chan struct{}) (passes int) {
	for {
		select {
		case <-stop:
			return passes
		default:
			passes++
		}
	}
}

func BreaksOnCallersStop(stop <-chan struct{}, jobs <-chan int) {
	for { // want `does not end when stop is closed`
		select {
		case <-stop:
			break
		case job := <-jobs:
			log.Println(job)
		}
	}
}

func WakesUp(wake <-chan struct{}, jobs <-chan int) {
	for {
		select {
		case <-wake:
		case job := <-jobs:
			log.Println(job)
		}
	}
}

func awaitsFile(path string) {
	for { // want `loop polling os.Stat\(path\) never blocks`
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}

func findsFreeName(path string) string {
	for {
		if _, err := os.Stat(path); os.IsNotExist(err) {
			return path
		}
		path += "~"
	}
}

func ticksByHand(next time.Time, tick func()) {
	for { // want `polling the clock`
		if now := time.Now(); now.After(next) {
			tick()
			next = now.Add(time.Second)
		}
	}
}

func (s *store) servesOwner(ctx context.Context) {
	for ctx.Err() == nil { // want `never blocks`
		s.mu.Lock()
		if s.owner != 0 {
			log.Println(s.owner)
			s.owner = 0
		}
		s.mu.Unlock()
	}
}

func (s *store) checksInvariant(ctx context.Context, t *testing.T) {
	for ctx.Err() == nil {
		s.mu.Lock()
		if s.owner < 0 {
			t.Error("negative owner")
		}
		s.mu.Unlock()
	}
}

func operandsAreCalls(pick func() chan int, next func() int) {
	for { // want `falls through the default`
		select {
		case pick() <- next():
		default:
		}
	}
}

func bothWays(c chan int) {
	for { // want `falls through the default`
		select {
		case <-c:
		case c <- 1:
		default:
		}
	}
}
