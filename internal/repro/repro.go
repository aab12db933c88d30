// Package repro proves findings by running the flagged code.
//
// For each site it picks the experiment of the site's check, which builds
// harnesses (package lab) that call their way to the site (package reach) and
// runs them (package trial) where they can do no harm (package sandbox).
//
// # Writing an experiment
//
// An experiment is a function in the table of kinds.go. It gets a [lab.Subject], which is the site
// with its typed package, and returns a [lab.Result]. Its context ends with the site's budget.
// Most are a [study.Study], which builds a harness for each host and tries its entries in turn:
//
//   - Probe is an embedded package "probe" that runs inside the harness. It has func Drive(entry func()),
//     prints events as "gmplint: NAME DETAIL", and may import lab/stacks.
//   - Instrument places calls of the probe, which edited files know as gmplint, with an [edit.Editor].
//     A [steer.Course] adds the timeouts, contexts and failures that lead down a finding's path.
//   - Try runs one entry with [study.Attempt.Run], under a [trial.Spec] whose Hazard or Symptom says
//     what failing is. It returns nil if the site was not reached.
//
// A confirmed result has an Experiment and a Control, each a [lab.Replay], which -o saves, and a
// [lab.Regression] if a plain test can show the hazard. A refuted one needs every visit to have been
// watched, and sets Untaken if the run may have missed a finding's path.
// The rest is done for all: a hazard in made-up state, a missed path and a used-up budget make a
// verdict inconclusive, and the report says what was tried.
package repro

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
)

// Config says how to prove sites.
type Config struct {
	lab.Config
	Keep    string        // the folder to save harnesses in, if any
	Timeout time.Duration // for each site, beyond its first build; zero for no limit
}

// A Proof is a site and what running it showed.
type Proof struct {
	Site site.Site
	*lab.Result
	Saved *Saved // nil unless a harness was kept
}

// Prove runs the experiments on several sites at a time, and reports the proofs one at a time, as they come.
// Whatever keeps one experiment from running makes its verdict inconclusive, and is not an error.
func Prove(ctx context.Context, cfg Config, sites []site.Site, report func(Proof)) (err error) {
	if len(sites) == 0 {
		return nil
	}
	folders, err := keepFolders(cfg.Keep, sites)
	if err != nil {
		return err
	}
	bench, err := lab.New(ctx, cfg.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bench.Close()) }()

	var (
		reporting sync.Mutex
		workers   errgroup.Group
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	if cfg.Command != nil {
		workers.SetLimit(1) // two runs of the user's command would share its files and ports
	}
	for i, s := range sites {
		workers.Go(func() error {
			proof, err := prove(ctx, bench, s, folders[i], cfg.Timeout)
			reporting.Lock()
			defer reporting.Unlock()
			if ctx.Err() == nil {
				report(proof)
			}
			return err
		})
	}
	return errors.Join(workers.Wait(), ctx.Err())
}

// prove runs one experiment, and saves it in folder unless that is empty. Only saving can fail.
func prove(ctx context.Context, bench *lab.Lab, s site.Site, folder string, budget time.Duration) (Proof, error) {
	run := kinds[s.Check]
	if run == nil {
		return Proof{Site: s, Result: lab.Unsure("no experiment fits this line")}, nil
	}
	subject, err := bench.Subject(ctx, s)
	if err != nil {
		return Proof{Site: s, Result: lab.Unsure("%v", err)}, nil
	}
	defer subject.Close()

	proof := Proof{Site: s, Result: run.within(ctx, subject, budget)}
	if proof.Verdict == lab.Refuted && !subject.Settles(proof.Result) {
		proof.Verdict = lab.Inconclusive
		proof.Reason += "; but that need not be the finding's path, since " + proof.Untaken
	}
	if proof.Verdict == lab.Inconclusive {
		proof.Sections = append(proof.Sections, advice(subject)...)
	}
	if folder != "" && proof.Experiment != nil {
		ctx, cancel := subject.WithBudget(ctx, budget)
		defer cancel()
		proof.Saved, err = save(ctx, folder, subject, proof)
	}
	return proof, err
}

// A kind is the experiment for the sites of one check. Its error is the reason for an inconclusive verdict.
type kind func(context.Context, *lab.Subject) (*lab.Result, error)

// within runs an experiment on a budget, and keeps a fault in it from costing the verdicts of the others.
func (run kind) within(ctx context.Context, subject *lab.Subject, budget time.Duration) (result *lab.Result) {
	ctx, cancel := subject.WithBudget(ctx, budget)
	defer cancel()
	defer func() {
		if fault := recover(); fault != nil {
			result = lab.Unsure("internal error in the experiment: %v", fault)
		}
	}()
	result, err := run(ctx, subject)
	switch {
	case err == nil && result.Verdict == lab.Confirmed:
	case errors.Is(context.Cause(ctx), lab.ErrTimeUp):
		return lab.Unsure("no verdict came within %v of the first build; -timeout allows more", budget)
	case err != nil:
		return lab.Unsure("%v", err)
	}
	return result
}
