package clash

import "sync/atomic"

func wait(done *atomic.Bool) {
	for !done.Load() { // want `loop polling done`
	}
}
