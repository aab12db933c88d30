package funcs

import (
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	_ "unsafe"

	"example.com/preempt/dep"
)

const debug = false

var (
	n     int
	mu    sync.Mutex
	shelf *int
	ch    chan int
)

func empty() {} // want `^inlinable, unchecked, never$`

//go:noinline
func leaf(s []int) int { return s[n] / n } // want `^it is marked go:noinline, unchecked, never$`

//go:noinline
func checked() { leaf(nil) } // want `noinline, checked, never$`

func cold() { // want `^inlinable, checked, sometimes$`
	if n < 0 {
		checked()
	}
}

func twoCalls() { checked(); checked() } // want `^its cost of 118 is over the budget of 80, checked, always$`

func deferred() { defer empty() } // want `^it uses defer, checked, always$`

func deadCode() { // want `^inlinable, unchecked, never$`
	if debug && n > 0 {
		defer fmt.Println()
	}
}

func onlyToPanic() { // want `^inlinable, checked, never$`
	if n < 0 {
		panic("negative")
	}
}

func shortCircuit() bool { return n > 0 && len(ch) > 0 } // want `sometimes$`

func firstOperand() bool { return len(ch) > 0 && n > 0 } // want `always$`

func countedYields() { // want `always$`
	for i := 0; i < 4; i++ {
		runtime.Gosched()
	}
}

func maybeNoYield() { // want `sometimes$`
	for i := 0; i < n; i++ {
		runtime.Gosched()
	}
}

func retry() { // want `sometimes$`
again:
	if n > 0 {
		runtime.Gosched()
		goto again
	}
}

func lock() { mu.Lock() } // want `^inlinable, checked, sometimes$`

func barrier(p *int) { shelf = p } // want `^inlinable, checked, never$`

func storePointer(p *atomic.Pointer[int]) { p.Store(nil) } // want `never$`

func fallback(x uint64) int { return bits.OnesCount64(x) } // want `^inlinable, checked, never$`

func smallFrame() byte { // want `^inlinable, unchecked, never$`
	var buf [112]byte
	buf[n] = 1
	return buf[3]
}

func largeFrame() byte { // want `^inlinable, checked, never$`
	var buf [120]byte
	buf[n] = 1
	return buf[3]
}

func staysInFrame() int { // want `^inlinable, unchecked, never$`
	p := new(int)
	*p = n
	return *p
}

func namedResult() (s []int) { // want `^inlinable, checked, always$`
	s = make([]int, 4)
	return
}

func allocates() error { return errors.New("x") } // want `always$`

func recursive(i int) { // want `^inlinable, checked, sometimes$`
	if i > 0 {
		recursive(i - 1)
	}
}

//go:nosplit // why

// The directive holds across a gap.
func nosplit() { leaf(nil) } // want `^inlinable, nosplit, never$`

func otherPackage(f *dep.Flag) bool { return f.Done() } // want `^inlinable, unchecked, never$`

func yields() { dep.Yield() } // want `always$`

func callsParameter(f func()) { f() } // want `sometimes$`

func suppliesLeaf() { dep.Apply(func() { n++ }) } // want `never$`

func suppliesYield() { dep.Apply(runtime.Gosched) } // want `always$`

func throughInterface(s fmt.Stringer) { _ = s.String() } // want `always$`

func throughTypeParameter[T fmt.Stringer](s T) { _ = s.String() } // want `sometimes$`

func comparesInts(s []int) bool { return slices.Contains(s, n) } // want `^inlinable, unchecked, never$`

func comparesErrors(s []error, e error) bool { return slices.Contains(s, e) } // want `^inlinable, checked, always$`

//go:linkname nanotime runtime.nanotime
func nanotime() int64 // want `^it has no Go body, unchecked, never$`

//go:linkname gcStart runtime.GC
func gcStart() // want `^it has no Go body, checked, always$`

func pause()      // want `^assembly, nosplit, never$`
func smallLeaf()  // want `^assembly, unchecked, never$`
func largeLeaf()  // want `^assembly, checked, never$`
func jumpsToGo()  // want `^assembly, nosplit, always$`
func callsPause() // want `^assembly, checked, never$`
