package spin

import (
	"fmt"

	"gmplint.example/gmplint/internal/repro/lab"
)

// hangTest returns a confirmed hang as a test that needs nothing of gmplint.
func (b *bench) hangTest(seen sighting) *lab.Regression {
	lasts := 4 * seen.blind(false).patience
	test := &lab.Regression{
		Host: b.host, Entry: seen.entry, Topic: "Preempt",
		Claim:   fmt.Sprintf("A loop in %s must let other goroutines run on one P.", b.Site.Func),
		Failure: "the loop kept the only P from every other goroutine",
		Body:    fmt.Sprintf("go run()\ntime.Sleep(%d * time.Millisecond)\nruntime.GC()", lasts.Milliseconds()),
		Imports: []string{"runtime"}, Env: []string{"GOMAXPROCS=1"}, Lasts: lasts,
	}
	if b.question != hangsAlways {
		test.Env = append(test.Env, "GODEBUG=asyncpreemptoff=1")
	}
	return test
}

// burnTest returns a confirmed busy wait as a test. On one P, the test's own goroutine runs
// only when the loop's has blocked, which shows in its state, or has used up its time slice.
// The function is named and not the line, which a fix may move.
func (b *bench) burnTest(seen sighting) *lab.Regression {
	return &lab.Regression{
		Host: b.host, Entry: seen.entry, Topic: "Wait",
		Claim:   fmt.Sprintf("A loop in %s must not keep a core busy while it waits.", b.Site.Func),
		Failure: "the loop went round without ever blocking",
		Body: fmt.Sprintf(`go run()
		stacks, busy := make([]byte, 1<<20), 0
		inLoop := regexp.MustCompile(%#q)
		for start := time.Now(); time.Since(start) < %d*time.Millisecond || busy > 0; {
			before := time.Now()
			time.Sleep(time.Millisecond)
			if busy++; time.Since(before) < 5*time.Millisecond || !inLoop.Match(stacks[:runtime.Stack(stacks, true)]) {
				busy = 0
			} else if busy == 4 {
				println("the loop used up four time slices in a row")
				break
			}
		}`, `\[runnable.*\n(.+\n)*`+b.FramePattern(), 4*seen.blind(false).patience.Milliseconds()),
		Imports: []string{"runtime"}, Env: []string{"GOMAXPROCS=1"},
		Symptom: "the loop used up four time slices",
	}
}
