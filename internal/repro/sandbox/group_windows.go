package sandbox

import (
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"
)

var (
	kernel32     = syscall.NewLazyDLL("kernel32.dll")
	createJob    = kernel32.NewProc("CreateJobObjectW")
	configureJob = kernel32.NewProc("SetInformationJobObject")
	queryJob     = kernel32.NewProc("QueryInformationJobObject")
	assignToJob  = kernel32.NewProc("AssignProcessToJobObject")
	terminateJob = kernel32.NewProc("TerminateJobObject")
)

// The classes of information about a job, from winnt.h.
const (
	classAccounting = 1
	classLimits     = 9
)

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION. Times count 100 ns.
type jobAccounting struct {
	user, kernel int64
	_            [32]byte
}

// jobLimits is JOBOBJECT_EXTENDED_LIMIT_INFORMATION.
type jobLimits struct {
	_          [2]int64
	flags      uint32
	_          [4]uintptr
	_          [2]uint32
	_          [8 - unsafe.Sizeof(uintptr(0))]byte // C aligns the next field to 8 bytes
	_          [6]uint64
	_          [3]uintptr
	peakMemory uintptr
}

// A job holds the child and its descendants. Windows kills them when the handle
// is closed, which it is when the calling program ends.
type job uintptr

func startGroup(cmd *exec.Cmd, _ string) (child, error) {
	const killOnClose = 0x2000
	handle, _, err := createJob.Call(0, 0)
	if handle == 0 {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	j := job(handle)
	limits := jobLimits{flags: killOnClose}
	if ok, _, err := configureJob.Call(handle, classLimits, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits)); ok == 0 {
		j.release()
		return nil, os.NewSyscallError("SetInformationJobObject", err)
	}
	if err := cmd.Start(); err != nil {
		j.release()
		return nil, err
	}
	if err := j.adopt(cmd.Process.Pid); err != nil {
		cmd.Process.Kill()
		cmd.Wait()
		j.release()
		return nil, err
	}
	return j, nil
}

func (j job) adopt(pid int) error {
	const setQuota = 0x100
	process, err := syscall.OpenProcess(setQuota|syscall.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return os.NewSyscallError("OpenProcess", err)
	}
	defer syscall.CloseHandle(process)
	if ok, _, err := assignToJob.Call(uintptr(j), uintptr(process)); ok == 0 {
		return os.NewSyscallError("AssignProcessToJobObject", err)
	}
	return nil
}

func (j job) cpu() time.Duration {
	var times jobAccounting
	queryJob.Call(uintptr(j), classAccounting, uintptr(unsafe.Pointer(&times)), unsafe.Sizeof(times), 0)
	return time.Duration(times.user+times.kernel) * 100
}

func (j job) resident() int64 {
	var limits jobLimits
	queryJob.Call(uintptr(j), classLimits, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits), 0)
	return int64(limits.peakMemory)
}

func (j job) focus(int) child           { return j } // Windows accounts for the job as a whole
func (job) pollInterval() time.Duration { return 25 * time.Millisecond }
func (j job) quit()                     { j.kill() }
func (j job) kill()                     { terminateJob.Call(uintptr(j), 1) }
func (j job) release()                  { syscall.CloseHandle(syscall.Handle(j)) }
