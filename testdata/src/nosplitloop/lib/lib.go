package lib

import "sync/atomic"

func Await(ready *atomic.Bool) {
	for !ready.Load() {
	}
}
