package nosplitloop

import (
	"strconv"
	"sync/atomic"

	"nosplitloop.example/pin"
)

func pinned(turn *atomic.Int32) (text string) {
	pin.Hold()
	for turn.Load() == 0 { // want `loop polling turn runs pinned to its processor`
		text = strconv.Itoa(len(text))
	}
	pin.Release()
	for turn.Load() == 1 {
	}
	return text
}

func pinnedToTheEnd(turn *atomic.Int32) {
	pin.Hold()
	defer pin.Release()
	helper(turn)
}

//go:noinline
func helper(turn *atomic.Int32) {
	for turn.Load() == 0 { // want `runs pinned`
	}
}

func unpinsToWait(turn *atomic.Int32) {
	pin.Hold()
	for turn.Load() == 0 {
		pin.Release()
		println("waiting")
		pin.Hold()
	}
	pin.Release()
}

func retriesPinned(n *atomic.Int32) {
	pin.Hold()
	for old := n.Load(); !n.CompareAndSwap(old, old+1); old = n.Load() {
	}
	pin.Release()
}
