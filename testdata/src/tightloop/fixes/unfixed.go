package fixes

import "sync/atomic"

// None of these gets a fix: a yield would hide that the wait cannot end.

type gate struct{ open, never int32 }

func (g *gate) release() { atomic.StoreInt32(&g.open, 1) }

func (g gate) waitOnCopy() {
	for atomic.LoadInt32(&g.open) == 0 { // want `no preemption point`
	}
}

func (g *gate) waitForNobody() {
	for atomic.LoadInt32(&g.never) == 0 { // want `no preemption point`
	}
}
