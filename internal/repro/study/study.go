// Package study conducts the search that most experiments share: build a harness
// for each host that may reach the site, and try its entries until one confirms.
package study

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"

	"gmplint.example/gmplint/internal/repro/edit"
	"gmplint.example/gmplint/internal/repro/lab"
	"gmplint.example/gmplint/internal/repro/reach"
	"gmplint.example/gmplint/internal/repro/sandbox"
	"gmplint.example/gmplint/internal/repro/trial"
)

// A Study is one experiment on one site.
type Study struct {
	Subject *lab.Subject
	Options reach.Options
	Probe   fs.FS // see lab.Harness.AddProbe

	Race, Leaks bool // see lab.Harness

	Instrument func(context.Context, edit.Editor, lab.Host) error
	Try        func(context.Context, *Attempt) (*lab.Result, error) // nil if the site was not reached
}

// An Attempt is one entry of a built harness.
type Attempt struct {
	Host   lab.Host
	Entry  int
	Binary *lab.Binary // Try may put a control's in its place

	subject *lab.Subject
	latest  *trial.Record
}

// Run runs the binary. The spec's Entry must be the attempt's.
func (a *Attempt) Run(ctx context.Context, spec trial.Spec) (*trial.Record, error) {
	record, err := a.Binary.Run(ctx, spec)
	if err == nil {
		a.latest = record
	}
	return record, err
}

// RaceTest returns the regression test that runs the entry, and fails if the race detector names the site's file.
func (a *Attempt) RaceTest(claim string) *lab.Regression {
	return &lab.Regression{
		Host: a.Host, Entry: a.Entry, Topic: "Race", Race: true,
		Claim: claim, Failure: "the race detector reported a race",
		Body: `done := make(chan struct{})
		go func() { defer close(done); run() }()
		select {
		case <-done:
			time.Sleep(200 * time.Millisecond) // for the goroutines that it left behind
		case <-time.After(5 * time.Second):
		}`,
		Symptom: `(?s)DATA RACE.*/` + regexp.QuoteMeta(filepath.Base(a.subject.Site.At.File)) + `:`,
	}
}

// maxTimeouts is the number of runs that may time out before no more entries are tried.
const maxTimeouts = 2

// rank orders the results that do not end the search.
func rank(r *lab.Result) int {
	switch {
	case r == nil:
		return 0
	case r.Showed():
		return 3
	case r.Verdict == lab.Refuted:
		return 2
	}
	return 1
}

// Conduct tries the entries until one confirms. A refutation by the user's own callers
// ends the search after their host, unless a finding's path is still to be taken.
func (s *Study) Conduct(ctx context.Context) (*lab.Result, error) {
	var (
		best     *lab.Result
		failure  error
		timeouts int
		settled  bool
	)
	for host := range reach.Hosts(ctx, s.Subject, s.Options) {
		binary, err := s.Build(ctx, host)
		if err != nil {
			if s.Subject.Tried(host, 0, false, "was not run: "+err.Error()); failure == nil {
				failure = err
			}
			continue
		}
		for i, entry := range host.Entries {
			if !binary.Has(i) || entry.Fallback && best != nil || settled && !entry.Real || timeouts >= maxTimeouts {
				continue
			}
			a := &Attempt{Host: host, Entry: i, Binary: binary, subject: s.Subject}
			result, err := s.Try(ctx, a)
			if errors.Is(err, sandbox.ErrMemory) {
				s.Subject.Tried(host, i, false, "used too much memory")
				continue
			} else if err != nil {
				return nil, err
			}
			if a.latest.End == trial.TimedOut {
				timeouts++
			}
			if result == nil {
				if s.Subject.Tried(host, i, false, a.latest.Ending()); !errors.Is(failure, errUnreached) {
					failure = fmt.Errorf("%w: %s %s", errUnreached, entry.Description, a.latest.Ending())
				}
				continue
			}
			if result.Through(entry).Verdict == lab.Confirmed {
				return result, nil
			}
			s.Subject.Tried(host, i, true, result.Reason)
			settled = settled || entry.Real && s.Subject.Settles(result)
			if rank(result) > rank(best) {
				best = result
			}
		}
		if settled || timeouts >= maxTimeouts {
			break
		}
	}
	switch {
	case best != nil:
		return best, ctx.Err()
	case failure != nil:
		return nil, failure
	case s.Options.MainOnly:
		return lab.Unsure("no main function leads to the site"), nil
	}
	return lab.Unsure("no way to call the code around the site was found"), nil
}

var errUnreached = errors.New("the site was not reached")

// Build builds a host's harness. A control that needs other edits is the Build of another study.
func (s *Study) Build(ctx context.Context, host lab.Host) (*lab.Binary, error) {
	harness := s.Subject.NewHarness(host)
	harness.Race, harness.Leaks = s.Race, s.Leaks
	harness.AddProbe(s.Probe)
	if err := s.Instrument(ctx, edit.Editor{Harness: harness, Source: s.Subject.Source}, host); err != nil {
		return nil, err
	}
	return harness.Build(ctx)
}
