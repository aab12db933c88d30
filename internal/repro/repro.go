// Package repro proves findings by running the flagged code.
//
// For each site it picks the experiment of the site's check, which builds
// harnesses (package lab) that call their way to the site (package reach) and
// runs them (package trial) where they can do no harm (package sandbox).
package repro

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"gmplint.example/gmplint/analyzers/site"
	"gmplint.example/gmplint/internal/repro/lab"
)

// Config says how to prove sites.
type Config struct {
	lab.Config
	Keep string // the folder to save harnesses in, if any
}

// A Proof is a site and what running it showed.
type Proof struct {
	Site site.Site
	*lab.Result
	Saved *Saved // nil unless a harness was kept
}

// Prove runs the experiments on several sites at a time, and reports each proof in the sites' order.
// Whatever keeps one experiment from running makes its verdict inconclusive, and is not an error.
func Prove(ctx context.Context, cfg Config, sites []site.Site, report func(Proof)) error {
	if len(sites) == 0 {
		return nil
	}
	bench, err := lab.New(ctx, cfg.Config)
	if err != nil {
		return err
	}
	folders, err := keepFolders(cfg.Keep, sites)
	if err != nil {
		return err
	}

	proofs := make([]chan Proof, len(sites))
	for i := range proofs {
		proofs[i] = make(chan Proof, 1)
	}
	var reporter, workers errgroup.Group
	reporter.Go(func() error {
		for _, next := range proofs {
			if proof := <-next; ctx.Err() == nil {
				report(proof)
			}
		}
		return ctx.Err()
	})
	workers.SetLimit(runtime.GOMAXPROCS(0))
	if cfg.Command != nil {
		workers.SetLimit(1) // two runs of the user's command would share its files and ports
	}
	for i, s := range sites {
		workers.Go(func() error {
			proof, err := prove(ctx, bench, s, folders[i])
			proofs[i] <- proof
			return err
		})
	}
	return errors.Join(workers.Wait(), reporter.Wait())
}

// prove runs one experiment, and saves it in folder unless that is empty. Only saving can fail.
func prove(ctx context.Context, bench *lab.Lab, s site.Site, folder string) (Proof, error) {
	run := kinds[s.Check]
	if run == nil {
		return Proof{Site: s, Result: lab.Unsure("no experiment fits this line")}, nil
	}
	subject, err := bench.Subject(ctx, s)
	if err != nil {
		return Proof{Site: s, Result: lab.Unsure("%v", err)}, nil
	}
	defer subject.Close()

	proof := Proof{Site: s, Result: run.on(ctx, subject)}
	if bench.Command != nil {
		proof.Regression = nil // a test cannot stand for a command
	}
	if folder != "" && proof.Experiment != nil {
		proof.Saved, err = save(ctx, folder, proof)
	}
	return proof, err
}

// A kind is the experiment for the sites of one check. Its error is the reason for an inconclusive verdict.
type kind func(context.Context, *lab.Subject) (*lab.Result, error)

// on keeps a fault in one experiment from costing the verdicts of the others.
func (run kind) on(ctx context.Context, subject *lab.Subject) (result *lab.Result) {
	defer func() {
		if fault := recover(); fault != nil {
			result = lab.Unsure("internal error in the experiment: %v", fault)
		}
	}()
	result, err := run(ctx, subject)
	if err != nil {
		return lab.Unsure("%v", err)
	}
	return result
}
