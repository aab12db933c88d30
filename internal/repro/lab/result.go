package lab

import (
	"fmt"
	"time"

	"gmplint.example/gmplint/internal/repro/trial"
)

// A Verdict is what the runs showed.
type Verdict string

const (
	Confirmed    Verdict = "confirmed"    // the experiment failed at the site, and the control passed
	Refuted      Verdict = "refuted"      // the site was reached, and the hazard did not show
	Inconclusive Verdict = "inconclusive" // anything else
)

// A Result is the outcome of the experiment on one site.
type Result struct {
	Verdict Verdict
	Reason  string // one lower-case clause
	Reached string // the Description of the entry that led to the site

	Rows     []Row
	Sections []Section

	Experiment, Control *Replay // what -o saves; either may be nil

	// Regression is a test file for the host's folder that fails while the hazard
	// shows. Only an experiment that edits none of the user's files can offer one.
	Regression *Regression
}

// Unsure returns an inconclusive result.
func Unsure(format string, args ...any) *Result {
	return &Result{Verdict: Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

// A Row is one run, in the report's table.
type Row struct {
	Name, Outcome string
	Failed        bool
	CPU           time.Duration
}

// A Section is a titled block of evidence. The report shortens absolute paths in its lines.
type Section struct {
	Title string
	Lines []string
}

// A Replay is a run that can be saved.
type Replay struct {
	Harness *Harness
	Spec    trial.Spec
}

// A Regression is a self-contained test file.
type Regression struct {
	Name string // of the file, ending in _test.go
	Dir  string // that it belongs in
	Text []byte
}
