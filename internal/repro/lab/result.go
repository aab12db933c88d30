package lab

import (
	"fmt"
	"slices"
	"time"

	"gmplint.example/gmplint/analyzers/site"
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

	Regression *Regression // a test for a confirmed finding, which -o tries out and saves

	// Untaken says why the runs may have missed the path that a finding names, as a clause.
	// A refutation of a finding stands only if it is empty. See Source.Fork.
	Untaken string
}

// Through says which entry a result came from. A hazard in a state that gmplint made up is no proof.
func (r *Result) Through(entry Entry) *Result {
	r.Reached = entry.Description
	if r.Verdict == Confirmed && entry.MadeUp != "" {
		r.Verdict, r.Regression = Inconclusive, nil
		r.Reason = fmt.Sprintf("the hazard showed, but only in a state that gmplint made up (%s)", entry.MadeUp)
	}
	return r
}

// Showed reports whether the hazard showed in some run, whatever the verdict.
func (r *Result) Showed() bool {
	return r.Verdict != Refuted && slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Failed })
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

// An Attempt is an entry that gave no verdict.
type Attempt struct {
	Host    Host
	Entry   Entry
	Reached bool
	Outcome string // a predicate, such as "exited with status 2"
}

// Tried notes an attempt. If the site ends without a verdict, the report lists them and says what would settle it.
func (s *Subject) Tried(host Host, entry int, reached bool, outcome string) {
	s.Attempts = append(s.Attempts, Attempt{host, host.Entries[entry], reached, outcome})
}

// Settles reports whether a result is a refutation that will stand.
func (s *Subject) Settles(r *Result) bool {
	return r.Verdict == Refuted && (r.Untaken == "" || s.Site.Verdict != site.Hazard)
}
