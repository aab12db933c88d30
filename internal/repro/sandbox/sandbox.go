// Package sandbox runs a child process that can harm nothing and outlive nobody.
//
// A fenced child changes no file outside its own folder, reaches no listener but
// its own, and starts or signals no other program. The fence is put up before the
// child's first instruction, by a copy of the calling program that this package's
// init takes over. Where it cannot be put up, Start fails and nothing runs.
//
// Saved harnesses carry a copy of this package, so it imports only the standard
// library and keeps to the language of Go 1.21.
package sandbox

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// Source holds the files of this package.
//
//go:embed sandbox.go selfcheck.go fence_*.go filter_*.go landlock_*.go calls_*.go group_*.go usage_*.go
var Source embed.FS

var (
	ErrUnavailable = errors.New("this system cannot fence the code in")
	ErrMemory      = errors.New("the program used too much memory")
)

const defaultMemory = 2 << 30

// A Command describes a child process. Its standard input is empty.
type Command struct {
	Path    string
	Args    []string  // without the program's name
	Env     []string  // the whole environment; a fenced child's home and temporary folders are set to Dir
	Dir     string    // the one folder that a fenced child may change
	WorkDir string    // the current directory; Dir by default
	Output  io.Writer // receives stdout and stderr as they are written
	Memory  int64     // the limit on resident bytes; 2 GiB by default

	// Unfenced lets the child do anything, for a command that the user named.
	// Its descendants are measured and ended with it.
	Unfenced bool
}

// A child is a started process and its descendants, as one system handles them.
type child interface {
	cpu() time.Duration
	resident() int64             // bytes
	pollInterval() time.Duration // how often resident is cheap enough to call
	focus(pid int) child
	quit()
	kill()
	release() // ends what is left after the process itself has exited
}

// A Process is a running Command.
type Process struct {
	child child
	done  chan struct{}

	mu      sync.Mutex
	exited  bool
	focused bool
	cpu     time.Duration
	status  int
	err     error
}

// Start starts the command. The child is killed when ctx is done, when it exceeds
// its memory limit, and when the calling program ends in any way.
func Start(ctx context.Context, c Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.Unfenced {
		return start(ctx, c, startGroup)
	}
	if err := Available(); err != nil {
		return nil, err
	}
	return start(ctx, c, startFenced)
}

// A starter starts cmd, which it may rewrite. A fence leaves dir writable.
type starter func(cmd *exec.Cmd, dir string) (child, error)

func start(ctx context.Context, c Command, how starter) (*Process, error) {
	cmd := exec.Command(c.Path, c.Args...)
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	cmd.Env = append([]string{}, c.Env...)
	if !c.Unfenced {
		for _, name := range []string{"HOME", "TMPDIR", "GOTMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"} {
			cmd.Env = append(cmd.Env, name+"="+c.Dir)
		}
	}
	if cmd.Dir = c.WorkDir; cmd.Dir == "" {
		cmd.Dir = c.Dir
	}
	cmd.Stdout, cmd.Stderr = c.Output, c.Output
	cmd.WaitDelay = time.Second // a descendant may hold the pipe open
	if c.Memory == 0 {
		c.Memory = defaultMemory
	}

	p := &Process{done: make(chan struct{})}
	started := make(chan error)
	go p.run(cmd, c.Dir, how, started)
	if err := <-started; err != nil {
		return nil, err
	}
	go p.watch(ctx, c.Memory, p.child.pollInterval())
	return p, nil
}

func (p *Process) run(cmd *exec.Cmd, dir string, how starter, started chan<- error) {
	// Linux kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var err error
	p.child, err = how(cmd, dir)
	started <- err
	if err != nil {
		return
	}
	defer close(p.done)
	err = cmd.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.exited = true
	p.child.release()
	p.status = cmd.ProcessState.ExitCode()
	if cmd.ProcessState == nil {
		p.err = err
	} else if !p.focused {
		p.cpu = max(p.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
}

// watch polls the memory in use. An address-space limit would refuse the large
// reservations of Go and V8, and RLIMIT_DATA misses memory mapped over them.
func (p *Process) watch(ctx context.Context, limit int64, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ctx.Done():
			p.abort(ctx.Err())
			return
		case <-ticker.C:
			var resident int64
			if p.whileRunning(func() { resident = p.child.resident() }); resident > limit {
				p.abort(fmt.Errorf("%w (over %d MiB)", ErrMemory, limit>>20))
				return
			}
		}
	}
}

func (p *Process) abort(reason error) {
	p.whileRunning(func() {
		p.err = reason
		p.child.kill()
	})
}

func (p *Process) whileRunning(action func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.exited {
		action()
	}
}

// CPU returns the processor time that the child has used so far.
func (p *Process) CPU() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.exited {
		p.cpu = max(p.cpu, p.child.cpu())
	}
	return p.cpu
}

// Focus narrows CPU and Quit to one descendant of an unfenced child, such as the
// test that a go command runs. A process that is no descendant is never touched.
func (p *Process) Focus(pid int) {
	p.whileRunning(func() { p.child, p.cpu, p.focused = p.child.focus(pid), 0, true })
}

// Quit makes a Go program print its stacks and exit. On Windows it kills.
func (p *Process) Quit() { p.whileRunning(func() { p.child.quit() }) }

// Kill ends the child at once.
func (p *Process) Kill() { p.whileRunning(func() { p.child.kill() }) }

// Done is closed when the child has ended and its output has been delivered.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the child. The status is -1 if a signal ended it. The error is
// ErrMemory or the context's, if that is why it ended.
func (p *Process) Wait() (status int, cpu time.Duration, err error) {
	<-p.done
	return p.status, p.cpu, p.err
}

// roleFlag, as the first argument, tells a copy of the calling program which job to do.
func roleFlag(role string) string { return "-gmplint-sandbox=" + role }

// takeRole does the job and exits, if this process was started for it. It is called
// from init, on the main thread, so that no program can forget to.
func takeRole(role string, job func(args []string) error) {
	if len(os.Args) < 2 || os.Args[1] != roleFlag(role) {
		return
	}
	if err := job(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
