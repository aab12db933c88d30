package fixes

import "sync/atomic"

func wait(done *atomic.Bool) {
	for !done.Load() { // want `loop polling done`
		// nothing to do
	}
}

func take(pending *atomic.Int32) int32 {
	for { // want `loop polling pending`
		job := pending.Swap(0)
		if job == 0 {
			continue
		}
		return job
	}
}

func work(done *atomic.Bool) (x uint64) {
	for !done.Load() { // want `loop polling done`
		x = x*31 + 7
	}
	return x
}
