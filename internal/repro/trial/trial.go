// Package trial runs a harness once, inside the sandbox, and records what it did.
//
// A harness reports by printing lines that start with "gmplint:". The package
// is copied into every saved harness, so it imports only the sandbox and the
// standard library.
package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gmplint.example/gmplint/internal/repro/sandbox"
)

// A Spec says how to run a harness and when to stop it.
type Spec struct {
	Entry   int           // which of the harness's entries to call
	Test    string        `json:",omitempty"` // the test to run, if it is none of those
	Env     []string      `json:",omitempty"`
	Timeout time.Duration `json:",omitempty"` // by the clock, so it never counts as a hang
	Until   []string      `json:",omitempty"` // events that end the run

	// HangCPU, if set, ends the run as Hung once the process has used that much
	// CPU time since its last Beat. A busy machine gives it less CPU, not more.
	HangCPU time.Duration `json:",omitempty"`

	// A run fails if it hangs, reports the event Hazard, or prints what the regular expression Symptom matches.
	Hazard, Symptom string `json:",omitempty"`
}

// With returns the spec with one of a probe's switches on.
func (s Spec) With(variable string) Spec {
	s.Env = append(slices.Clip(s.Env), variable+"=1")
	return s
}

// Beat is the event by which a harness shows that its scheduler still works.
const Beat = "beat"

// Exiting is the event by which a probe that goes on watching says that the entry is over.
const Exiting = "exiting"

// TestFailed is the event by which a harness says that its entry, a test, has failed.
const TestFailed = "failed"

// An Ending says how a run came to its end.
type Ending int

const (
	Exited   Ending = iota // by itself; see Record.Status
	Stopped                // at one of the events in Spec.Until
	Hung                   // see Spec.HangCPU
	TimedOut               // see Spec.Timeout
)

const (
	defaultTimeout = 30 * time.Second
	pollInterval   = 5 * time.Millisecond
	dumpTimeout    = 5 * time.Second
	attempts       = 3
)

// TestName returns the name of the test function that calls an entry.
func TestName(entry int) string { return fmt.Sprintf("TestGmplintEntry%d", entry) }

// A Program is a built harness.
type Program struct {
	Command []string // starts the test binary
	WorkDir string   // read-only; if empty, each run works in its own new folder

	// UsersEnv, if set, makes Command the user's own: it runs in this environment, and with no fence.
	UsersEnv []string

	copied, copy string // a folder of the module cache, and what was built in its place
}

// Run runs a program as spec says.
func Run(ctx context.Context, program Program, spec Spec) (*Record, error) {
	for range attempts {
		record, err := attempt(ctx, program, spec)
		if record != nil || err != nil {
			return record, err
		}
	}
	return nil, fmt.Errorf("the harness kept stalling for about %v and then going on", spec.HangCPU)
}

// attempt returns no record if a beat overtook the decision that the run hung.
func attempt(ctx context.Context, program Program, spec Spec) (*Record, error) {
	dir, err := os.MkdirTemp("", "gmplint-run-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	log := newLog(spec.Until)
	command := program.command(spec, dir)
	command.Output = log
	process, err := sandbox.Start(ctx, command)
	if err != nil {
		return nil, err
	}
	end, beats := watch(process, log, spec, program.timeout(spec))
	if end == Hung {
		log.quitting.Store(true)
		process.Quit()
		select {
		case <-log.next:
		case <-process.Done():
		case <-time.After(dumpTimeout):
		}
	}
	process.Kill()
	status, cpu, err := process.Wait()
	if err != nil {
		return nil, err
	}
	if end == Hung && log.beats.Load() != beats {
		return nil, nil
	}
	record := log.record(end, status, cpu)
	for frame := range record.Dump.Frames() {
		frame.File = Rebase(filepath.FromSlash(frame.File), program.copy, program.copied)
	}
	return record, program.check(record)
}

// watch waits for a reason to end the run, and returns it with the number of beats until then.
func watch(process *sandbox.Process, log *log, spec Spec, limit time.Duration) (Ending, int64) {
	timeout := time.After(limit)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()

	var (
		beats   int64
		beatCPU time.Duration
		beatAt  time.Time
	)
	for {
		select {
		case <-process.Done():
			return Exited, beats
		case <-log.stop:
			return Stopped, beats
		case <-timeout:
			return TimedOut, beats
		case <-poll.C:
		}
		if pid := log.announced.Swap(0); pid != 0 {
			process.Focus(int(pid))
			timeout, beatCPU = time.After(max(spec.Timeout, commandRunTimeout)), process.CPU()
		}
		if spec.HangCPU == 0 {
			continue
		}
		if latest := log.beats.Load(); latest != beats {
			beats, beatCPU, beatAt = latest, process.CPU(), time.Now()
		}
		// Many threads can use the whole budget before one time slice is over, hence the clock.
		if beats > 0 && process.CPU()-beatCPU >= spec.HangCPU && time.Since(beatAt) >= spec.HangCPU {
			return Hung, beats
		}
	}
}
