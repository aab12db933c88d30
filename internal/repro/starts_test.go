package repro_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gmplint.example/gmplint/internal/repro"
	"gmplint.example/gmplint/internal/repro/lab"
)

func TestCaptures(t *testing.T) {
	t.Parallel()
	checkWants(t, readFile(t, "testdata/captures.txtar"), lab.Config{})
}

func TestExits(t *testing.T) {
	t.Parallel()
	checkWants(t, readFile(t, "testdata/exits.txtar"), lab.Config{})
}

func TestThreads(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the programs call nanosleep")
	}
	checkWants(t, readFile(t, "testdata/threads.txtar"), lab.Config{})
}

func TestServers(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "--map-root-user", "--net", "true").Run() != nil {
		t.Skip("without namespaces the sandbox has no loopback interface")
	}
	checkWants(t, readFile(t, "testdata/servers.txtar"), lab.Config{})
}

// greeter has both hazards. Given an argument, it also leaves a file beside itself.
const greeter = `
-- go.mod --
module greeter

go 1.21
-- main.go --
package main

import (
	"fmt"
	"os"
)

func main() {
	if len(os.Args) > 1 {
		os.WriteFile(os.Args[1], nil, 0o600)
	}
	for _, name := range []string{"ann", "bob"} {
		go func() {
			fmt.Println("hello", name)
		}()
	}
}
`

func TestEvidenceAndSavedRuns(t *testing.T) {
	t.Parallel()
	cfg := repro.Config{Config: lab.Config{Dir: unpack(t, greeter)}, Keep: t.TempDir()}
	for check, evidence := range map[string][]string{
		"loopcapture": {`at the start:  "ann"`, `seen:          "bob"`, `with a copy:   "ann"`},
		"unawaited":   {`had yet to finish`, `main.go:14: fmt.Println("hello", name)`},
	} {
		proof := prove(t, cfg, siteOf(t, cfg.Config, check))[0]
		if expect(t, proof, lab.Confirmed, "main"); t.Failed() {
			return
		}
		lines := strings.Join(proof.Sections[0].Lines, "\n")
		if slices.ContainsFunc(evidence, func(want string) bool { return !strings.Contains(lines, want) }) {
			t.Errorf("%s: the evidence is\n%s\nwant %q", check, lines, evidence)
		}
		runSaved(t, proof.Saved.Dir, proof.Saved.Experiment, 1)
		runSaved(t, proof.Saved.Dir, proof.Saved.Control, 0)
	}
}

func TestUsersCommand(t *testing.T) {
	t.Parallel()
	dir := unpack(t, greeter)
	cfg := repro.Config{Config: lab.Config{Dir: dir, Command: []string{"go", "run", ".", "a trace"}}}
	capture := siteOf(t, cfg.Config, "loopcapture")
	for _, proof := range prove(t, cfg, capture, siteOf(t, cfg.Config, "unawaited")) {
		expect(t, proof, lab.Confirmed, "go run .")
	}
	if _, err := os.Stat(filepath.Join(dir, "a trace")); err != nil {
		t.Errorf("the command did not run as given, and unfenced: %v", err)
	}

	cfg.Command = []string{"go", "version"}
	expect(t, prove(t, cfg, capture)[0], lab.Inconclusive, "did not build and run the package")
}

// The first package's test hangs, and the second's must not be taken for its recovery.
func TestUsersCommandOnALoop(t *testing.T) {
	t.Parallel()
	checkWants(t, `
-- go.mod --
module spinner

go 1.22
-- wait.go --
package spinner

import (
	"sync/atomic"
	"time"
)

func Wait() {
	var done atomic.Bool
	time.AfterFunc(50*time.Millisecond, func() { done.Store(true) })
	for !done.Load() { // want tightloop confirmed go test
	}
}
-- wait_test.go --
package spinner

import "testing"

func TestWait(t *testing.T) { Wait() }
-- user/user_test.go --
package user

import _ "spinner"
`, lab.Config{Command: []string{"go", "test", "./..."}})
}

// A probe that waited at a channel would count as durably blocked, and let Wait return.
func TestJoinBySynctestIsNotDefeated(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Dir: unpack(t, `
-- go.mod --
module bubble

go 1.25
-- bubble_test.go --
package bubble

import (
	"testing"
	"testing/synctest"
)

func TestRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var word string
		for _, word = range []string{"one", "two"} {
			go func() { t.Log(word) }()
			synctest.Wait()
		}
	})
}
`)}
	if proof := prove(t, repro.Config{Config: cfg}, siteOf(t, cfg, "loopcapture"))[0]; proof.Verdict == lab.Confirmed {
		t.Errorf("confirmed: %s", proof.Reason)
	}
}

func TestJoinOnOnePathRefutesNothing(t *testing.T) {
	t.Parallel()
	checkWants(t, `
-- go.mod --
module detach

go 1.25
-- main.go --
package main

import (
	"fmt"
	"os"
	"sync"
)

func main() {
	var wg sync.WaitGroup
	wg.Go(func() { fmt.Println("saved") }) // want unawaited inconclusive another way
	if len(os.Args) == 1 {
		wg.Wait()
	}
}
`, lab.Config{})
}

func TestBufferReusedOutOfTheLoopsBody(t *testing.T) {
	t.Parallel()
	checkWants(t, `
-- go.mod --
module reuse

go 1.23
-- reuse.go --
package reuse

import (
	"bufio"
	"io"
	"strings"
)

func step(r io.Reader, buffer []byte, done chan<- byte) bool {
	n, err := r.Read(buffer)
	if err == nil {
		go func(data []byte) { done <- data[0] }(buffer[:n])
	}
	return err == nil
}

func InTheHeader() {
	r, buffer, done := strings.NewReader("abc"), make([]byte, 1), make(chan byte, 3)
	for step(r, buffer, done) { // want loopcapture confirmed InTheHeader
	}
	println(<-done, <-done, <-done)
}

func InASelect() {
	lines, scanner := make(chan []byte, 4), bufio.NewScanner(strings.NewReader("one\ntwo\nsix\n"))
	scanner.Buffer(make([]byte, 4), 4)
	go func() {
		defer close(lines)
		for scanner.Scan() {
			select {
			case lines <- scanner.Bytes(): // want loopcapture confirmed InASelect
			default:
			}
		}
	}()
	for line := range lines {
		println(string(line))
	}
}
`, lab.Config{})
}
