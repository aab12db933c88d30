package spin

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/trial"
)

const (
	maxFrames  = 8
	maxWaiting = 6
)

func (e *experiment) row(signals preemption, record *trial.Record) lab.Row {
	row := lab.Row{Name: "async preemption off", Outcome: describeEnd(record), Failed: record.End == trial.Hung && !inScheduler(record), CPU: record.CPU}
	if e.isWasm() {
		row.Name = "as written"
	} else if signals {
		row.Name = "async preemption on"
	}
	return row
}

func (e *experiment) controlRow(control outcome, passed bool) lab.Row {
	var changes []string
	if len(e.loop.directives) > 0 {
		changes = append(changes, "no directive")
	}
	if slices.Contains(control.replay.Spec.Env, "GMPLINT_CONTROL=unpin") && passed {
		changes = append(changes, "no pin")
	}
	if !e.loop.isCall() {
		changes = append(changes, "a yield")
	}
	row := lab.Row{Name: "control: " + strings.Join(changes, ", "), Outcome: describeEnd(control.Record), Failed: !passed, CPU: control.CPU}
	if passed && control.End == trial.Stopped && control.Count(enough) == 0 {
		row.Outcome = "other goroutines ran"
	}
	return row
}

func describeEnd(record *trial.Record) string {
	switch {
	case inScheduler(record):
		return "kept switching goroutines"
	case record.End == trial.Hung:
		return "hung"
	case record.End == trial.TimedOut:
		return "timed out"
	case record.End == trial.Stopped:
		return "other goroutines ran, and the GC finished"
	case record.Count(panicked) > 0:
		return "ended in a panic"
	case record.Status != 0:
		return fmt.Sprintf("ended with status %d", record.Status)
	}
	return "ran to its end"
}

// describeMiss says what an entry did in place of reaching the loop.
func describeMiss(record *trial.Record) string {
	if fault, ok := record.Last(panicked); ok {
		return "panicked: " + fault.Detail
	}
	switch {
	case record.End == trial.Hung:
		return "hung in " + stuckAt(record)
	case record.End != trial.Exited:
		return "did not get there in time"
	case record.Status != 0:
		return fmt.Sprintf("exited with status %d: %s", record.Status, record.Complaint())
	}
	return "ended without it"
}

func describePanic(record *trial.Record) string {
	if fault, ok := record.Last(panicked); ok {
		return " (the first try panicked: " + fault.Detail + ")"
	}
	return ""
}

// stuckAt names the place where a run hung.
func stuckAt(record *trial.Record) string {
	if inScheduler(record) {
		return "the scheduler, between goroutines that park"
	}
	for _, g := range record.Dump.Running() {
		if frames := userFrames(g); len(frames) > 0 {
			return fmt.Sprintf("%s at %s:%d", lab.ShortName(frames[0].Func), frames[0].File, frames[0].Line)
		}
	}
	return "an unknown place"
}

func userFrames(g *trial.Goroutine) []trial.Frame {
	return slices.DeleteFunc(slices.Clone(g.Stack), func(f trial.Frame) bool {
		return lab.IsHarness(f) || f.Func == "runtime.goexit" || f.Func == "runtime.main"
	})
}

// evidence returns the stuck goroutine's stack and the picture of the scheduler, if the run gave them.
func (e *experiment) evidence(record *trial.Record) []lab.Section {
	stuck := e.loop.stuckIn(record)
	if stuck == nil {
		return nil
	}
	frames := userFrames(stuck)
	inLoop := slices.IndexFunc(frames, e.loop.holds)
	var stack []string
	for i, frame := range frames[:min(len(frames), max(maxFrames, inLoop+1))] {
		mark := " "
		if i == inLoop {
			mark = ">"
		}
		stack = append(stack, fmt.Sprintf("%s %s\t%s:%d", mark, lab.ShortName(frame.Func), frame.File, frame.Line))
	}
	return []lab.Section{
		{Title: fmt.Sprintf("goroutine %d is stuck", stuck.ID), Lines: align(stack)},
		{Title: "the scheduler at the hang", Lines: align(e.picture(record.Dump))},
	}
}

// picture draws which goroutine holds each P on which thread, and which others are kept from running.
func (e *experiment) picture(dump *trial.Dump) []string {
	var lines []string
	for _, p := range dump.Processors {
		if p.Running == nil {
			lines = append(lines, fmt.Sprintf("P%d\t\tidle\t", p.ID))
		} else {
			lines = append(lines, fmt.Sprintf("P%d on thread M%s ==>\tG%d\trunning\t%s", p.ID, p.Thread, p.Running.ID, e.label(p.Running)))
		}
	}
	for _, group := range []struct {
		title, state string
		has          func(*trial.Goroutine) bool
	}{
		{"waiting for a P", "runnable", func(g *trial.Goroutine) bool { return g.Runnable }},
		{"waiting for a timer", "asleep", func(g *trial.Goroutine) bool { return g.Waiting == "sleep" }},
		{"waiting for others", "", func(g *trial.Goroutine) bool { return g.Waiting != "" && g.Waiting != "sleep" }},
	} {
		members := slices.DeleteFunc(slices.Clone(dump.Goroutines), func(g *trial.Goroutine) bool { return !group.has(g) || e.label(g) == "" })
		title := group.title
		for _, g := range members[:min(len(members), maxWaiting)] {
			state := group.state
			if state == "" {
				state = g.Waiting
			}
			lines = append(lines, fmt.Sprintf("%s\tG%d\t%s\t%s", title, g.ID, state, e.label(g)))
			title = ""
		}
		if more := len(members) - maxWaiting; more > 0 {
			lines = append(lines, fmt.Sprintf("\t\t\tand %d more", more))
		}
	}
	if dump.GCWaiting {
		lines = append(lines, "the GC is waiting for every P to stop")
	}
	return lines
}

// label names a goroutine by the innermost of the user's frames. It is empty for the runtime's and the test runner's.
func (e *experiment) label(g *trial.Goroutine) string {
	frames := userFrames(g)
	for _, frame := range frames {
		if !strings.HasPrefix(frame.File, e.Toolchain.GOROOT) || e.loop.holds(frame) {
			return fmt.Sprintf("%s at %s:%d", lab.ShortName(frame.Func), frame.File, frame.Line)
		}
	}
	if slices.ContainsFunc(g.Stack, func(f trial.Frame) bool { return strings.HasSuffix(f.Func, "/drive.witness") }) {
		return "gmplint's witness, which asks to run every 2 ms"
	}
	if len(frames) == 0 || strings.HasPrefix(frames[len(frames)-1].Func, "runtime.") {
		return ""
	}
	return lab.ShortName(frames[len(frames)-1].Func)
}

// align turns the tabs in lines into columns.
func align(lines []string) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, strings.Join(lines, "\n"))
	table.Flush()
	return strings.Split(text.String(), "\n")
}
