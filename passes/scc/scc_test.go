package scc_test

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"gmplint.example/gmplint/passes/scc"
)

const nodes = 24

func randomGraph(random *rand.Rand) [][]int {
	graph := make([][]int, nodes)
	for range nodes + random.IntN(nodes) {
		from := random.IntN(nodes)
		graph[from] = append(graph[from], random.IntN(nodes))
	}
	return graph
}

// reach returns the set of nodes that n leads to, itself included.
func reach(graph [][]int, n int, seen uint32) uint32 {
	if seen&(1<<n) != 0 {
		return seen
	}
	seen |= 1 << n
	for _, next := range graph[n] {
		seen = reach(graph, next, seen)
	}
	return seen
}

func TestComponentsComeAfterWhatTheyLeadTo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		graph, done := randomGraph(random), uint32(0)
		finder := scc.NewFinder(func(n int) []int { return graph[n] }, func(component []int) {
			var members uint32
			for _, n := range component {
				members |= 1 << n
			}
			for _, n := range component {
				if got := reach(graph, n, 0) &^ done; got != members {
					t.Fatalf("%v: %d leads to the unfinished %b, but its component is %b", graph, n, got, members)
				}
			}
			done |= members
		})
		for _, n := range random.Perm(nodes) {
			finder.Visit(n)
		}
		if done != 1<<nodes-1 {
			t.Fatalf("%v: found only %b", graph, done)
		}
	}
}

const incomplete = 1 << 31

func reachability(graph [][]int, sweeps int) (table *scc.Summaries[int, uint32]) {
	return scc.NewSummaries(scc.Rules[int, uint32]{
		Next:    func(n int) []int { return graph[n] },
		Compare: cmp.Compare[int],
		Summarize: func(n int) uint32 {
			set := uint32(1) << n
			for _, next := range graph[n] {
				set |= table.Of(next)
			}
			return set
		},
		Equal:     func(a, b uint32) bool { return a == b },
		Widen:     func(_ int, set uint32) uint32 { return set | incomplete },
		MaxSweeps: sweeps,
	})
}

func TestSummariesAreRightOrMarkedInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	marked := 0
	for range 200 {
		graph := randomGraph(random)
		ample, scarce, shuffled := reachability(graph, nodes), reachability(graph, 2), reachability(graph, 2)
		for _, n := range random.Perm(nodes) {
			shuffled.Of(n)
		}
		for n := range nodes {
			want := reach(graph, n, 0)
			if got := ample.Of(n); got != want {
				t.Fatalf("%v: %d has %b, want %b", graph, n, got, want)
			}
			got := scarce.Of(n)
			if got != shuffled.Of(n) || got != want && got&incomplete == 0 {
				t.Fatalf("%v: with two sweeps %d has %b or %b, want %b or a mark", graph, n, got, shuffled.Of(n), want)
			}
			marked += int(got >> 31)
		}
	}
	if marked == 0 {
		t.Error("no cycle ran out of sweeps")
	}
}
