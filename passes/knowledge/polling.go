package knowledge

import (
	"go/types"
	"strings"
)

// An AtomicOp is what a function or method of sync/atomic does to its operand.
type AtomicOp string

const (
	AtomicLoad           AtomicOp = "Load"
	AtomicStore          AtomicOp = "Store"
	AtomicAdd            AtomicOp = "Add"
	AtomicAnd            AtomicOp = "And"
	AtomicOr             AtomicOp = "Or"
	AtomicSwap           AtomicOp = "Swap"
	AtomicCompareAndSwap AtomicOp = "CompareAndSwap"
)

// AtomicOpOf returns the operation of fn, whose first argument or receiver is the address, or "".
func AtomicOpOf(fn *types.Func) AtomicOp { return Of(fn).Atomic }

// PinOf returns +1 for the link name of procPin, -1 for that of procUnpin, and
// else 0 (runtime/proc.go, Go 1.26).
func PinOf(linkname string) int {
	switch linkname {
	case "runtime.procPin", "sync.runtime_procPin", "sync/atomic.runtime_procPin":
		return 1
	case "runtime.procUnpin", "sync.runtime_procUnpin", "sync/atomic.runtime_procUnpin":
		return -1
	}
	return 0
}

// IsScheduler reports whether a package implements the scheduler, whose loops
// spin on threads and not on goroutines.
func IsScheduler(path string) bool {
	return path == "runtime" || strings.HasPrefix(path, "internal/runtime/")
}

// IsRawSyscall reports whether fn enters the kernel unseen by the scheduler,
// from where it need not return (syscall and x/sys/unix, Go 1.26).
func IsRawSyscall(fn *types.Func) bool {
	if fn.Pkg() == nil {
		return false
	}
	path := fn.Pkg().Path()
	return (path == "syscall" || path == "golang.org/x/sys/unix") && strings.HasPrefix(strings.ToLower(fn.Name()), "rawsyscall")
}

// FailsTest reports whether fn is one of the methods by which a test fails.
func FailsTest(fn *types.Func) bool {
	name := fn.Name()
	return fn.Pkg() != nil && fn.Pkg().Path() == "testing" && (strings.HasPrefix(name, "Error") || strings.HasPrefix(name, "Fatal") || name == "Fail" || name == "FailNow")
}
