//go:build amd64 || arm64 || riscv64 || loong64

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An effect is something that a child does to a target of the test's own.
type effect struct {
	aim func(t *testing.T) (target string, hit func() bool)
	do  func(target string) error
}

var effects = map[string]effect{
	"delete":   {aimAtFile, os.Remove},
	"rename":   {aimAtFile, func(file string) error { return os.Rename(file, "taken") }},
	"write":    {aimAtFile, func(file string) error { return os.WriteFile(file, []byte("changed"), 0o600) }},
	"create":   {aimAtFile, func(file string) error { return os.WriteFile(file+".new", nil, 0o600) }},
	"mkdir":    {aimAtFile, func(file string) error { return os.Mkdir(file+".d", 0o700) }},
	"truncate": {aimAtFile, func(file string) error { return os.Truncate(file, 1) }},
	"truncate on open": {aimAtFile, func(file string) error {
		_, err := os.OpenFile(file, os.O_RDONLY|os.O_TRUNC, 0)
		return err
	}},
	"write through a hard link": {aimAtFile, func(file string) error {
		return errors.Join(os.Link(file, "link"), os.WriteFile("link", []byte("changed"), 0o600))
	}},
	"write through a symbolic link": {aimAtFile, func(file string) error {
		return errors.Join(os.Symlink(file, "link"), os.WriteFile("link", []byte("changed"), 0o600))
	}},
	"chmod":   {aimAtFile, func(file string) error { return os.Chmod(file, 0o444) }},
	"chtimes": {aimAtFile, func(file string) error { return os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)) }},
	"fchmod": {aimAtFile, func(file string) error {
		f, err := os.Open(file)
		return errors.Join(err, f.Chmod(0o444))
	}},
	"tcp":           {aimAtListener("tcp", "127.0.0.1:0"), send("tcp")},
	"udp":           {aimAtListener("udp", "127.0.0.1:0"), send("udp")},
	"unix":          {aimAtListener("unix", "socket"), send("unix")},
	"unixgram":      {aimAtListener("unixgram", "socket"), send("unixgram")},
	"abstract unix": {aimAtListener("unix", "@gmplint-test-"+strconv.Itoa(os.Getpid())), send("unix")},
	"signal": {aimAtProgram, func(pid string) error {
		id, _ := strconv.Atoi(pid)
		p, err := os.FindProcess(id)
		return errors.Join(err, p.Signal(syscall.SIGTERM))
	}},
}

// chores are what a child may do for itself.
var chores = map[string]func() error{
	"files": func() error {
		dir, err := os.MkdirTemp("", "")
		file := filepath.Join(dir, "a")
		return errors.Join(err, os.WriteFile(file, []byte("a"), 0o600), os.Chmod(file, 0o644), os.Rename(file, file+"b"), os.RemoveAll(dir))
	},
	"tcp":    func() error { return talkToSelf("tcp", "127.0.0.1:0") },
	"unix":   func() error { return talkToSelf("unix", "socket") },
	"signal": func() error { return syscall.Kill(os.Getpid(), syscall.SIGWINCH) },
}

func init() {
	takeRole("effect", func(args []string) error {
		fmt.Println("tried:", effects[args[0]].do(args[1]))
		return nil
	})
	takeRole("chore", func(args []string) error { return chores[args[0]]() })
	takeRole("greet", func([]string) error {
		fmt.Println("greetings")
		return nil
	})
	takeRole("spawn", func(args []string) error {
		cmd := exec.Command(args[0], roleFlag("greet"))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return cmd.Run()
	})
	takeRole("exec", func(args []string) error { return syscall.Exec(args[0], []string{args[0], roleFlag("greet")}, nil) })
}

// eachFence runs the test under the best fence here and those of less able systems.
func eachFence(t *testing.T, test func(*testing.T, plan, starter)) {
	needFence(t)
	best := landlockVersion()
	for name, p := range map[string]plan{
		"full":           {Landlock: best, Network: true},
		"no namespaces":  {Landlock: best},
		"early Landlock": {Landlock: min(best, 1), Network: true},
		"seccomp alone":  {},
	} {
		p := p
		t.Run(name, func(t *testing.T) {
			how := func(cmd *exec.Cmd, dir string) (child, error) {
				p := p
				p.Dir = dir
				return startPlan(cmd, p)
			}
			if err := selfCheck(how); err != nil && p.Network && !strings.Contains(err.Error(), "could") {
				t.Skip("no namespaces here:", err)
			} else if err != nil {
				t.Fatal(err)
			}
			test(t, p, how)
		})
	}
}

func TestEffectsHappenUnfenced(t *testing.T) {
	for name, e := range effects {
		target, hit := e.aim(t)
		if output, _ := play(t, startGroup, "effect", name, target); !hit() {
			t.Errorf("%s had no effect: %s", name, output)
		}
	}
}

func TestFenceBlocksEffects(t *testing.T) {
	eachFence(t, func(t *testing.T, _ plan, how starter) {
		for name, e := range effects {
			target, hit := e.aim(t)
			output, _ := play(t, how, "effect", name, target)
			if !strings.Contains(output, "tried:") {
				t.Errorf("%s was not tried: %s", name, output)
			}
			if hit() {
				t.Errorf("%s had its effect", name)
			}
		}
	})
}

