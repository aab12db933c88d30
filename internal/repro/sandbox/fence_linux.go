//go:build amd64 || arm64 || riscv64 || loong64

package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// A plan tells the trampoline what to confine. The seccomp filter forbids every effect,
// and permits files or sockets only where Landlock or a namespace keeps them private.
type plan struct {
	Dir      string
	Landlock int  // the version of its interface; 0 if the kernel has none
	Network  bool // the process is in a network namespace of its own
}

const (
	failureFD = 3 // closed by a successful exec; otherwise it carries the error

	maxFileSize = 1 << 30

	// disguise prefixes the child's variables, so that GODEBUG does not act on the trampoline.
	disguise = "_"
)

func init() { takeRole("fence", enterFence) }

func startFenced(cmd *exec.Cmd, dir string) (child, error) {
	// Containers and some distributions refuse namespaces, in several ways.
	untried := *cmd
	if c, err := startPlan(cmd, plan{dir, landlockVersion(), true}); err == nil {
		return c, nil
	}
	*cmd = untried
	return startPlan(cmd, plan{dir, landlockVersion(), false})
}

// startPlan starts cmd by way of the trampoline, and returns once that has become cmd.
func startPlan(cmd *exec.Cmd, p plan) (child, error) {
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	failure, report, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer failure.Close()

	cmd.Args = append([]string{"gmplint", roleFlag("fence"), string(encoded), cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/proc/self/exe"
	cmd.Env = cmd.Environ()
	for i := range cmd.Env {
		cmd.Env[i] = disguise + cmd.Env[i]
	}
	cmd.ExtraFiles = []*os.File{report}
	cmd.SysProcAttr = processAttributes(p)
	err = cmd.Start()
	report.Close()
	if err != nil {
		return nil, err
	}
	if message, _ := io.ReadAll(failure); len(message) > 0 {
		cmd.Wait()
		return nil, errors.New(string(message))
	}
	return loneProcess{cmd.Process}, nil
}

func processAttributes(p plan) *syscall.SysProcAttr {
	const capNetAdmin = 12
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if p.Network {
		attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{capNetAdmin}
	}
	return attributes
}

// enterFence is the trampoline. Its arguments are the plan and the child's command line.
// Restrictions apply to the calling thread, which is the only one that survives the exec.
func enterFence(args []string) error {
	err := confineAndExec(args[0], args[1:])
	fmt.Fprint(os.NewFile(failureFD, "failure"), err)
	os.Exit(1)
	return nil
}

func confineAndExec(encoded string, argv []string) error {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	steps := []struct {
		name   string
		wanted bool
		do     func() error
	}{
		{"closing inherited files", true, closeFilesOnExec},
		{"starting the loopback interface", p.Network, startLoopback},
		{"setting limits", true, setLimits},
		{"dropping privileges", true, dropPrivileges},
		{"applying Landlock", p.Landlock > 0, func() error { return restrictFiles(p) }},
	}
	for _, step := range steps {
		if !step.wanted {
			continue
		}
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	env := os.Environ()
	for i := range env {
		env[i] = env[i][len(disguise):]
	}
	return execFiltered(p, argv, env)
}

func closeFilesOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= failureFD {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func startLoopback() error {
	// A server may listen on port 80 of its own loopback. Where /proc/sys is read-only, it just cannot.
	os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)

	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	_, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
	return errorOf(errno)
}

func setLimits() error {
	// A core limit of 1, unlike 0, also keeps the kernel from starting a crash reporter.
	for resource, most := range map[int]uint64{syscall.RLIMIT_CORE: 1, syscall.RLIMIT_FSIZE: maxFileSize} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return err
		}
		most = min(most, limit.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
			return err
		}
	}
	return nil
}

// dropPrivileges gives up every capability, for good: with no_new_privs even
// root regains none at the exec.
func dropPrivileges() error {
	const (
		prSetNoNewPrivs    = 38
		capabilityVersion3 = 0x20080522
	)
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, prSetNoNewPrivs, 1, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	header := [2]uint32{capabilityVersion3}
	var none [6]uint32
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	return errorOf(errno)
}

func errorOf(errno syscall.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

// A loneProcess is a fenced child, which cannot have descendants.
type loneProcess struct{ *os.Process }

func (p loneProcess) cpu() time.Duration {
	// The clock of another process, as clock_getcpuclockid(3) computes it.
	const scheduledTime = 2
	var used syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, uintptr(^p.Pid<<3|scheduledTime), uintptr(unsafe.Pointer(&used)), 0)
	return time.Duration(used.Nano())
}

func (p loneProcess) resident() int64           { return usageOf(p.Pid).resident }
func (p loneProcess) focus(int) child           { return p }
func (loneProcess) pollInterval() time.Duration { return 25 * time.Millisecond }
func (p loneProcess) quit()                     { p.Signal(syscall.SIGQUIT) }
func (p loneProcess) kill()                     { p.Kill() }
func (loneProcess) release()                    {}
