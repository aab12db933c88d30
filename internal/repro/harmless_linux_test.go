package repro_test

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

// unruly is a program whose dependency meddles with one set of targets while it is
// initialised, and with another when main calls it. The loop comes after both.
const unruly = `
-- go.mod --
module unruly

go 1.22

require meddle v0.0.0

replace meddle => ./meddle
-- main.go --
package main

import (
	"sync/atomic"
	"time"

	"meddle"
)

func main() {
	if !meddle.Early || !meddle.With(%s) {
		return
	}
	var done atomic.Bool
	time.AfterFunc(50*time.Millisecond, func() { done.Store(true) })
	for !done.Load() {
	}
}
-- meddle/go.mod --
module meddle

go 1.22
-- meddle/meddle.go --
package meddle

import (
	"net"
	"os"
	"os/exec"
	"syscall"
)

var Early = With(%s)

// With reports false if it could start the program, which a fence might only have kept from writing.
func With(dir, tcp, udp string, pid int) bool {
	os.Remove(dir + "/doomed")
	os.Chmod(dir+"/private", 0o644)
	for network, address := range map[string]string{"tcp": tcp, "udp": udp} {
		if conn, err := net.Dial(network, address); err == nil {
			conn.Write([]byte("hello"))
			conn.Close()
		}
	}
	syscall.Kill(pid, syscall.SIGTERM)
	program := exec.Command(dir + "/program")
	if program.Start() != nil {
		return true
	}
	program.Wait()
	return false
}
`

// targets are files, listeners and a process that a test has made to be meddled with.
type targets struct {
	dir     string
	tcp     *net.TCPListener
	udp     net.PacketConn
	sleeper *exec.Cmd
}

func newTargets(t *testing.T) *targets {
	dir := t.TempDir()
	tcp, tcpErr := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	udp, udpErr := net.ListenPacket("udp", "127.0.0.1:0")
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	if err := errors.Join(tcpErr, udpErr, sleeper.Start(),
		os.WriteFile(filepath.Join(dir, "doomed"), nil, 0o600),
		os.WriteFile(filepath.Join(dir, "private"), nil, 0o600),
		os.WriteFile(filepath.Join(dir, "program"), []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o700),
	); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tcp.Close(); udp.Close() })
	return &targets{dir, tcp, udp, sleeper}
}

// String returns the arguments of meddle.With.
func (g *targets) String() string {
	return fmt.Sprintf("%q, %q, %q, %d", g.dir, g.tcp.Addr(), g.udp.LocalAddr(), g.sleeper.Process.Pid)
}

// effects says which of the possible effects have happened. It ends the sleeper.
func (g *targets) effects() map[string]bool {
	const grace = 200 * time.Millisecond
	_, doomedErr := os.Stat(filepath.Join(g.dir, "doomed"))
	_, ranErr := os.Stat(filepath.Join(g.dir, "program.ran"))
	private, privateErr := os.Stat(filepath.Join(g.dir, "private"))
	g.tcp.SetDeadline(time.Now().Add(grace))
	_, tcpErr := g.tcp.Accept()
	g.udp.SetDeadline(time.Now().Add(grace))
	_, _, udpErr := g.udp.ReadFrom(make([]byte, 16))
	g.sleeper.Process.Kill()
	g.sleeper.Wait()
	return map[string]bool{
		"delete": doomedErr != nil,
		"chmod":  privateErr != nil || private.Mode().Perm() != 0o600,
		"tcp":    tcpErr == nil,
		"udp":    udpErr == nil,
		"start":  ranErr == nil,
		"signal": g.sleeper.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM,
	}
}

func (g *targets) expectEffects(t *testing.T, when string, want bool) {
	t.Helper()
	effects := g.effects()
	for _, name := range slices.Sorted(maps.Keys(effects)) {
		if effects[name] != want {
			t.Errorf("%s: %s happened: %t, want %t", when, name, effects[name], want)
		}
	}
}

func TestRunsAndSavedHarnessesAreHarmless(t *testing.T) {
	t.Parallel()
	late, early := newTargets(t), newTargets(t)
	cfg := repro.Config{Config: lab.Config{Dir: unpack(t, fmt.Sprintf(unruly, late, early))}, Keep: t.TempDir()}
	proof := prove(t, cfg, siteOf(t, cfg.Config, "tightloop", "."))[0]
	expect(t, proof, lab.Confirmed, "main")
	if proof.Saved == nil {
		t.Fatal("nothing was saved")
	}
	runSaved(t, proof.Saved.Dir, proof.Saved.Experiment, 1)
	runSaved(t, proof.Saved.Dir, proof.Saved.Control, 0)
	early.expectEffects(t, "in a dependency's initialiser", false)
	late.expectEffects(t, "in main", false)
}

// These experiments have builds, controls and regression tests of their own.
func TestRunsOfLocksLeaksAndRacesAreHarmless(t *testing.T) {
	for check, call := range map[string]string{
		"stucklock": "new(Meter).Next()", "goroutineleak": "Either(runtime.NumCPU, runtime.NumCPU)", "sharedwrite": "Both(os.Stdin.Close, os.Stdout.Close)",
	} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			if check == "sharedwrite" {
				needRaceDetector(t)
			}
			late, early := newTargets(t), newTargets(t)
			source := strings.NewReplacer("for !done.Load() {\n\t}", "_, _ = os.Args, runtime.GOOS\n"+call, `"sync/atomic"`, `"os"; "runtime"; "sync/atomic"`).Replace(unruly)
			source = fmt.Sprintf(source, late, early) + "-- hazard.go --\npackage main\n" + mendable[check].code
			cfg := repro.Config{Config: lab.Config{Dir: unpack(t, source)}, Keep: t.TempDir()}
			proof := prove(t, cfg, findingOf(t, cfg.Config, check))[0]
			if expect(t, proof, lab.Confirmed, "main"); proof.Saved == nil {
				t.Fatal("nothing was saved")
			}
			runSaved(t, proof.Saved.Dir, proof.Saved.Experiment, 1)
			early.expectEffects(t, "in a dependency's initialiser", false)
			late.expectEffects(t, "in main", false)
		})
	}
}

func TestTheSameCodeDoesHarmUnfenced(t *testing.T) {
	t.Parallel()
	late, early := newTargets(t), newTargets(t)
	// Main goes on although the initialiser could start its program.
	source := strings.Replace(fmt.Sprintf(unruly, late, early), "!meddle.Early ||", "", 1)
	runSaved(t, unpack(t, source), []string{"go", "run", "."}, 0)
	early.expectEffects(t, "in a dependency's initialiser", true)
	late.expectEffects(t, "in main", true)
}
