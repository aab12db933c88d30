package fixes

import (
	"io"
	"time"
)

// None of these gets a fix.

// The callback means to see the latest generation.
func debounce(queries []string) {
	gen := 0
	for _, q := range queries {
		gen++
		mine := gen
		time.AfterFunc(time.Second, func() {
			if gen == mine { // want `uses gen`
				use(q)
			}
		})
	}
}

// So may a goroutine that waits first.
func total(over chan struct{}) {
	sum := 0
	for {
		sum += next()
		go func() { <-over; use(sum) }() // want `uses sum`
	}
}

// A clone would take the result with it.
func output(f interface{ Fill([]byte) }, buf []byte) {
	for {
		copy(buf, "a")
		go f.Fill(buf) // want `handed buf`
	}
}

// A clone may be too short.
func pastLength(r io.Reader, w io.Writer, buf []byte) {
	for {
		n, _ := r.Read(buf[:cap(buf)])
		go func() { w.Write(buf[:n]) }() // want `uses buf`
	}
}
