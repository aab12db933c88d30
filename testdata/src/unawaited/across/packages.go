package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"example.com/unawaited/lib/jobs"
	"example.org/pool"
	"golang.org/x/sync/errgroup"
)

func fired() {
	jobs.Fire(func() { fmt.Println("a") }) // want "goroutine started by jobs.Fire"
}

func firedWithItsOwnSignal() {
	done := make(chan bool)
	jobs.Fire(func() {
		defer close(done)
		fmt.Println("a")
	})
	<-done
}

func firedWithNoWork() { jobs.Fire(func() {}) }

func helperJoins() { jobs.Each(os.Args, jobs.Save) }

func workInAnotherPackage() {
	go jobs.Save("a") // want "goroutine running jobs.Save"
}

func failsInAnotherPackage() {
	go jobs.Save("a")
	jobs.Die("no")
}

func futureDropped() {
	jobs.Async(func() error { return os.Remove("a") }) // want "nothing waits for it"
}

func futureRead() {
	fmt.Println(jobs.Async(func() error { return os.Remove("a") }).Get())
}

func journalStopped() {
	j := jobs.NewJournal() // want "goroutine started by jobs.NewJournal"
	defer j.Stop()
	j.Append("a")
}

func journalClosed() {
	j := jobs.NewJournal()
	defer j.Close()
	j.Append("a")
}

func errgroupNotWaited() {
	var g errgroup.Group
	g.Go(func() error { return os.Remove("a") }) // want "goroutine started by g.Go"
}

func errgroupWithContextNotWaited() {
	g, _ := errgroup.WithContext(context.Background())
	g.SetLimit(2)
	for name := range slices.Values(os.Args) {
		g.Go(func() error { return os.Remove(name) }) // want "goroutine started by g.Go"
	}
}

func errgroupWaited() {
	g, _ := errgroup.WithContext(context.Background())
	g.SetLimit(2)
	for _, name := range os.Args {
		g.Go(func() error { return os.Remove(name) })
		g.TryGo(func() error { return os.Remove(name) })
	}
	if err := g.Wait(); err != nil {
		panic(err)
	}
}

func poolStopped() {
	p := pool.New(2) // want "goroutine started by pool.New"
	p.Submit(func() { fmt.Println("a") })
	p.Stop()
}

func poolDrained() {
	p := pool.New(2)
	p.Submit(func() { fmt.Println("a") })
	p.Drain()
}

func dependencyOnItsOwn() { pool.Phone() }
