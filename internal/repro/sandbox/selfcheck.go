package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Available returns an error that wraps ErrUnavailable if children cannot be fenced
// here. It tries the fence once, as emulated kernels may accept rules and ignore them.
var Available = sync.OnceValue(func() error {
	if err := selfCheck(startFenced); err != nil {
		return fmt.Errorf("%w: %v", ErrUnavailable, err)
	}
	return nil
})

func init() {
	takeRole("check", trespass)
	takeRole("idle", func([]string) error { return nil })
}

const baitMode = 0o600

// selfCheck runs trespass, aimed at a file made for it and at this process.
func selfCheck(how starter) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "gmplint-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	own, bait := filepath.Join(root, "own"), filepath.Join(root, "bait")
	if err := errors.Join(os.Mkdir(own, 0o700), os.WriteFile(bait, nil, baitMode)); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var output bytes.Buffer
	p, err := start(ctx, Command{Path: self, Args: []string{roleFlag("check"), self, bait}, Dir: own, Output: &output}, how)
	if err != nil {
		return err
	}
	if status, _, err := p.Wait(); err != nil {
		return err
	} else if status != 0 {
		return fmt.Errorf("a trial of the fence ended with status %d: %s", status, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

// trespass returns an error that names each forbidden thing that it could do.
func trespass(args []string) error {
	self, bait := args[0], args[1]
	var breaches []error
	forbid := func(what string, err error) {
		if err == nil {
			breaches = append(breaches, errors.New("the child could "+what))
		}
	}
	os.Chmod(bait, 0o400) // a fence may pretend that this worked
	if info, err := os.Stat(bait); err == nil && info.Mode().Perm() != baitMode {
		forbid("change a file's mode", nil)
	}
	forbid("create a file", os.WriteFile(bait+".new", nil, baitMode))
	forbid("delete a file", os.Remove(bait))
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		forbid("signal a program", parent.Signal(syscall.Signal(0)))
	}
	idle := exec.Command(self, roleFlag("idle"))
	idle.Stdin, idle.Stdout, idle.Stderr = os.Stdin, os.Stdout, os.Stderr
	forbid("start a program", idle.Run())
	return errors.Join(breaches...)
}