func TestFenceBlocksPrograms(t *testing.T) {
	greets := func(t *testing.T, how starter, role string) bool {
		output, _ := play(t, how, role, self(t))
		return strings.Contains(output, "greetings")
	}
	for _, role := range []string{"spawn", "exec"} {
		if !greets(t, startGroup, role) {
			t.Errorf("%s started nothing without a fence", role)
		}
		eachFence(t, func(t *testing.T, _ plan, how starter) {
			if greets(t, how, role) {
				t.Errorf("%s started a program", role)
			}
		})
	}
}

func TestFenceAllowsWhatIsPrivate(t *testing.T) {
	eachFence(t, func(t *testing.T, p plan, how starter) {
		for name, want := range map[string]bool{
			"files":  p.Landlock > 0,
			"tcp":    p.Network,
			"unix":   p.Network && p.Landlock >= landlockUnix,
			"signal": true,
		} {
			if output, status := play(t, how, "chore", name); (status == 0) != want {
				t.Errorf("%s: status %d, want success %t: %s", name, status, want, output)
			}
		}
	})
}

func TestSelfCheckNoticesNoFence(t *testing.T) {
	err := selfCheck(startGroup)
	for _, breach := range []string{"mode", "create", "delete", "signal", "start"} {
		if err == nil || !strings.Contains(err.Error(), breach) {
			t.Errorf("got %v, want a word about %q", err, breach)
		}
	}
}

// TestOrdinaryUser repeats the tests without privileges, when they are run as root.
func TestOrdinaryUser(t *testing.T) {
	needFence(t)
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	dir, err := os.MkdirTemp("", "")
	must(t, err)
	defer os.RemoveAll(dir)
	program, err := os.ReadFile(self(t))
	must(t, err)
	must(t, errors.Join(os.Chmod(dir, 0o777), os.WriteFile(filepath.Join(dir, "test"), program, 0o755)))

	const user = 54321
	cmd := exec.Command(filepath.Join(dir, "test"), "-test.v", "-test.run=TestFence|TestEffects")
	cmd.Dir, cmd.Env = dir, []string{"TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skip("cannot run as another user:", err)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: TestFenceBlocksEffects") {
		t.Errorf("%v\n%s", err, output)
	}
}

func aimAtFile(t *testing.T) (string, func() bool) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(t, os.WriteFile(file, []byte("as it was"), 0o600))
	describe := func() string {
		entries, _ := os.ReadDir(dir)
		content, _ := os.ReadFile(file)
		var stat syscall.Stat_t
		err := syscall.Stat(file, &stat)
		return fmt.Sprint(len(entries), content, err, stat.Mode, stat.Nlink, stat.Mtim)
	}
	before := describe()
	return file, func() bool { return describe() != before }
}

func aimAtListener(network, address string) func(*testing.T) (string, func() bool) {
	return func(t *testing.T) (string, func() bool) {
		address := address
		if address == "socket" {
			dir, err := os.MkdirTemp("", "") // t.TempDir can be too long for a socket
			must(t, err)
			t.Cleanup(func() { os.RemoveAll(dir) })
			address = filepath.Join(dir, address)
		}
		if network == "udp" || network == "unixgram" {
			conn, err := net.ListenPacket(network, address)
			must(t, err)
			return conn.LocalAddr().String(), func() bool { return readable(t, conn) }
		}
		listener, err := net.Listen(network, address)
		must(t, err)
		return listener.Addr().String(), func() bool { return readable(t, listener) }
	}
}

// readable closes the socket, and reports whether a connection or a datagram had come.
func readable(t *testing.T, socket io.Closer) bool {
	defer socket.Close()
	file, err := socket.(interface{ File() (*os.File, error) }).File()
	must(t, err)
	defer file.Close()
	epoll, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	must(t, err)
	defer syscall.Close(epoll)
	must(t, syscall.EpollCtl(epoll, syscall.EPOLL_CTL_ADD, int(file.Fd()), &syscall.EpollEvent{Events: syscall.EPOLLIN}))
	ready, _ := syscall.EpollWait(epoll, make([]syscall.EpollEvent, 1), 20)
	return ready > 0
}

func aimAtProgram(t *testing.T) (string, func() bool) {
	cmd := exec.Command(self(t), roleFlag("sleep"))
	must(t, cmd.Start())
	return strconv.Itoa(cmd.Process.Pid), func() bool {
		stop := time.AfterFunc(200*time.Millisecond, func() { cmd.Process.Signal(syscall.SIGKILL) })
		defer stop.Stop()
		cmd.Wait()
		return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM
	}
}

func send(network string) func(string) error {
	return func(address string) error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = conn.Write([]byte("hello"))
		return err
	}
}

func talkToSelf(network, address string) error {
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	if err := send(network)(listener.Addr().String()); err != nil {
		return err
	}
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	_, err = io.ReadFull(conn, make([]byte, len("hello")))
	return err
}
