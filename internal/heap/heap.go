// Package heap paces the garbage collector for a short run that allocates fast.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// headroom is how much further than usual the heap grows between collections.
const headroom = 128 << 20

// large is the size past which a heap no longer doubles, but grows by at most half.
const large = 256 << 20

// Relax spares the process the many collections of a small, growing heap. A
// higher GOGC would too, but would multiply a large heap. A user's settings prevail.
var Relax = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(0)
		debug.SetGCPercent(-1)
	}
})

// pace sets the goal of the next collection, and has itself called after it.
// If that call is late, the limit is too low and never too high. The limit does
// not fall, as the runtime would give back pages that it soon needs again.
func pace(limit uint64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(live)
	size := live[0].Value.Uint64() + live[1].Value.Uint64()
	limit = max(limit, size+max(min(size, large), size/2)+headroom)
	debug.SetMemoryLimit(int64(limit))
	runtime.AddCleanup(new(*byte), pace, limit)
}
