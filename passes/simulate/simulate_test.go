package simulate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gmplint.example/gmplint/passes/passtest"
	"gmplint.example/gmplint/passes/simulate"
)

func simulated(t *testing.T, sources ...string) *simulate.Result {
	t.Helper()
	_, result := passtest.Run[func() *simulate.Result](t, simulate.Analyzer, sources...)
	return result()
}

// Arithmetic is the oracle: senders stay blocked if and only if the sends outnumber the receives and the buffer.
func TestLeaksAgreeWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	source, want := "package p\n", map[string]bool{}
	for i := range 80 {
		senders, each, room := 1+random.IntN(4), 1+random.IntN(3), random.IntN(4)
		receives := random.IntN(senders*each + 1)
		name := fmt.Sprint("f", i)
		source += fmt.Sprintf(`func %s() {
			c := make(chan int, %d)
			for range %d { go func() { for range %d { c <- 1 } }() }
			for i := 0; i < %d; i++ { <-c }
		}
		`, name, room, senders, each, receives)
		want[name] = senders*each > receives+room
	}
	got := map[string]bool{}
	for _, leak := range simulated(t, source).Leaks {
		got[leak.Root.Name()] = true
	}
	for name, leaks := range want {
		if got[name] != leaks {
			t.Errorf("%s: leak is %t, want %t", name, got[name], leaks)
		}
	}
}

// Each pair of signal and wait is an edge of the memory model. The accesses race unless the edge lies between them.
func TestRacesAgreeWithTheMemoryModel(t *testing.T) {
	edges := [][3]string{
		{"c := make(chan int)", "c <- 1", "<-c"},
		{"c := make(chan int)", "<-c", "c <- 1"},
		{"c := make(chan int, 1)", "c <- 1", "<-c"},
		{"c := make(chan int, 1); c <- 1", "<-c", "c <- 1"},
		{"c := make(chan int)", "close(c)", "for range c {}"},
		{"var wg sync.WaitGroup; wg.Add(1)", "wg.Done()", "wg.Wait()"},
		{"var mu sync.Mutex; mu.Lock()", "mu.Unlock()", "mu.Lock()"},
		{"var b atomic.Bool", "b.Store(true)", "for !b.Load() { time.Sleep(1) }"},
		{"ctx, cancel := context.WithCancel(context.Background())", "cancel()", "<-ctx.Done()"},
	}
	source, want := `package p; import ("context"; "sync"; "sync/atomic"; "time")`+"\n", map[string]bool{}
	for i, edge := range edges {
		for order := range 4 {
			child, parent := []string{"x = 1", edge[1]}, []string{edge[2], "x = 2"}
			if order&1 != 0 {
				child[0], child[1] = child[1], child[0]
			}
			if order&2 != 0 {
				parent[0], parent[1] = parent[1], parent[0]
			}
			name := fmt.Sprintf("f%d_%d", i, order)
			source += fmt.Sprintf("func %s() { x := 0; _ = x; %s; go func() { %s }(); %s }\n", name, edge[0], strings.Join(child, "; "), strings.Join(parent, "; "))
			// An unbuffered channel orders both ways.
			want[name] = order != 0 && !(order == 3 && i < 2)
		}
	}
	got := map[string]bool{}
	for _, race := range simulated(t, source).Races {
		got[race.Root.Name()] = true
	}
	for name, races := range want {
		if got[name] != races {
			t.Errorf("%s: race is %t, want %t", name, got[name], races)
		}
	}
}

func TestNoCliffs(t *testing.T) {
	var chain, fields, starts strings.Builder
	for i := range 20 {
		fmt.Fprintf(&chain, "func send%d(c chan int) { send%d(c) }\nfunc set%[1]d(s *big) { set%[2]d(s) }\n", i, i+1)
	}
	for i := range 60 {
		fmt.Fprintf(&fields, "f%d, ", i)
	}
	for range 300 {
		starts.WriteString("go func() { work() }()\n")
	}
	result := simulated(t, `package p
		type big struct{ `+fields.String()+`last int }
		func send20(c chan int) { c <- 1 }
		func set20(s *big) { s.last++ }
		func deepLeak() { go send0(make(chan int)) }
		func deepRace(s *big) big { go set0(s); return *s }
		func many(work func()) { `+starts.String()+` go send20(make(chan int)) }
		`+chain.String())
	if len(result.Leaks) != 2 || len(result.Races) != 1 {
		t.Errorf("got %d leaks and %d races, want 2 and 1", len(result.Leaks), len(result.Races))
	}
}

// Where a run gives up, what the goroutine holds must stay reachable.
func TestGivingUpShowsNoLeak(t *testing.T) {
	for name, body := range map[string]string{
		"long loop":      "for i := 0; i < 1000; i++ { work() }; <-c",
		"deep recursion": "var down func(int); down = func(n int) { if n == 0 { <-c } else { down(n-1) } }; down(100)",
		"unknown index":  "cs := []chan int{c}; <-cs[index()]",
		"unknown key":    "cs := map[int]chan int{index(): c}; <-cs[index()+1]",
	} {
		result := simulated(t, "package p; func f(work func(), index func() int) { c := make(chan int); go func() { c <- 1 }(); "+body+" }")
		if len(result.Leaks) > 0 || len(result.Starts) != 1 || result.Starts[0].Runs == 0 {
			t.Errorf("%s: got the leaks %v and the starts %v", name, result.Leaks, result.Starts)
		}
	}
}

func TestClosedSends(t *testing.T) {
	sends := simulated(t, `package p
		func early() { c := make(chan int, 1); go func() { c <- 1 }(); close(c) }
		func late() { c := make(chan int, 1); go func() { c <- 1 }(); <-c; close(c) }`).ClosedSends
	if len(sends) != 1 || sends[0].Close.Last().Parent().Name() != "early" {
		t.Errorf("got %v", sends)
	}
}
