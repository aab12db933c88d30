//go:build go1.21

package drive

import (
	"os"
	"runtime"
	"runtime/metrics"
	"time"

	"gmplint.example/gmplint/internal/repro/spin/probe"
)

const (
	// A stay in the loop is judged once it has used burnCPU, or lasted idleBeats without doing so.
	burnCPU   = 30 * time.Millisecond
	idleBeats = 20

	// Per beat, a loop that never lets go makes many more passes, and many fewer switches, than these.
	fewPasses, manySwitches = 50, 40

	// Beats that are further apart have waited for the end of a time slice.
	promptBeat = 4 * pulse
)

// inCallee says that the passes are counted in a callee, where another call may be making them.
var inCallee = os.Getenv("GMPLINT_CALL") != ""

// A meter measures what one stay in the loop costs. It counts beats and not
// the time on the clock, so that it reads the same on a busy machine.
type meter struct {
	since           time.Time
	cpu             time.Duration
	entries, passes uint
	switches        uint64
	beats           int

	// A loop that yields gets on between every two beats, and keeps none waiting.
	used   time.Duration // by the last beat
	done   uint
	uneven bool
}

// beat reports whether the run has shown what it is for. After a harmless stay, a later one may still burn.
func (m *meter) beat() bool {
	if probe.Entries != m.entries || m.since.IsZero() {
		*m = meter{since: time.Now(), cpu: cpuTime(), entries: probe.Entries, passes: probe.Passes, switches: switches()}
		return false
	}
	m.beats++
	cpu, passes := cpuTime()-m.cpu, probe.Passes-m.passes
	m.uneven = m.uneven || cpu-m.used >= promptBeat || passes == m.done
	m.used, m.done = cpu, passes
	often := switches()-m.switches > uint64(manySwitches*m.beats)
	var event string
	switch {
	case cpu >= burnCPU && often && !m.uneven:
		event = "yielding"
	case cpu >= burnCPU && !often && passes > uint(fewPasses*m.beats) && (!inCallee || someoneInLoop()):
		event = "burning"
	case cpu >= burnCPU:
		event = "crowded" // something else is using the CPU
	case m.beats%idleBeats == 0 && cpu < time.Duration(m.beats)*pulse/8 && someoneInLoop():
		event = "idle"
	default:
		return false
	}
	println("gmplint:", event, int64(cpu), int64(time.Since(m.since)), passes)
	if runtime.NumGoroutine() > ownGoroutines {
		println("gmplint: company")
	}
	m.since = time.Time{}
	return event == "burning" || probe.Sleep != nil
}

// switches estimates how often a goroutine has been scheduled, from the runtime's sample of one in eight.
func switches() (count uint64) {
	sample := []metrics.Sample{{Name: "/sched/latencies:seconds"}}
	metrics.Read(sample)
	for _, n := range sample[0].Value.Float64Histogram().Counts {
		count += 8 * n
	}
	return count
}
