// Package heap paces the garbage collector for a short run that allocates fast.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// headroom is how much further than usual the heap grows between collections.
	headroom = 160 << 20
	// smallest is the heap that the runtime reckons with while less is live.
	smallest = 4 << 20
)

// Relax spares the process the many collections of a small, growing heap. A
// higher GOGC would too, but would multiply a large heap. A user's GOGC prevails.
var Relax = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
})

// pace sets the goal of the next collection, and has itself called after it.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(100 + int(100*(headroom>>10)/max(live[0].Value.Uint64()>>10, smallest>>10)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
