//go:build go1.21 && unix

package probe

import (
	"sync"
	"syscall"
)

// silentPipe is a descriptor that the network poller does not know, and that nobody writes to.
var silentPipe = sync.OnceValue(func() int {
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		panic(err)
	}
	return ends[0]
})

func blockThread() {
	for {
		syscall.Read(silentPipe(), make([]byte, 1)) // returns only for a signal
	}
}
