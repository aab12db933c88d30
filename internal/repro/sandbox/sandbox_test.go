//go:build unix

package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	takeRole("sleep", func([]string) error {
		time.Sleep(time.Minute)
		return nil
	})
	takeRole("spin", func([]string) error {
		fmt.Println("spinning")
		//lint:ignore busywait the test needs a child that spins
		for start := time.Now(); time.Since(start) < time.Minute; {
		}
		return nil
	})
	takeRole("hoard", func([]string) error {
		hoard := bytes.Repeat([]byte{1}, 128<<20)
		time.Sleep(time.Minute)
		return fmt.Errorf("kept %d bytes", len(hoard))
	})
	takeRole("delegate", func(args []string) error {
		cmd := exec.Command(args[0], roleFlag("spin"))
		cmd.Stdout = os.Stdout
		return cmd.Run()
	})
	takeRole("supervise", func(args []string) error {
		p, err := Start(context.Background(), Command{Path: args[0], Args: []string{roleFlag(args[1]), args[0]},
			Dir: ".", Output: os.Stdout, Unfenced: args[1] == "delegate"})
		if err == nil {
			_, _, err = p.Wait()
		}
		return err
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func needFence(t *testing.T) {
	if err := Available(); err != nil && strings.Contains(err.Error(), "there is no fence") {
		t.Skip(err)
	} else {
		must(t, err)
	}
}

// play runs a copy of the test in a role, to its end.
func play(t *testing.T, how starter, role string, args ...string) (string, int) {
	var output bytes.Buffer
	p, err := start(context.Background(), Command{Path: self(t), Args: append([]string{roleFlag(role)}, args...), Dir: t.TempDir(), Output: &output}, how)
	must(t, err)
	status, _, err := p.Wait()
	must(t, err)
	return output.String(), status
}

func fencedAndNot(t *testing.T, role string, test func(*testing.T, Command)) {
	for _, unfenced := range []bool{false, true} {
		t.Run(fmt.Sprint("unfenced=", unfenced), func(t *testing.T) {
			if !unfenced {
				needFence(t)
			}
			test(t, Command{Path: self(t), Args: []string{roleFlag(role)}, Dir: t.TempDir(), Unfenced: unfenced})
		})
	}
}

func TestCPUIsLiveAndQuitPrintsStacks(t *testing.T) {
	fencedAndNot(t, "spin", func(t *testing.T, c Command) {
		const enough = 100 * time.Millisecond
		var output bytes.Buffer
		c.Output = &output
		p, err := Start(context.Background(), c)
		must(t, err)
		for p.CPU() < enough {
			select {
			case <-p.Done():
				t.Fatal("the child ended before its time was seen")
			case <-time.After(10 * time.Millisecond):
			}
		}
		p.Quit()
		if _, cpu, err := p.Wait(); err != nil || cpu < enough || !strings.Contains(output.String(), "SIGQUIT") {
			t.Errorf("cpu %v, error %v, output:\n%s", cpu, err, &output)
		}
	})
}

func TestContextEndsTheChild(t *testing.T) {
	fencedAndNot(t, "spin", func(t *testing.T, c Command) {
		ctx, cancel := context.WithCancel(context.Background())
		p, err := Start(ctx, c)
		cancel()
		must(t, err)
		if status, _, err := p.Wait(); status != -1 || !errors.Is(err, context.Canceled) {
			t.Errorf("status %d, error %v", status, err)
		}
	})
}

func TestMemoryIsCapped(t *testing.T) {
	fencedAndNot(t, "hoard", func(t *testing.T, c Command) {
		c.Memory = 64 << 20
		p, err := Start(context.Background(), c)
		must(t, err)
		if _, _, err := p.Wait(); !errors.Is(err, ErrMemory) {
			t.Errorf("got %v, want ErrMemory", err)
		}
	})
}

func TestMissingProgramIsAnError(t *testing.T) {
	fencedAndNot(t, "idle", func(t *testing.T, c Command) {
		c.Path = filepath.Join(c.Dir, "absent")
		if _, err := Start(context.Background(), c); err == nil || !strings.Contains(err.Error(), "absent") {
			t.Errorf("got %v, want an error that names the program", err)
		}
	})
}

// The spinner, a child or a grandchild, holds a pipe: its end shows that the spinner is gone.
func TestNothingOutlivesAKilledParent(t *testing.T) {
	needFence(t)
	for _, role := range []string{"spin", "delegate"} {
		output, input, err := os.Pipe()
		must(t, err)
		defer output.Close()
		parent := exec.Command(self(t), roleFlag("supervise"), self(t), role)
		parent.Dir, parent.Stdout = t.TempDir(), input
		must(t, errors.Join(parent.Start(), input.Close()))
		_, err = bufio.NewReader(output).ReadString('\n')
		must(t, errors.Join(err, parent.Process.Kill()))
		parent.Wait()

		must(t, output.SetReadDeadline(time.Now().Add(30*time.Second)))
		if _, err := io.ReadAll(output); err != nil {
			t.Errorf("%s: the spinner outlived its parent: %v", role, err)
		}
	}
}

func TestSourceIsComplete(t *testing.T) {
	want, err := filepath.Glob("*.go")
	must(t, err)
	want = slices.DeleteFunc(want, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if got, _ := fs.Glob(Source, "*"); !slices.Equal(got, want) {
		t.Errorf("Source holds %v, want %v", got, want)
	}
}
