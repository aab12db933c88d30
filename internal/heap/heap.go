// Package heap paces the garbage collector for a short run that allocates fast.
package heap

import (
	"os"
	"runtime/debug"
	"sync"
)

// The heap grows between collections by growth percent of what is live, and of the ballast.
const (
	growth      = 50
	ballastSize = 192 << 20
)

// The ballast counts as live, but is never touched and so takes no memory.
//
//lint:ignore U1000 only the collector reads it
var ballast []byte

// Relax spares the process the many collections of a small, growing heap. A higher GOGC
// would too, but would multiply a large heap. A memory limit counts the gaps between live
// objects as used, and so collects ever more often. A user's settings prevail.
var Relax = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, ballastSize)
		debug.SetGCPercent(growth)
	}
})
