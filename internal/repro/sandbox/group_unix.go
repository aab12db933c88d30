//go:build unix

package sandbox

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// A group is a process group led by a guard, which kills the group when its input
// ends. Only the calling program holds that pipe, so its death ends the group too.
type group struct {
	guard  *exec.Cmd
	member int // that is measured and told to quit
}

// A usage describes one process. It is zero if there is none.
type usage struct {
	group    int
	cpu      time.Duration
	resident int64
}

func init() {
	takeRole("guard", func([]string) error {
		signal.Ignore(syscall.SIGQUIT, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		os.Stdout.Close() // tells the parent that the guard is ready
		io.Copy(io.Discard, os.Stdin)
		return syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	})
}

func startGroup(cmd *exec.Cmd, _ string) (child, error) {
	g, err := startGuard()
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id()}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	return g.focus(cmd.Process.Pid), nil
}

func startGuard() (group, error) {
	self, err := os.Executable()
	if err != nil {
		return group{}, err
	}
	guard := exec.Command(self, roleFlag("guard"))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil { // open until Wait
		return group{}, err
	}
	ready, err := guard.StdoutPipe()
	if err != nil {
		return group{}, err
	}
	if err := guard.Start(); err != nil {
		return group{}, err
	}
	io.Copy(io.Discard, ready)
	return group{guard: guard}, nil
}

func (g group) id() int                   { return g.guard.Process.Pid }
func (group) pollInterval() time.Duration { return 250 * time.Millisecond }
func (g group) focus(pid int) child       { return group{g.guard, pid} }
func (g group) kill()                     { syscall.Kill(-g.id(), syscall.SIGKILL) }

func (g group) cpu() time.Duration {
	if used := usageOf(g.member); used.group == g.id() {
		return used.cpu
	}
	return 0
}

func (g group) resident() (total int64) {
	for _, used := range allUsage() {
		if used.group == g.id() {
			total += used.resident
		}
	}
	return total
}

func (g group) quit() {
	if usageOf(g.member).group == g.id() {
		syscall.Kill(g.member, syscall.SIGQUIT)
	}
}

// release reaps the guard last, so that no other group can take the number before.
func (g group) release() {
	g.kill()
	g.guard.Wait()
}
