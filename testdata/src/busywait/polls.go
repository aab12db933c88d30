package busywait

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"busywait.example/lib"
)

func polls(ctx context.Context, results chan int, s *lib.Server, deadline time.Time) {
	for len(results) < 2 { // want `loop polling len\(results\) never blocks and burns a core while it waits`
	}
	for ctx.Err() == nil { // want `loop polling ctx.Err\(\)`
	}
	for !s.Ready() { // want `loop polling s.Ready\(\)`
	}
	for time.Now().Before(deadline) { // want `loop polling the clock`
	}
}

func paces(ctx context.Context, done *atomic.Bool) (x int) {
	for ctx.Err() == nil {
		runtime.Gosched()
	}
	for ctx.Err() == nil {
		x = x*31 + 7
	}
	for tries := 0; tries < 100 && ctx.Err() == nil; tries++ {
	}
	for start := time.Now(); time.Since(start) < 50*time.Microsecond; {
	}
	for !done.Load() { // tightloop has it
	}
	for {
		defer fmt.Println("deferred")
		if x > 2 {
			return x
		}
	}
}

func nextMillisecond(now, last int64) int64 {
	for now <= last {
		now = time.Now().UnixNano() / 1e6
	}
	return now
}
