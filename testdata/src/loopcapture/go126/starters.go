//go:build go1.21

package go126

import (
	"sync"

	"example.org/await"
	"golang.org/x/sync/errgroup"

	"example.com/go126/task"
)

func groups(xs []int) {
	var wg sync.WaitGroup
	var g errgroup.Group
	for _, x := range xs {
		wg.Go(func() { use(x) })                     // want `loop variable x`
		g.Go(func() error { use(x); return nil })    // want `loop variable x`
		g.TryGo(func() error { use(x); return nil }) // want `loop variable x`
	}
	for _, x := range xs {
		var round errgroup.Group
		round.Go(func() error { use(x); return nil })
		if round.Wait() != nil {
			return
		}
	}
}

func helpers(xs []int) {
	for _, x := range xs {
		task.Background("", func() { use(x) }) // want `loop variable x`
		task.Print(&x)                         // want `reference to loop variable x`
	}
	for _, x := range xs {
		task.Timed(func() { use(x) })
		task.Go(func() { use(x) })
	}
}

func pools(xs []int) {
	pool := task.NewPool(4)
	for _, x := range xs {
		pool.Submit(func() { use(x) }) // want `loop variable x`
	}
	for _, x := range xs {
		pool.Submit(func() { use(x) })
		pool.Drain()
	}
	jobs := make(chan func())
	go func() {
		for job := range jobs {
			job()
		}
	}()
	for _, x := range xs {
		jobs <- func() { use(x) } // want `loop variable x`
	}
}

type executor interface{ Go(func()) }

func unresolved(e executor, xs []int) {
	for _, x := range xs {
		e.Go(func() { use(x) })
	}
}

func deadlines(xs []int) {
	for _, x := range xs {
		await.Within(1, func() bool { return x > 0 })
		await.Later(func() bool { return x > 0 }) // want `loop variable x`
	}
}

type strictness struct{ on bool }

func (s *strictness) Strict() bool { return s.on }

// Another module's Unmarshal is only a name.
func decodesOutOfSight(lines [][]byte) {
	var number int
	option := new(strictness)
	for _, line := range lines {
		await.Unmarshal(line, &number, option)
		go func() {
			use(option.on)
			use(number)
		}()
	}
}
