// This program runs one loop while another goroutine waits to end it. The test
// adds a file that fills the table of loops from constructs.txt.
package main

import (
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"unsafe"
)

var (
	done  atomic.Bool
	loops = map[string]func(){}
)

// The arguments are a loop's name and the milliseconds of CPU that it may use.
func main() {
	prepare()
	limit, _ := strconv.ParseInt(os.Args[2], 10, 64)
	dieAfterCPU(limit * 1e6)
	runtime.Gosched() // a fresh time slice
	go func() { done.Store(true) }()
	loops[os.Args[1]]()
}

// dieAfterCPU has the kernel kill the process, which needs no help from a stuck scheduler.
func dieAfterCPU(nanoseconds int64) {
	const processCPUClock = 2
	event := struct {
		value  uintptr
		signal int32
		_      [64]byte
	}{signal: int32(syscall.SIGKILL)}
	var timer int32
	times := [2]syscall.Timespec{1: syscall.NsecToTimespec(nanoseconds)}
	_, _, err := syscall.Syscall(syscall.SYS_TIMER_CREATE, processCPUClock, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if err == 0 {
		_, _, err = syscall.Syscall6(syscall.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
	}
	if err != 0 {
		panic(err)
	}
}
