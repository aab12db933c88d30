package accuracy_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"gmplint.example/gmplint/internal/driver"
)

// A shape is a program that grows by repeating a part. In the part, @ stands
// for its number and # for the next; in the tail, @ stands for the count. A txtar marker begins another file.
type shape struct {
	name             string
	head, part, tail string
	check            string // which must report in it, at every size
}

const prelude = `package main

import (
	"sync"
	"sync/atomic"
)

var (
	ready atomic.Int64
	wg    sync.WaitGroup
	data  []int
	sum   int
)
`

var shapes = []shape{
	{
		name: "waits", check: "tightloop",
		head: "func main() {",
		part: "for ready.Load() < @ {}",
		tail: "}",
	},
	{
		name: "counted-loops", check: "tightloop",
		head: "func main() { n := 0",
		part: "for i := 0; i < len(data); i++ { n += data[i] * @ }",
		tail: "for ready.Load() < int64(n) {} }",
	},
	{
		name: "loops-in-a-loop", check: "tightloop",
		head: "func main() { for ready.Load() == 0 {",
		part: "for i := range data { if data[i] == @ { sum++ } }",
		tail: "}; for ready.Load() == 1 {} }", // the first wait is past the limit of one loop
	},
	{
		name: "polls", check: "busywait",
		head: "func main() { c := make(chan int)",
		part: "poll@: for { select { case <-c: break poll@; default: } }",
		tail: "}",
	},
	{
		name: "lost-starts", check: "unawaited",
		head: "func main() {",
		part: "go func() { println(@) }()",
		tail: "}",
	},
	{
		name: "joined-starts", check: "unawaited",
		head: "func main() {",
		part: "done@ := make(chan int); go func() { println(@); close(done@) }(); <-done@",
		tail: "go func() { println() }() }",
	},
	{
		name: "capturing-loops", check: "loopcapture",
		head: "func main() { var v int",
		part: "for _, v = range data { wg.Go(func() { println(v, @) }) }",
		tail: "wg.Wait() }",
	},
	{
		name: "starts-in-a-loop", check: "loopcapture",
		head: "func main() { var v int; for _, v = range data {",
		part: "wg.Add(1); go func() { defer wg.Done(); println(v, @) }()",
		tail: "}; wg.Wait() }",
	},
	{
		name: "locks-in-a-function", check: "stucklock",
		head: "func main() { var last sync.Mutex; last.Lock(); last.Lock() }; func f() {",
		part: "var mu@ sync.Mutex; mu@.Lock(); if sum == @ { mu@.Unlock(); return }; mu@.Unlock()",
		tail: "}",
	},
	{
		name: "one-lock-taken-often", check: "stucklock",
		head: "func main() { var last sync.Mutex; last.Lock(); last.Lock() }; func f(mu *sync.Mutex) {",
		part: "mu.Lock(); if sum == @ { mu.Unlock(); return }; mu.Unlock()",
		tail: "}",
	},
	{
		name: "locking-methods", check: "stucklock",
		head: "type T struct { mu sync.Mutex; n int }; func main() {}",
		part: "func (t *T) M@() { t.mu.Lock(); defer t.mu.Unlock(); t.n += @; t.M#() }",
		tail: "func (t *T) M@() {}",
	},
	{
		name: "channels-in-a-function", check: "goroutineleak",
		head: "func main() {}; func Leak() { c := make(chan int); go func() { c <- 0 }() }; func F() {",
		part: "c@ := make(chan int, 1); c@ <- @; sum += <-c@",
		tail: "go func() { println() }() }",
	},
	{
		name: "leaking-functions", check: "goroutineleak",
		head: "func main() {}",
		part: "func F@(early bool) int { c := make(chan int); go func() { c <- @ }(); if early { return 0 }; return <-c }",
	},
	{
		name: "racing-functions", check: "sharedwrite",
		head: "func main() {}",
		part: "func F@() (n int) { c := make(chan int); go func() { n += @; close(c) }(); n++; <-c; return }",
	},
	{
		name: "call-chain-to-a-start", check: "loopcapture",
		head: "func main() { var v int; for _, v = range data { f0(func() { println(v) }) } }",
		part: "func f@(g func()) { f#(g) }",
		tail: "func f@(g func()) { go g() }",
	},
	{
		name: "call-chain-from-a-wait", check: "busywait",
		head: "func main() { for ready.Load() == 0 { f0() }; c := make(chan int); for len(c) == 0 {} }",
		part: "func f@() bool { return f#() }",
		tail: "func f@() bool { return ready.Load() > 0 }",
	},
	{
		name: "chain-of-packages", check: "stucklock",
		head: "func main() {}",
		part: "-- p@/p.go --\npackage p; import (\"sync\"; next \"scaling/p#\"); func F(mu *sync.Mutex) { go func() { println(@) }(); next.F(mu) }",
		tail: "-- p@/p.go --\npackage p; import \"sync\"; func F(mu *sync.Mutex) { mu.Lock(); defer mu.Unlock(); mu.Lock() }",
	},
	{
		name: "branching-recursion", check: "unawaited",
		head: "func main() { go func() { println() }(); for ready.Load() == 0 { f0(9) } }",
		part: "func f@(n int) { if n > 0 { f#(n-1); f#(n-2) } }",
		tail: "func f@(n int) { wg.Go(func() { println(n) }); f0(n-1) }",
	},
}

func (s shape) source(size int) string {
	var b strings.Builder
	fmt.Fprintln(&b, prelude+s.head)
	for i := range size {
		fmt.Fprintln(&b, strings.NewReplacer("@", strconv.Itoa(i), "#", strconv.Itoa(i+1)).Replace(s.part))
	}
	fmt.Fprintln(&b, strings.ReplaceAll(s.tail, "@", strconv.Itoa(size)))
	return b.String()
}

// write ends each file in a comment that keeps its package out of the cache.
func (s shape) write(b *testing.B, dir string, size, run int) {
	archive := txtar.Parse([]byte("-- main.go --\n" + s.source(size)))
	for _, file := range archive.Files {
		writeFile(b, filepath.Join(dir, file.Name), fmt.Sprintf("%s// run %d\n", file.Data, run))
	}
}

// BenchmarkScaling lints each shape at two sizes, with the standard library
// cached. Cost is linear when the larger takes at most ten times as much.
func BenchmarkScaling(b *testing.B) {
	cache := b.TempDir()
	for _, s := range shapes {
		for _, size := range []int{300, 3000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, size), func(b *testing.B) {
				dir := tempDir(b)
				writeFile(b, filepath.Join(dir, "go.mod"), "module scaling\n\ngo 1.26\n")
				s.write(b, dir, 1, -1)
				lint(b, cache, driver.Config{Dir: dir})
				b.ReportAllocs()
				for run := 0; b.Loop(); run++ {
					b.StopTimer()
					s.write(b, dir, size, run)
					b.StartTimer()
					s.mustBeJudged(b, lint(b, cache, driver.Config{Dir: dir}))
				}
			})
		}
	}
}

// mustBeJudged keeps a check from being fast by giving up.
func (s shape) mustBeJudged(b *testing.B, out *driver.Outcome) {
	if len(out.Problems) > 0 {
		b.Fatal(out.Problems[0].Message)
	}
	for _, found := range out.Sites {
		if found.Check == s.check {
			return
		}
	}
	b.Errorf("%s found nothing", s.check)
}
