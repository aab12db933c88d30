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
type group struct{ guard *exec.Cmd }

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
	return g, nil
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
	return group{guard}, nil
}

func (g group) id() int                   { return g.guard.Process.Pid }
func (g group) usage() usage              { return groupUsage(g.id()) }
func (group) pollInterval() time.Duration { return 250 * time.Millisecond }
func (g group) quit()                     { syscall.Kill(-g.id(), syscall.SIGQUIT) }
func (g group) kill()                     { syscall.Kill(-g.id(), syscall.SIGKILL) }

// release reaps the guard last, so that no other group can take the number before.
func (g group) release() {
	g.kill()
	g.guard.Wait()
}
