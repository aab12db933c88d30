//go:build go1.21

package drive

import (
	"time"

	"gmplint.example/gmplint/internal/repro/spin/probe"
)

// An outwaiter makes a wait last, as it would if the goroutine that ends it were slow. It pins the loop
// to the only P, so a loop that blocks, yields or ends by itself crashes the run, which then shows nothing.
type outwaiter struct {
	since   time.Time
	cpu     time.Duration
	entries uint
}

func (o *outwaiter) pass() {
	// Reading the clock must be a small part of what is measured.
	const passesPerLook, manyPasses = 1 << 10, 1 << 14
	switch {
	case o.since.IsZero():
		probe.Pin()
		*o = outwaiter{time.Now(), cpuTime(), probe.Entries}
	case probe.Entries != o.entries:
		panic("the loop ended by itself")
	case probe.Passes%passesPerLook == 0 && probe.Passes >= manyPasses && cpuTime()-o.cpu >= burnCPU:
		println("gmplint: burning", int64(cpuTime()-o.cpu), int64(time.Since(o.since)), probe.Passes)
		println("gmplint: enough")
		probe.Outwait = nil
	}
}
