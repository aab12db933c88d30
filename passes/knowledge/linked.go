package knowledge

import "strings"

// unchecked lists the runtime's functions that other packages reach
// by go:linkname or from assembly, and that return without a stack check on their
// usual path: they are nosplit or assembly. A function that the runtime pushes
// into another package is listed under that package.
// Source: the declarations in package runtime, Go 1.26 and 1.27.
var unchecked = map[string]bool{
	"runtime.cheaprand":            true,
	"runtime.cheaprand64":          true,
	"runtime.cheaprandn":           true,
	"runtime.cputicks":             true,
	"runtime.memclrNoHeapPointers": true,
	"runtime.memequal":             true,
	"runtime.memhash":              true,
	"runtime.memhash32":            true,
	"runtime.memhash64":            true,
	"runtime.memmove":              true,
	"runtime.nanotime":             true,
	"runtime.nanotime1":            true,
	"runtime.noescape":             true,
	"runtime.osyield":              true,
	"runtime.procPin":              true,
	"runtime.procUnpin":            true,
	"runtime.procyield":            true,
	"runtime.procyieldAsm":         true,
	"runtime.strhash":              true,
	"runtime.typedmemmove":         true,
	"runtime.usleep":               true,

	"internal/sync.runtime_canSpin":  true,
	"internal/sync.runtime_doSpin":   true,
	"internal/sync.runtime_nanotime": true,
	"sync.runtime_canSpin":           true,
	"sync.runtime_doSpin":            true,
	"sync.runtime_procPin":           true,
	"sync.runtime_procUnpin":         true,

	"sync/atomic.CompareAndSwapPointer": true,
	"sync/atomic.StorePointer":          true,
	"sync/atomic.SwapPointer":           true,
	"sync/atomic.runtime_procPin":       true,
	"sync/atomic.runtime_procUnpin":     true,
}

// Unchecked reports whether the symbol, written as in a go:linkname directive,
// is known to run without a cooperative preemption point.
func Unchecked(symbol string) bool {
	return unchecked[symbol] || strings.HasPrefix(symbol, runtimeAtomic+".")
}

// EntersScheduler reports whether the symbol hands the goroutine to the
// scheduler although it has no stack check (runtime/proc.go, Go 1.26 and 1.27).
func EntersScheduler(symbol string) bool {
	switch symbol {
	case "runtime.mcall", "runtime.entersyscall", "runtime.entersyscallblock", "runtime.exitsyscall", "runtime.cgocall":
		return true
	}
	return false
}
