package fixes

import (
	"encoding/json"
	"io"
	"sync"
)

var (
	use  func(...any)
	next func() int
)

func shadowed() {
	var n int
	for {
		n = next()
		go func() { use(n) }() // want `uses n`
	}
}

func renamed() {
	id := 0
	for {
		go func() { use(id) }() // want `uses id`
		go func() { use(id) }() // want `uses id`
		id++
	}
}

func buffers(r io.Reader, w io.Writer, buf []byte) {
	for {
		n, _ := r.Read(buf)
		go w.Write(buf[:n]) // want `handed buf`
	}
}

func batch(items []int) {
	var rows []int
	for _, item := range items {
		if rows = append(rows, item); len(rows) == 8 {
			go func() { use(rows[0]) }() // want `uses rows`
			rows = rows[:0]
		}
	}
}

// The rest get no fix.

func latestValue() {
	stop := false
	for {
		go func() { use(stop) }() // want `uses stop`
		if next() == 0 {
			stop = true
		}
	}
}

func result() {
	var n int
	for {
		n = 0
		go func() { n = next() }() // want `assigns n`
		use(n)
	}
}

func shallow(dec *json.Decoder) {
	var msg struct{ Tags []string }
	for dec.Decode(&msg) == nil {
		go func() { use(msg.Tags) }() // want `uses msg`
	}
}

func holdsLock() {
	var state struct {
		mu sync.Mutex
		n  int
	}
	for {
		state.n = next()
		go func() { use(state.n) }() // want `uses state`
	}
}
