package gcstall

import "runtime"

var total int

//go:nosplit
//go:noinline
func Ranges(p []byte) {
	for _, b := range p { // want `^loop in nosplit function Ranges cannot be preempted, so a large p stalls`
		total += int(b)
	}
}

//go:noinline
func AcceptsSignals(p []byte) {
	for _, b := range p {
		total += int(b)
	}
}

//go:nosplit
//go:noinline
func Steps(n int) {
	for i := 0; i < n; i += 2 { // want `a large n`
		total += i
	}
}

//go:nosplit
//go:noinline
func Doubles(n int) {
	for i := 1; i < n; i *= 2 {
		total += i
	}
}

//go:nosplit
//go:noinline
func Yields(p []byte) {
	for i := range p {
		if i%chunk == 0 {
			runtime.Gosched()
		}
	}
}

//go:nosplit
//go:noinline
func YieldsToDebug(p []byte) {
	for range p { // want `a large p`
		if debug {
			runtime.Gosched()
		}
	}
}

//go:nosplit
//go:noinline
func StopsEarly(p []byte) {
	for i, b := range p {
		if i == 16 {
			break
		}
		total += int(b)
	}
}
