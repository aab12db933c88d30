// Package site defines what every gmplint analyzer returns: a record of each
// loop or goroutine start that it judged. Diagnostics, explanations, baselines
// and repro harnesses all derive from sites, which survive JSON and gob.
package site

// A Result is the result of one analyzer on one package.
type Result struct {
	Sites    []Site
	Problems []Problem
}

// A Verdict is what a check concluded about a site.
type Verdict string

const (
	Hazard  Verdict = "hazard"
	Safe    Verdict = "safe"
	Unknown Verdict = "unknown" // the code could not be followed, so the check is silent

	// BadDirective is for a site that is no code but a //lint: comment, which
	// lacks a reason or matches nothing.
	BadDirective Verdict = "directive"
)

// A Suppression is what keeps a site from being shown.
type Suppression string

const (
	LintDirective Suppression = "a //lint: directive"
	NolintComment Suppression = "a //nolint comment"
	GeneratedFile Suppression = "the mark of a generated file"
	ConfigFile    Suppression = "the config file"
	Baseline      Suppression = "the baseline"
)

// A Site is one loop, goroutine start or Lock, as one check sees it.
type Site struct {
	Check   string
	Verdict Verdict

	Ignored   bool // a suppression covers it
	IgnoredBy Suppression

	At   Span // where a finding is shown
	Stmt Span // the loop, or the statement or call that starts the goroutine

	Package string // import path
	Func    string // the enclosing declaration: "f", "T.m", or a variable's name
	Subject string // the user's construct; stable while code moves, for baselines

	Message string   // one lower-case clause, without the check's name
	Reasons []Reason // the evidence, in reading order
	Remedy  string
	Fix     *Fix

	// What a harness needs; a check sets the one that describes its sites.
	Loop    *Loop    `json:",omitempty"`
	Capture *Capture `json:",omitempty"`
	Start   *Start   `json:",omitempty"`
	Threads *Threads `json:",omitempty"`
	Stall   *Stall   `json:",omitempty"`
	Lock    *Lock    `json:",omitempty"`
	Leak    *Leak    `json:",omitempty"`
	Race    *Race    `json:",omitempty"`
}

// IsFinding reports whether the site is shown to the user as a fault.
func (s *Site) IsFinding() bool {
	return (s.Verdict == Hazard || s.Verdict == BadDirective) && !s.Ignored
}

// UserFile returns the file that decides which settings apply to the site.
func (s *Site) UserFile() string { return s.At.UserFile() }

// A Reason is one step of the argument for a verdict. At may be empty.
type Reason struct {
	At   Span
	Text string
}

// A Fix is a change that is safe to apply unread.
type Fix struct {
	Message string
	Edits   []Edit
}

// An Edit replaces the text of a span, which may be empty.
type Edit struct {
	At      Span
	NewText string
}

// A Problem is work that could not be done. At may be empty.
type Problem struct {
	At      Span
	Message string
}
