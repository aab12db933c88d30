package stubs

import "sync/atomic"

func Nosplit()
func Leaf()
func LargeFrame()

func Wait(done *atomic.Bool) {
	for !done.Load() {
	}
}
