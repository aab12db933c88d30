package inlined

import "sync/atomic"

var n int32

func small() { n++ }

//go:noinline
func opaque() {}

func calls() {
	small() // want `yes`
	opaque()
	atomic.AddInt32(&n, 1)
	defer small()

	once := func() { opaque(); opaque(); opaque() }
	once() // want `yes`

	twice := func() { opaque(); opaque(); opaque() }
	twice()
	twice()

	cheap := func() { opaque(); opaque() }
	cheap() // want `yes`
	cheap() // want `yes`

	changed := func() {}
	changed = opaque
	changed()
}
