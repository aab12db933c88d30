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

// AtomicOpOf returns the operation of fn, whose first argument or receiver is
// the address, or "" (sync/atomic/doc.go and type.go, Go 1.26).
func AtomicOpOf(fn *types.Func) AtomicOp {
	if fn.Pkg() == nil || fn.Pkg().Path() != "sync/atomic" {
		return ""
	}
	for _, op := range [...]AtomicOp{AtomicLoad, AtomicStore, AtomicAdd, AtomicAnd, AtomicOr, AtomicSwap, AtomicCompareAndSwap} {
		if strings.HasPrefix(fn.Name(), string(op)) {
			return op
		}
	}
	return ""
}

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

// A Conduct is what a library function does for a goroutine that runs alone,
// where its body does not show it.
type Conduct uint8

const (
	MayPark  Conduct = iota // nothing is known
	Parks                   // it yields or sleeps
	Computes                // its result follows from its arguments alone
	Inspects                // or also from the memory that they point to
	Locks                   // it takes or releases a lock, at once when nobody else has it
	ReadsClock
	ReadsContext // Context.Err and the like
	GetsDone     // Context.Done
	MakesTimer
	Works // it changes something, and returns without parking
)

var conducts = map[string]Conduct{
	"runtime.Gosched": Parks, "runtime.Goexit": Parks, "runtime.GC": Parks, "time.Sleep": Parks,
	"(*sync.Cond).Wait": Parks, "(*sync.WaitGroup).Wait": Parks, "os.Exit": Parks,

	"time.Now": ReadsClock, "time.Since": ReadsClock, "time.Until": ReadsClock,
	"time.After": MakesTimer, "time.Tick": MakesTimer, "time.NewTimer": MakesTimer, "time.NewTicker": MakesTimer,
	"(context.Context).Err": ReadsContext, "context.Cause": ReadsContext,
	"(context.Context).Done": GetsDone, "(context.Context).Deadline": Computes, "(context.Context).Value": Computes,

	"(*sync.Mutex).Lock": Locks, "(*sync.Mutex).Unlock": Locks, "(sync.Locker).Lock": Locks, "(sync.Locker).Unlock": Locks,
	"(*sync.RWMutex).Lock": Locks, "(*sync.RWMutex).Unlock": Locks, "(*sync.RWMutex).RLock": Locks, "(*sync.RWMutex).RUnlock": Locks,
	"(*sync.Map).Load": Inspects, "(*sync.RWMutex).TryLock": Inspects, "(*sync.RWMutex).TryRLock": Inspects,
	"runtime.NumGoroutine": Inspects, "runtime.KeepAlive": Computes,
	"runtime.LockOSThread": Computes, "runtime.UnlockOSThread": Computes,

	"(*time.Ticker).Stop": Works, "(*time.Timer).Stop": Works,
	"os.Stat": Inspects, "os.Lstat": Inspects, "os.IsNotExist": Computes, "os.IsExist": Computes,

	"errors.Is": Computes, "errors.New": Computes, "fmt.Errorf": Computes,
	"fmt.Sprint": Inspects, "fmt.Sprintf": Inspects, "fmt.Sprintln": Inspects,
	"bytes.Equal": Inspects, "bytes.Contains": Inspects, "slices.Contains": Inspects, "slices.Index": Inspects, "slices.Equal": Inspects,
	"fmt.Print": Works, "fmt.Printf": Works, "fmt.Println": Works,
	"log.Print": Works, "log.Printf": Works, "log.Println": Works,
	"(*log.Logger).Print": Works, "(*log.Logger).Printf": Works, "(*log.Logger).Println": Works,
	"log/slog.Debug": Works, "log/slog.Info": Works, "log/slog.Warn": Works, "log/slog.Error": Works,
}

// ConductOf returns the conduct of a function or an interface method (Go 1.26).
func ConductOf(fn *types.Func) Conduct {
	if fn.Pkg() == nil {
		return MayPark
	}
	isMethod := fn.Signature().Recv() != nil
	switch fn.Pkg().Path() {
	case "math", "math/bits", "math/cmplx", "unicode":
		return Computes
	case "strings", "strconv":
		if !isMethod && !takesFunc(fn) && !strings.HasPrefix(fn.Name(), "Append") {
			return Computes
		}
	case "internal/bytealg":
		return Inspects
	case "math/rand", "math/rand/v2":
		if !isMethod && !takesFunc(fn) {
			return Works
		}
	case "time":
		if name := fn.FullName(); strings.HasPrefix(name, "(time.Time).") || strings.HasPrefix(name, "(time.Duration).") {
			return Computes
		}
		return conducts[fn.FullName()]
	case "bytes", "context", "errors", "fmt", "log", "log/slog", "os", "runtime", "slices", "sync":
		return conducts[fn.FullName()]
	}
	return MayPark
}

func takesFunc(fn *types.Func) bool {
	for param := range fn.Signature().Params().Variables() {
		if _, ok := param.Type().Underlying().(*types.Signature); ok {
			return true
		}
	}
	return false
}

// FailsTest reports whether fn is one of the methods by which a test fails.
func FailsTest(fn *types.Func) bool {
	name := fn.Name()
	return fn.Pkg() != nil && fn.Pkg().Path() == "testing" && (strings.HasPrefix(name, "Error") || strings.HasPrefix(name, "Fatal") || name == "Fail" || name == "FailNow")
}
