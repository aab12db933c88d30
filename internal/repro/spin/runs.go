package spin

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

// The events of packages probe and drive.
const (
	entered  = "entered"  // the loop, for the first time or a power of two of times
	passes   = "passes"   // a new longest stay in the loop, at each power of two
	shared   = "shared"   // the witness ran again and again during one stay
	switched = "switched" // the loop lost the only P in the middle of a stay
	yielded  = "yielded"  // the control came back from its first yield
	detoured = "detoured" // another loop used the yield that it was given
	panicked = "panicked" // the entry
	enough   = "enough"   // the run is over, and did not hang
)

// How much CPU time without a beat makes a hang. The runtime ends a time slice after 10 to 20 ms.
const (
	waitBudget     = 100 * time.Millisecond
	wasmBudget     = 500 * time.Millisecond // the engine compiles in the background
	progressBudget = 3 * time.Second        // for a loop that may yet end by itself
)

// A pace says how long a run lasts: until the loop is reached, after that, and after the entry has returned.
type pace struct {
	patience, watch, linger time.Duration
	stress                  bool // repeat the entry on two Ps, with the GC always at work
}

func paceOf(entry lab.Entry, first bool) pace {
	switch {
	case entry.Main:
		return pace{patience: 2 * time.Second, watch: 500 * time.Millisecond, linger: 20 * time.Millisecond}
	case entry.Real || first:
		return pace{patience: time.Second, watch: 500 * time.Millisecond, linger: 300 * time.Millisecond}
	}
	return pace{patience: 100 * time.Millisecond, watch: 30 * time.Millisecond, linger: 30 * time.Millisecond}
}

// preemption says whether the runtime may preempt with signals.
type preemption bool

const signalsOff, signalsOn preemption = false, true

// spec returns a run of one entry, which has one P unless it is under stress.
func (e *experiment) spec(entry int, p pace, signals preemption, env ...string) trial.Spec {
	godebug := "asyncpreemptoff=1"
	if signals {
		godebug = "asyncpreemptoff=0"
	}
	if p.stress {
		env = append(env, "GOMAXPROCS=2", "GMPLINT_STRESS=1")
	} else {
		env = append(env, "GOMAXPROCS=1")
	}
	env = append(env, "GMPLINT_PATIENCE="+p.patience.String(), "GMPLINT_WATCH="+p.watch.String(), "GMPLINT_LINGER="+p.linger.String())
	return trial.Spec{Entry: entry, Env: append(env, trial.DumpEnv(godebug)...), Until: []string{enough}, HangCPU: e.budget(), Timeout: time.Minute}
}

// scoutSpec returns a run of the scout that answers the experiment's question.
func (e *experiment) scoutSpec(entry int, p pace, env ...string) trial.Spec {
	env = append(env, fmt.Sprintf("GMPLINT_LOOP=%d %d %s", e.loop.first, e.loop.last, filepath.Base(e.loop.file)))
	if e.question != burns {
		return e.spec(entry, p, signalsOff, env...)
	}
	p.watch, p.linger = max(p.watch, meterTime), max(p.linger, meterTime)
	if e.loop.callee != nil {
		env = append(env, "GMPLINT_CALL=1")
	}
	// Under a loop that allocates, the collector's switches would pass for those of other goroutines.
	spec := e.spec(entry, p, signalsOn, append(env, "GMPLINT_METER=1", "GOGC=off", "GOMEMLIMIT=512MiB")...)
	spec.Hazard = burning
	return spec
}

// meterTime is long enough for a reading of the meter when the process gets a tenth of a core.
const meterTime = 400 * time.Millisecond

// collect makes a run end with a garbage collection.
const collect = "GMPLINT_COLLECT=1"

func (e *experiment) budget() time.Duration {
	switch {
	case e.loop.Ending == site.EndsItself || e.loop.Ending == "":
		return progressBudget
	case e.isWasm():
		return wasmBudget
	}
	return waitBudget
}

func (e *experiment) isWasm() bool { return e.Toolchain.GOARCH == "wasm" }

// A sighting is what one entry did to the loop, as the probes saw it.
type sighting struct {
	*trial.Record
	entry int
	pace  pace

	reached bool
	rounds  int  // at least so many times in one stay, the loop failed to end
	spun    bool // the run hung while this loop went round
}

func (l *loop) sighting(record *trial.Record, entry int, p pace) sighting {
	s := sighting{Record: record, entry: entry, pace: p}
	latest, reached := record.Last(entered, passes)
	s.reached = reached
	if longest, ok := record.Last(passes); ok {
		s.rounds, _ = strconv.Atoi(longest.Detail)
		if !l.tested && s.rounds == 1 {
			s.rounds = 0
		}
	}
	// A loop inside the one that hangs is entered again and again, and one around it stops counting.
	const fewRounds, manyRounds, endlessRounds = 4, 1024, 1 << 20
	counting, recent := latest.Name == passes, latest.Beat == record.Beats
	switch {
	case record.End != trial.Hung || !reached:
	case !hasStack(record):
		s.spun = counting && recent && s.rounds >= manyRounds
	case l.Ending == site.EndsByOther && counting && recent && s.rounds >= endlessRounds:
		s.spun = true // the compiler can give an instruction of the loop a line just outside it
	default:
		// With more than one P, the beats go on until the GC starts.
		s.spun = l.stuckIn(record) != nil && (l.isCall() || counting && (recent && s.rounds >= fewRounds || s.rounds >= manyRounds))
	}
	return s
}

// hasStack reports whether a hung run said where it was. One under wasm, or that handles SIGQUIT, does not.
func hasStack(record *trial.Record) bool {
	return inScheduler(record) || slices.ContainsFunc(record.Dump.Running(), func(g *trial.Goroutine) bool { return len(g.Stack) > 0 })
}

// inScheduler reports whether no goroutine had a P when a run was stopped. The witness also
// falls silent beside one that is woken as soon as it parks, and so is always next in line.
func inScheduler(record *trial.Record) bool {
	return record.Dump != nil && !slices.ContainsFunc(record.Dump.Running(), func(g *trial.Goroutine) bool { return !isParking(g) })
}

func isParking(g *trial.Goroutine) bool {
	return slices.ContainsFunc(g.Stack, func(f trial.Frame) bool { return f.Func == "time.Sleep" || f.Func == "runtime.gopark" })
}

// blind returns the pace of a run without probes, which cannot tell when it
// reaches the loop: all the time that the probed run could have had if a hang
// is expected, and otherwise a good deal more than it took to get there.
func (s sighting) blind(expectHang bool) pace {
	p := s.pace
	p.patience += 3 * p.watch
	if !expectHang {
		latest, _ := s.Last(passes, entered)
		p.patience = min(p.patience, 50*time.Millisecond+time.Duration(latest.Beat)*5*time.Millisecond)
	}
	return p
}
